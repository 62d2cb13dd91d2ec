"""Tells a table whose outputs mean something together: the segments of a digit, or a sum."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnembed.core.problem import TruthTable, all_rows

_SEGMENTS = "abcdefg"


def readout_of(table: TruthTable) -> dict[str, Any] | None:
    """For the page's script."""
    return _digit(table.outputs) or _addition(table)


def _digit(outputs: Sequence[str]) -> dict[str, Any] | None:
    """The output of each segment, if they are called a to g, or such as seg_a to seg_g."""
    letters = [name[-1:].lower() for name in outputs]
    is_digit = sorted(letters) == list(_SEGMENTS) and len({name[:-1] for name in outputs}) == 1
    return {"segments": [letters.index(letter) for letter in _SEGMENTS]} if is_digit else None


def _addition(table: TruthTable) -> dict[str, Any] | None:
    """What each bit is worth, if the outputs are the sum of the inputs on every row."""
    count, rows = len(table.outputs), all_rows(len(table.inputs))
    if count < 2 or not table.care.all():
        return None
    upward = 2 ** np.arange(min(count, len(table.inputs) + 1))
    if len(upward) < count:
        return None
    for places in (upward, upward[::-1], np.roll(upward[::-1], -1)):  # the carry may come last, or first
        totals = table.values @ places
        worth = totals[2 ** np.arange(len(table.inputs))[::-1]]
        if (
            worth.all()
            and (rows @ worth == totals).all()
            and len(operands := _operands(table.inputs, worth.tolist())) > 1
        ):
            return {"operands": operands, "sum": places.tolist()}
    return None


def _operands(inputs: Sequence[str], worth: Sequence[int]) -> list[list[int]]:
    """What every input adds to each number. Bits such as a1 and a0 make one if they differ in worth."""
    numbers: dict[tuple[str, int], list[int]] = {}
    for at, name in enumerate(inputs):
        key = (re.sub(r"\d+\W?$", "", name), 0)
        while worth[at] in numbers.setdefault(key, [0] * len(inputs)):
            key = (key[0], key[1] + 1)
        numbers[key][at] = worth[at]
    return list(numbers.values())
