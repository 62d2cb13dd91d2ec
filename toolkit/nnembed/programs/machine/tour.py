"""Plans tours, which are walks through a machine that take a chosen set of its transitions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits
from nnembed.programs.machine.paths import path_to


class Leg(NamedTuple):
    """One walk from a reset, with the state and the row of inputs at each step.

    Each step sets the inputs and then ticks, unless the spec leaves its next state open.
    """

    states: list[int]
    rows: list[int]


def arrows(machine: Machine) -> Bits:
    """Marks, by state and row, one transition for each arrow of the state diagram.

    An arrow stands for the transitions of a state that have the same next state and outputs. The first is
    marked.
    """
    firsts = np.zeros(machine.successors.shape, np.bool_)
    facts = np.concatenate([machine.successors[..., None], machine.values, machine.care], axis=2)
    for state, lines in enumerate(facts):
        first_rows = {line.tobytes(): row for row, line in reversed(list(enumerate(lines)))}
        firsts[state, list(first_rows.values())] = True
    return firsts & machine.specified


def first_entries(machine: Machine) -> Bits:
    """Marks, by state and row, the first transition into each state, and the arrows from the first state."""
    chosen = np.zeros(machine.successors.shape, np.bool_)
    chosen.flat[np.unique(machine.successors, return_index=True)[1]] = True
    chosen[0] |= arrows(machine)[0]
    return chosen & machine.specified


def tour(machine: Machine, wanted: Bits) -> Iterator[Leg]:
    """Yields legs that together take every transition that `wanted` marks, by state and row.

    A leg always goes on to the nearest state with a transition still to take. It ends if it can reach none.
    The first state must lead to every state that has a marked transition.
    """
    successors = machine.successors.tolist()
    # Each state's rows are popped from the end: first those that stay in it, and last those that end a leg.
    waiting = [
        sorted(rows[::-1].tolist(), key=lambda row: (line[row] != UNSPECIFIED, line[row] == state))
        for state, (line, rows) in enumerate(zip(successors, map(np.flatnonzero, wanted), strict=True))
    ]
    onward = [
        {to: row for row, to in reversed(list(enumerate(line))) if to != UNSPECIFIED} for line in successors
    ]
    while any(waiting):
        leg, state = Leg([], []), 0
        while state != UNSPECIFIED and (rows := _take_nearest(onward, waiting, state)):
            for row in rows:
                leg.states.append(state)
                leg.rows.append(row)
                state = successors[state][row]
        yield leg


def _take_nearest(onward: list[dict[int, int]], waiting: list[list[int]], start: int) -> list[int]:
    """Pops the nearest waiting transition, and returns the path that ends with it, or [] if there is none."""
    came_by: dict[int, tuple[int, int] | None] = {start: None}
    for state in (reached := [start]):
        if waiting[state]:
            return [*path_to(state, came_by), waiting[state].pop()]
        for following, row in onward[state].items():
            if following not in came_by:
                came_by[following] = state, row
                reached.append(following)
    return []
