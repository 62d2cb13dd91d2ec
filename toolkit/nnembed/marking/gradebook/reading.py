"""Reads a grade book, and writes its copy. The teacher's own file is never changed."""

import codecs
import csv
from dataclasses import dataclass
from io import StringIO
from itertools import count, islice, takewhile
from pathlib import Path

from nnembed.core.csv_tables import find_table
from nnembed.core.errors import InputError, blaming
from nnembed.core.files import encoding_of, read_bytes
from nnembed.core.writing import check_writable, write_whole
from nnembed.formats.sheets.sheet import is_workbook
from nnembed.marking.gradebook.canvas import canvas_layout, is_canvas_header
from nnembed.marking.gradebook.layout import BookLayout
from nnembed.marking.gradebook.moodle import is_moodle_row, moodle_layout

_MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Gradebook:
    """Holds a grade book's rows, which are filled in place, and the form in which to write its copy."""

    path: Path
    rows: list[list[str]]  # The first row is the header.
    layout: BookLayout
    separator: str
    encoding: str
    line_end: str

    def files(self) -> list[Path]:
        """Lists the teacher's file, and the copies that earlier runs have made."""
        return [self.path, *takewhile(Path.exists, map(self._copy, count(1)))]

    def save_copy(self) -> Path:
        """Writes the rows to NAME-marked.csv, beside the teacher's file, and returns that path.

        If a different copy is there, the new one gets a number, since the teacher may have typed into that.
        """
        text = StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator=self.line_end).writerows(self.rows)
        content = text.getvalue().encode(self.encoding, "xmlcharrefreplace")  # Moodle's feedback is HTML.
        copies = map(self._copy, count(1))
        copy = next(each for each in copies if not each.exists() or _holds(each, content))
        write_whole(copy, content)
        return copy

    def _copy(self, number: int) -> Path:
        ending = "" if number == 1 else f"-{number}"
        return self.path.with_name(f"{self.path.stem}-marked{ending}.csv")


def open_gradebook(path: Path, assignment: str | None, spec_name: str) -> Gradebook:
    """Reads a Canvas or Moodle grade book. Raises InputError if it is unfit, or a copy cannot be written.

    Of Canvas's assignments it takes `assignment`, or else the only one, or the one called `spec_name`.
    """
    with blaming(path):
        if is_workbook(path):
            raise InputError("is a workbook. Give the CSV file as Canvas or Moodle exported it.")
        content = read_bytes(path)
        encoding = codecs.lookup(encoding_of(content) if content.strip() else "ascii").name
        text = content.decode(encoding, "replace")
        separator, rows = _table(text)
        if is_canvas_header(rows[0]):
            layout = canvas_layout(rows, assignment, spec_name)
        elif assignment:
            raise InputError("is Moodle's worksheet for a single assignment. Leave out --assignment.")
        else:
            layout = moodle_layout(rows)
    # Both systems read UTF-8. A code page is only a guess, so the copy is written in it to keep every byte.
    if content.startswith(codecs.BOM_UTF8) or encoding.startswith(("utf-16", "utf-32")):
        encoding = "utf-8-sig"
    elif encoding == "ascii":
        encoding = "utf-8"
    line_end = "\r\n" if "\r\n" in text else "\n"
    book = Gradebook(path, rows, layout, separator if separator == ";" else ",", encoding, line_end)
    check_writable(path.with_name(f"{path.stem}-marked-{len(book.files())}.csv"))
    return book


def _table(text: str) -> tuple[str, list[list[str]]]:
    """Returns the separator, and the rows from the header on that hold anything, padded to one length."""
    if not (table := find_table(text, _starts_a_book, skips_spaces=False)):
        raise InputError(
            "is not a grade book with students in it, and its columns in their order. In Canvas, choose "
            "Grades > Export. In Moodle, turn on the assignment's offline grading worksheet, and "
            "download that."
        )
    rows = list(filter(_filled_count, table.rows[table.header_at :]))
    width = max(map(len, rows))
    if width * len(rows) > _MOST_CELLS:
        raise InputError(f"has more than the limit of {_MOST_CELLS:,} cells.")
    return table.separator, [row + [""] * (width - len(row)) for row in rows]


def _starts_a_book(rows: list[list[str]]) -> bool:
    header, below = rows[0], islice(filter(_filled_count, rows[1:]), 2)
    is_heading = _filled_count(header) > 3 and not is_moodle_row(header)
    return is_canvas_header(header) or (is_heading and any(map(is_moodle_row, below)))


def _filled_count(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _holds(path: Path, content: bytes) -> bool:
    return (
        path.is_file() and path.stat().st_size == len(content) and read_bytes(path, len(content)) == content
    )
