"""A table of numbers, some of which a worksheet leaves blank."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nnembed.views.lab.answer_key import Blank

LEAST_TEXT_PIXELS = 11.05  # no text is under 11, on a phone or on paper, however a browser rounds
PAPER_PIXELS = 680  # across A4, within the margins
_WIDEST_COLUMN = 22  # digits. A longer vector wraps
_BLANK_DIGITS = (4, 9, _WIDEST_COLUMN)  # few, so that the width of a blank tells nothing


class GridCell(NamedTuple):
    text: str
    classes: str = ""
    blank: Blank | None = None  # if the student is to work it out
    live: str = ""  # what the page's script keeps in it, such as sum-0


@dataclass(frozen=True)
class GridLine:
    cells: Sequence[GridCell]
    attributes: Mapping[str, object] = field(default_factory=dict)
    number: str = ""  # A mark refers to the line by this number.


@dataclass(frozen=True)
class NumberGrid:
    header: Sequence[GridCell]
    lines: Sequence[GridLine]
    numbering: str = ""  # This is the heading over the lines' numbers, if they have any.
    ids: Sequence[Sequence[str]] = ()  # In a trace, each line has an id for every column that is worked out.

    def blanks(self) -> Iterator[Blank]:
        return (cell.blank for line in self.lines for cell in line.cells if cell.blank)

    def as_asked(self) -> list[list[Blank | str]]:
        """Returns each line's blanks, among the texts of the cells that are given."""
        return [[cell.blank or cell.text for cell in line.cells] for line in self.lines]

    def givens(self) -> list[list[str]]:
        rows = (self.header, *(line.cells for line in self.lines))
        return [[cell.blank.id if cell.blank else cell.text for cell in cells] for cells in rows]

    @cached_property
    def widths(self) -> list[int]:
        """Returns the width that each column's blanks need, in digits."""
        columns = zip(*(line.cells for line in self.lines), strict=True)
        longest = (min(max(len(cell.text) for cell in cells), _WIDEST_COLUMN) for cells in columns)
        return [next(digits for digits in _BLANK_DIGITS if digits >= length) for length in longest]


def asked(text: str, id: str, place: str, classes: str = "") -> GridCell:
    return GridCell(text, classes, Blank(id, place, text))
