"""Rows of cells, from delimited text or a workbook. What the cells mean is for the caller to say."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nnembed.errors import InputError
from nnembed.files import MAX_FILE_BYTES, read_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_OTHER_WORKBOOK_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
_SEPARATORS = "\t;,|"  # in a tie, the one that is least likely to stand inside a cell
_LINES_SAMPLED = 200


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES + _OTHER_WORKBOOK_SUFFIXES


def sheet_rows(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[Row]:
    """The rows that hold anything, with their cells stripped."""
    if not is_workbook(path):
        return text_rows(read_text(path, limit))
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        raise InputError(f"{path.suffix} workbooks cannot be read. Save it as .xlsx or CSV.", path)
    from nnembed.spec.workbook import workbook_rows

    return (Row(line, cells) for line, cells in workbook_rows(path, limit))


def text_rows(text: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    if declared := re.match(r'"?sep=([^\r\n"])"?[^\S\r\n]*[\r\n]', text, re.IGNORECASE):
        separator, skipped = declared[1], 1
    else:
        separator, skipped = _separator(list(islice(filter(str.strip, lines), _LINES_SAMPLED))), 0
        lines.seek(0)
    source: Iterator[str] = islice(lines, skipped, None)
    if separator == " ":
        source = (" ".join(line.partition("#")[0].replace("|", " | ").split()) for line in source)
    reader, line = csv.reader(source, delimiter=separator, skipinitialspace=True), skipped + 1
    try:
        for cells in reader:
            if any(cells) and any(cells := list(map(str.strip, cells))):
                yield Row(line, cells)
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise InputError("a cell is far too long. Look for a quotation mark left open.", line=line) from None


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines alike. csv.Sniffer is misled by titles and decimal commas."""
    bare = [re.sub(r'"[^"]*"', "", line.strip()) for line in lines if not line.startswith(("#", "%"))]

    def agreement(separator: str) -> int:
        least = 2 if separator == "|" else 1  # a single bar parts inputs from outputs
        counts = Counter(line.count(separator) for line in bare)
        return max((alike for count, alike in counts.items() if count >= least), default=0)

    best = max(_SEPARATORS, key=agreement)
    spaced = sum(" " in line and best not in line for line in bare)
    return " " if spaced > 2 * agreement(best) or not (agreement(best) or spaced) else best
