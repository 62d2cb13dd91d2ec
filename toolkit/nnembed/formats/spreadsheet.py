"""Truth tables in columns: spreadsheets, and the CSV of Logisim, Logic Friday and Digital."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.model import Signal
from nnembed.core.options import Options
from nnembed.core.problem import MAX_INPUTS, WIDE_PATTERNS, TruthTable, check_signals, row_numbers
from nnembed.core.values import WrittenLows
from nnembed.formats.cells import HIGH, LOW, MINUS_ONE, OTHER, ROW_NUMBER_HEADING, TRUTH
from nnembed.formats.cubes import EITHER, OFF, SILENT, Codes, Cubes
from nnembed.formats.grid import Grid, find_grid
from nnembed.formats.next_state import with_memory
from nnembed.formats.options import positions
from nnembed.formats.sheet import Row, text_sheet
from nnembed.formats.state_table import read_state_table, split_header

WiredTable = tuple[TruthTable | Machine, dict[str, Signal]]
_TRUTH_OF = np.array([TRUTH.get(code, SILENT) for code in range(OTHER + 1)], np.uint8)
_TRAILING_COMMENT = re.compile(
    r"(?im)^((?:[-+\d,;|\t ]|\b(?:[a-z]|true|false)\b)*+)(?:%|(?<=[\t ])(?:#|//)).*"
)
# These names never decide anything. They only raise or settle a doubt about the order of the columns.
_USUAL_INPUT = re.compile(r"(?i)([ax]|in|input)[ _]?\d*")
_USUAL_OUTPUT = re.compile(r"(?i)([fyz]|out|output|result)[ _]?\d*(\(.*\))?")


def read_delimited(text: str, options: Options) -> WiredTable:
    if any(mark in text for mark in ("%", "#", "//")):
        text = _TRAILING_COMMENT.sub(r"\1", text)
    return read_rows(text_sheet(text).rows, options)


def read_rows(rows: Iterator[Row], options: Options) -> WiredTable:
    header, rows = split_header(rows)
    if header:
        return read_state_table(header, rows, options), {}
    grid = find_grid(rows, options.get("inputs", ()), options.get("outputs", ()))
    truth = _TRUTH_OF[grid.codes]
    sides = _inputs_and_outputs(grid, truth, options)
    inputs, outputs = (tuple(grid.names[at] for at in side) for side in sides)
    check_signals(inputs, outputs)
    table = _table(grid, Cubes(inputs, outputs, truth[:, sides[0]], truth[:, sides[1]], grid.lines), options)
    in_volts = [at for side in sides if np.isin(grid.codes[:, side], (LOW, HIGH)).any() for at in side]
    written = WrittenLows(*(_lows(grid.codes[:, side]) for side in sides))
    return with_memory(replace(table, written=written)), {
        grid.names[at]: Signal(active="high") for at in in_volts
    }


def _table(grid: Grid, cubes: Cubes, options: Options) -> TruthTable:
    if options.get("minimised"):
        # No minimiser lists a term that turns nothing on, so such a line was typed to say "off".
        is_term = (cubes.results != OFF).any(axis=1, keepdims=True)
        results = np.where(is_term & (cubes.results == OFF), np.uint8(SILENT), cubes.results)
        return replace(cubes, results=results).table(options.get("missing", "zero"))
    try:
        return cubes.table(options.get("missing"))
    except InputError as error:
        if not grid.divide or grid.codes.max() > EITHER:
            raise
        raise InputError(
            f"{error.cause} If it is a minimised export of Logic Friday or Digital, add --minimised."
        ) from None


def _lows(codes: Codes) -> frozenset[int]:
    return frozenset(low for low, code in ((0, OFF), (-1, MINUS_ONE)) if code in codes)


def _inputs_and_outputs(grid: Grid, truth: Codes, options: Options) -> tuple[list[int], list[int]]:
    columns, divide = list(range(len(grid.names))), grid.divide
    inputs = positions(options.get("inputs", ()), grid.names, "column")
    outputs = positions(options.get("outputs", ()), grid.names, "column")
    if inputs:
        return inputs, outputs or [at for at in columns[divide or 0 :] if at not in inputs]
    _refuse_two_row_numbers(grid, truth, outputs)
    if outputs:
        if not divide and "missing" not in options:
            _refuse_unnamed_outputs(grid.names, outputs, _counting_columns(truth))
        inputs = columns[:divide] if divide and min(outputs) >= divide else columns
        return [at for at in inputs if at not in outputs], outputs
    if not divide:
        if not (divide := _counting_columns(truth)):
            raise InputError(
                f"cannot tell which of the columns {', '.join(grid.names)} are outputs. "
                f"Name them, as in --outputs {grid.names[-1]}, or put an empty column before them."
                + f" {WIDE_PATTERNS}"
                * (len(columns) > MAX_INPUTS + 1)
            )
        _refuse_outputs_first(grid.names, truth, divide)
    return columns[:divide], columns[divide:]


def _refuse_two_row_numbers(grid: Grid, truth: Codes, outputs: list[int]) -> None:
    """In a table of two rows, their numbers 0 and 1 look just like an input."""
    if len(truth) != 2 or len(grid.names) < 3 or 0 in outputs or grid.divide == 1:
        return
    first, second, *rest = grid.names
    is_unexplained = not (grid.divide or outputs or _USUAL_INPUT.fullmatch(first))
    could_be_input = _is_complete(truth[:, :1]) and _is_complete(truth[:, 1:2])
    if could_be_input and (ROW_NUMBER_HEADING.fullmatch(first) or is_unexplained):
        raise InputError(
            f"the column {first!r} could number the rows, or be an input. If it numbers them, add "
            f"--inputs {second} --outputs {','.join(rest)}. Otherwise name it after --inputs."
        )


def _refuse_outputs_first(names: list[str], truth: Codes, count: int) -> None:
    """In a table such as XOR's, the last columns run through every combination as well as the first."""
    leading, trailing = truth[:, :count], truth[:, -count:]
    if not _is_complete(trailing) or (
        _USUAL_INPUT.fullmatch(names[0]) and _USUAL_OUTPUT.fullmatch(names[-1])
    ):
        return
    if _USUAL_OUTPUT.fullmatch(names[0]) or (_is_in_order(trailing) and not _is_in_order(leading)):
        raise InputError(
            f"the outputs could be the first columns or the last. Add --outputs {','.join(names[:-count])} "
            f"or --outputs {','.join(names[count:])}."
        )


def _refuse_unnamed_outputs(names: list[str], named: list[int], input_count: int | None) -> None:
    """Read as an input, a forgotten output leaves rows unlisted, and --missing would then be bad advice."""
    if not input_count or min(named) < input_count or input_count + len(named) == len(names):
        return
    others = ", ".join(name for at, name in enumerate(names) if at >= input_count and at not in named)
    raise InputError(
        f"with {others} among the inputs, some rows are not listed. If the inputs end at "
        f"{names[input_count - 1]}, add --inputs {','.join(names[:input_count])}. "
        "Otherwise add --missing zero or --missing dont-care."
    )


def _counting_columns(truth: Codes) -> int | None:
    """How many leading columns run through every combination once, if that leaves no doubt."""
    count = len(truth).bit_length() - 1
    leading, rest = truth[:, :count], truth[:, count:]
    # A list of only the true rows can look complete too, and gives itself away by a constant column.
    return count if rest.size and _is_complete(leading) and (rest != rest[0]).any(axis=0).all() else None


def _is_complete(columns: Codes) -> bool:
    if EITHER in columns or len(columns) != 1 << columns.shape[1]:
        return False
    return bool(np.bincount(row_numbers(columns)).max() == 1)


def _is_in_order(columns: Codes) -> bool:
    """Whether the rows count up or down, with the most significant bit on either side."""
    return any((abs(np.diff(row_numbers(bits))) == 1).all() for bits in (columns, columns[:, ::-1]))
