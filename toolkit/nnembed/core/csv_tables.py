"""Finds the separator and the header of a CSV file that a spreadsheet may have saved again."""

import csv
import re
from collections.abc import Callable
from io import StringIO
from typing import NamedTuple

from nnembed.core.errors import InputError

_HEADER_WITHIN = 20  # The header must be among this many rows.
_PREAMBLE = re.compile(r'\A\ufeff?("?sep=."?\s*?[\r\n]+)?')


class CsvTable(NamedTuple):
    """Holds a CSV file's separator, all its rows, and the index of its header among them."""

    separator: str
    rows: list[list[str]]
    header_at: int


def find_table(
    text: str, starts_table: Callable[[list[list[str]]], bool], skips_spaces: bool
) -> CsvTable | None:
    """Returns the CSV text as a table, with the first separator and header row that `starts_table` accepts.

    `starts_table` is given the rows from each possible header on. Returns None if it accepts none, and raises
    InputError if the table has a quotation mark out of place.
    """
    text = _PREAMBLE.sub("", text)
    for separator in ",;\t|":
        rows, faulty_line = _rows(text, separator, skips_spaces)
        for at in range(min(len(rows), _HEADER_WITHIN)):
            if starts_table(rows[at:]):
                if faulty_line:
                    cause = "has a quotation mark out of place. Export it again, or save it again as CSV."
                    raise InputError(cause, line=faulty_line)
                return CsvTable(separator, rows, at)
    return None


def _rows(text: str, separator: str, skips_spaces: bool) -> tuple[list[list[str]], int | None]:
    """Returns the rows before the first fault, and the number of the line with that fault."""
    lines, rows = StringIO(text, newline=""), list[list[str]]()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=skips_spaces, strict=True)
    earlier_limit = csv.field_size_limit(len(text) + 1)  # Moodle exports each student's online text whole.
    try:
        rows.extend(reader)
    except csv.Error:
        return rows, reader.line_num
    finally:
        csv.field_size_limit(earlier_limit)
    return rows, None
