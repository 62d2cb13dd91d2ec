"""Works out the state machine that a network or a kit is, and how that differs from the spec's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from nnembed.core.errors import InputError
from nnembed.core.machine import MAX_STATES, UNSPECIFIED, Machine, most_states
from nnembed.core.machine_model import MachineModel
from nnembed.core.model import Model
from nnembed.core.problem import all_rows, row_bits
from nnembed.core.spec import Spec
from nnembed.kits.result import CheckName, Findings, compare_rows
from nnembed.programs.machine.counterexample import counterexample_text, ticks_text
from nnembed.programs.machine.paths import path_to, states_on
from nnembed.programs.machine.stepper import Stepper, Transitions, as_states

Listing = tuple[Machine, list[bytes]]  # This is a machine, with the bytes of each of its states.
# A step takes some states, as opaque bytes, and gives their transitions on every row of inputs.
Step = Callable[[Sequence[bytes]], Transitions]

# Once a difference is known, the comparison stops at so many pairs for each state. A wrong counter may pair
# each state with every other.
_MOST_PAIRS_A_STATE = 16


def explore(inputs: Sequence[str], outputs: Sequence[str], start: bytes, step: Step) -> Listing | None:
    """Finds every state that `step` leads to from `start`, and returns the machine and each state's bytes.

    It returns None as soon as there are more states than a machine with these inputs may have.
    """
    numbers, successors, values = {start: 0}, [], []
    states, done, most = [start], 0, most_states(len(inputs))
    while done < len(states):
        following, shown = step(states[done:])
        done = len(states)
        for state in map(bytes, following.reshape(following.shape[0] * following.shape[1], -1)):
            if state not in numbers:
                numbers[state] = len(states)
                states.append(state)
                if len(states) > most:
                    return None
            successors.append(numbers[state])
        values.append(shown)
    results, names = np.concatenate(values), tuple(map(str, range(len(states))))
    table = np.reshape(successors, (len(states), -1))
    return Machine(tuple(inputs), tuple(outputs), names, table, results, np.ones_like(results)), states


def listing_of(model: MachineModel) -> Listing | None:
    """Runs a model through every state that it can reach, and returns the state machine that it amounts to.

    A state's bytes are the values in the model's memory. If the states are too many to list, it returns None.
    """
    rows, stepper = all_rows(len(model.inputs)), Stepper(model)

    def step(states: Sequence[bytes]) -> Transitions:
        inputs = np.tile(rows, (len(states), 1))
        following, shown = stepper.step(inputs, as_states(states).repeat(len(rows), axis=0))
        shape = (len(states), len(rows))
        return following.reshape(*shape, len(model.memory)), shown.reshape(*shape, -1)

    if not (listing := explore(model.inputs, tuple(model.outputs), stepper.start, step)):
        return None
    machine, states = listing
    joint = "" if max(b"".join(states), default=0) < 2 else ","
    names = tuple(joint.join(map(str, state)) or "start" for state in states)
    return replace(machine, states=names, clock=model.clock or machine.clock), states


def behaviour_of(model: MachineModel, purpose: str = "a comparison with a state table") -> Listing:
    """Returns the model's listing, or raises InputError that there is none for this `purpose`."""
    if not (listing := listing_of(model)):
        raise InputError(f"{too_many_text(model)}, and {purpose} needs them all.")
    return listing


def too_many_text(model: MachineModel) -> str:
    """Says that the model's states cannot be listed, and names the limit that it passes."""
    count = len(model.inputs)
    with_inputs = f"with {count} inputs " if most_states(count) < MAX_STATES else ""
    return f"the network has too many states to list ({with_inputs}the limit is {most_states(count):,})"


def next_units(model: MachineModel) -> list[int]:
    """Returns, for each value in the model's memory, the index of the unit that gives its next value."""
    units = [unit.name for unit in model.units]
    return [units.index(stored.next) for stored in model.memory.values()]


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


def machine_of(spec: Spec) -> Machine | None:
    """Returns the spec's state machine, or else the one that its model is, or None if that is too large."""
    if isinstance(spec.problem, Machine):
        return spec.problem
    assert spec.model
    listing = listing_of(with_memory(spec.model))
    return listing[0] if listing else None


def required_machine(spec: Spec, purpose: str) -> Machine:
    """Returns what `machine_of` does, but raises InputError that there is no machine for this `purpose`."""
    if isinstance(spec.problem, Machine):
        return spec.problem
    assert spec.model
    return behaviour_of(with_memory(spec.model), purpose)[0]
