"""The record of how weights on paper became those of the integer model."""

from collections.abc import Iterable
from typing import Any, NamedTuple, SupportsFloat

FOR_BITS = "for 0 and 1 in place of -1 and +1: each weight doubles, and their total comes off the bias"
FOR_STRICT = "with the next whole bias down, since a hard limit fires at 0 and this unit only beyond it"


class ConversionStep(NamedTuple):
    """One change to a unit's weights on their way to integers, with the words that explain it."""

    unit: str | None  # A step that changes the whole network names no unit.
    how: str
    weights: tuple[float, ...] = ()  # These are the weights after the step, with the bias last.


ConversionSteps = tuple[ConversionStep, ...]


def unit_conversion(unit: str, steps: Iterable[tuple[str, Iterable[SupportsFloat]]]) -> ConversionSteps:
    """Returns one unit's conversion steps, made from pairs of an explanation and the weights after it.

    The first pair is the unit on paper. A step that changes nothing is left out. If none changes anything,
    the result is empty.
    """
    kept: list[ConversionStep] = []
    for how, weights in steps:
        step = ConversionStep(unit, how, tuple(round(float(weight), 9) + 0.0 for weight in weights))
        if not kept or step.weights != kept[-1].weights:
            kept.append(step)
    return tuple(kept) if len(kept) > 1 else ()


def conversion_json(steps: ConversionSteps) -> list[dict[str, Any]]:
    """Returns the steps in the form in which a model file and `explain --json` hold them."""
    return [
        {"unit": unit, "how": how, "weights": weights[:-1], "bias": weights[-1]} if weights else {"how": how}
        for unit, how, weights in steps
    ]
