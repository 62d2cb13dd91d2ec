"""A state table in a sheet: a line for each transition, or one for each state."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.options import Options
from nnembed.formats.cells import TRUTH, meaning, signal_name
from nnembed.formats.cubes import EITHER
from nnembed.formats.next_state import next_name
from nnembed.formats.options import positions
from nnembed.formats.sheet import Row
from nnembed.formats.transitions import MAX_LINES, Transition, machine_of, row_text, undefined_state

_STATE = re.compile(r"(?i)((present|current)[ _-]?)?state|present|current|ps|from")
_NEXT = re.compile(r"(?i)next([ _-]?state)?|new[ _-]?state|ns|to|state ?[+'*]")
_OUTPUT = re.compile(r"(?i)(?:present )?outputs?\b ?(.*)")
_SETTING = re.compile(r"([^\s=,()]+) ?= ?([01]+)\b")
_ANY_STATE = ("*", "-", "–", "—", "")
_SIDES = " If the inputs are not those to the left of the next state ({}), name them with --inputs."
_HEADER_WITHIN = 20  # rows


class _Column(NamedTuple):
    name: str  # less any condition
    condition: dict[str, str]  # the inputs' values that it is for


def split_header(rows: Iterator[Row]) -> tuple[Row | None, Iterator[Row]]:
    """A state table's header and the rows below it. If it is no state table: None, and all of the rows."""
    top = list(islice(rows, _HEADER_WITHIN))
    for at, written in enumerate(top):
        if any(map(_STATE.fullmatch, written.cells)):
            row, below = _spelled_out(written, is_header=True), [*map(_spelled_out, top[at + 1 : at + 2])]
            if below and (bits := _bit_columns(row, below[0], top[at + 2 : at + 3])):
                return None, chain([bits], top[at + 2 :], rows)
            if below and any(map(_SETTING.search, below[0].cells)):
                return _merged(row, below[0]), chain(top[at + 2 :], rows)
            if any(map(_SETTING.search, row.cells)):
                return _merged(top[at - 1], row) if at else row, chain(top[at + 1 :], rows)
            if any(map(_NEXT.fullmatch, row.cells)):
                return row, chain(top[at + 1 :], rows)
    return None, chain(top, rows)


def read_state_table(header: Row, rows: Iterator[Row], options: Options) -> Machine:
    """It starts in the first state that is listed."""
    columns = [_column(cell) for cell in header.cells]
    place = next(at for at, column in enumerate(columns) if _STATE.fullmatch(column.name))
    lines = [row for row in islice(rows, MAX_LINES + 1) if not _is_remark(row)]
    for row in lines:
        row.cells.extend([""] * (len(columns) - len(row.cells)))
    for at, column in enumerate(columns):
        is_state = at == place or column.condition or _NEXT.fullmatch(column.name)
        if not is_state and not any(meaning(cells[at]) in TRUTH for _, cells in lines):
            columns[at] = _Column("", {})  # remarks
    read = _by_state if any(column.condition for column in columns) else _by_transition
    inputs, outputs, transitions = read(columns, place, lines, options)

    states = list(dict.fromkeys(each.state for each in transitions if each.state))
    if not states:
        raise InputError("has no states below its header.", line=header.line)
    known = {*states, None}
    for each in (each for each in transitions if each.successor not in known):
        raise undefined_state(each, states)
    sides = "" if "inputs" in options or read is _by_state else _SIDES.format(", ".join(inputs) or "none")
    try:
        machine, is_listed = machine_of(inputs, outputs, states, transitions)
    except InputError as error:
        raise InputError(error.cause + sides, line=error.line) from None
    for state, row in np.argwhere(~is_listed)[:1] if "missing" not in options else ():
        raise InputError(
            f"no line says what state {states[state]} does with {row_text(inputs, row)}. Add one, or give "
            "--missing zero to have it stay with its outputs at 0, or --missing dont-care." + sides
        )
    if options.get("missing") == "zero":
        machine.successors[~is_listed], machine.care[~is_listed] = np.nonzero(~is_listed)[0], True
    return machine.reachable()


_Read = tuple[list[str], list[str], list[Transition]]


def _by_transition(columns: list[_Column], place: int, lines: Sequence[Row], options: Options) -> _Read:
    """Unless they are named, the inputs are to the left of the next state, and the outputs to its right."""
    names = [column.name for column in columns]
    following = next(at for at, name in enumerate(names) if _NEXT.fullmatch(name))
    signals = [at for at, name in enumerate(names) if name not in ("", "|") and at not in (place, following)]
    named_outputs = positions(options.get("outputs", ()), names, "column")
    inputs = positions(options.get("inputs", ()), names, "column") or [
        at
        for at in signals
        if at < following and at not in named_outputs and not _OUTPUT.fullmatch(names[at])
    ]
    outputs = [at for at in signals if at not in inputs]
    transitions, state = [], None
    for line, cells in lines:
        state = cells[place] or state  # it may be written once, beside the first of its lines
        condition, results = (_digits([cells[at] for at in side], line) for side in (inputs, outputs))
        transitions.append(Transition(line, _state(state), condition, _state(cells[following]), results))
    return [names[at] for at in inputs], [names[at] for at in outputs], transitions


def _by_state(columns: list[_Column], place: int, lines: Sequence[Row], options: Options) -> _Read:
    """A cell under x=0 has the next state, perhaps with outputs after a slash. Other columns have outputs."""
    inputs = list(dict.fromkeys(name for column in columns for name in column.condition))
    successors: dict[int, str] = {}  # by column, its condition
    outputs: dict[int, tuple[str, str]] = {}  # and the output's name
    for at, (name, condition) in enumerate(columns):
        cube = "".join(condition.get(each, "-") for each in inputs)
        label = name.partition("/")[0].strip()
        if condition and (_NEXT.fullmatch(label) or not label) and cube not in successors.values():
            successors[at] = cube
        elif at != place and (condition or name not in ("", "|")):
            outputs[at] = cube, (found[1] if (found := _OUTPUT.fullmatch(name)) else name) or "y"
    slashed = [_parts(cells[at])[1] for _, cells in lines for at in successors]
    width = max(map(len, slashed), default=0)
    names = [f"y{at}" for at in range(width)] if width > 1 else ["y"] * width
    for label in [columns[at].name.partition("/")[2].strip() for at in successors][:1]:
        names = [label] if width == 1 and label and not _OUTPUT.fullmatch(label) else names
    names += (name for name in dict.fromkeys(name for _, name in outputs.values()))

    transitions = []
    for line, cells in lines:
        for at, cube in successors.items():
            successor, digits = _parts(cells[at])
            if len(digits) != width and _state(successor):
                raise InputError(f"{cells[at]!r} needs {width} output digit(s) after a slash.", line=line)
            results = _digits(list(digits), line).ljust(len(names), "-")
            transitions.append(Transition(line, _state(cells[place]), cube, _state(successor), results))
        for at, (cube, name) in outputs.items():
            results = "".join(_digits([cells[at]], line) if each == name else "-" for each in names)
            transitions.append(Transition(line, _state(cells[place]), cube, None, results))
    return inputs, names, transitions


def _parts(cell: str) -> tuple[str, str]:
    """B/1 or B,1."""
    state, digits, *_ = (*re.split(r"/|,(?=[-01xX ]+$)", cell, maxsplit=1), "")
    return state.strip(), digits.strip()


def _spelled_out(row: Row, is_header: bool = False) -> Row:
    """In xy=00, 01, 11, 10 the first names the rest. Headings that are just 0 and 1 are for an input x."""
    bare = [cell for cell in row.cells if re.fullmatch("[01]{1,4}", cell)]
    name = next((found[1] for cell in row.cells if (found := _SETTING.search(cell))), "")
    if (
        not name
        and bare
        and (is_header or not row.cells[0])
        and len(set(bare)) == len(bare) == 2 ** len(bare[0])
    ):
        name = "x"
    return Row(row.line, [f"{name}={cell}" if name and cell in bare else cell for cell in row.cells])


def _bit_columns(upper: Row, lower: Row, first: Sequence[Row]) -> Row | None:
    """Where "Present state" and "Next state" span the state's bits, the header of a table with next(q)."""
    spans = [next(filter(None, reversed(upper.cells[: at + 1])), "") for at in range(len(lower.cells))]
    present, following = (
        [at for at in range(len(lower.cells)) if kind.fullmatch(spans[at])] for kind in (_STATE, _NEXT)
    )
    is_named = all(re.match(r"[^\W\d][^=]*$", lower.cells[at]) for at in (*present, *following))
    is_binary = all(meaning(cell) in TRUTH for row in first for cell in row.cells)
    if not (first and present and len(present) == len(following) and is_named and is_binary):
        return None
    names = {at: next_name(lower.cells[bit]) for at, bit in zip(following, present, strict=True)}
    return Row(lower.line, [names.get(at, cell or spans[at]) for at, cell in enumerate(lower.cells)])


def _merged(upper: Row, lower: Row) -> Row:
    """A heading such as "Next state" spans the columns of conditions below it."""
    cells, span = [], ""
    for at in range(max(len(upper.cells), len(lower.cells))):
        above, below = ("".join(row.cells[at : at + 1]) for row in (upper, lower))
        span = above or span
        if _SETTING.search(below):
            cells.append(f"{span * bool(_NEXT.match(span) or _OUTPUT.match(span) or len(span) < 4)} {below}")
        else:
            cells.append(
                below if _STATE.fullmatch(below) or (not _STATE.fullmatch(above) and below) else above
            )
    return Row(lower.line, cells)


def _column(heading: str) -> _Column:
    """ab=01 stands for a=0 b=1, and x1x0=10 for x1=1 x0=0."""
    condition: dict[str, str] = {}
    for name, digits in _SETTING.findall(heading):
        parts = re.findall(r"\D\d*", name) if len(digits) > 1 else [name]
        names = parts if len(parts) == len(digits) else [f"{name}{at}" for at in reversed(range(len(digits)))]
        condition |= zip(map(signal_name, names), digits, strict=True)
    name = _SETTING.sub("", heading)
    return _Column(
        signal_name(re.sub(r"[(),]|\b(if|when|for)\b", " ", name) if condition else name), condition
    )


def _is_remark(row: Row) -> bool:
    return row.cells[0].startswith(("#", "%", "```")) or (len(row.cells) == 1 and " " in row.cells[0])


def _state(cell: str | None) -> str | None:
    return None if cell is None or cell in _ANY_STATE else signal_name(cell)


def _digits(cells: Sequence[str], line: int) -> str:
    for cell in (cell for cell in cells if meaning(cell) not in TRUTH):
        raise InputError(
            f"{cell[:40]!r} is not 0, 1 or x. Give each input and output a column of its own.", line=line
        )
    return "".join("-" if TRUTH[meaning(cell)] == EITHER else str(TRUTH[meaning(cell)]) for cell in cells)
