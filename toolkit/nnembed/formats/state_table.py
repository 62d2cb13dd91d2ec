"""Reads the rows of a state table: a line for each transition, or one for each state."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.options import Options
from nnembed.core.spec import Spec
from nnembed.formats.cells import meaning, signal_name
from nnembed.formats.cubes import EITHER, OFF, Codes
from nnembed.formats.next_state import unreached_notes
from nnembed.formats.options import positions, with_bits
from nnembed.formats.sheet import Row
from nnembed.formats.signal_columns import (
    TRUTH_OF,
    Column,
    active_high,
    column_title,
    listed_names,
    passed_over,
    unnamed_column,
    word_digits,
    word_names,
)
from nnembed.formats.state_codes import is_code_column, is_next_code_column, with_codes, with_state_bits
from nnembed.formats.state_header import OUTPUT_HEADING, Condition, StateHeader
from nnembed.formats.transitions import MAX_LINES, Transition, machine_of, row_text, undefined_state

_ANY_STATE = ("*", "-", "–", "—")
_MISSING = "give --missing zero to have it stay with its outputs at 0, or --missing dont-care."


class _Signals(NamedTuple):
    """The bits of one column."""

    names: list[str]
    codes: Codes  # rows × names
    condition: Condition


@dataclass
class _Roles:
    """What the columns beside the present and the next state are for."""

    inputs: list[int]
    outputs: list[int]
    code: int | None
    next_code: int | None
    notes: list[str]


def transition_rows(header: StateHeader, rows: list[Row]) -> list[Row]:
    """The rows under the header, less a repeated header, its underline and any remarks."""
    headers = [row.cells for row in rows[: header.body]]
    body = [row for row in rows[header.body :] if row.cells not in headers]
    if len(body) > MAX_LINES:
        raise InputError(f"has more transitions than the limit of {MAX_LINES:,}.")
    if body and set(body[0].cells) <= {"-", "", "|"}:
        del body[0]
    mentioned = {_parts(cell)[0] for _, cells in body for cell in cells[header.present[0] + 1 :]}

    def is_remark(cells: list[str], is_last: bool) -> bool:
        first, *rest = [cell for cell in cells if cell]
        return not rest and first not in mentioned and (is_last or " " in first)

    while len(body) > 1 and is_remark(body[-1].cells, is_last=True):
        body.pop()
    return [row for row in body if not is_remark(row.cells, is_last=False)]


def columns_of(header: StateHeader, body: list[Row]) -> list[Column]:
    width = max([len(header.headings), *(len(row.cells) for row in body)])
    names = [heading.name for heading in header.headings] + [""] * (width - len(header.headings))
    cells = [row.cells + [""] * (width - len(row.cells)) for row in body]
    lines = [row.line for row in body]
    return [Column(name, [each[at] for each in cells], lines) for at, name in enumerate(names)]


def read_state_table(header: StateHeader, body: list[Row], options: Options) -> Spec:
    """The machine starts in the first state that is listed."""
    if not body:
        raise InputError("has no states below its header.", line=header.line)
    columns, lines = columns_of(header, body), [row.line for row in body]
    present, following, outputs = _states(header, columns, options)
    roles = _roles(header, columns, present, options)
    inputs = [_signals(columns[at], {}, None) for at in roles.inputs]
    outputs += [_output(header, at, columns[at], following, options) for at in roles.outputs]
    _refuse_repeated_outputs(outputs, header.line)

    settings = [each.condition for each in header.following]
    in_headings = list(dict.fromkeys(name for each in settings for name in each))
    outputs += _unlisted_outputs(outputs, settings, options, header.line)
    input_names = [*(name for each in inputs for name in each.names), *in_headings]
    output_names = list(dict.fromkeys(name for each in outputs for name in each.names))
    conditions = _digits([each.codes for each in inputs], len(body))

    transitions = []
    others = [each.condition for each in outputs if each.condition not in settings]
    for at, condition in enumerate([*settings, *others]):
        cube = "".join(_digit(condition.get(name, "-")) for name in in_headings)
        results = np.full((len(body), len(output_names)), EITHER, np.uint8)
        for each in outputs:
            if each.condition == condition:
                results[:, [output_names.index(name) for name in each.names]] = each.codes
        successors = following[at] if at < len(settings) else [None] * len(body)
        for line, state, start, successor, digits in zip(
            lines, present, conditions, successors, _digits([results], len(body)), strict=True
        ):
            transitions.append(Transition(line, state, start + cube, successor, digits, at < len(settings)))
    transitions.sort(key=lambda each: each.line)

    machine = _machine(header, input_names, output_names, transitions, options)
    if roles.code is not None:
        next_codes = columns[roles.next_code] if roles.next_code is not None else None
        machine = with_codes(machine, columns[roles.code], present, next_codes, following[0])
    if "inputs" in options:
        machine = machine.reordered(
            positions(with_bits(options["inputs"], input_names), input_names, "input")
        )
    levels = [np.array([meaning(value) for each in settings for value in each.values()], np.uint8)]
    signals = active_high(
        (names, np.concatenate([codes.ravel() for codes in [*more, *(each.codes for each in side)]]))
        for names, side, more in ((input_names, inputs, levels), (output_names, outputs, [levels[0][:0]]))
    )
    reached = machine.reachable()
    return Spec("", reached, signals=signals, notes=(*roles.notes, *unreached_notes(machine.states, reached)))


def _machine(
    header: StateHeader,
    inputs: list[str],
    outputs: list[str],
    transitions: list[Transition],
    options: Options,
) -> Machine:
    states = list(dict.fromkeys(each.state for each in transitions if each.state))
    if not states:
        raise InputError("has no states below its header.", line=header.line)
    known = {*states, None}
    for each in transitions:
        if each.successor not in known:
            raise undefined_state(each, states)
    bits, outputs, transitions = with_state_bits(header.bits, states, outputs, transitions)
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
) -> tuple[list[str | None], list[list[str | None]], list[_Signals]]:
    """Each line's state, its next state under each condition, and any outputs that share those cells."""
    lines, present, state = columns[0].lines, [], ""
    for line, cell in zip(lines, _joined([columns[at] for at in header.present]), strict=True):
        state = cell or state  # it may be written once, beside the first of its lines
        if not state:
            raise InputError("this line names no state. Fill it in, or write * for every state.", line=line)
        present.append(_state(state, len(header.bits)))
    is_coded = all(word_digits(state) for state in present if state)

    cells = [_joined([columns[at] for at in each.columns]) for each in header.following]
    width = max(len(_parts(cell)[1]) for column in cells for cell in column)
    following, outputs = [], []
    for (condition, _, order), column in zip(header.following, cells, strict=True):
        successors, results = [], []
        for line, state, cell in zip(lines, present, column, strict=True):
            name, digits = _parts(cell)
            if not name:
                name = _unlisted_successor(state, condition, line, options)
                digits = digits or ("0" if options["missing"] == "zero" else "-") * width
            successor = _state(name, len(header.bits) or int(is_coded))
            if successor and len(successor) == len(order) and _parts(cell)[0]:
                successor = "".join(successor[at] for at in order)
            successors.append(successor)
            if successor is None or set(digits) == {"-"}:
                digits = digits if digits.strip("-") else "-" * width
            if len(digits) != width:
                raise InputError(f"{cell[:40]!r} needs {width} output digit(s) after a slash.", line=line)
            results.append(digits)
        following.append(successors)
        for at, name in enumerate(_slashed_names(header.slashed, width)):
            outputs.append(_signals(Column(name, [each[at] for each in results], lines), condition, None))
    return present, following, outputs


def _joined(columns: list[Column]) -> Sequence[str]:
    """Where each of a state's bits has a column, they are joined into its code."""
    if len(columns) == 1:
        return columns[0].cells
    filled = [any(cells) for cells in zip(*(column.cells for column in columns), strict=True)]
    bits = [
        replace(each, cells=[cell if any_ else "-" for cell, any_ in zip(each.cells, filled, strict=True)])
        for each in columns
    ]
    codes = _digits([each.bits() for each in bits], len(filled))
    return [code if is_filled else "" for code, is_filled in zip(codes, filled, strict=True)]


def _parts(cell: str) -> tuple[str, str]:
    """Parts B/1 or B,1 into the next state and the outputs' digits."""
    state, digits, *_ = (*re.split(r"/|,(?=[-01xXHL, ]+$)", cell, maxsplit=1), "")
    return state.strip(), re.sub(r"[\s,]", "", digits)


def _state(cell: str, bit_count: int) -> str | None:
    """None stands for any state. A code gets back the leading zeros that a spreadsheet drops."""
    if cell in _ANY_STATE or (bit_count and re.fullmatch(r"[-xX]+", cell) and cell != "X"):
        return None
    if bit_count and re.fullmatch("[01 ]+", cell):
        return cell.replace(" ", "").zfill(bit_count)
    return signal_name(cell)


def _unlisted_successor(state: str | None, condition: Condition, line: int, options: Options) -> str:
    if "missing" not in options or (state is None and options["missing"] == "zero"):
        when = f" for {_condition_text(condition)}" if condition else ""
        remedy = f"Fill it in, or {_MISSING}" if state else "Fill it in, or write - if it does not matter."
        raise InputError(f"the next state{when} is empty. {remedy}", line=line)
    return state if state and options["missing"] == "zero" else "-"


def _slashed_names(title: str, width: int) -> list[str]:
    title = found[1] if (found := OUTPUT_HEADING.fullmatch(title)) else title
    if width == 1:
        return [title or "y"]
    return listed_names(title, width) or [f"y{at}" for at in range(width)]


def _roles(header: StateHeader, columns: list[Column], present: list[str | None], options: Options) -> _Roles:
    """Unless they are named, the inputs are to the left of the next state, and the outputs to its right."""
    roles = _Roles([], [], None, None, [])
    first_next = min(header.following[0].columns)
    for at, column in enumerate(columns):
        if at in header.state_columns or column.is_gap:
            continue
        title, is_left = column_title(column.heading, at), at < first_next
        is_input, is_output = (_is_named(column, options.get(side, ())) for side in ("inputs", "outputs"))
        has_condition = at < len(header.headings) and bool(header.headings[at].condition)
        if is_input or is_output:
            (roles.inputs if is_input else roles.outputs).append(at)
        elif roles.code is None and not has_condition and is_code_column(column, present, is_left):
            roles.code = at
            if is_left and not header.has_conditions:
                _refuse_code_as_input(column, present, options)
            if not is_left:
                roles.notes.append(f"Took {title} for the states' codes. If it is an output, rename it.")
        elif roles.code is not None and not header.has_conditions and is_next_code_column(column):
            roles.next_code = at
        elif column.is_remarks and not has_condition:
            roles.notes.append(passed_over(title, "holds no bits"))
        elif at < header.present[0] and column.numbers_rows(is_first=True):
            roles.notes.append(passed_over(title, "numbers the rows"))
        elif column.heading in ("", "|"):
            filled = next(line for line, cell in zip(column.lines, column.cells, strict=True) if cell)
            raise unnamed_column(at, filled)
        elif is_left and not (
            header.has_conditions or "inputs" in options or OUTPUT_HEADING.fullmatch(column.heading)
        ):
            roles.inputs.append(at)
        else:
            roles.outputs.append(at)
            if "outputs" in options:
                roles.notes.append(passed_over(title, "--outputs does not name"))
    roles.notes = list(dict.fromkeys(roles.notes))
    return roles


def _refuse_code_as_input(column: Column, states: list[str | None], options: Options) -> None:
    """A lock may wait for one code in each state, and leave the other codes to --missing."""
    is_open = "missing" in options and "inputs" not in options and len(set(states)) == len(states)
    if is_open and column.heading.lower() == "code":
        raise InputError(
            f"the column {column.heading!r} could be an input, or hold the states' codes. If it is an input, "
            "name all of the inputs with --inputs. Otherwise call it encoding."
        )


def _is_named(column: Column, wanted: Sequence[str]) -> bool:
    """Whether an option names the column, or one of its bits."""
    if not wanted:
        return False
    width = max(1, *(len(word_digits(cell)) for cell in column.cells))
    heading = found[1] or "y" if (found := OUTPUT_HEADING.fullmatch(column.heading)) else column.heading
    own = {name.casefold() for name in (column.heading, heading, *word_names(heading, width))}
    return any(name.casefold() in own for name in wanted)


def _signals(column: Column, condition: Condition, blank: int | None) -> _Signals:
    codes = column.bits(blank)
    return _Signals(word_names(column.heading, codes.shape[1]), codes, condition)


def _output(
    header: StateHeader, at: int, column: Column, following: list[list[str | None]], options: Options
) -> _Signals:
    """An empty cell is missing, unless the next state beside it does not matter either."""
    condition = header.headings[at].condition
    if header.has_conditions and (found := OUTPUT_HEADING.fullmatch(column.heading)):
        column = replace(column, heading=found[1] or "y")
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
    """An output has one column for each condition, with as many bits in each."""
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
    """An output may lack its column for one of the conditions. That is as if the column were empty."""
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


def _digit(value: str) -> str:
    return "01-"[TRUTH_OF[meaning(value)]]


def _digits(columns: list[Codes], row_count: int) -> list[str]:
    """Each row's bits as a string of 0, 1 and -."""
    codes = np.hstack([np.zeros((row_count, 0), np.uint8), *columns])
    return [row.tobytes().decode() for row in np.frombuffer(b"01-", np.uint8)[TRUTH_OF[codes]]]
