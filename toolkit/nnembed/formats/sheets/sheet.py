"""Rows of cells, from delimited text or a workbook. What the cells mean is for the caller to say."""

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
_SEPARATORS = "\t;,|"  # in a tie, the one that is least likely to stand inside a cell
_LINES_SAMPLED = 200  # enough to outweigh any title
_END = "\f"  # a blank last line, which only a quotation mark left open takes into a cell


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    rows: Iterator[Row]  # those that hold anything, with their cells stripped
    separator: str | None  # None in a workbook
    declares_names: bool = False  # its first row is its header, whatever that holds


class NumberCell(str):
    """A workbook's number with a fraction. Unlike typed text, it leaves no doubt about its point."""


def padded(cells: list[str], width: int) -> list[str]:
    """Returns exactly `width` cells, by adding empty ones at the end or by cutting the last ones off."""
    return cells if len(cells) == width else cells[:width] + [""] * (width - len(cells))


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES + _OTHER_WORKBOOK_SUFFIXES


def text_sheet(text: str) -> Sheet:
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
    """A # starts a comment only as a word of its own: C# and #N/A are cells."""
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
            if " " in joined or not joined.isprintable():  # most rows have nothing to strip
                cells = list(map(str.strip, cells))
            if any(cells):
                yield Row(line, cells)
            line = following
    except csv.Error:  # also raised for a cell that is far too long
        raise InputError("a quotation mark is left open. Close it, or remove it.", line=line) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A heading or a note may run over several lines, but it does not hold the cells of a row."""
    inner = (cell.replace("\n", separator).split(separator) for cell in cells if "\n" in cell)
    swallowed = (parts for parts in inner if len(parts) > len(cells) > 1 and any(map(is_value, parts)))
    return cells[-1].endswith(_END) or any(swallowed)


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines alike. csv.Sniffer is misled by titles and decimal commas."""
    bare = [re.sub(r'"[^"]*"', "", line.strip()) for line in lines if not line.startswith(("#", "%"))]

    def agreement(separator: str) -> int:
        least = 2 if separator == "|" else 1  # a single bar parts inputs from outputs
        counts = Counter(line.count(separator) for line in bare)
        return max((alike for count, alike in counts.items() if count >= least), default=0)

    best = max(_SEPARATORS, key=agreement)
    if best == "\t" and 0 < agreement(best) < len(bare) and len({len(line.split()) for line in bare}) == 1:
        return " "  # the rows are alike but for extra tabs, which line them up
    spaced = sum(" " in line and best not in line for line in bare)
    return " " if spaced > 2 * agreement(best) or not (agreement(best) or spaced) else best
