"""What a network or a kit does, on every row in every state, and how that differs from a spec."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from nnembed.core.machine import UNSPECIFIED, Machine, check_size
from nnembed.core.machine_model import MachineModel
from nnembed.core.model import Model
from nnembed.core.problem import Bits, all_rows, row_bits
from nnembed.core.spec import Spec
from nnembed.formats.machines.transitions import row_text
from nnembed.kits.result import CheckName, Findings, compare_rows

# For some states, whose bytes mean nothing here: the next states' bytes, and the outputs, on every row.
Step = Callable[[Sequence[bytes]], tuple[NDArray[np.uint8], Bits]]

_MOST_PAIRS_A_STATE = 16  # once a difference is known. A wrong counter may pair each state with every other
_SHOWN_TICKS = 40
_MOST_BITS_AT_ONCE = 13


def explore(
    inputs: Sequence[str], outputs: Sequence[str], start: bytes, step: Step
) -> tuple[Machine, list[bytes]]:
    """The machine that is reached from `start`, and each of its states' bytes."""
    numbers, successors, values = {start: 0}, [], []
    states, done = [start], 0
    while done < len(states):
        following, shown = step(states[done:])
        done = len(states)
        for state in map(bytes, following.reshape(following.shape[0] * following.shape[1], -1)):
            if state not in numbers:
                numbers[state] = len(states)
                states.append(state)
            successors.append(numbers[state])
        values.append(shown)
        check_size(len(states), len(inputs))
    results, names = np.concatenate(values), tuple(map(str, range(len(states))))
    table = np.reshape(successors, (len(states), -1))
    return Machine(tuple(inputs), tuple(outputs), names, table, results, np.ones_like(results)), states


def behaviour_of(model: MachineModel) -> tuple[Machine, list[bytes]]:
    """A state's bytes are the values in the model's memory."""
    rows, units = all_rows(len(model.inputs)), [unit.name for unit in model.units]
    columns = [units.index(stored.next) for stored in model.memory.values()]

    def step(states: Sequence[bytes]) -> tuple[NDArray[np.uint8], Bits]:
        sources = with_rows(states, rows)
        following = model.evaluate(sources)[1][:, columns].astype(np.uint8)
        shape = (len(states), len(rows))
        return following.reshape(*shape, len(columns)), model.answers(sources).reshape(*shape, -1)

    start = bytes(stored.start for stored in model.memory.values())
    is_binary = all(ends == (0, 1) for ends in model.source_ranges().values())
    at_once = is_binary and len(model.sources) <= _MOST_BITS_AT_ONCE
    machine, states = explore(
        model.inputs, tuple(model.outputs), start, _tabled(step, len(start)) if at_once else step
    )
    joint = "" if max(b"".join(states), default=0) < 2 else ","
    names = tuple(joint.join(map(str, state)) or "start" for state in states)
    return replace(machine, states=names, clock=model.clock or machine.clock), states


def _tabled(step: Step, bits: int) -> Step:
    """A counter shows its states one by one, and evaluating them all together is far quicker."""
    numbers = {bytes(state): at for at, state in enumerate(all_rows(bits).astype(np.uint8))}
    following, shown = step(list(numbers))

    def look_up(states: Sequence[bytes]) -> tuple[NDArray[np.uint8], Bits]:
        places = [numbers[state] for state in states]
        return following[places], shown[places]

    return look_up


def with_rows(states: Sequence[bytes], rows: Bits) -> NDArray[np.int64]:
    """A model's sources for each of the rows in each of the states."""
    memory = np.array([list(state) for state in states], np.int64).reshape(len(states), -1)
    return np.hstack([np.tile(rows, (len(states), 1)), memory.repeat(len(rows), axis=0)])


@dataclass(frozen=True)
class Likeness:
    wanted: Machine
    got: NDArray[
        np.int8
    ]  # as `wanted.values`, but with the first wrong answer of each transition. -1 is none
    pairs: list[tuple[int, int]]  # of states that some inputs lead both machines to
    shortest: list[
        int
    ]  # the rows to tick with, and last the one that shows a wrong output. Empty if none does

    def findings(self, name: CheckName, method: str = "") -> Findings:
        """A row of the check is a transition, and they are numbered as in the state table."""
        wanted = self.wanted
        states, rows = np.nonzero(wanted.specified)
        got = np.ma.masked_less(self.got[states, rows], 0)
        check = compare_rows(
            name, row_bits(rows, len(wanted.inputs)), wanted.values[states, rows], got, method
        )
        check = structs.replace(check, noun="transition")
        return Findings(check, (way_text(wanted, self.shortest, self.got),) if self.shortest else ())


def compare(wanted: Machine, other: Machine) -> Likeness:
    """Runs the two side by side on all inputs, shortest first. They have the same signals."""
    # Where the other has no next state, it goes to one more, of which nothing is known.
    successors = np.vstack([other.successors, np.full(other.successors.shape[1], UNSPECIFIED)]).tolist()
    answers = np.where(other.care, other.values, -1).astype(np.int8)
    answers = np.concatenate([answers, np.full_like(answers[:1], -1)])
    got, goals = wanted.values.astype(np.int8), wanted.successors.tolist()
    came_by: dict[tuple[int, int], tuple[tuple[int, int], int] | None] = {(0, 0): None}
    pairs, shortest = [(0, 0)], list[int]()
    for pair in pairs:
        state, twin = pair
        differs = wanted.care[state] & (answers[twin] != wanted.values[state])
        if differs.any():
            got[state] = np.where(differs & (got[state] == wanted.values[state]), answers[twin], got[state])
            shortest = shortest or [*_way(came_by, pair), int(differs.any(axis=1).argmax())]
        if not shortest or (twin != UNSPECIFIED and len(pairs) < _MOST_PAIRS_A_STATE * len(wanted.states)):
            for row, following in enumerate(zip(goals[state], successors[twin], strict=True)):
                if following[0] != UNSPECIFIED and following not in came_by:
                    came_by[following] = pair, row
                    pairs.append(following)
    return Likeness(wanted, got, pairs, shortest)


def way_text(machine: Machine, rows: Sequence[int], got: NDArray[np.int8]) -> str:
    """Describes the inputs that lead from a reset to a wrong output."""
    *ticked, last = rows
    state = 0
    for row in ticked:
        state = int(machine.successors[state, row])
    way = f"after reset, {ticks_text(machine, ticked)}. Now," if ticked else "straight after reset,"
    return f"{way} {mismatch_text(machine, state, last, got[state, last])}"


def ticks_text(machine: Machine, rows: Sequence[int]) -> str:
    """Describes ticks, as in "tick with x=1, then 3 times with x=0"."""
    steps = []
    for row, run in groupby(rows):
        count = len(list(run))
        words = [f"{count:,} times"] if count > 1 else []
        if machine.inputs:
            words.append(f"with {row_text(machine.inputs, row)}")
        steps.append(" ".join(words) or "once")
    if len(steps) > _SHOWN_TICKS:
        steps[_SHOWN_TICKS // 2 : -_SHOWN_TICKS // 2] = [f"({len(steps) - _SHOWN_TICKS:,} more)"]
    return f"tick {', then '.join(steps)}"


def mismatch_text(machine: Machine, state: int, row: int, got: NDArray[np.int8]) -> str:
    """Describes wrong outputs, as in "in state idle with x=1, y should be 0, not 1".

    `got` has a value for each output.
    """
    held = f" with {row_text(machine.inputs, row)}" if machine.inputs else ""
    wrong = " and ".join(
        f"{name} should be {value:d}, {'but has no value' if answer not in (0, 1) else f'not {answer}'}"
        for name, value, answer in zip(machine.outputs, machine.values[state, row], got, strict=True)
        if value != answer
    )
    return f"in state {machine.states[state]}{held}, {wrong}"


def _way(
    came_by: dict[tuple[int, int], tuple[tuple[int, int], int] | None], pair: tuple[int, int]
) -> list[int]:
    rows = []
    while step := came_by[pair]:
        pair, row = step
        rows.append(row)
    return rows[::-1]


def with_memory(model: Model) -> MachineModel:
    """Returns the model of a spec, a result or a build of this kind, as the type that it must be."""
    assert isinstance(model, MachineModel)
    return model


def machine_of(spec: Spec) -> Machine:
    """Returns the spec's state machine or, if it has only a model, the machine that the model is."""
    if isinstance(spec.problem, Machine):
        return spec.problem
    assert spec.model
    return behaviour_of(with_memory(spec.model))[0]
