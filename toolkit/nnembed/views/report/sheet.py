"""The CSV report, for a grade book. Columns and rows that a teacher has added or moved stay as they are."""

import csv
import re
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from nnembed.core.csv_tables import CsvTable, find_table
from nnembed.core.errors import blaming
from nnembed.core.files import as_text, read_bytes
from nnembed.core.wording import within_a_cell
from nnembed.views.report.subject import MAX_REPORT_BYTES, ReportLine, Subject, not_ours
from nnembed.views.text import printable

_UNICODE = "utf-8-sig"  # Excel reads UTF-8 only behind a byte order mark.
_LEGACY = "cp1252"  # Whichever code page a sheet is really in, its bytes go back through this one unchanged.

# A spreadsheet would start a formula here. In much of the world it also splits a line at each semicolon.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[=+\-@＝＋－＠])')
_ROUNDED = re.compile(r"\d{12,}|\d+[eE]\d+|0\d+")  # A spreadsheet would turn such text into another number.


class CsvReport:
    """Reads and extends a CSV report, whose separator and encoding it keeps.

    Raises InputError for a file without the columns that mark it as a report of this subject.
    """

    def __init__(self, path: Path | None, subject: Subject) -> None:
        self._columns = subject.columns
        self._separator, self._rows, self._header_at, self._encoding = ",", [list(self._columns)], 0, _UNICODE
        if path:
            content = read_bytes(path, MAX_REPORT_BYTES)  # A second read might meet another run's file.
            with blaming(path):
                text = as_text(content)
            if text.encode() not in content and b"\0" not in content:
                self._encoding, text = _LEGACY, content.decode(_LEGACY, "surrogateescape")
            self._separator, self._rows, self._header_at = _parse(text, path, subject.hallmark)

    def last_batch(self) -> int:
        """Returns the highest batch number among the results, or 0 if there are none."""
        header = _names(self._rows[self._header_at])
        rows = [dict(zip(header, _names(row), strict=False)) for row in self._rows]
        batches = (row.get("batch", "") for row in rows if row.get("result") in ("pass", "fail", "error"))
        return max(
            (int(match[0]) if (match := re.search(r"\d{1,9}", cell)) else 1 for cell in batches), default=0
        )

    def joined(self, entries: Sequence[ReportLine]) -> bytes:
        """Returns the whole file with a row added for each entry. Missing columns are put back."""
        rows, header = self._rows, self._rows[self._header_at]
        while not any(cell.strip() for cell in rows[-1]):
            rows.pop()
        if missing := [name for name in self._columns if name not in _names(header)]:
            header += [""] * (max(map(len, rows)) - len(header)) + missing
        for entry in entries:
            cells = dict(zip(self._columns, entry.cells(), strict=True))
            added = (_as_text(cells.pop(name, "")) for name in _names(header))
            rows.append(
                [cell.encode(self._encoding, "backslashreplace").decode(self._encoding) for cell in added]
            )
        text = StringIO()
        csv.writer(text, delimiter=self._separator).writerows(rows)
        return text.getvalue().encode(self._encoding, "surrogateescape")


def _parse(text: str, path: Path, hallmark: Sequence[str]) -> CsvTable:
    with blaming(path):
        table = find_table(text, lambda rows: set(hallmark).issubset(_names(rows[0])), skips_spaces=True)
    if not table:
        raise not_ours(path, f" (with the columns {', '.join(hallmark[:-1])} and {hallmark[-1]})")
    return table


def _names(header: Sequence[str]) -> list[str]:
    return [" ".join(cell.replace("_", " ").lower().split()) for cell in header]


def _as_text(cell: str) -> str:
    cell = within_a_cell(printable(cell))
    return f"'{cell}" if _ROUNDED.fullmatch(cell) else _FORMULA.sub(r"\1'", cell)
