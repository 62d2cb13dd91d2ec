"""Turns the nodes of a NIR graph, whose equations are in continuous time, into what they do in one step."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Observer
from nnembed.core.problem import Floats
from nnembed.programs.spiking.importing.settings import USUAL_STEPS, Reset, Settings

NEURON_TYPES = ("IF", "LIF", "CubaLIF", "LI", "CubaLI")
TYPES = ("Input", "Output", "Linear", "Affine", *NEURON_TYPES)
_SNNTORCH_STEP = 1e-4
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
    rule: Reset = "none"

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


def read_node(name: str, node: Any, size: int, settings: Settings, observer: Observer) -> Node:
    """Returns what a node does in one step, when it is given `size` values.

    Raises InputError if its numbers do not fit that size, or cannot be stepped so.
    """
    if type_of(node) in NEURON_TYPES:
        return _population(name, node, size, settings, observer)
    if type_of(node) in ("Input", "Output"):
        return None
    weights = np.asarray(node.weight, float)
    if weights.ndim < 2 or weights.size != weights.shape[-2] * size or weights.shape[-1] != size:
        raise InputError(
            f"the node {name!r} gets {size:,} values, but its weights' shape is {weights.shape}."
        )
    weights = _finite(name, "weight", weights).reshape(-1, size).T
    return Dense(weights, _finite(name, "bias", _numbers(name, node, "bias", weights.shape[1])))


def _population(name: str, node: Any, size: int, settings: Settings, observer: Observer) -> Population:
    def numbers(key: str) -> Floats:
        return _finite(name, key, _numbers(name, node, key, size))

    def stepped(tau_key: str, gain_key: str) -> tuple[Floats, Floats]:
        """Returns the share of a value that a step keeps, and the factor on what the step adds to it."""
        tau, gain, dt = _numbers(name, node, tau_key, size), _numbers(name, node, gain_key, size), settings.dt
        # For a decay beta, snnTorch writes tau = step / (1 - beta), and tau / step as the gain.
        if tau.all() and (gain != 1).any() and np.allclose(tau, gain * _SNNTORCH_STEP, _STORED_PRECISION, 0):
            if math.isclose(dt, _SNNTORCH_STEP):
                kept = 1 - _factor(dt / tau)
                if (kept != kept.clip(0, 1)).any():
                    observer.note(
                        f"The node {name!r} has decays outside 0 to 1. They stop there, as in snnTorch."
                    )
                return kept.clip(0, 1), np.ones(size)
            observer.note(f"The {tau_key} of {name!r} looks as if it was written for --dt 1e-4, not {dt:g}.")
        if (shortest := numbers(tau_key).min()) <= 0:
            raise InputError(
                f"the node {name!r} has a {tau_key} of {shortest:g}, but a time must be above 0."
            )
        if dt > shortest * (1 + _STORED_PRECISION):
            raise InputError(
                f"a step of {dt:g} s is longer than the {tau_key} of the node {name!r}, which is "
                f"{shortest:g} s. Give --dt the step as its exporter counts it. {USUAL_STEPS}"
            )
        return 1 - _factor(dt / tau), _factor(dt / tau * numbers(gain_key))

    current = np.zeros(size), np.ones(size)
    if hasattr(node, "tau_syn"):
        current = stepped("tau_syn", "w_in")
        if (numbers("r") == 1).all() and (current[1] < 1).all() and (node.w_in == 1).all():
            observer.note(
                f"The node {name!r} has a w_in of 1. If it is Norse's LIF or Rockpool's, its exporter has "
                "left a factor out, and its spikes will differ. See docs/spiking-networks.md."
            )
    if type_of(node) == "IF":
        potential = np.ones(size), _factor(settings.dt * numbers("r"))
    else:
        potential = stepped("tau_mem" if hasattr(node, "tau_mem") else "tau", "r")
    if not hasattr(node, "v_threshold"):
        return Population(*current, *potential, numbers("v_leak"), np.zeros(size), None)
    rule, threshold = settings.own_resets.get(name, settings.reset), numbers("v_threshold")
    if not rule.startswith("zero") and threshold.min() <= 0:
        raise InputError(f"the reset {rule} needs thresholds above 0, and the node {name!r} has others.")
    return Population(*current, *potential, numbers("v_leak"), numbers("v_reset"), threshold, rule)


def _numbers(name: str, node: Any, key: str, size: int) -> Floats:
    """Returns one of a node's parameters for each of `size` neurons, or zeros if the node lacks it."""
    numbers = np.squeeze(np.asarray(getattr(node, key, 0), float))
    if numbers.shape not in ((), (size,)):
        raise InputError(
            f"the node {name!r} needs {size:,} numbers for {key}, not the shape {numbers.shape}."
        )
    return np.broadcast_to(numbers, size)


def _finite(name: str, key: str, numbers: Floats) -> Floats:
    if not np.isfinite(numbers).all():
        raise InputError(f"the node {name!r} has {numbers[~np.isfinite(numbers)][0]} as its {key}.")
    return numbers


def _factor(numbers: Floats) -> Floats:
    """Restores each factor that was meant to be 1, so that an input just at a threshold does not pass it."""
    return np.where(abs(numbers - 1) <= _STORED_PRECISION, 1.0, numbers)
