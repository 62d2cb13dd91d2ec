"""A table of numbers, some of which a worksheet leaves blank."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nnembed.marking.worksheets import Blank

LEAST_TEXT_PIXELS = 11.05  # no text is under 11, on a phone or on paper, however a browser rounds
PAPER_PIXELS = 680  # across A4, within the margins
_PRINTED_DIGIT_PIXELS, _PRINTED_PADDING_PIXELS = 7.3, 7
_WIDEST_COLUMN = 22  # digits. A longer vector wraps
_BLANK_DIGITS = (4, 9, _WIDEST_COLUMN)  # few, so that the width of a blank tells nothing


class GridCell(NamedTuple):
    text: str
    classes: str = ""
    blank: Blank | None = None  # if the student is to work it out
    live: str = ""  # what the page's script keeps in it, such as sum-0

    @property
    def words(self) -> list[str]:
        """Of a heading, which on paper may break between them."""
        return re.split(r"(?<=.)(?=[( ])", self.text)


@dataclass(frozen=True)
class GridLine:
    cells: Sequence[GridCell]
    attributes: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class NumberGrid:
    header: Sequence[GridCell]
    lines: Sequence[GridLine]

    def blanks(self) -> Iterator[Blank]:
        return (cell.blank for line in self.lines for cell in line.cells if cell.blank)

    def givens(self) -> list[list[str]]:
        rows = (self.header, *(line.cells for line in self.lines))
        return [[cell.blank.id if cell.blank else cell.text for cell in cells] for cells in rows]

    @cached_property
    def widths(self) -> list[int]:
        """Of each column, in digits."""
        widths = []
        for heading, *cells in zip(self.header, *(line.cells for line in self.lines), strict=True):
            longest = min(max([2, *(len(cell.text) for cell in cells)]), _WIDEST_COLUMN)
            if any(cell.blank for cell in cells):
                longest = next(digits for digits in _BLANK_DIGITS if digits >= longest)
            widths.append(max(longest, *(round(1.1 * len(word.strip())) for word in heading.words)))
        return widths

    @property
    def folds(self) -> bool:
        """Whether each line must take several on paper."""
        return (
            sum(_PRINTED_DIGIT_PIXELS * width + _PRINTED_PADDING_PIXELS for width in self.widths)
            > PAPER_PIXELS
        )


def asked(text: str, id: str, place: str, classes: str = "") -> GridCell:
    return GridCell(text, classes, Blank(id, place, text))
