"""Says how the weights on paper became the integer model's."""

from itertools import groupby

from nnembed.core.conversion import ConversionStep, ConversionSteps
from nnembed.views.model import PLACES_ON_PAPER, vector
from nnembed.views.text import printable

TITLE = "How the weights on paper became the integer model's"
_MOST_UNITS = 8
_MOST_NUMBERS = 17  # The widest unit of a truth table has this many.


def conversion_lines(steps: ConversionSteps, most_units: int = _MOST_UNITS) -> list[str]:
    """Returns a line of text for each conversion step of the first `most_units` units, and counts the rest.

    A unit's later steps are indented under its first.
    """
    units = [list(group) for _, group in groupby(steps, lambda step: step.unit)]
    lines = []
    for first, *later in units[:most_units]:
        if first.unit is None:
            lines += [step.how for step in (first, *later)]
        else:
            lines += [f"{first.unit}: {_weights(first)}{first.how}"]
            lines += [f"  -> {_weights(step)}{step.how}" for step in later]
    if len(units) > most_units:
        lines.append(f"And so on, for {len(units) - most_units} more. `nnembed train --json` has them all.")
    return list(map(printable, lines))


def conversion_text(steps: ConversionSteps) -> str:
    """Returns the lines of `conversion_lines` as one text, under their title."""
    return "\n  ".join([f"{TITLE}:", *conversion_lines(steps)])


def _weights(step: ConversionStep) -> str:
    return f"{vector(step.weights, PLACES_ON_PAPER)} " if 0 < len(step.weights) <= _MOST_NUMBERS else ""
