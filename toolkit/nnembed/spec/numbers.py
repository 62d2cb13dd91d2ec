"""Turns a sheet's cells into numbers, many at a time, in whichever way its author writes them."""

import re
from collections.abc import Sequence

import numpy as np

from nnembed.problem import Floats

# A whole cell with its thousands set apart, for each decimal mark.
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'’ ]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'’ ]\d{3})+(,\d*)?"),
}
_TYPOGRAPHY = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " "})
_TRUTH = {"true": 1.0, "false": 0.0}


class CellError(ValueError):
    def __init__(self, index: int, cause: str) -> None:
        self.index, self.cause = index, cause


class NumberReader:
    """One file's numbers. The first cells that show a decimal mark settle it for all that follow."""

    def __init__(self) -> None:
        self._mark: str | None = None

    def read(self, cells: Sequence[str]) -> Floats:
        """Raises CellError for the first cell that holds no finite number."""
        text = "".join(cells)
        self._mark = self._mark or _decimal_mark(cells, text)
        try:
            if "_" in text or (self._mark == "," and "." in text):  # Python would take these its own way
                raise ValueError
            plain = (cell.replace(",", ".") for cell in cells) if self._mark == "," else cells
            numbers = np.fromiter(map(float, plain), np.float64, len(cells))
        except ValueError:
            numbers = np.fromiter(map(self._number, cells), np.float64, len(cells))
        if not np.isfinite(numbers).all():
            index = int(np.isfinite(numbers).argmin())
            raise CellError(index, self._complaint(cells[index]))
        return numbers

    def _number(self, cell: str) -> float:
        cell, mark = cell.translate(_TYPOGRAPHY), self._mark or "."
        if _GROUPED[mark].fullmatch(cell):
            cell = re.sub(rf"[^-\d{mark}]", "", cell)
        if "_" in cell or ("." if mark == "," else ",") in cell:
            return np.nan
        try:
            return float(cell.replace(",", "."))
        except ValueError:
            return _TRUTH.get(cell.lower(), np.nan)

    def _complaint(self, cell: str) -> str:
        if not cell:
            return "is empty. Fill it in, or delete the row."
        if re.fullmatch(r"[-+]?\d*[.,]\d+", cell):
            return (
                f"holds {cell!r}, but other numbers have {self._mark!r} as their decimal mark. Use only one."
            )
        return f"holds {cell[:40]!r}, which is not a number. Correct it, or delete the row."


def _decimal_mark(cells: Sequence[str], text: str) -> str | None:
    if "," not in text:
        return "." if "." in text else None
    for mark, other in (".,", ",."):
        if any(mark in cell and not _GROUPED[other].fullmatch(cell) for cell in cells):
            return mark
    index = next(at for at, cell in enumerate(cells) if "," in cell)
    raise CellError(
        index,
        f"holds {cells[index]!r}, and nothing shows whether that comma marks thousands or decimals. "
        "Save the numbers with a decimal point and no separator for thousands.",
    )
