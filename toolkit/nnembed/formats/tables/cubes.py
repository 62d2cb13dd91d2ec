"""Builds a truth table from cubes: lines of a file, in which a don't-care input stands for both 0 and 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnembed.core.errors import InputError
from nnembed.core.options import Missing
from nnembed.core.problem import Bits, Integers, TruthTable, row_numbers
from nnembed.formats.sheets.cells import EITHER, OFF, ON, Codes

_ROWS_NAMED = 4


@dataclass(frozen=True, eq=False)
class Cubes:
    """The lines of a truth table as a file lists them. Each gives the outputs of the rows that it covers."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    conditions: Codes  # The array is cubes × inputs.
    results: Codes  # The array is cubes × outputs.
    lines: Sequence[int]

    def table(self, missing: Missing | None) -> TruthTable:
        """Returns the truth table. Uncovered rows follow `missing`, or raise InputError if that is None.

        Where a 0 or a 1 overlaps a don't-care, the 0 or 1 stands, since that satisfies both lines.
        """
        on, off = self.on_and_off()
        listed = self.rows_where(np.ones((len(self.lines), 1), bool))
        if missing is None and not listed.all():
            raise self._unlisted(np.flatnonzero(~listed).tolist())
        off_by_default = (listed | (missing == "zero")) & ~self.rows_where(self.results == EITHER)
        return TruthTable(self.inputs, self.outputs, on, on | off | off_by_default, self.listed_rows())

    def listed_rows(self) -> Integers:
        """Returns the numbers of the rows that the cubes cover, in the file's order.

        If any cube has a don't-care input, each row appears only where it first comes. Otherwise repeats
        stay.
        """
        if EITHER not in self.conditions:
            return row_numbers(self.conditions)
        # The earliest cube has the greatest rank, and a row that none covers is left with 0.
        ranks = self._by_row(np.arange(len(self.lines), 0, -1), np.maximum)
        return np.argsort(-ranks, kind="stable")[: np.count_nonzero(ranks)]

    def on_and_off(self) -> tuple[Bits, Bits]:
        """Returns where some cube says 1, and where some cube says 0, both as rows × outputs.

        Raises InputError if two cubes contradict each other.
        """
        on, off = self.rows_where(self.results == ON), self.rows_where(self.results == OFF)
        if (on & off).any():
            raise self._conflict(*np.argwhere(on & off)[0].tolist())
        return on, off

    def rows_where(self, marks: Bits) -> Bits:
        """Returns, for each column of `marks`, a mask of the table's rows that its marked cubes cover.

        `marks` is cubes × n, with n ≤ 64, and the result is rows × n.
        """
        padded = np.zeros((len(marks), 8), np.uint8)
        padded[:, : (marks.shape[1] + 7) // 8] = np.packbits(marks, axis=1)
        rows = self._by_row(padded.view(np.uint64)[:, 0], np.bitwise_or)
        return np.unpackbits(rows.view(np.uint8).reshape(-1, 8), axis=1, count=marks.shape[1]).view(bool)

    def _by_row(self, numbers: NDArray[Any], merge: np.ufunc) -> NDArray[Any]:
        """Takes a number for each cube, and merges for each row those of the cubes that cover it, from 0."""
        count = len(self.inputs)
        keys = row_numbers(self.conditions == EITHER) << count | row_numbers(self.conditions == ON)
        # Each input in turn splits the cubes that leave it open. Merging equal halves bounds the work.
        for bit in range(count):
            if (splits := keys >> (count + bit) & 1 == 1).any():
                keys &= ~(1 << (count + bit))
                keys, places = np.unique(np.r_[keys, keys[splits] | 1 << bit], return_inverse=True)
                halves, numbers = np.r_[numbers, numbers[splits]], np.zeros(len(keys), numbers.dtype)
                merge.at(numbers, places, halves)
        rows = np.zeros(1 << count, numbers.dtype)
        merge.at(rows, keys, numbers)
        return rows

    def _conflict(self, row: int, output: int) -> InputError:
        bits = self._spell(row)
        covers = ((self.conditions == list(map(int, bits))) | (self.conditions == EITHER)).all(axis=1)
        (first, said), (second, denied) = sorted(
            (self.lines[int(np.argmax(covers & (self.results[:, output] == code)))], code)
            for code in (OFF, ON)
        )
        return InputError(
            f"line {first} makes {self.outputs[output]} {said} and line {second} makes it {denied}, "
            f"for {' '.join(self.inputs)} = {bits}. Correct one of them."
        )

    def _unlisted(self, rows: list[int]) -> InputError:
        named = ", ".join(map(self._spell, rows[:_ROWS_NAMED]))
        more = f" and {len(rows) - _ROWS_NAMED:,} more" if len(rows) > _ROWS_NAMED else ""
        return InputError(
            f"no row is listed for {' '.join(self.inputs)} = {named}{more}. "
            "If the table is not cut short, add --missing zero or --missing dont-care."
        )

    def _spell(self, row: int) -> str:
        return f"{row:0{len(self.inputs)}b}"
