"""Splits delimited text into rows of cells. What the cells mean is for the caller to say."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from nnembed.core.errors import InputError
from nnembed.formats.sheets.cells import is_value

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_OTHER_WORKBOOK_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
_SEPARATORS = "\t;,|"  # A tie goes to the earlier one, which is less likely to stand inside a cell.
_LINES_SAMPLED = 200  # So many lines outweigh any title.
_END = "\f"  # This blank line is added at the end. It lands in a cell only if a quotation mark is left open.


class Row(NamedTuple):
    """One row of a sheet, with the number of the line on which it starts in its file."""

    line: int
    cells: list[str]


class Sheet(NamedTuple):
    """The rows of a text file or a workbook, which can be iterated once, and how its cells were separated."""

    rows: Iterator[Row]  # Empty rows are left out, and the cells are stripped.
    separator: str | None  # A workbook has None.
    declares_names: bool = False  # If this is set, the first row is the header, whatever it holds.


class NumberCell(str):
    """A cell that a workbook stores as a number with a fraction, so that its point is surely decimal."""


def padded(cells: list[str], width: int) -> list[str]:
    """Returns exactly `width` cells, by adding empty ones at the end or by cutting the last ones off."""
    return cells if len(cells) == width else cells[:width] + [""] * (width - len(cells))


def is_workbook(path: Path) -> bool:
    """Tells whether the suffix is that of a spreadsheet workbook, even of a type that cannot be read."""
    return path.suffix.lower() in WORKBOOK_SUFFIXES + _OTHER_WORKBOOK_SUFFIXES


def text_sheet(text: str) -> Sheet:
    """Splits text into rows at tabs, semicolons, commas, bars or spaces, whichever fits its lines best.

    A first line such as sep=; chooses the separator instead.
    """
    lines = io.StringIO(text, newline=None)
    if declared := re.match(r'"?sep=([^\r\n"])"?[^\S\r\n]*[\r\n]', text, re.IGNORECASE):
        separator, skipped = declared[1], 1
    else:
        separator, skipped = _separator(list(islice(filter(str.strip, lines), _LINES_SAMPLED))), 0
        lines.seek(0)
    source: Iterator[str] = islice(lines, skipped, None)
    if separator == " ":
        source = map(_single_spaced, source)
    return Sheet(_rows(source, separator, skipped), separator)


def _single_spaced(line: str) -> str:
    """Returns the line with one space between its words, and without its comment.

    A # starts a comment only as a word of its own, so C# and #N/A are cells.
    """
    words = line.replace("|", " | ").split()
    return " ".join(words[: words.index("#")] if "#" in words else words) + "\n"


def _rows(lines: Iterator[str], separator: str, skipped: int) -> Iterator[Row]:
    reader, line = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True), skipped + 1
    try:
        for cells in reader:
            following = skipped + reader.line_num + 1
            if following > line + 1 and _swallows_rows(cells, separator):
                raise csv.Error
            joined = "".join(cells)
            if " " in joined or not joined.isprintable():  # Most rows have nothing to strip.
                cells = list(map(str.strip, cells))
            if any(cells):
                yield Row(line, cells)
            line = following
    except csv.Error:  # The csv module also raises this for a cell that is far too long.
        raise InputError("a quotation mark is left open. Close it, or remove it.", line=line) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Tells whether a quoted cell has taken in whole rows, which a heading of several lines does not."""
    inner = (cell.replace("\n", separator).split(separator) for cell in cells if "\n" in cell)
    swallowed = (parts for parts in inner if len(parts) > len(cells) > 1 and any(map(is_value, parts)))
    return cells[-1].endswith(_END) or any(swallowed)


def _separator(lines: list[str]) -> str:
    """Returns the separator that splits most lines alike. Titles and decimal commas mislead csv.Sniffer."""
    bare = [re.sub(r'"[^"]*"', "", line.strip()) for line in lines if not line.startswith(("#", "%"))]

    def agreement(separator: str) -> int:
        least = 2 if separator == "|" else 1  # A single bar only divides the inputs from the outputs.
        counts = Counter(line.count(separator) for line in bare)
        return max((alike for count, alike in counts.items() if count >= least), default=0)

    best = max(_SEPARATORS, key=agreement)
    if best == "\t" and 0 < agreement(best) < len(bare) and len({len(line.split()) for line in bare}) == 1:
        return " "  # The rows differ only in extra tabs, which line them up.
    spaced = sum(" " in line and best not in line for line in bare)
    return " " if spaced > 2 * agreement(best) or not (agreement(best) or spaced) else best
