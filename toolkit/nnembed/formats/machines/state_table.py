"""Reads the rows of a state table: a line for each transition, or one for each state."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import MAX_STATES, Machine
from nnembed.core.options import Options
from nnembed.core.spec import Spec
from nnembed.formats.machines.state_codes import States, with_codes, with_state_bits
from nnembed.formats.machines.state_columns import cell_parts, columns_of, roles_of
from nnembed.formats.machines.state_header import StateHeader
from nnembed.formats.machines.state_headings import OUTPUT_HEADING, Condition, output_name
from nnembed.formats.machines.transitions import Transition, check_successors, machine_of, row_text
from nnembed.formats.sheets.cells import EITHER, OFF, TRUTH_OF, Codes, active_high, meaning
from nnembed.formats.sheets.names import listed_names, signal_name, signal_positions, word_names
from nnembed.formats.sheets.sheet import Row
from nnembed.formats.sheets.signal_columns import Column
from nnembed.formats.tables.next_state import unreached_notes

_ANY_STATE = ("*", "-", "–", "—")
_START_ARROW = re.compile(r"^(→|->|=>|⇒) ?")
_MISSING = "give --missing zero to have it stay with its outputs at 0, or --missing dont-care."
_WORDS_AS_INPUTS = "If its words are the inputs, give each of them a column of 0 and 1."


class _Signals(NamedTuple):
    """Holds the signals of one column, with their value on each line."""

    names: list[str]
    codes: Codes  # The array is rows × names.
    condition: Condition


def read_state_table(header: StateHeader, body: list[Row], options: Options) -> Spec:
    """Reads the rows under the header as a machine, and returns a spec that has no name yet.

    The machine starts in the state that has an arrow before it, or else in the first one. States that it
    cannot reach are dropped, with a note.
    """
    if not body:
        raise InputError("has no states below its header.", line=header.line)
    columns = columns_of(header, body)
    present, following, outputs = _states(header, columns, options)
    roles = roles_of(header, columns, present, options)
    inputs = [_signals(columns[at], {}) for at in roles.inputs]
    outputs += [_output(header, at, columns[at], following, options) for at in roles.outputs]
    _refuse_repeated_outputs(outputs, header.line)
    outputs += _unlisted_outputs(outputs, [each.condition for each in header.following], options, header.line)

    input_names = [*(name for each in inputs for name in each.names), *header.inputs]
    output_names = _names(outputs)
    transitions = _transitions(header, [row.line for row in body], present, following, inputs, outputs)
    try:
        states = _start_first(present, columns[header.present[0]])
        machine = _machine(header, input_names, output_names, states, transitions, options)
    except InputError as error:  # The cause may be a column that was passed over.
        advice = [_WORDS_AS_INPUTS] if roles.notes and not input_names else []
        raise InputError(" ".join([error.cause, *roles.notes, *advice]), line=error.line) from None
    if roles.code is not None:
        next_codes = columns[roles.next_code] if roles.next_code is not None else None
        machine = with_codes(machine, columns[roles.code], present, next_codes, following[0])
    if "inputs" in options:
        machine = machine.reordered(signal_positions(options["inputs"], input_names, "input"))

    in_headings = np.array([meaning(value) for each in header.following for value in each.condition.values()])
    signals = active_high(input_names, [in_headings, *(each.codes for each in inputs)])
    signals |= active_high(output_names, [each.codes for each in outputs])
    reached = machine.reachable()
    return Spec("", reached, signals=signals, notes=(*roles.notes, *unreached_notes(machine.states, reached)))


def _start_first(present: States, column: Column) -> list[str]:
    """Lists the states in the table's order, except that one with an arrow is moved to the front."""
    pairs = zip(present, column.cells, strict=True)
    starts = list(dict.fromkeys(state for state, cell in pairs if state and _START_ARROW.match(cell)))
    if len(starts) > 1:
        raise InputError(
            f"both {starts[0]} and {starts[1]} have an arrow, which marks the state to start in. Keep one.",
            line=column.lines[present.index(starts[1])],
        )
    return list(dict.fromkeys(filter(None, (*starts, *present))))


def _names(columns: list[_Signals]) -> list[str]:
    """Lists each output's name once, though it may have a column for each condition."""
    return list(dict.fromkeys(name for each in columns for name in each.names))


def _transitions(
    header: StateHeader,
    lines: list[int],
    present: States,
    following: list[States],
    inputs: list[_Signals],
    outputs: list[_Signals],
) -> list[Transition]:
    """Makes a transition for each line and condition.

    Outputs that stand under other conditions than the next state, or under none, get their own.
    """
    conditions, names = [each.condition for each in header.following], _names(outputs)
    for each in outputs:
        if each.condition not in conditions:
            conditions.append(each.condition)
    in_columns, transitions = _digits([each.codes for each in inputs], len(lines)), []
    for at, condition in enumerate(conditions):
        cube = "".join("01-"[TRUTH_OF[meaning(condition.get(name, "-"))]] for name in header.inputs)
        results = np.full((len(lines), len(names)), EITHER, np.uint8)
        for each in outputs:
            if each.condition == condition:
                results[:, [names.index(name) for name in each.names]] = each.codes
        has_next = at < len(following)
        successors = following[at] if has_next else [None] * len(lines)
        rows = zip(lines, present, in_columns, successors, _digits([results], len(lines)), strict=True)
        for line, state, given, successor, digits in rows:
            transitions.append(Transition(line, state, given + cube, successor, digits, has_next))
    return sorted(transitions, key=lambda each: each.line)


def _machine(
    header: StateHeader,
    inputs: list[str],
    outputs: list[str],
    states: list[str],
    transitions: list[Transition],
    options: Options,
) -> Machine:
    if not states:
        raise InputError("has no states below its header.", line=header.line)
    check_successors(transitions, states)
    bits, outputs, transitions = with_state_bits(header.bits, states, outputs, transitions)
    if not outputs and inputs and not header.has_conditions and "inputs" not in options:
        raise InputError(
            f"has no output to the right of the next state. Add one or, if some of {', '.join(inputs)} "
            "are outputs, name those with --outputs."
        )
    sides = ""
    if "inputs" not in options and not header.has_conditions:
        sides = (
            f" If the inputs are not those to the left of the next state ({', '.join(inputs) or 'none'}), "
            "name them with --inputs."
        )
    try:
        machine, is_listed = machine_of(inputs, outputs, states, transitions)
    except InputError as error:
        raise InputError(error.cause + (sides if error.line else ""), line=error.line) from None
    if "missing" not in options and not is_listed.all():
        state, row = np.argwhere(~is_listed)[0]
        raise InputError(
            f"no line says what state {states[state]} does with {row_text(inputs, row)}. "
            f"Add one, or {_MISSING}{sides}"
        )
    if options.get("missing") == "zero":
        machine.successors[~is_listed], machine.care[~is_listed] = np.nonzero(~is_listed)[0], True
    return replace(machine, codes=bits)


def _states(
    header: StateHeader, columns: list[Column], options: Options
) -> tuple[States, list[States], list[_Signals]]:
    """Reads each line's state, its next state under each condition, and any outputs in those cells."""
    lines, present, last = columns[0].lines, [], ""
    written = [_START_ARROW.sub("", cell) for cell in _joined([columns[at] for at in header.present])]
    is_coded = re.fullmatch(r"[-*xX ]*+[01][-*01xX ]*", "".join(written))
    bit_count = max(len(header.bits), 1) if is_coded else 0
    for line, cell in zip(lines, written, strict=True):
        last = cell or last  # A state may be written only once, beside the first of its lines.
        if not last:
            raise InputError("this line names no state. Fill it in, or write * for every state.", line=line)
        present.append(_state(last, bit_count))

    cells = [_joined([columns[at] for at in each.columns]) for each in header.following]
    width = max(len(cell_parts(cell)[1]) for column in cells for cell in set(column))
    following, outputs = [], []
    for (condition, _, order), column in zip(header.following, cells, strict=True):
        successors, results = [], []
        for line, state, cell in zip(lines, present, column, strict=True):
            name, digits = cell_parts(cell)
            if not name:
                name = _unlisted_successor(state, condition, line, options)
                digits = digits or ("0" if options["missing"] == "zero" else "-") * width
            successor = _state(name, bit_count)
            if successor and len(successor) == len(order) and cell_parts(cell)[0]:
                successor = "".join(successor[at] for at in order)
            successors.append(successor)
            if successor is None or set(digits) == {"-"}:
                digits = digits if digits.strip("-") else "-" * width
            if len(digits) != width:
                raise InputError(f"{cell[:40]!r} needs {width} output digit(s) after a slash.", line=line)
            results.append(digits)
        following.append(successors)
        for at, name in enumerate(_slashed_names(header.slashed, width)):
            outputs.append(_signals(Column(name, [each[at] for each in results], lines), condition))
    return present, following, outputs


def _joined(columns: list[Column]) -> Sequence[str]:
    """Returns each line's state. Where each of its bits has a column, they are joined into its code."""
    if len(columns) == 1:
        return columns[0].cells
    filled = [any(cells) for cells in zip(*(column.cells for column in columns), strict=True)]
    dashed = ([cell if filled[at] else "-" for at, cell in enumerate(each.cells)] for each in columns)
    bits = [replace(each, cells=cells).bits() for each, cells in zip(columns, dashed, strict=True)]
    codes = _digits(bits, len(filled))
    return [code if is_filled else "" for code, is_filled in zip(codes, filled, strict=True)]


@lru_cache(maxsize=MAX_STATES)
def _state(cell: str, bit_count: int) -> str | None:
    """Reads a state's name, or None for any state. `bit_count` is 0 if states have names, and not codes.

    A code gets back the leading zeros that a spreadsheet drops.
    """
    if cell in _ANY_STATE or (bit_count and re.fullmatch(r"[-xXd]+", cell)):
        return None
    if bit_count and re.fullmatch("[01 ]+", cell):
        return cell.replace(" ", "").zfill(bit_count)
    return signal_name(cell)


def _unlisted_successor(state: str | None, condition: Condition, line: int, options: Options) -> str:
    """Returns what --missing puts in an empty cell of the next state, or raises InputError if it cannot."""
    if "missing" not in options or (state is None and options["missing"] == "zero"):
        when = f" for {_condition_text(condition)}" if condition else ""
        remedy = f"Fill it in, or {_MISSING}" if state else "Fill it in, or write - if it does not matter."
        raise InputError(f"the next state{when} is empty. {remedy}", line=line)
    return state if state and options["missing"] == "zero" else "-"


def _slashed_names(title: str, width: int) -> list[str]:
    """Returns the names of the outputs that follow a slash in the next state's cells."""
    title = found[1] if (found := OUTPUT_HEADING.fullmatch(title)) else title
    if width == 1:
        return [title or "y"]
    return listed_names(title, width) or [f"y{at}" for at in range(width)]


def _signals(column: Column, condition: Condition, blank: int | None = None) -> _Signals:
    codes = column.bits(blank)
    return _Signals(word_names(column.heading, codes.shape[1]), codes, condition)


def _output(
    header: StateHeader, at: int, column: Column, following: list[States], options: Options
) -> _Signals:
    """Reads an output's column. An empty cell is missing, unless the next state beside it is a don't-care."""
    condition = header.headings[at].condition
    if header.has_conditions:
        column = replace(column, heading=output_name(column.heading))
    for each, successors in zip(header.following, following, strict=True):
        if each.condition == condition:
            pairs = zip(column.cells, successors, strict=True)
            column = replace(column, cells=[cell or ("" if successor else "-") for cell, successor in pairs])
    if "missing" not in options and "" in column.cells:
        raise InputError(
            f"column {column.heading!r} is empty. Fill it in, or give --missing zero or --missing dont-care.",
            line=column.lines[column.cells.index("")],
        )
    return _signals(column, condition, OFF if options.get("missing") == "zero" else EITHER)


def _refuse_repeated_outputs(outputs: list[_Signals], line: int) -> None:
    """Refuses two columns of one name, unless they stand under different conditions."""
    seen: dict[str, list[Condition]] = {}
    for names, _, condition in outputs:
        for name in names:
            earlier = seen.setdefault(name, [])
            if any(not other or not condition or other == condition for other in earlier):
                raise InputError(f"two outputs are named {name!r}. Give each its own name.", line=line)
            earlier.append(condition)


def _unlisted_outputs(
    outputs: list[_Signals], settings: list[Condition], options: Options, line: int
) -> list[_Signals]:
    """Makes an empty column for each condition under which an output has none."""
    unlisted = []
    for names, codes, _ in {each.names[0]: each for each in outputs}.values():
        given = [each.condition for each in outputs if each.names == names]
        for setting in settings:
            if any(all(setting.get(name, value) == value for name, value in each.items()) for each in given):
                continue
            if "missing" not in options:
                raise InputError(
                    f"no column gives {names[0]} for {_condition_text(setting)}. Add one, or give "
                    "--missing zero or --missing dont-care.",
                    line=line,
                )
            blank = OFF if options["missing"] == "zero" else EITHER
            unlisted.append(_Signals(names, np.full_like(codes, blank), setting))
    return unlisted


def _condition_text(condition: Condition) -> str:
    return " ".join(f"{name}={value}" for name, value in condition.items())


def _digits(columns: list[Codes], row_count: int) -> list[str]:
    """Spells each row's bits as a string of 0, 1 and -."""
    codes = np.hstack([np.zeros((row_count, 0), np.uint8), *columns])
    return [row.tobytes().decode() for row in np.frombuffer(b"01-", np.uint8)[TRUTH_OF[codes]]]
