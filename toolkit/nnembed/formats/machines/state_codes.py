"""Reads the codes that a state table gives its states, in a column of their own or as the states' names."""

import re
from dataclasses import replace

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.problem import MAX_INPUTS, Bits
from nnembed.formats.machines.transitions import Transition
from nnembed.formats.sheets.cells import word_digits
from nnembed.formats.sheets.names import listed_names, word_names
from nnembed.formats.sheets.signal_columns import Column

_CODE = r"(?:state[ _-]?)?(?:binary code|code|encoding|assignment)"
_CODE_HEADING = re.compile(rf"(?i)(?:(?:present|current)[ _-]?)?{_CODE}(?: ?\((.+)\)| (.+))?")
# A heading such as Q1Q0 beside the state stands for codes.
_FLIP_FLOPS = re.compile(r"(?i)(?:q\d+[ ,]*){2,}")
_NEXT_CODE_HEADING = re.compile(rf"(?i)(?:next[ _-]?)?{_CODE}(?: ?\(.+\))?")

States = list[str | None]  # Each line has one state, and None stands for any state.


def is_code_column(column: Column, states: States, is_left: bool) -> bool:
    """Tells whether the column gives each state a code, as a mere signal called "code" does not.

    `is_left` says that it stands left of the next state. To the right, where outputs stand, a code must also
    have several bits and tell the states apart.
    """
    if not (_CODE_HEADING.fullmatch(column.heading) or (is_left and _FLIP_FLOPS.fullmatch(column.heading))):
        return False
    pairs = {(state, cell) for state, cell in zip(states, column.cells, strict=True) if state and cell}
    named, codes = {state for state, _ in pairs}, {cell for _, cell in pairs}
    if not pairs or len(named) < len(pairs) or not all(re.fullmatch(r"(0b)?[0-9 ]{1,40}", c) for c in codes):
        return False
    is_distinct = len(codes) == len(pairs)
    return (is_left or is_distinct) if not codes <= {"0", "1"} else (is_left and is_distinct)


def is_next_code_column(column: Column) -> bool:
    """Tells whether the heading fits a column of the next states' codes, as "next code" and "code" do."""
    return bool(_NEXT_CODE_HEADING.fullmatch(column.heading))


def with_codes(
    machine: Machine, column: Column, states: States, next_column: Column | None, successors: States
) -> Machine:
    """Returns the machine with the binary state codes that `column` gives, which its network must keep.

    `states` and `successors` give each line's state and next state. Raises InputError if a code is missing or
    repeated, or if `next_column`, which holds the next states' codes, disagrees.
    """
    cells = [cell.removeprefix("0b").replace(" ", "") for cell in column.cells]
    base = 10 if re.search("[2-9]", "".join(cells)) else 2
    numbers: dict[str, int] = {}
    owners: dict[int, str] = {}
    for line, state, cell in zip(column.lines, states, cells, strict=True):
        if state and cell:
            numbers[state] = int(cell, base)
            if (owner := owners.setdefault(numbers[state], state)) != state:
                raise InputError(
                    f"the states {owner} and {state} have the same code. Give each its own. "
                    f"If the column {column.heading!r} is a signal, rename it.",
                    line=line,
                )
    for state in machine.states:
        if state not in numbers:
            line = column.lines[states.index(state)]
            raise InputError(f"the state {state} has no code. Give it one.", line=line)
    if next_column:
        for line, state, cell in zip(column.lines, successors, next_column.cells, strict=True):
            digits = (word_digits(cell) or cell).lstrip("0") or "0"
            if state and cell and digits != format(numbers[state], "b" if base == 2 else "d"):
                cause = f"{cell[:40]!r} is not the code of the next state, {state}. Correct it."
                raise InputError(cause, line=line)

    width = max(map(len, cells)) if base == 2 else max(numbers.values()).bit_length()
    if width + len(machine.inputs) > MAX_INPUTS:
        raise InputError(
            f"codes of {width} bits and {len(machine.inputs)} input(s) are more than the limit of "
            f"{MAX_INPUTS}. Use shorter codes, or delete the column {column.heading!r}."
        )
    found = _CODE_HEADING.fullmatch(column.heading)
    listed = (found[1] or found[2] or "") if found else column.heading
    names = listed_names(listed, width) or word_names("code", width)
    if both := [name for name in names if name in (*machine.inputs, *machine.outputs)]:
        raise InputError(f"a signal and a bit of the states' codes are both named {both[0]!r}. Rename one.")
    codes = _by_bit(names, [f"{numbers[state]:0{width}b}" for state in machine.states])
    return replace(machine, codes=codes, keeps_codes=True)


def with_state_bits(
    names: list[str], states: list[str], outputs: list[str], transitions: list[Transition]
) -> tuple[dict[str, Bits], list[str], list[Transition]]:
    """Makes outputs of the state bits that the header `names`, if the states are written as binary codes.

    A machine with no other outputs shows its bits even if they are unnamed, as q1 and q0. Returns each bit's
    value in each state, and the outputs and the transitions with those bits in front. If the states are not
    codes, there are no bits, and the rest is unchanged.
    """
    width = len(states[0])
    if not all(re.fullmatch(f"[01]{{{width}}}", state) for state in states) or (outputs and not names):
        if len(names) > 1:
            code = re.compile(f"[01]{{{len(names)}}}")
            odd = next(each for each in transitions if each.state and not code.fullmatch(each.state))
            cause = f"the state {odd.state!r} is not {len(names)} digits of 0 and 1. Correct it."
            raise InputError(cause, line=odd.line)
        return {}, outputs, transitions
    if len(names) != width:
        if len(names) > 1:
            raise InputError(
                f"the header names {len(names)} state bits, and the states have {width}. Correct one."
            )
        names = word_names(names[0] if names else "q", width)
    any_inputs, any_outputs = "-" * len(transitions[0].condition), "-" * len(outputs)
    shown = [Transition(0, state, any_inputs, None, state + any_outputs, has_next=False) for state in states]
    widened = [each._replace(outputs="-" * width + each.outputs) for each in transitions]
    return _by_bit(names, states), [*names, *outputs], shown + widened


def _by_bit(names: list[str], codes: list[str]) -> dict[str, Bits]:
    return {name: np.array([code[at] == "1" for code in codes]) for at, name in enumerate(names)}
