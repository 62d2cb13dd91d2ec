"""Builds a machine from transitions as files list them, a line for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError, choices
from nnembed.core.machine import UNSPECIFIED, Machine, check_size
from nnembed.core.problem import Bits, check_signals, row_bits

MAX_LINES = 70_000  # A file may list this many transitions.
_MOST_ROWS_FILLED = 2**24  # All lines together may cover this many rows, counting every overlap.


class Transition(NamedTuple):
    """One line of a machine's file: in this state and on these inputs, go there and give these outputs."""

    line: int
    state: str | None  # None stands for every state.
    condition: str  # The string has a 0, 1 or - for each input.
    successor: str | None  # None means that the next state does not matter.
    outputs: str  # The string has a 0, 1 or - for each output.
    # This is False for a line that only gives outputs, and leaves the next state to others.
    has_next: bool = True


def machine_of(
    inputs: Sequence[str], outputs: Sequence[str], states: Sequence[str], transitions: Sequence[Transition]
) -> tuple[Machine, Bits]:
    """Returns the machine that the transitions describe, and which states × rows some line covers.

    The machine keeps all the states, reachable or not, and what no line gives is a don't-care. Raises
    InputError if two lines conflict.
    """
    check_size(len(states), len(inputs))
    check_signals(inputs, outputs, needs_input=False)
    if len(transitions) > MAX_LINES:
        raise InputError(f"has more transitions than the limit of {MAX_LINES:,}.")
    work = sum((1 if each.state else len(states)) << each.condition.count("-") for each in transitions)
    if work > _MOST_ROWS_FILLED:
        raise InputError("its lines overlap too much to be read. Leave out those that repeat others.")

    numbers = {name: at for at, name in enumerate(states)}
    shape = (len(states), *[2] * len(inputs))
    # `said` has a column for the next state, and one for each output.
    said, is_listed = np.full((*shape, 1 + len(outputs)), UNSPECIFIED, np.int16), np.zeros(shape, np.bool_)
    results = {digits: [*map("01".find, digits)] for digits in {each.outputs for each in transitions}}
    rows = [[numbers.get(each.successor or "", UNSPECIFIED), *results[each.outputs]] for each in transitions]
    for each, given in zip(transitions, np.array(rows, np.int16), strict=True):
        place = _place(each, numbers)
        block = said[place]
        is_untouched = block.max() == UNSPECIFIED
        if not is_untouched and ((block != given) & (block != UNSPECIFIED) & (given != UNSPECIFIED)).any():
            raise _conflict(each, transitions, inputs, outputs)
        np.maximum(block, given, out=block)
        is_listed[place] |= each.has_next
    said = said.reshape(len(states), -1, 1 + len(outputs))
    successors, values = said[..., 0].astype(np.int64), said[..., 1:]
    machine = Machine(
        tuple(inputs), tuple(outputs), tuple(states), successors, values == 1, values != UNSPECIFIED
    )
    return machine, is_listed.reshape(len(states), -1)


def row_text(inputs: Sequence[str], row: int) -> str:
    """Returns the values that the inputs have on a numbered row, as text such as "a=0 b=1"."""
    return " ".join(f"{name}={bit:d}" for name, bit in zip(inputs, row_bits(row, len(inputs)), strict=True))


def check_successors(transitions: Sequence[Transition], defined: Sequence[str]) -> None:
    """Raises InputError if a transition leads to a state that is not among the `defined` ones."""
    known = set(defined)
    for each in transitions:
        if each.successor is not None and each.successor not in known:
            raise undefined_state(each.successor, defined, each.line)


def undefined_state(name: str, defined: Sequence[str], line: int) -> InputError:
    """Returns the error for a state that is named on this line but is never defined."""
    return InputError(
        f"the state {name!r} is never defined: no line says what it does. Add one, or correct the name. "
        f"{choices(name, defined[:40])}",
        line=line,
    )


def _place(transition: Transition, numbers: dict[str, int]) -> tuple[int | slice, ...]:
    """Returns the index of all the states and rows that the transition covers."""
    state = slice(None) if transition.state is None else numbers[transition.state]
    return state, *(slice(None) if digit == "-" else int(digit) for digit in transition.condition)


def _conflict(
    later: Transition, transitions: Sequence[Transition], inputs: Sequence[str], outputs: Sequence[str]
) -> InputError:
    """Returns the error that names the first line with which `later` conflicts."""

    def clash(one: str, other: str) -> list[int]:
        return [at for at, pair in enumerate(zip(one, other, strict=True)) if {*pair} == {"0", "1"}]

    for other in transitions:
        if clash(other.condition, later.condition) or len({other.state, later.state} - {None}) > 1:
            continue
        if len({other.successor, later.successor} - {None}) > 1:
            what = f"goes to {later.successor}, and line {other.line} to {other.successor}"
        elif places := clash(other.outputs, later.outputs):
            what = f"sets {outputs[places[0]]} to {later.outputs[places[0]]}, and line {other.line} does not"
        else:
            continue
        row = "".join(map(max, other.condition, later.condition)).replace("-", "0")
        when = f" with {row_text(inputs, int(row, 2))}" if row else ""
        state = f"state {later.state or other.state}" if later.state or other.state else "every state"
        return InputError(
            f"two transitions conflict: in {state}{when}, this line {what}. Keep one.", line=later.line
        )
    raise AssertionError("no line conflicts")
