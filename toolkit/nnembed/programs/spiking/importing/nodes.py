"""Turns the nodes of a NIR graph, whose equations are in continuous time, into what they do in one step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import Floats

_NEURON_TYPES = ("IF", "LIF", "CubaLIF", "LI", "CubaLI")
TYPES = ("Input", "Output", "Linear", "Affine", *_NEURON_TYPES)
_STORED_PRECISION = 1e-6  # Exporters work in single precision, so they store a factor of 1 only this closely.


@dataclass(frozen=True, eq=False)
class Dense:
    """A Linear or an Affine node."""

    weights: Floats  # The array is inputs × outputs.
    bias: Floats


@dataclass(frozen=True, eq=False)
class Population:
    """A node of neurons, stepped by Euler's method. Each field has a number for each neuron.

    current = current_kept × current + current_gain × input
    potential = kept × potential + (1 − kept) × resting + gain × current
    """

    current_kept: Floats
    current_gain: Floats
    kept: Floats
    gain: Floats
    resting: Floats
    reset: Floats
    threshold: Floats | None  # Leaky integrators have none.

    def __len__(self) -> int:
        return len(self.kept)

    @staticmethod
    def passing_on(size: int) -> "Population":
        """Returns integrators that keep nothing, and so give just their input."""
        zeros, ones = np.zeros(size), np.ones(size)
        return Population(zeros, ones, zeros, ones, zeros, zeros, None)


Node = Dense | Population | None  # None is an input or an output, which passes on the sum of what it gets.


def type_of(node: Any) -> str:
    """Returns the name that NIR gives to a node's type."""
    return type(node).__name__


def read_node(name: str, node: Any, size: int, dt: float) -> Node:
    """Returns what a node does in a step of `dt` seconds, when it is given `size` values.

    Raises InputError if its numbers do not fit that size, or cannot be stepped so.
    """
    if type_of(node) in _NEURON_TYPES:
        return _population(name, node, size, dt)
    if type_of(node) in ("Input", "Output"):
        return None
    weights = np.asarray(node.weight, float)
    if weights.ndim < 2 or weights.size != weights.shape[-2] * size or weights.shape[-1] != size:
        raise InputError(
            f"the node {name!r} gets {size:,} values, but its weights' shape is {weights.shape}."
        )
    weights = _finite(name, "weight", weights).reshape(-1, size).T
    return Dense(weights, _numbers(name, node, "bias", weights.shape[1]))


def _population(name: str, node: Any, size: int, dt: float) -> Population:
    def numbers(key: str) -> Floats:
        return _numbers(name, node, key, size)

    def leak(key: str) -> Floats:
        """Returns the share that is lost in one step, by the time constant of this name."""
        if (shortest := numbers(key).min()) <= 0:
            raise InputError(f"the node {name!r} has a {key} of {shortest:g}, but a time must be above 0.")
        if dt > shortest * (1 + _STORED_PRECISION):
            raise InputError(
                f"a step of {dt:g} s is longer than the {key} of the node {name!r}, which is {shortest:g} s. "
                "Give --dt the step with which the graph was exported, and not the time between two rows."
            )
        return _factor(dt / numbers(key))

    ones = np.ones(size)
    current_leak, current_gain = ones, ones
    if hasattr(node, "tau_syn"):
        current_leak = leak("tau_syn")
        current_gain = _factor(current_leak * numbers("w_in"))
    if type_of(node) == "IF":
        kept, gain = ones, _factor(dt * numbers("r"))
    else:
        lost = leak("tau_mem" if hasattr(node, "tau_mem") else "tau")
        kept, gain = 1 - lost, _factor(lost * numbers("r"))
    threshold = numbers("v_threshold") if hasattr(node, "v_threshold") else None
    return Population(
        1 - current_leak, current_gain, kept, gain, numbers("v_leak"), numbers("v_reset"), threshold
    )


def _numbers(name: str, node: Any, key: str, size: int) -> Floats:
    """Returns one of a node's parameters for each of `size` neurons, or zeros if the node lacks it."""
    numbers = np.squeeze(np.asarray(getattr(node, key, 0), float))
    if numbers.shape not in ((), (size,)):
        raise InputError(
            f"the node {name!r} needs {size:,} numbers for {key}, not the shape {numbers.shape}."
        )
    return _finite(name, key, np.broadcast_to(numbers, size))


def _finite(name: str, key: str, numbers: Floats) -> Floats:
    if not np.isfinite(numbers).all():
        raise InputError(f"the node {name!r} has {numbers[~np.isfinite(numbers)][0]} as its {key}.")
    return numbers


def _factor(numbers: Floats) -> Floats:
    """Restores each factor that was meant to be 1, so that an input just at a threshold does not pass it."""
    return np.where(abs(numbers - 1) <= _STORED_PRECISION, 1.0, numbers)
