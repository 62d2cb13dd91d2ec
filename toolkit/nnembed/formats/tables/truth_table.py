"""Reads a truth table from a sheet, and works out which of its columns are inputs and which outputs.

The sheet may be a spreadsheet, or the CSV of Logisim, Logic Friday or Digital.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.problem import MAX_INPUTS, WIDE_PATTERNS, TruthTable, check_signals, row_numbers
from nnembed.core.spec import Spec
from nnembed.core.values import WrittenLows
from nnembed.formats.sheets.cells import EITHER, MINUS_ONE, OFF, SILENT, TRUTH_OF, Codes, active_high
from nnembed.formats.sheets.names import ROW_NUMBER_HEADING, option_text, signal_positions, with_bits
from nnembed.formats.sheets.sheet import Row
from nnembed.formats.sheets.signal_columns import passed_over
from nnembed.formats.tables.cubes import Cubes
from nnembed.formats.tables.layout import Grid, find_grid
from nnembed.formats.tables.next_state import (
    asks_for_machine,
    bit_of,
    machine_names,
    machine_with_notes,
    state_bits,
)

_Sides = tuple[list[int], list[int]]  # These are the columns of the inputs, and those of the outputs.
# These names never decide anything. They only raise or settle a doubt about the order of the columns.
_USUAL_INPUT = re.compile(r"(?i)([ax]|in|input)[ _]?\d*")
_USUAL_OUTPUT = re.compile(r"(?i)([fyz]|out|output|result)[ _]?\d*(\(.*\))?")


def read_truth_table(rows: Iterator[Row], options: Options) -> Spec:
    """Reads a sheet's rows as a truth table, or as a machine if it has columns such as q and next(q).

    The spec has no name yet, and its notes name what was passed over. Raises InputError if the options and
    the sheet leave a doubt about which columns are outputs.
    """
    grid = find_grid(rows, options.get("inputs", ()), options.get("outputs", ()))
    truth, written_names = TRUTH_OF[grid.codes], grid.names
    bits, notes = _state_bits(grid.names, truth, options)
    try:
        if bits:
            grid = replace(grid, names=machine_names(grid.names, bits))
            sides = _sides_of_machine(grid, truth, bits, options)
        else:
            sides = _inputs_and_outputs(grid, truth, options)
        inputs, outputs = (tuple(grid.names[at] for at in side) for side in sides)
        check_signals(inputs, outputs)
        cubes = Cubes(inputs, outputs, truth[:, sides[0]], truth[:, sides[1]], grid.lines)
        table = _table(grid, cubes, options)
    except InputError as error:
        raise InputError(" ".join([error.cause, *notes]), line=error.line) from None
    table = replace(table, written=WrittenLows(*(_lows(grid.codes[:, side]) for side in sides)))
    signals = active_high(inputs, [grid.codes[:, sides[0]]]) | active_high(outputs, [grid.codes[:, sides[1]]])

    used = {*sides[0], *sides[1]}
    if bits and "outputs" in options:  # The whole machine is read, and then only these outputs are kept.
        kept = {name.casefold() for name in with_bits(options["outputs"], grid.names)}
        used -= {at for at in sides[1] if at not in bits.values() and grid.names[at].casefold() not in kept}
    for at, name in enumerate(written_names):
        if at not in used:
            notes.append(passed_over(f"the column {name!r}", "neither --inputs nor --outputs names"))
    if not bits:
        return Spec("", table, signals=signals, notes=(*grid.notes, *notes))
    machine, more_notes = machine_with_notes(table)
    signals = {name: each for name, each in signals.items() if name in (*machine.inputs, *machine.outputs)}
    return Spec("", machine, signals=signals, notes=(*grid.notes, *notes, *more_notes))


def _state_bits(names: list[str], truth: Codes, options: Options) -> tuple[dict[int, int], list[str]]:
    """Maps each state bit's column to that of its next value, if this is a machine, and adds notes."""
    possible = state_bits(names, is_told=True)
    asked = asks_for_machine(options, [names[at] for at in possible.values()])
    if asked:
        return possible, []
    certain, likely = state_bits(names, is_certain=True), state_bits(names)
    if asked is None:
        for name in names:
            if (bit := bit_of(name, "next")) and names.index(name) not in certain.values():
                raise InputError(f"the state bit {bit!r} needs a column of its own beside {name}. Add one.")
        if certain and _is_excitation_table(names, truth, certain, options):
            following = names[max(certain.values())]
            return {}, [
                f"Took {following!r} for an input, as in an excitation table. For a state machine, add "
                "--kind machine, and name its inputs with --inputs."
            ]
        if certain:
            return likely, []
    if "kind" in options or not likely:
        return {}, []
    bit, following = (names[at] for at in next(iter(likely.items())))
    remedy = "add --kind machine" if asked is None else "do not name it in --inputs or --outputs"
    return {}, [f"Took {following!r} for a plain signal. If it is the next value of {bit!r}, {remedy}."]


def _is_excitation_table(names: list[str], truth: Codes, bits: dict[int, int], options: Options) -> bool:
    """Tells whether Q(t) and Q(t+1) lead the table and run through every combination, as inputs do."""
    count = max(bits.values()) + 1
    if "inputs" in options or count == len(names) or any(bit_of(name, "next") for name in names):
        return False
    return max(bits) < count and _is_complete(truth[:, :count])


def _sides_of_machine(grid: Grid, truth: Codes, bits: dict[int, int], options: Options) -> _Sides:
    """Finds the inputs and outputs. State bits are inputs and their next values outputs, in any column."""
    starts = [at for at, name in enumerate(grid.names) if bit_of(name, "start")]
    others = [at for at in range(len(grid.names)) if at not in (*bits, *bits.values(), *starts)]
    first_next = min(bits.values())
    if "inputs" in options:
        inputs = signal_positions(options["inputs"], grid.names, "column")
    elif grid.divide and max(bits) < grid.divide <= first_next:
        inputs = [at for at in others if at < grid.divide]
    else:
        named = {name.casefold() for name in with_bits(options.get("outputs", ()), grid.names)}
        inputs = [at for at in others if at < first_next and grid.names[at].casefold() not in named]
        count = len(truth).bit_length() - 1
        if max(bits) < count < first_next and _is_complete(truth[:, :count]):
            fewer = [at for at in inputs if at < count]
            if "missing" in options and fewer != inputs:
                raise InputError(
                    f"the column {grid.names[inputs[len(fewer)]]!r} could be an input or an output. Add "
                    f"{option_text('inputs', [grid.names[at] for at in inputs])}, or move the outputs to "
                    "the right of the next state."
                )
            inputs = fewer
    inputs = [at for at in inputs if at not in bits]
    inputs = [*bits, *inputs] if "inputs" in options else sorted([*bits, *inputs])
    return inputs, [at for at in range(len(grid.names)) if at not in inputs]


def _table(grid: Grid, cubes: Cubes, options: Options) -> TruthTable:
    if options.get("minimised"):
        # No minimiser lists a term that turns nothing on, so such a line was typed to say "off".
        is_term = (cubes.results != OFF).any(axis=1, keepdims=True)
        results = np.where(is_term & (cubes.results == OFF), np.uint8(SILENT), cubes.results)
        return replace(cubes, results=results).table(options.get("missing", "zero"))
    try:
        return cubes.table(options.get("missing"))
    except InputError as error:
        if not grid.divide or grid.codes.max() > EITHER or state_bits(grid.names):
            raise
        raise InputError(
            f"{error.cause} If it is a minimised export of Logic Friday or Digital, add --minimised."
        ) from None


def _lows(codes: Codes) -> frozenset[int]:
    """Returns the numbers that these cells write for false: 0, -1, both or neither."""
    return frozenset(low for low, code in ((0, OFF), (-1, MINUS_ONE)) if code in codes)


def _inputs_and_outputs(grid: Grid, truth: Codes, options: Options) -> _Sides:
    columns, divide = list(range(len(grid.names))), grid.divide
    inputs = signal_positions(options.get("inputs", ()), grid.names, "column")
    outputs = signal_positions(options.get("outputs", ()), grid.names, "column")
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
                f"Name them, as in {option_text('outputs', grid.names[-1:])}, or put an empty column before "
                f"them.{f' {WIDE_PATTERNS}' if len(columns) > MAX_INPUTS + 1 else ''}"
            )
        _refuse_outputs_first(grid.names, truth, divide)
    return columns[:divide], columns[divide:]


def _refuse_two_row_numbers(grid: Grid, truth: Codes, outputs: list[int]) -> None:
    """Raises InputError if the first column of a two-row table could be an input or number the rows."""
    if len(truth) != 2 or len(grid.names) < 3 or 0 in outputs or grid.divide == 1:
        return
    first, second, *rest = grid.names
    is_unexplained = not (grid.divide or outputs or _USUAL_INPUT.fullmatch(first))
    could_be_input = _is_complete(truth[:, :1]) and _is_complete(truth[:, 1:2])
    if could_be_input and (ROW_NUMBER_HEADING.fullmatch(first) or is_unexplained):
        raise InputError(
            f"the column {first!r} could number the rows, or be an input. If it numbers them, add "
            f"{option_text('inputs', [second])} {option_text('outputs', rest)}. "
            "Otherwise name it after --inputs."
        )


def _refuse_outputs_first(names: list[str], truth: Codes, count: int) -> None:
    """Raises InputError if the outputs could be the first columns.

    In a table such as XOR's, the last columns run through every combination as well as the first.
    """
    leading, trailing = truth[:, :count], truth[:, -count:]
    is_usual = _USUAL_INPUT.fullmatch(names[0]) and _USUAL_OUTPUT.fullmatch(names[-1])
    if is_usual or not _is_complete(trailing):
        return
    if _USUAL_OUTPUT.fullmatch(names[0]) or (_is_in_order(trailing) and not _is_in_order(leading)):
        raise InputError(
            f"the outputs could be the first columns or the last. "
            f"Add {option_text('outputs', names[:-count])} or {option_text('outputs', names[count:])}."
        )


def _refuse_unnamed_outputs(names: list[str], named: list[int], input_count: int | None) -> None:
    """Raises InputError if --outputs seems to have forgotten an output.

    Read as an input, that column would leave rows unlisted, and --missing would then be bad advice.
    """
    if not input_count or min(named) < input_count or input_count + len(named) == len(names):
        return
    others = ", ".join(name for at, name in enumerate(names) if at >= input_count and at not in named)
    raise InputError(
        f"with {others} among the inputs, some rows are not listed. If the inputs end at "
        f"{names[input_count - 1]}, add {option_text('inputs', names[:input_count])}. "
        "Otherwise add --missing zero or --missing dont-care."
    )


def _counting_columns(truth: Codes) -> int | None:
    """Returns how many leading columns run through every combination once, or None if that is in doubt."""
    count = len(truth).bit_length() - 1
    leading, rest = truth[:, :count], truth[:, count:]
    # A list of only the true rows can look complete too, and gives itself away by a constant column.
    return count if rest.size and _is_complete(leading) and (rest != rest[0]).any(axis=0).all() else None


def _is_complete(columns: Codes) -> bool:
    """Tells whether the columns hold every combination of 0 and 1 exactly once."""
    if EITHER in columns or len(columns) != 1 << columns.shape[1]:
        return False
    return bool(np.bincount(row_numbers(columns)).max() == 1)


def _is_in_order(columns: Codes) -> bool:
    """Tells whether the rows count up or down, with the most significant bit on either side."""
    return any((abs(np.diff(row_numbers(bits))) == 1).all() for bits in (columns, columns[:, ::-1]))
