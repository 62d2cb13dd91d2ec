"""Cuts a worksheet to what a student can fill in during one lesson. Work is counted in numbers to write."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.run import Run
from nnembed.views.lab.lessons import longest_trace

MOST_WORK = 200  # The perceptron's whole training on AND just fits.
_BY_CALCULATOR = 2  # A product of decimals counts as this many numbers.
_LEAST_STEPS = 2

Item = TypeVar("Item")


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Picks `count` items, evenly spaced from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(max(count, 1), len(items))).round().astype(int)
    return [items[at] for at in places]


def descent_step_work(descent: Descent) -> int:
    """Returns the work in one step of backpropagation, as twice the count of numbers to write.

    Those are each unit's sum, y, δ and new weights, and the step's error. Each needs a calculator.
    """
    return _BY_CALCULATOR * (1 + sum(3 + len(sources) + 1 for _, sources in descent.units()))


def trace_lengths(runs: Sequence[Run], room: int, closing: int, keeps_epochs: bool) -> list[int]:
    """Returns how many training steps to ask of each of the first runs, to fit `room` numbers to write.

    Later runs are left out, but one whole epoch of a further output comes before a second of the first. With
    `keeps_epochs`, no trace is shortened. `closing` cells, such as a yes or no, come with each.
    """
    if not runs:
        return []
    size = len(runs[0].weights) - (not runs[0].examples.has_bias)
    step = _BY_CALCULATOR * (4 + 2 * size) if runs[0].rule == "delta" else 2 + 2 * size
    epochs, longest = [len(run.examples.rows) for run in runs], list(map(longest_trace, runs))
    least = longest if keeps_epochs else list(map(min, epochs, longest))
    count = max(int((np.cumsum([steps * step + closing for steps in least]) <= room).sum()), 1)
    if keeps_epochs:
        return longest[:count]
    fitting = max((room // count - closing) // step, _LEAST_STEPS)
    return [
        min(max(fitting // rows * rows or fitting, least[at] if count > 1 else 0), longest[at])
        for at, rows in enumerate(epochs[:count])
    ]
