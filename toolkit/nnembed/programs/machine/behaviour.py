"""Works out the state machine that a network or a kit is, and how that differs from the spec's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from nnembed.core.machine import UNSPECIFIED, Machine, check_size
from nnembed.core.machine_model import MachineModel
from nnembed.core.model import Model
from nnembed.core.problem import Bits, all_rows, row_bits
from nnembed.core.spec import Spec
from nnembed.kits.result import CheckName, Findings, compare_rows
from nnembed.programs.machine.counterexample import counterexample_text, ticks_text
from nnembed.programs.machine.paths import path_to, states_on

Transitions = tuple[NDArray[np.uint8], Bits]  # These are the bytes of the next states, and the outputs.
# A step takes some states, as opaque bytes, and gives their transitions on every row of inputs.
Step = Callable[[Sequence[bytes]], Transitions]

# Once a difference is known, the comparison stops at so many pairs for each state. A wrong counter may pair
# each state with every other.
_MOST_PAIRS_A_STATE = 16
# A model with up to so many bits of input and memory is evaluated on all of them at once.
_MOST_BITS_AT_ONCE = 13


def explore(
    inputs: Sequence[str], outputs: Sequence[str], start: bytes, step: Step
) -> tuple[Machine, list[bytes]]:
    """Finds every state that `step` leads to from `start`, and returns the machine and each state's bytes.

    Raises InputError if there are more states than a machine may have.
    """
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
    """Runs a model through every state that it can reach, and returns the state machine that it amounts to.

    The second result has, for each state, the values in the model's memory as bytes.
    """
    rows, columns = all_rows(len(model.inputs)), next_units(model)

    def step(states: Sequence[bytes]) -> Transitions:
        memory = np.array([list(state) for state in states], np.int64).reshape(len(states), -1)
        sources = np.hstack([np.tile(rows, (len(states), 1)), memory.repeat(len(rows), axis=0)])
        following = model.evaluate(sources)[1][:, columns].astype(np.uint8)
        shape = (len(states), len(rows))
        return following.reshape(*shape, len(columns)), model.answers(sources).reshape(*shape, -1)

    start = bytes(stored.start for stored in model.memory.values())
    is_binary = all(ends == (0, 1) for ends in model.source_ranges().values())
    is_small = is_binary and len(model.sources) <= _MOST_BITS_AT_ONCE
    quickest = _tabled(step, len(start)) if is_small else step
    machine, states = explore(model.inputs, tuple(model.outputs), start, quickest)
    joint = "" if max(b"".join(states), default=0) < 2 else ","
    names = tuple(joint.join(map(str, state)) or "start" for state in states)
    return replace(machine, states=names, clock=model.clock or machine.clock), states


def next_units(model: MachineModel) -> list[int]:
    """Returns, for each value in the model's memory, the index of the unit that gives its next value."""
    units = [unit.name for unit in model.units]
    return [units.index(stored.next) for stored in model.memory.values()]


def _tabled(step: Step, bits: int) -> Step:
    """Returns `step` as a lookup, since evaluating a counter's states one by one would be far slower."""
    numbers = {bytes(state): at for at, state in enumerate(all_rows(bits).astype(np.uint8))}
    following, shown = step(list(numbers))

    def look_up(states: Sequence[bytes]) -> Transitions:
        places = [numbers[state] for state in states]
        return following[places], shown[places]

    return look_up


@dataclass(frozen=True)
class Comparison:
    """Says how another machine differs from the `wanted` one."""

    wanted: Machine
    # `got` is `wanted.values` with the first wrong answers filled in. An output with no value is -1.
    got: NDArray[np.int8]
    pairs: list[tuple[int, int]]  # Some inputs lead `wanted` to the first state, and the other to the second.
    # The machines tick with each of these rows but the last, which shows a wrong output. It is empty if the
    # other machine is right.
    counterexample: list[int]

    def findings(self, name: CheckName, method: str = "") -> Findings:
        """Returns a check that counts the transitions, with the counterexample in words if there is one.

        The transitions are numbered as in the state table.
        """
        wanted = self.wanted
        states, rows = np.nonzero(wanted.specified)
        inputs, got = row_bits(rows, len(wanted.inputs)), np.ma.masked_less(self.got[states, rows], 0)
        check = compare_rows(name, inputs, wanted.values[states, rows], got, method)
        check = structs.replace(check, noun="transition")
        if not (path := self.counterexample):
            return Findings(check)
        place, ticks = (states_on(wanted, path)[-1], path[-1]), ticks_text(wanted, path[:-1])
        return Findings(check, (counterexample_text(wanted, "after reset", ticks, *place, self.got[place]),))


def compare(wanted: Machine, other: Machine) -> Comparison:
    """Compares two machines with the same signals on all input sequences, and returns where `other` is wrong.

    The search is breadth first, so the counterexample is a shortest one. A don't-care of `wanted` allows
    anything.
    """
    # Where `other` has no next state, it goes to an extra state whose outputs have no value.
    successors = np.vstack([other.successors, np.full(other.successors.shape[1], UNSPECIFIED)]).tolist()
    answers = np.where(other.care, other.values, -1).astype(np.int8)
    answers = np.concatenate([answers, np.full_like(answers[:1], -1)])
    got, goals = wanted.values.astype(np.int8), wanted.successors.tolist()
    came_by: dict[tuple[int, int], tuple[tuple[int, int], int] | None] = {(0, 0): None}
    pairs, most_pairs, shortest = [(0, 0)], _MOST_PAIRS_A_STATE * len(wanted.states), list[int]()
    for pair in pairs:
        state, peer = pair
        differs = wanted.care[state] & (answers[peer] != wanted.values[state])
        if differs.any():
            got[state] = np.where(differs & (got[state] == wanted.values[state]), answers[peer], got[state])
            shortest = shortest or [*path_to(pair, came_by), int(differs.any(axis=1).argmax())]
        if not shortest or (peer != UNSPECIFIED and len(pairs) < most_pairs):
            for row, following in enumerate(zip(goals[state], successors[peer], strict=True)):
                if following[0] != UNSPECIFIED and following not in came_by:
                    came_by[following] = pair, row
                    pairs.append(following)
    return Comparison(wanted, got, pairs, shortest)


def with_memory(model: Model) -> MachineModel:
    """Returns the same model, after asserting that it is a MachineModel. It adds nothing to it."""
    assert isinstance(model, MachineModel)
    return model


def machine_of(spec: Spec) -> Machine:
    """Returns the spec's state machine or, if it has only a model, the machine that the model is."""
    if isinstance(spec.problem, Machine):
        return spec.problem
    assert spec.model
    return behaviour_of(with_memory(spec.model))[0]
