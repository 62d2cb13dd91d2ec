"""Reads a grade book, and writes its copy. The teacher's own file is never changed."""

import codecs
import csv
import re
from dataclasses import dataclass
from io import StringIO
from itertools import count, takewhile
from pathlib import Path

from nnembed.core.errors import InputError, blaming
from nnembed.core.files import MAX_FILE_BYTES, encoding_of, read_bytes
from nnembed.core.writing import check_writable, write_whole
from nnembed.formats.sheet import is_workbook
from nnembed.marking.gradebook.canvas import canvas_layout, is_canvas_header
from nnembed.marking.gradebook.layout import BookLayout
from nnembed.marking.gradebook.moodle import is_moodle_row, moodle_layout

_HEADER_WITHIN = 20  # rows
_MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Gradebook:
    path: Path
    rows: list[list[str]]  # from the header on
    layout: BookLayout
    separator: str
    encoding: str
    line_end: str

    def files(self) -> list[Path]:
        """The teacher's file, and the copies that earlier runs have made."""
        return [self.path, *takewhile(Path.exists, map(self._copy, count(1)))]

    def save_copy(self) -> Path:
        """An earlier copy that differs is kept, since the teacher may have typed grades into it."""
        text = StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator=self.line_end).writerows(self.rows)
        content = text.getvalue().encode(self.encoding, "xmlcharrefreplace")  # feedback is HTML
        copies = map(self._copy, count(1))
        copy = next(each for each in copies if not each.exists() or _holds(each, content))
        write_whole(copy, content)
        return copy

    def _copy(self, number: int) -> Path:
        ending = "" if number == 1 else f"-{number}"
        return self.path.with_name(f"{self.path.stem}-marked{ending}.csv")


def open_gradebook(path: Path, assignment: str | None, spec_name: str) -> Gradebook:
    """Whatever is wrong with it shows now, before any work is marked."""
    with blaming(path):
        if is_workbook(path):
            raise InputError("is a workbook. Give the CSV file as Canvas or Moodle exported it.")
        content = read_bytes(path)
        encoding = codecs.lookup(encoding_of(content) if content.strip() else "ascii").name
        text = content.decode(encoding, "replace").removeprefix("\ufeff")
        separator, rows = _table(text)
        if is_canvas_header(rows[0]):
            layout = canvas_layout(rows, assignment, spec_name)
        elif assignment:
            raise InputError("is Moodle's worksheet for a single assignment. Leave out --assignment.")
        else:
            layout = moodle_layout(rows)
    # Both systems read UTF-8. A code page can only be guessed, so the copy keeps it, and so keeps each byte.
    if content.startswith(codecs.BOM_UTF8) or encoding.startswith(("utf-16", "utf-32")):
        encoding = "utf-8-sig"
    elif encoding == "ascii":
        encoding = "utf-8"
    line_end = "\r\n" if "\r\n" in text else "\n"
    book = Gradebook(path, rows, layout, separator if separator == ";" else ",", encoding, line_end)
    check_writable(path.with_name(f"{path.stem}-marked-{len(book.files())}.csv"))
    return book


def _table(text: str) -> tuple[str, list[list[str]]]:
    """The separator, and the rows from the header on, which are all of one length."""
    failure = None
    for separator in ",;\t|":
        try:
            rows = _rows(text, separator)
        except InputError as error:
            failure = failure or error
            continue
        for at, row in enumerate(rows[:_HEADER_WITHIN]):
            is_heading = sum(bool(cell.strip()) for cell in row) > 3 and not is_moodle_row(row)
            is_moodles = is_heading and any(map(is_moodle_row, rows[at + 1 : at + 3]))
            if is_canvas_header(row) or is_moodles:
                width = max(map(len, rows[at:]))
                if width * len(rows) > _MOST_CELLS:
                    raise InputError(f"has more than the limit of {_MOST_CELLS:,} cells.")
                return separator, [each + [""] * (width - len(each)) for each in rows[at:]]
    raise failure or InputError(
        "is not a grade book with students in it, and its columns in their order. In Canvas, choose Grades > "
        "Export. In Moodle, turn on the assignment's offline grading worksheet, and download that."
    )


def _rows(text: str, separator: str) -> list[list[str]]:
    """The rows that hold anything, with every cell as it stands."""
    text = re.sub(r'\A"?sep=."?', "", text)
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, strict=True)
    earlier_limit = csv.field_size_limit(MAX_FILE_BYTES)  # Moodle exports each student's online text whole
    try:
        return [row for row in reader if any(cell.strip() for cell in row)]
    except csv.Error:
        cause = "has a quotation mark out of place. Export it again."
        raise InputError(cause, line=reader.line_num) from None
    finally:
        csv.field_size_limit(earlier_limit)


def _holds(path: Path, content: bytes) -> bool:
    return (
        path.is_file() and path.stat().st_size == len(content) and read_bytes(path, len(content)) == content
    )
