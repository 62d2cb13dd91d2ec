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
        product = values * shares
        product += 0 if rounds_down else self.one // 2
        product >>= self.bits - 1
        return product


class NeuronState:
    """Holds the state of some neurons in each of several runs, as runs × neurons, and steps them all."""

    def __init__(self, neurons: Neurons, runs: int = 1) -> None:
        self.neurons, shape = neurons, (runs, len(neurons))
        self.current, self.rest = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self.is_doubled = np.zeros(shape, bool)
        # Each run has its own copy of the numbers, since NumPy is much faster on arrays of one shape.
        (
            self.potential,
            self._kept,
            self._current_kept,
            self._threshold,
            self._bias,
            self._lost,
            self._reset,
        ) = (
            np.tile(neurons.array(getattr(neurons, name)), (runs, 1))
            for name in ("start", "kept", "current_kept", "threshold", "bias", "lost", "reset")
        )
        self._twice_threshold = 2 * self._threshold
        self._limits = np.int64(neurons.least), np.int64(neurons.most)

    def step(self, drive: Integers) -> NDArray[np.bool_] | Integers:
        """Takes each neuron's weighted inputs, and returns its spike or, for an integrator, its charge.

        The drive joins the current, and the current charges the potential. A charge over the threshold is a
        spike, which resets the potential. What is left leaks. A potential stops at its limits, and the caller
        sees to it that no current can pass them.
        """
        neurons, before = self.neurons, self.current
        self.current = drive + self._bias if neurons.bias else drive
        if neurons.current_kept:
            self.current = self.current + neurons.share(before, self._current_kept)
        charge = (self.potential + self.current).clip(*self._limits)
        leaked = neurons.share(charge, self._kept, rounds_down=neurons.is_unsigned)
        if neurons.lost:
            leaked = (leaked - self._lost).clip(*self._limits)
        if neurons.threshold is None:
            self.potential = leaked
            return charge

        spikes = charge > self._threshold
        if neurons.doubles_threshold:
            is_over, is_twice_over = spikes, charge > self._twice_threshold
            spikes = is_twice_over | (is_over & ~self.is_doubled)
            self.is_doubled = is_twice_over | (is_over & ~spikes)
        if neurons.refractory:
            is_resting = self.rest > 0
            spikes, leaked = spikes & ~is_resting, np.where(is_resting, self.potential, leaked)
            self.rest = np.where(spikes, neurons.refractory, self.rest - is_resting)
        fired = np.flatnonzero(spikes)  # Few do, so only those are worked on.
        reset = self._reset.take(fired)
        leaked.put(fired, (leaked.take(fired) - reset).clip(*self._limits) if neurons.subtracts else reset)
        self.potential = leaked
        return spikes
