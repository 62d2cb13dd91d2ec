"""Reads the one sheet of an Excel workbook that holds a table."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from nnembed.core.errors import InputError
from nnembed.formats.sheets.cells import is_value
from nnembed.formats.sheets.sheet import WORKBOOK_SUFFIXES, NumberCell, Row, Sheet

MAX_UNPACKED_BYTES = 256 * 2**20
_MOST_PACKING = 100  # Real sheets shrink by a factor of only 10 to 30.
_ROWS_SAMPLED = 60  # So many rows get past any title.


def workbook_sheet(path: Path, content: bytes) -> Sheet:
    """Returns the visible sheet that holds a table. `content` is the file, and `path` gives its name.

    Raises InputError if several sheets hold one, or if the workbook is damaged, too large or of an unreadable
    type.
    """
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        raise InputError(f"{path.suffix} workbooks cannot be read. Save it as .xlsx or CSV.", path)
    try:
        _refuse_bombs(content, path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            each.name: _rows(book.get_sheet_by_name(each.name, load_merged_cells=False))
            for each in book.sheets_metadata
            if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        if "Cell limit" in str(error):
            raise InputError("spans too many cells. Delete what lies far from the table.", path) from None
        raise InputError(
            "is damaged, locked by a password, or not an .xlsx workbook. Save it again.", path
        ) from None
    tops = {name: list(islice(rows, _ROWS_SAMPLED)) for name, rows in sheets.items()}
    tables = [name for name, top in tops.items() if sum(_has_values(cells) for _, cells in top) >= 2]
    if len(tables) > 1:
        raise InputError(
            f"has a table on each of the sheets {', '.join(map(repr, tables))}. "
            "Hide the others, or save the one that you want as CSV.",
            path,
        )
    name = tables[0] if tables else max(tops, key=lambda name: len(tops[name]), default="")
    return Sheet(chain(tops.get(name, ()), sheets.get(name, ())), None)


def _refuse_bombs(content: bytes, path: Path) -> None:
    """Raises InputError if the file would fill the memory, through its compression or by repeating a text."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    unpacked = sum(member.file_size for member in archive.infolist())
    limit = min(MAX_UNPACKED_BYTES, max(4 * 2**20, _MOST_PACKING * len(content)))
    if unpacked > limit:
        cause = f"unpacks to {unpacked // 2**20} MB, over the limit of {limit // 2**20} MB for its size."
        raise InputError(f"{cause} Save the table as CSV.", path)
    texts = longest = 0
    # Reading raises an error if a part is longer than it declared.
    for part in map(archive.read, archive.infolist()):
        texts += part.count(b't="s"')
        if b"si>" in part:
            longest = max(longest, *map(len, part.split(b"si>")))
    if texts * longest > 4 * MAX_UNPACKED_BYTES:
        raise InputError("repeats too much text. Save the table as CSV.", path)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for line, values in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        if values.count("") < len(values):
            cells = [_number(each) if type(each) is float else str(each).strip() for each in values]
            if any(cells):
                yield Row(line, cells)


@lru_cache(maxsize=4096)
def _number(value: float) -> str:
    return str(value).removesuffix(".0") if value.is_integer() else NumberCell(value)


def _has_values(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return 2 <= len(filled) <= 2 * sum(map(is_value, filled))
