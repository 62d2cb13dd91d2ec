"""Turns a sheet's cells into numbers, many at a time, in whichever way its author writes them."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.errors import InputError
from nnembed.core.options import DecimalMark
from nnembed.core.problem import Floats, Integers
from nnembed.formats.sheets.cells import FORMULA_ERROR
from nnembed.formats.sheets.sheet import NumberCell

_OTHER_MARK = {".": ",", ",": "."}
# For each decimal mark, this matches a whole cell whose thousands are set apart.
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'’ ]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'’ ]\d{3})+(,\d*)?"),
}
# Among cells joined by line breaks, this finds the first whose mark has only one reading. That of 1.200 has
# two.
_TELLING = re.compile(r"(?:[-+−]?+[1-9][0-9]{0,2}+[.,][0-9]{3}\n|[^\n.,]*+\n)*+(.+)")
_TENS_OR_HUNDREDS = re.compile(r"(?m)^[-+−]?\d{2,3}$")
_TYPOGRAPHY = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " "})
_TRUTH = {"true": 1.0, "false": 0.0}
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "?")


def is_missing(cell: str) -> bool:
    """Tells whether the cell stands for no value: it is empty, NA, null or the like, or a formula's error."""
    return cell.lower() in _NO_VALUE or bool(FORMULA_ERROR.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Tells whether the cell holds a finite number with either decimal mark, or true or false."""
    return any(math.isfinite(_number(cell, mark)) for mark in ".,")


def counts_up(numbers: ArrayLike) -> bool:
    """Tells whether the numbers run 0, 1, 2 and so on, or 1, 2, 3 and so on. An empty list does."""
    return bool(np.isin(np.asarray(numbers)[:1], (0, 1)).all() and (np.diff(numbers) == 1).all())


class NumberColumn:
    """Reads a column of numbers, a block of cells at a time, and works out its decimal mark.

    Unless `decimal` gives the mark, the first cell that shows it beyond doubt settles it. `separator` is the
    sheet's, and is None for a workbook.
    """

    def __init__(self, name: str, decimal: DecimalMark | None, separator: str | None) -> None:
        self.name, self._separator = name, separator
        self.mark = {"point": ".", "comma": ",", None: None}[decimal]
        self._blocks: list[Floats] = []
        # Until the mark is settled, 1.200 and 1,200 are held as 1.2, with their mark and their places.
        self._unsettled: list[tuple[str, Floats, Integers]] = []
        self._first_unsettled = (0, "")
        self._has_tens_or_hundreds = False

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        """Adds a block of cells. A missing value becomes NaN, and any other non-number raises InputError."""
        known = {}
        if self._separator is None:
            known = {at: float(cell) for at, cell in enumerate(cells) if isinstance(cell, NumberCell)}
            cells = ["0" if at in known else cell for at, cell in enumerate(cells)]
        text = "\n".join(cells) + "\n"
        marks = [mark for mark in ".," if mark in text]
        if marks and not self.mark and (telling := _TELLING.match(text)):
            last = max(".,", key=telling[1].rfind)
            self.mark = last if telling[1].count(last) == 1 else _OTHER_MARK[last]
        plain = cells if self.mark or "," not in marks else [cell.replace(",", ".") for cell in cells]
        numbers = _numbers(plain, self.mark or ".", text)
        for at in np.flatnonzero(~np.isfinite(numbers)).tolist():
            if not is_missing(cells[at]):
                raise InputError(f"column {self.name!r} {self._complaint(cells[at])}", line=lines[at])
        if not self.mark:
            is_all_marked = sum(map(text.count, marks)) == len(cells)
            if not (self._has_tens_or_hundreds or is_all_marked):
                self._has_tens_or_hundreds = bool(_TENS_OR_HUNDREDS.search(text))
            for mark in marks:
                places = np.arange(len(cells))
                if text.count(mark) < len(cells):
                    places = np.flatnonzero([mark in cell for cell in cells])
                if not self._unsettled:
                    self._first_unsettled = (lines[places[0]], cells[places[0]])
                self._unsettled.append((mark, numbers, places))
        numbers[list(known)] = list(known.values())
        self._blocks.append(numbers)

    def finish(self, marks_in_sheet: set[str | None]) -> Floats:
        """Returns the column's numbers. `marks_in_sheet` holds the decimal marks of the sheet's columns.

        Raises InputError if nothing shows whether a cell such as 1.200 is 1.2 or 1200.
        """
        if self._unsettled:
            decimal_mark = self.mark or self._mark_from_sheet(marks_in_sheet - {None})
            for mark, numbers, places in self._unsettled:
                if mark != decimal_mark:
                    numbers[places] = (numbers[places] * 1000).round()
        return np.concatenate(self._blocks)

    def _mark_from_sheet(self, shown: set[str | None]) -> str:
        """Chooses the decimal mark of a column that has only cells such as 1.200.

        Another column's mark alone is never enough to make that 1200.
        """
        line, cell = self._first_unsettled
        own = "." if "." in cell else ","
        if shown == {own}:
            return own
        if shown == {_OTHER_MARK[own]} and self._has_tens_or_hundreds:
            return _OTHER_MARK[own]
        # Where the comma is the decimal mark, spreadsheets put semicolons or tabs between the cells.
        is_usual = self._separator == "," or not (self._separator == ";" or self._has_tens_or_hundreds)
        if own == "." and not shown and is_usual:
            return own
        point, comma = (f"{_number(cell, mark):g}" for mark in ".,")
        raise InputError(
            f"column {self.name!r} holds {cell!r}, and nothing shows whether that is {point} or {comma}. "
            f"Add --decimal point for {point}, or --decimal comma for {comma}.",
            line=line,
        )

    def _complaint(self, cell: str) -> str:
        if is_number(cell):
            return f"holds {cell!r}, but its decimal mark is {self.mark!r}. Use only that."
        return f"holds {cell[:40]!r}, which is not a number. Correct it, or delete the row."


def _numbers(cells: Sequence[str], mark: str, text: str) -> Floats:
    try:
        if "_" in text or (mark == "," and "." in text):  # Python's float would misread these cells.
            raise ValueError
        plain = (cell.replace(",", ".") for cell in cells) if mark == "," else cells
        return np.fromiter(map(float, plain), np.float64, len(cells))
    except ValueError:
        return np.fromiter((_number(cell, mark) for cell in cells), np.float64, len(cells))


def _number(cell: str, mark: str) -> float:
    cell = cell.translate(_TYPOGRAPHY)
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{mark}]", "", cell)
    if "_" in cell or _OTHER_MARK[mark] in cell:
        return np.nan
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return _TRUTH.get(cell.lower(), np.nan)
