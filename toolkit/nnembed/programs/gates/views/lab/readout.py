"""Recognizes a table whose outputs mean something together: the segments of a digit, or a sum."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnembed.core.problem import TruthTable, all_rows

_SEGMENTS = "abcdefg"


def readout_of(table: TruthTable) -> dict[str, Any] | None:
    """Returns how network.js shows the outputs as a digit or as an addition, or None if they are neither."""
    return _digit(table.outputs) or _addition(table)


def _digit(outputs: Sequence[str]) -> dict[str, Any] | None:
    """Finds the output of each segment, if the outputs are called a to g, or the like of seg_a to seg_g."""
    letters = [name[-1:].lower() for name in outputs]
    is_digit = sorted(letters) == list(_SEGMENTS) and len({name[:-1] for name in outputs}) == 1
    return {"segments": [letters.index(letter) for letter in _SEGMENTS]} if is_digit else None


def _addition(table: TruthTable) -> dict[str, Any] | None:
    """Finds what each bit is worth, if the outputs are the sum of the inputs on every row."""
    count, rows = len(table.outputs), all_rows(len(table.inputs))
    if not 2 <= count <= len(table.inputs) + 1 or not table.care.all():
        return None
    upward = 2 ** np.arange(count)
    for places in (upward, upward[::-1], np.roll(upward[::-1], -1)):  # The carry may come last or first.
        totals = table.values @ places
        worth = totals[2 ** np.arange(len(table.inputs))[::-1]]
        is_sum = worth.all() and (rows @ worth == totals).all()
        if is_sum and len(operands := _operands(table.inputs, worth.tolist())) > 1:
            return {"operands": operands, "sum": places.tolist()}
    return None


def _operands(inputs: Sequence[str], worth: Sequence[int]) -> list[list[int]]:
    """Returns, for each operand, what every input adds to it.

    Bits such as a1 and a0 belong to one operand if they differ in worth.
    """
    numbers: dict[tuple[str, int], list[int]] = {}
    for at, name in enumerate(inputs):
        key = (re.sub(r"\d+\W?$", "", name), 0)
        while worth[at] in numbers.setdefault(key, [0] * len(inputs)):
            key = (key[0], key[1] + 1)
        numbers[key][at] = worth[at]
    return list(numbers.values())
