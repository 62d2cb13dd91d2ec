"""Networks whose weights and thresholds are written by hand, as McCulloch and Pitts did."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nnembed.core.activation import CURVE_SCALES, ON_PAPER
from nnembed.core.errors import InputError
from nnembed.core.model import Model, Unit
from nnembed.core.options import ActivationName
from nnembed.core.problem import all_rows

_CURVE_SHIFT = 12  # bits of fraction that a curve's weights keep
_RELU_MOST = 255


@dataclass(frozen=True)
class WrittenUnit:
    """Its value is activation(bias + Σ weight × value), in real numbers."""

    name: str
    weights: Mapping[str, Fraction]
    bias: Fraction
    activation: ActivationName


def integer_network(inputs: Sequence[str], written: Sequence[WrittenUnit], outputs: dict[str, str]) -> Model:
    """Whole weights stay as written. Fractions are scaled away, which changes no unit's decision."""
    ones = dict.fromkeys(inputs, 1)  # the integer that stands for 1.0 in each signal
    units = []
    for unit in written:
        terms = [unit.bias, *(weight / ones[name] for name, weight in unit.weights.items())]
        if unit.activation in CURVE_SCALES:
            steps, ones[unit.name] = CURVE_SCALES[unit.activation]
            scale, shift = steps << _CURVE_SHIFT, _CURVE_SHIFT
        else:
            scale, shift = math.lcm(*(term.denominator for term in terms)), 0
            ones[unit.name] = scale if unit.activation in ("linear", "relu") else 1
        bias, *weights = (round(term * scale) for term in terms)
        units.append(
            Unit(unit.name, dict(zip(unit.weights, weights, strict=True)), bias, unit.activation, shift)
        )
    model = Model(tuple(inputs), tuple(units), outputs)
    if any(unit.activation in ("relu", *CURVE_SCALES) for unit in written):
        _check_against_paper(model, written)
    return model


def _check_against_paper(model: Model, written: Sequence[WrittenUnit]) -> None:
    """On the chip the curves are tables and ReLU stops at 255, so a close call could go the other way."""
    rows = all_rows(len(model.inputs))
    values = dict(zip(model.inputs, rows.T * 1.0, strict=True))
    is_true = {}
    for unit in written:
        total = np.full(len(rows), float(unit.bias))
        for name, weight in unit.weights.items():
            total += float(weight) * values[name]
        value = values[unit.name] = ON_PAPER[unit.activation].value(
            total.round(9)
        )  # 0.1 + 0.2 must reach 0.3
        is_true[unit.name] = value >= 0.5 if unit.activation == "sigmoid" else value > 0
    for (output, name), answers in zip(model.outputs.items(), model.answers(rows).T, strict=True):
        if len(wrong := np.flatnonzero(answers != is_true[name])):
            raise InputError(
                f"in integers, {output} would change on row {wrong[0]:0{len(model.inputs)}b}. Move the sums "
                f"further from their thresholds, and keep each relu within {_RELU_MOST} steps."
            )
