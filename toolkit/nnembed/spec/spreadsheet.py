"""Truth tables in columns: spreadsheets, and the CSV of Logisim, Logic Friday and Digital."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nnembed.errors import InputError
from nnembed.problem import TruthTable, check_signals, row_numbers
from nnembed.settings import Options, Signal
from nnembed.spec.cells import HIGH, LOW, OTHER, TRUTH
from nnembed.spec.cubes import EITHER, OFF, SILENT, Codes, Cubes
from nnembed.spec.grid import Grid, find_grid
from nnembed.spec.options import positions
from nnembed.spec.sheet import Row, text_rows

WiredTable = tuple[TruthTable, dict[str, Signal]]
_TRUTH_OF = np.array([TRUTH.get(code, SILENT) for code in range(OTHER + 1)], np.uint8)


def read_rows(rows: Iterator[Row], options: Options) -> WiredTable:
    cubes, signals = _cubes(find_grid(rows), options)
    return cubes.table(options.get("missing")), signals


def read_delimited(text: str, options: Options) -> WiredTable:
    """Like `read_rows`, but knows a minimised export by its empty column, and an X or a % comment."""
    comments = 0
    if "%" in text:
        text, comments = re.subn(r"(?m)(?:^|(?<=\r))([01X,;\t ]*)%[^\r\n]*", r"\1", text)
    grid = find_grid(text_rows(text))
    cubes, signals = _cubes(grid, options)
    # No minimiser lists a cube that turns nothing on, so such a line was typed to say "off".
    is_term = (cubes.results != OFF).any(axis=1)
    is_typed = grid.has_bar or grid.codes.max() > EITHER or bool(grid.spellings & {"x", "-"})
    is_export = grid.divide == len(cubes.inputs) and not is_typed
    if is_export and (comments or (EITHER in cubes.conditions and is_term.all())):
        results = cubes.results.copy()
        results[(results == OFF) & is_term[:, None]] = SILENT
        return replace(cubes, results=results).table(options.get("missing", "zero")), signals
    return cubes.table(options.get("missing")), signals


def _cubes(grid: Grid, options: Options) -> tuple[Cubes, dict[str, Signal]]:
    truth = _TRUTH_OF[grid.codes]
    sides = _inputs_and_outputs(grid, truth, options)
    inputs, outputs = (tuple(grid.names[at] for at in side) for side in sides)
    check_signals(inputs, outputs)
    in_volts = [at for side in sides if np.isin(grid.codes[:, side], (LOW, HIGH)).any() for at in side]
    signals = {grid.names[at]: Signal(active="high") for at in in_volts}
    return Cubes(inputs, outputs, truth[:, sides[0]], truth[:, sides[1]], grid.lines), signals


def _inputs_and_outputs(grid: Grid, truth: Codes, options: Options) -> tuple[list[int], list[int]]:
    columns, divide = list(range(len(grid.names))), grid.divide
    if named := positions(options.get("outputs", ()), grid.names, "column"):
        if not divide and "missing" not in options:
            _refuse_unnamed_outputs(grid.names, named, _counting_columns(truth))
        inputs = columns[:divide] if divide and min(named) >= divide else columns
        return [at for at in inputs if at not in named], named
    divide = divide or _counting_columns(truth)
    if not divide:
        raise InputError(
            f"cannot tell which of the columns {', '.join(grid.names)} are outputs. "
            f"Name them, as in --outputs {grid.names[-1]}, or put an empty column before them."
        )
    return columns[:divide], columns[divide:]


def _refuse_unnamed_outputs(names: list[str], named: list[int], input_count: int | None) -> None:
    """Read as an input, a forgotten output leaves rows unlisted, and --missing would then be bad advice."""
    if not input_count or min(named) < input_count or input_count + len(named) == len(names):
        return
    others = ", ".join(name for at, name in enumerate(names) if at >= input_count and at not in named)
    raise InputError(
        f"with {others} among the inputs, some rows are not listed. If the inputs end at "
        f"{names[input_count - 1]}, put an empty column after it, or give --outputs "
        f"{','.join(names[input_count:])}. Otherwise add --missing zero or --missing dont-care."
    )


def _counting_columns(truth: Codes) -> int | None:
    """How many leading columns run through every combination once, if that leaves no doubt."""
    count = len(truth).bit_length() - 1
    leading, rest = truth[:, :count], truth[:, count:]
    if not rest.size or EITHER in leading or len(truth) != 1 << count:
        return None
    # A list of only the true rows can look complete too, and gives itself away by a constant column.
    is_complete = np.bincount(row_numbers(leading)).max() == 1
    return count if is_complete and (rest != rest[0]).any(axis=0).all() else None
