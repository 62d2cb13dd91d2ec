"""Describes a table of numbers on a page, some of which a worksheet leaves blank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nnembed.views.lab.answer_key import Blank

# No text is then under 11 pixels, on a phone or on paper, however a browser rounds.
LEAST_TEXT_PIXELS = 11.05
PAPER_PIXELS = 680  # A4 paper is this wide within its margins.
_WIDEST_COLUMN = 22  # A vector of more digits than this wraps.
_BLANK_DIGITS = (4, 9, _WIDEST_COLUMN)  # Blanks come in few widths, so that a width gives nothing away.


class GridCell(NamedTuple):
    """Holds one cell's text and its CSS classes."""

    text: str
    classes: str = ""
    blank: Blank | None = None  # A cell has a blank if the student is to work it out.
    live: str = ""  # The page's script keeps the value of this name in the cell, such as sum-0.


@dataclass(frozen=True)
class GridLine:
    """Holds one line's cells, and the HTML attributes of its row."""

    cells: Sequence[GridCell]
    attributes: Mapping[str, object] = field(default_factory=dict)
    number: str = ""  # A mark refers to the line by this number.


@dataclass(frozen=True)
class NumberGrid:
    """Holds a table for a page. The same grid serves a worksheet and its key."""

    header: Sequence[GridCell]
    lines: Sequence[GridLine]
    numbering: str = ""  # This is the heading over the lines' numbers, if they have any.
    ids: Sequence[Sequence[str]] = ()  # In a trace, each line has an id for every column that is worked out.

    def as_asked(self) -> list[list[Blank | str]]:
        """Returns each line as a list, with a `Blank` for a cell to fill in and the text of any other."""
        return [[cell.blank or cell.text for cell in line.cells] for line in self.lines]

    def givens(self) -> list[list[str]]:
        """Returns the header and each line as texts, with each blank's id in place of its answer."""
        rows = (self.header, *(line.cells for line in self.lines))
        return [[cell.blank.id if cell.blank else cell.text for cell in cells] for cells in rows]

    @cached_property
    def widths(self) -> list[int]:
        """The width that each column's blanks need, in digits."""
        columns = zip(*(line.cells for line in self.lines), strict=True)
        longest = (min(max(len(cell.text) for cell in cells), _WIDEST_COLUMN) for cells in columns)
        return [next(digits for digits in _BLANK_DIGITS if digits >= length) for length in longest]


def asked(text: str, id: str, place: str, classes: str = "") -> GridCell:
    """Returns a cell that a worksheet leaves blank. `text` is its answer, and `place` says where it is."""
    return GridCell(text, classes, Blank(id, place, text))
