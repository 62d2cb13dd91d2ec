"""Converts a network whose weights and thresholds are written by hand, in real numbers, to integers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from nnembed.core.activation import CURVE_SCALES, ON_PAPER
from nnembed.core.conversion import FOR_BITS, FOR_STRICT, ConversionSteps, unit_conversion
from nnembed.core.errors import InputError
from nnembed.core.machine_model import MachineModel, Stored
from nnembed.core.model import Model, Unit
from nnembed.core.options import ActivationName
from nnembed.core.problem import all_rows
from nnembed.core.values import Lows

Comparison = Literal["at-or-above", "above", "at-or-below", "below"]

_CURVE_SHIFT = 12  # The weights of a sigmoid or tanh unit keep this many bits of fraction.
RELU_MOST = 255


@dataclass(frozen=True)
class WrittenUnit:
    """A unit as the user wrote it. Its value is activation(bias + Σ weight × value), in real numbers."""

    name: str
    weights: Mapping[str, Fraction]
    bias: Fraction
    activation: ActivationName
    fires: Comparison
    shift: int = 0  # A sum of whole weights is shifted right by this many bits.

    @property
    def sign(self) -> int:
        """The factor -1 if the unit fires below its threshold, and otherwise 1.

        A sum at or below θ is a negated sum at or above −θ.
        """
        return -1 if self.fires.endswith("below") else 1

    @property
    def is_strict(self) -> bool:
        """Whether a sum that exactly equals the threshold fails to fire the unit."""
        return self.fires in ("above", "below")


def integer_network(
    inputs: Sequence[str],
    written: Sequence[WrittenUnit],
    outputs: dict[str, str],
    lows: Lows,
    memory: dict[str, Stored],
    clock: str | None,
) -> tuple[Model, ConversionSteps]:
    """Returns the integer model of the written units, and the steps that led to its weights.

    Fractions are scaled to whole numbers, and InputError is raised if that would change an answer. `lows`
    gives the numbers that stand for false. With a `clock`, the model is a machine that stores `memory`.
    """
    ones = dict.fromkeys([*inputs, *memory], 1)  # Each signal has the integer that stands for 1.0 in it.
    bipolar = {*inputs} if lows.input else set()
    bipolar |= {unit.name for unit in written if lows.target and unit.activation == "step"}
    bipolar |= {name for name, stored in memory.items() if stored.next in bipolar}
    units = []
    conversion: ConversionSteps = ()
    for unit in written:
        given = np.array([*unit.weights.values(), unit.bias])
        upright = unit.sign * given
        moved = upright * [*(name in bipolar for name in unit.weights), False]
        over_bits = upright + moved
        over_bits[-1] -= moved.sum()
        terms = over_bits / [*(ones[name] for name in unit.weights), 1]
        if unit.activation in CURVE_SCALES:
            steps, ones[unit.name] = CURVE_SCALES[unit.activation]
            scale, shift = steps << _CURVE_SHIFT, _CURVE_SHIFT
        else:
            scale, shift = math.lcm(*(term.denominator for term in terms)), unit.shift
            ones[unit.name] = scale if unit.activation in ("linear", "relu") else 1
        *weights, bias = whole = [round(term * scale) for term in terms]
        bias -= unit.is_strict
        by_source = dict(zip(unit.weights, weights, strict=True))
        units.append(Unit(unit.name, by_source, bias, unit.activation, shift))
        divided = "".join(f", {name}'s over {ones[name]:,}" for name in unit.weights if ones[name] > 1)
        conversion += unit_conversion(
            unit.name,
            [
                ("as written", given),
                ("negated, since it fires below its threshold", upright),
                (FOR_BITS, over_bits),
                (f"times {scale:,}{divided}, to give whole numbers", whole),
                (FOR_STRICT, [*weights, bias]),
            ],
        )
    if clock:
        machine = MachineModel(tuple(inputs), tuple(units), outputs, memory=memory, clock=clock)
        if scaled := [unit.name for unit in written if ones[unit.name] > 1]:
            raise InputError(
                f"with memory, unit {scaled[0]!r} would have to be rounded. "
                "Make it a step, or give it whole weights."
            )
        return machine, conversion
    model = Model(tuple(inputs), tuple(units), outputs)
    if any(unit.activation in ("relu", *CURVE_SCALES) for unit in written):
        _check_against_paper(model, written, lows)
    return model, conversion


def _check_against_paper(model: Model, written: Sequence[WrittenUnit], lows: Lows) -> None:
    """Raises InputError if the integer model answers any row otherwise than the real numbers do.

    On the chip the curves are tables and ReLU stops at 255, so a close call could go the other way.
    """
    rows = all_rows(len(model.inputs))
    values = dict(zip(model.inputs, np.where(rows.T, 1.0, lows.input), strict=True))
    is_true = {}
    for unit in written:
        total = np.full(len(rows), float(unit.bias))
        for name, weight in unit.weights.items():
            total += float(weight) * values[name]
        total = unit.sign * total.round(9)  # Rounding lets 0.1 + 0.2 reach 0.3.
        value = ON_PAPER[unit.activation].value(total)
        if unit.activation == "step":
            value = np.where(total > 0 if unit.is_strict else total >= 0, 1.0, lows.target)
        values[unit.name] = value
        is_true[unit.name] = value >= 0.5 if unit.activation == "sigmoid" else value > 0
    for (output, name), answers in zip(model.outputs.items(), model.answers(rows).T, strict=True):
        if len(wrong := np.flatnonzero(answers != is_true[name])):
            raise InputError(
                f"in integers, {output} would change on row {wrong[0]:0{len(model.inputs)}b}. Move the sums "
                f"further from their thresholds, and keep each relu within {RELU_MOST} steps."
            )
