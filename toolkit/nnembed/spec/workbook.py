"""The one sheet of an Excel workbook that holds a table."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from nnembed.errors import InputError
from nnembed.files import read_bytes

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_PACKING = 100  # real sheets shrink by a factor of 10 to 30
_LAST_ROW = 2**20  # Excel's own limit
_ROWS_SAMPLED = 60
_VALUE = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)?|true|false|yes|no|[htlfx-]", re.IGNORECASE)

_Rows = Iterator[tuple[int, list[str]]]


def workbook_rows(path: Path, limit: int) -> _Rows:
    content = io.BytesIO(read_bytes(path, limit))
    try:
        _refuse_bombs(content, path)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = load_workbook(content, read_only=True, data_only=True, keep_links=False)
            sheets = {
                sheet.title: _rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"
            }
            tops = {title: list(islice(rows, _ROWS_SAMPLED)) for title, rows in sheets.items()}
        tables = [title for title, top in tops.items() if sum(_has_values(cells) for _, cells in top) >= 2]
        if len(tables) > 1:
            raise InputError(
                f"has a table on each of the sheets {', '.join(map(repr, tables))}. "
                "Hide the others, or save the one that you want as CSV.",
                path,
            )
        if tops:
            title = tables[0] if tables else max(tops, key=lambda title: len(tops[title]))
            yield from chain(tops[title], sheets[title])
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever zipfile, XML and its own parsers raise
        raise InputError(
            "is damaged, locked by a password, or not an .xlsx workbook. Save it again.", path
        ) from None


def _refuse_bombs(content: io.BytesIO, path: Path) -> None:
    """zipfile never unpacks more than the sizes that the archive declares."""
    unpacked = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
    limit = min(MAX_UNPACKED_BYTES, max(4 * 2**20, MAX_PACKING * content.getbuffer().nbytes))
    if unpacked > limit:
        raise InputError(
            f"unpacks to {unpacked // 2**20} MB, over the limit of {limit // 2**20} MB for its size. "
            "Save the table as CSV.",
            path,
        )


def _rows(sheet: Any) -> _Rows:
    sheet.reset_dimensions()  # some programs declare too few rows, which would cut the table short
    for line, values in enumerate(islice(sheet.iter_rows(values_only=True), _LAST_ROW), 1):
        if values.count(None) < len(values):
            cells = ["" if value is None else str(value).strip() for value in values]
            if any(cells):
                yield line, cells


def _has_values(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return 2 <= len(filled) <= 2 * sum(bool(_VALUE.fullmatch(cell)) for cell in filled)
