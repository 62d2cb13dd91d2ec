"""Finds the truth table on a sheet: its header, its rows, and the columns that hold signals."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from statistics import mode

import numpy as np

from nnembed.core.errors import InputError, blaming
from nnembed.core.problem import MAX_INPUTS, MAX_OUTPUTS
from nnembed.formats.sheets.cells import BAR, EITHER, FORMULA_ERROR, Codes, is_bit, is_word, meaning
from nnembed.formats.sheets.names import REMARKS_HEADING, bit_names, option_text, signal_name, word_names
from nnembed.formats.sheets.sheet import Row
from nnembed.formats.sheets.signal_columns import HEAD_THE_STATES, Column, columns_under, passed_over
from nnembed.formats.tables.next_state import marked_bits

MAX_ROWS = 4 * 2**MAX_INPUTS  # A table may repeat its rows.
_MOST_COLUMNS = 2 * (MAX_INPUTS + MAX_OUTPUTS)  # This leaves room for margins, counters and notes.
MOST_TITLE_ROWS = 100  # No worksheet has so many rows above its table.
_RULE = re.compile(r"[-~_=+]{3,}|:-+:?|-+:|")
_STARTS_AS_VALUE = re.compile(r"[-+\d]|[xdhltfyn]\b|true|false")


@dataclass(frozen=True, eq=False)
class Grid:
    """The signals of a sheet and their values, before they are divided into inputs and outputs."""

    names: list[str]
    codes: Codes  # The array is rows × names, and holds the `meaning` of each cell.
    lines: list[int]
    divide: int | None  # If just one empty or "|" column divides the signals, this many stand left of it.
    notes: list[str]  # These name the columns that hold no signals.


def find_grid(rows: Iterator[Row], inputs: Sequence[str], outputs: Sequence[str]) -> Grid:
    """Finds the header and the values among a sheet's rows, and passes over remarks and row numbers.

    `inputs` and `outputs` are the columns that the user named, if any. If both are given, other columns are
    passed over too, except those of a next state.
    """
    named = {name.casefold() for name in (*inputs, *outputs)}
    top = list(islice(rows, MOST_TITLE_ROWS))
    start = _first_values(top)
    header = _header(top[:start], named)
    headings = _headings(header, top[start].cells)
    body = _body(chain(top[start:], rows), header, len(headings))
    if "|" in headings:
        headings = [re.sub(r":(\d+)$", r"[\1]", name) for name in headings]  # Logisim writes D[3] as D:3.
    columns, lines = columns_under(headings, body), [row.line for row in body]

    names: list[str] = []
    codes: list[Codes] = []
    notes: list[str] = []
    gaps: set[int] = set()
    bars: set[int] = set()
    is_chosen = bool(inputs and outputs) and named <= {name.casefold() for name in headings}
    for column in columns:
        if column.is_gap:
            (bars if column.heading or BAR in column.codes else gaps).add(len(names))
        elif column.heading.casefold() not in named and (reason := _why_unread(column, not names, is_chosen)):
            notes.append(passed_over(column.title, reason))
        elif not column.is_named:
            raise column.unnamed_error(lines[0])
        else:
            codes.append(column.bits())
            names += word_names(column.heading, codes[-1].shape[1])
    if not names:
        raise InputError("has no column of bits. Give each signal a column of 0 and 1.", line=header.line)
    _refuse_names_as_values(columns, body)
    bars, gaps = (found - {0, len(names)} for found in (bars, gaps))
    divides = list(bars or gaps)
    return Grid(names, np.hstack(codes), lines, divides[0] if len(divides) == 1 else None, notes)


def _why_unread(column: Column, is_first: bool, is_chosen: bool) -> str | None:
    """Returns the reason to pass over the column, or None if it holds a signal."""
    if REMARKS_HEADING.fullmatch(column.heading) and column.is_remarks:
        return "holds remarks"
    if column.numbers_rows(is_first):
        return "numbers the rows"
    if is_chosen and not marked_bits(column.heading):
        return "neither --inputs nor --outputs names"
    return None


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell not in ("", "|")]


def is_decoration(cells: list[str]) -> bool:
    """Tells whether a row is a comment or a ruled line. A lone # before other cells is only a heading."""
    first = cells[0] or next(filter(None, cells))
    if first.startswith(("#", "%", "//", "```")):
        return not FORMULA_ERROR.fullmatch(first) and (first != "#" or len(_filled(cells)) == 1)
    return len(first) > 1 and all(map(_RULE.fullmatch, _filled(cells)))


def _first_values(top: list[Row]) -> int:
    """Returns the index of the first row of values, or raises InputError if no header stands above any."""
    if not top:
        raise InputError("is empty. A table needs a header with the signals' names, then rows of 0 and 1.")
    filled = [_filled(row.cells) for row in top]
    width = mode(len(cells) for cells in reversed(filled))
    words = Counter(i for cells in filled for i, cell in enumerate(cells) if is_word(cell))
    for at, cells in enumerate(filled):
        values = [cell for i, cell in enumerate(cells) if is_bit(cell) or (is_word(cell) and words[i] > 1)]
        if 2 * len(values) <= max(len(cells), 2) or 2 * len(cells) <= width:
            continue
        if _could_be_names(cells, values, filled[at - 1] if at else [], filled[at + 1 :]):
            continue
        if at == 0 or len(filled[at - 1]) < 2:
            raise InputError(
                "values begin here, with no header. Put the signals' names above.", line=top[at].line
            )
        while at > 1 and _is_row_of_bad_values(filled[at - 1]) and len(filled[at - 2]) >= len(cells):
            at -= 1
        return at
    raise InputError(
        f"has no rows of 0 and 1 under a header. {HEAD_THE_STATES} If it is a data set, name its classes' "
        "column with --label, or a rule's real targets with --targets."
    )


def _could_be_names(cells: list[str], values: list[str], above: list[str], below: list[list[str]]) -> bool:
    """Tells whether a row of values may really be a header, since signals are often named x, y, d, f or t.

    Such letters are values only under a header, and above more of their like.
    """
    if len(set(cells)) < len(cells) or not any(map(str.isalpha, values)):
        return False
    if len(above) < len(values):
        return len(values) < len(cells) or all(map(str.isalpha, values))
    has_words_below = not below or any(cell.isalpha() and is_bit(cell) for row in below for cell in row)
    return all(map(str.isalpha, values)) and not has_words_below


def _header(above: list[Row], named: set[str]) -> Row:
    """Returns the header among the rows above the values.

    It is the last of them, unless that may be a row of pins or remarks under the real header. Then the
    `named` columns decide, or InputError is raised.
    """

    def places(row: Row) -> set[int]:
        return {at for at, cell in enumerate(row.cells) if cell not in ("", "|")}

    def has_letter(row: Row) -> bool:
        return any(len(cell) == 1 and cell.isalpha() for cell in row.cells)

    last = above[-1]
    candidates = [last]
    for row in reversed(above[:-1]):
        cells = _filled(row.cells)
        is_aligned = places(row) - {0} == places(last) - {0} and len(cells) >= len(_filled(last.cells))
        if not is_aligned or len(set(cells)) < len(cells):
            break
        # No pin or remark is a single letter, so words above such a row are a title.
        if has_letter(row) or not has_letter(last):
            candidates.append(row)
    chosen = [row for row in candidates if named <= {cell.casefold() for cell in row.cells}] or candidates
    if len(chosen) > 1:
        lower, upper = chosen[:2]
        raise InputError(
            f"the signals' names could be those on line {upper.line} ({', '.join(_filled(upper.cells))}) "
            f"or on line {lower.line} ({', '.join(_filled(lower.cells))}). Delete one of the two, "
            f"or name the outputs, as in {option_text('outputs', _filled(upper.cells)[-1:])}."
        )
    return chosen[0]


def _is_row_of_bad_values(cells: list[str]) -> bool:
    """Tells whether a row is no header, but values with bad cells, which are about to be reported."""
    has_value = any(cell.lower() in ("0", "+1", "true", "false") for cell in cells)
    return has_value or len(set(cells)) < len(cells)


def _headings(header: Row, first: list[str]) -> list[str]:
    """Returns a heading for each column. Logisim leaves empty cells after a bus's heading, for its bits."""
    names: list[str] = []
    with blaming(line=header.line):
        for at, cell in enumerate(header.cells):
            if at >= len(names):
                names += [signal_name(cell)] if any(map(is_word, first[at : at + 1])) else bit_names(cell)
            elif cell:
                raise InputError(f"{names[at]} has no column. A bus needs a column for each of its bits.")
    while not names[-1]:
        names.pop()
    if len(names) > _MOST_COLUMNS:
        raise InputError(
            f"{len(names):,} columns exceed the limit of {MAX_INPUTS} inputs and {MAX_OUTPUTS} outputs.",
            line=header.line,
        )
    return names


def _body(rows: Iterator[Row], header: Row, width: int) -> list[Row]:
    """Returns the rows of values, without a repeated header, an underline or words under the table."""
    body = [row for row in islice(rows, MAX_ROWS + 1) if row.cells != header.cells]
    if len(body) > MAX_ROWS or next(rows, None):
        raise InputError(f"has more rows than the limit of {MAX_ROWS:,}.")
    if len(body) > 1 and set(_filled(body[0].cells)) == {"-"}:  # The row underlines the header.
        del body[0]
    while body and len(last := _filled(body[-1].cells)) == 1 and not _STARTS_AS_VALUE.match(last[0].lower()):
        body.pop()
    if not body:
        raise InputError("has no rows of 0 and 1 under its header.", line=header.line)
    for line, cells in body:
        if len(cells) > width and (extra := _filled(cells[width:])):
            cause = f"{extra[0][:40]!r} is in a column that line {header.line} does not name. Name it."
            raise InputError(cause, line=line)
    return body


def _refuse_names_as_values(columns: list[Column], body: list[Row]) -> None:
    """Raises InputError for a cell that could be a don't-care or an input's name.

    Data sheets write a latch as "D = x, Q = D", where the output follows an input that is left open.
    """
    for at, column in enumerate(columns):
        if meaning(name := column.heading) != EITHER:
            continue
        for line, cells in (body[row] for row in np.flatnonzero(column.codes == EITHER)):
            if cells[at] != name and name in cells[at + 1 :]:
                raise InputError(
                    f"{name!r} could be a value, or stand for the input {name}. Write it as 0, 1 or "
                    f"{cells[at]}, or give a row for each value of {name}.",
                    line=line,
                )
