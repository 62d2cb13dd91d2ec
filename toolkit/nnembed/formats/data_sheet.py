"""Finds the columns and rows on a sheet of readings."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from nnembed.core.errors import InputError, blaming
from nnembed.formats.cells import FORMULA_ERROR
from nnembed.formats.numbers import is_missing, is_number
from nnembed.formats.options import positions
from nnembed.formats.sheet import Row, Sheet

MAX_DATA_BYTES = 512 * 2**20
_MOST_TITLE_ROWS = 50  # more than any logger writes above its header
_ROWS_AT_ONCE = 512  # few enough to stay in the cache while each column is read


class DataSheet:
    """The header is the first row that names the wanted columns. Whatever stands above it is a title.

    The columns of a sheet with no header are called column1, column2 and so on.
    """

    def __init__(self, sheet: Sheet, wanted: Sequence[str], label: str | None = None) -> None:
        rows, self.separator = sheet
        top = list(islice(rows, _MOST_TITLE_ROWS))
        if not top:
            raise InputError("is empty. It needs a header with the columns' names, then rows of readings.")
        folded = {name.casefold() for name in wanted}

        def likeness(row: Row) -> tuple[bool, int, bool]:
            is_wide = 2 * sum(map(bool, row.cells)) > sum(map(bool, top[-1].cells))
            is_remark = row.cells[0].startswith("#") and len(row.cells) != len(top[-1].cells)
            return is_wide, len(folded.intersection(map(str.casefold, row.cells))), not is_remark

        header = max(top, key=likeness)
        start = top.index(header)
        self.names = header.cells
        numbered = [f"column{at + 1}" for at in range(len(self.names))]
        with blaming(line=header.line):
            if not likeness(header)[1]:
                first = next((at for at, row in enumerate(top) if _holds_readings(row.cells)), 0)
                if not _has_header(top, first):
                    start, self.names = first - 1, [f"column{at + 1}" for at in range(len(top[first].cells))]
                    _check_numbered(wanted, self.names, label, top[first])
            elif label and _is_first_reading(header, top[start + 1 :], label, folded):
                wanted = [numbered[at] for at in positions(wanted, self.names, "column")]
                start, self.names = start - 1, numbered
            self.wanted = positions(wanted, self.names, "column")
        for name in (self.names[at] for at in self.wanted):
            if self.names.count(name) > 1:
                raise InputError(f"two columns are named {name!r}. Give each its own name.", line=header.line)
        self._refuse_readings_above(top[: start + 1])
        self._rows = chain(top[start + 1 :], rows)

    def blocks(self, with_empty_cells: bool) -> Iterator[list[Row]]:
        """Rows with a cell for each name. In a sheet of one column, an empty cell is a blank line."""
        width = len(self.names)
        source = _with_blank_lines(self._rows) if with_empty_cells and width == 1 else self._rows
        unnamed = [at for at, name in enumerate(self.names) if not name and at]
        while rows := list(islice(source, _ROWS_AT_ONCE)):
            rows = [
                row
                for row in rows
                if row.cells != self.names
                and not (row.cells[0][:1] in "#`" and _is_comment(row.cells, width))
            ]
            for line, cells in rows if unnamed else (row for row in rows if len(row.cells) != width):
                if len(cells) > width and cells[width].startswith("#"):  # a comment after the row
                    del cells[width:]
                for at in (*unnamed, *range(width, len(cells))):
                    if at < len(cells) and cells[at]:
                        raise unnamed_column(cells[at], at, line)
                cells[:] = cells[:width] + [""] * (width - len(cells))
            if rows:
                yield rows

    def _refuse_readings_above(self, above: list[Row]) -> None:
        """Sorting a sheet can move its header down, and the rows above it would pass for titles."""
        width = sum(map(bool, self.names))
        rows = [row for row in above if row.cells != self.names and sum(map(bool, row.cells)) >= width]
        rows = [row for row in rows if sum(map(is_number, row.cells)) >= width - 1]
        if len(rows) * (width - 1) > 1:
            raise InputError("readings stand above the header. Move it to the top.", line=rows[0].line)


def unnamed_column(cell: str, at: int, line: int) -> InputError:
    return InputError(
        f"{cell[:40]!r} stands in column {at + 1}, which has no name. "
        "Name the column, or look for a stray separator.",
        line=line,
    )


def _is_comment(cells: list[str], width: int) -> bool:
    """A row that starts with # may also hold a formula's error, or a class such as #1."""
    if not cells[0].startswith("#"):
        return cells[0].startswith("```")  # Markdown's fence
    if FORMULA_ERROR.fullmatch(cells[0]) or any(is_number(cell) for cell in cells[1:]):
        return False
    is_alone = not any(cells[1:]) and not re.search(r"\d", cells[0])
    return " " in cells[0] or len(cells) != width or is_alone


def _holds_readings(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 0 < len(filled) <= 2 * sum(map(is_number, filled))


def _has_header(top: list[Row], first: int) -> bool:
    """Whether a row as wide as the first row of readings stands above it, or there is no such row."""
    width = sum(map(bool, top[first].cells))
    return not _holds_readings(top[first].cells) or any(
        sum(map(bool, row.cells)) >= width - 1 > 0 or len(row.cells) == width for row in top[:first]
    )


def _check_numbered(wanted: Sequence[str], names: list[str], label: str | None, first: Row) -> None:
    if unknown := [name for name in wanted if name.casefold() not in names]:
        remedy = f"Name one of those, as in --label {names[-1]}" if label else "Add a header"
        raise InputError(
            f"there is no column {unknown[0]!r}. This line holds readings, and no header stands above it, "
            f"so the columns are {names[0]} to {names[-1]}. {remedy}.",
            line=first.line,
        )


def _is_first_reading(row: Row, below: list[Row], label: str, named: set[str]) -> bool:
    """Whether the row in which the label was found is no header, and the label is only its class."""
    others = [cell for cell in row.cells if cell.casefold() not in named and not is_missing(cell)]
    if not others or not all(map(is_number, others)) or not any(map(str.isdigit, "".join(others))):
        return False
    (at,) = positions([label], row.cells, "column")
    cells = list(filter(None, row.cells))
    if cells[: len(others)] == list(map(str, range(len(others)))) and len(others) > 1:
        return False  # pandas numbers the columns that have no name
    if any(other.cells[at : at + 1] == [row.cells[at]] and other.cells != row.cells for other in below):
        return True
    if len(others) > 2 and all(map(_is_plain, others)):
        steps = {float(left) < float(right) for left, right in pairwise(others)}
        if len(steps) == 1 and len(set(others)) == len(others):
            return False  # wavelengths or frequencies
    raise InputError(
        "this line could be a header whose names are numbers, or the first row of readings. If it is "
        f"a row, give --label column{at + 1}. If it is the header, start one of those names with a letter."
    )


def _is_plain(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?", cell))


def _with_blank_lines(rows: Iterator[Row]) -> Iterator[Row]:
    previous = None
    for row in rows:
        yield from (Row(line, [""]) for line in range((previous or row.line) + 1, row.line))
        yield row
        previous = row.line
