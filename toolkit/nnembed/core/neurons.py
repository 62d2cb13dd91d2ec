"""The one definition of a spiking neuron, in integers, whether it was imported or written by hand.

A kit's kernel and a state machine's plain units are both made from it, and both are checked against it.
"""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from nnembed.core.errors import InputError
from nnembed.core.problem import Integers

Width = Literal[16, 32]
MOST_REFRACTORY = 254


class Neurons(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Some leaky integrate-and-fire neurons that follow the same rules, each with its own numbers.

    A tuple has a number for each neuron, and an empty one stands for zeros. A share is a fraction of `one`.
    `NeuronState.step` says what they do.
    """

    bits: Width  # Every number fits a signed integer of so many bits.
    kept: tuple[int, ...]  # The potential keeps this share from one step to the next.
    threshold: tuple[int, ...] | None = None  # Leaky integrators have none, and give their potentials.
    bias: tuple[int, ...] = ()  # This joins the current at every step.
    current_kept: tuple[int, ...] = ()  # The synaptic current keeps this share.
    lost: tuple[int, ...] = ()  # The potential also loses this amount at every step.
    start: tuple[int, ...] = ()  # This is the potential before the first step.
    reset: tuple[int, ...] = ()  # After a spike the potential goes to this or, with `subtracts`, loses it.
    subtracts: bool = False
    # If a step leaves a potential over the threshold before it leaks, the next spike needs twice as much.
    doubles_threshold: bool = False
    refractory: int = 0  # For so many steps after a spike, the potential stands still.
    is_unsigned: bool = False  # The potential never falls below 0, and its share is rounded down.

    def __post_init__(self) -> None:
        for name in ("kept", "threshold", "bias", "current_kept", "lost", "start", "reset"):
            numbers = getattr(self, name) or ()
            least, most = (0, self.one) if name.endswith("kept") else (self.least, self.most)
            least = -self.most if name in ("bias", "lost") else least
            if len(numbers) not in (0, len(self)) or not all(least <= each <= most for each in numbers):
                raise InputError(f"each neuron needs one number for {name!r}, from {least:,} to {most:,}.")
        if not self.kept or self.threshold == ():
            raise InputError("a layer needs at least one neuron, and a threshold for all of them or none.")
        if not 0 <= self.refractory <= MOST_REFRACTORY:
            raise InputError(f"a refractory time must lie from 0 to {MOST_REFRACTORY} steps.")
        if (self.subtracts or self.doubles_threshold) and min((*(self.threshold or [-1]), *self.reset)) < 0:
            raise InputError("neurons that reset by subtraction need thresholds and resets of 0 or more.")

    def __len__(self) -> int:
        return len(self.kept)

    @property
    def one(self) -> int:
        """The share that keeps everything."""
        return 1 << self.bits - 1

    @property
    def least(self) -> int:
        """The lowest potential."""
        return 0 if self.is_unsigned else -self.one

    @property
    def most(self) -> int:
        """The highest potential, and the largest current of either sign."""
        return self.one - 1

    def array(self, numbers: Sequence[int] | None) -> Integers:
        """Returns one of the tuples as an array, with the zeros that an empty one stands for."""
        return np.array(numbers, np.int64) if numbers else np.zeros(len(self), np.int64)

    def share(self, values: Integers, shares: Integers, rounds_down: bool = False) -> Integers:
        """Returns values × shares / `one`, rounded to the nearest whole number, with a half going up."""
        return (values * shares + (0 if rounds_down else self.one // 2)) >> self.bits - 1


class NeuronState:
    """Holds the state of some neurons in each of several runs, as runs × neurons, and steps them all."""

    def __init__(self, neurons: Neurons, runs: int = 1) -> None:
        self.neurons, shape = neurons, (runs, len(neurons))
        self.potential = np.tile(neurons.array(neurons.start), (runs, 1))
        self.current, self.rest = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self.is_doubled = np.zeros(shape, bool)
        self._kept, self._current_kept, self._threshold, self._bias, self._lost, self._reset = (
            neurons.array(getattr(neurons, name))
            for name in ("kept", "current_kept", "threshold", "bias", "lost", "reset")
        )

    def step(self, drive: Integers) -> NDArray[np.bool_] | Integers:
        """Takes each neuron's weighted inputs, and returns its spike or, for an integrator, its charge.

        The drive joins the current, and the current charges the potential. A charge over the threshold is a
        spike, which resets the potential. What is left leaks. A potential stops at its limits, and the caller
        sees to it that no current can pass them.
        """
        neurons = self.neurons
        remaining = neurons.share(self.current, self._current_kept) if neurons.current_kept else 0
        self.current = remaining + drive + self._bias
        charge = self._within_limits(self.potential + self.current)
        leaked = neurons.share(charge, self._kept, rounds_down=neurons.is_unsigned)
        if neurons.lost:
            leaked = self._within_limits(leaked - self._lost)
        if neurons.threshold is None:
            self.potential = leaked
            return charge

        spikes = charge > self._threshold
        if neurons.doubles_threshold:
            is_twice_over = charge > 2 * self._threshold
            spikes = np.where(self.is_doubled, is_twice_over, spikes)
            self.is_doubled = np.where(spikes, is_twice_over, charge > self._threshold)
        if neurons.refractory:
            is_resting = self.rest > 0
            spikes, leaked = spikes & ~is_resting, np.where(is_resting, self.potential, leaked)
            self.rest = np.where(spikes, neurons.refractory, self.rest - is_resting)
        after_spike = self._within_limits(leaked - self._reset) if neurons.subtracts else self._reset
        self.potential = np.where(spikes, after_spike, leaked)
        return spikes

    def _within_limits(self, potential: Integers) -> Integers:
        return np.minimum(np.maximum(potential, self.neurons.least), self.neurons.most)
