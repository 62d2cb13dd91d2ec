"""Walks through a machine that take in its transitions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, row_bits


class Leg(NamedTuple):
    """From a reset. Each step sets the inputs and ticks, unless its next state is left open."""

    states: list[int]
    rows: list[int]


def arrows(machine: Machine) -> Bits:
    """Of the transitions of a state that lead to one place with the same outputs, the first."""
    firsts = np.zeros(machine.successors.shape, np.bool_)
    facts = np.concatenate([machine.successors[..., None], machine.values, machine.care], axis=2)
    for state, lines in enumerate(facts):
        firsts[
            state, list({line.tobytes(): row for row, line in reversed(list(enumerate(lines)))}.values())
        ] = True
    return firsts & machine.specified


def ways_in(machine: Machine) -> Bits:
    """The first transition into each state, and the arrows from the first state."""
    chosen = np.zeros(machine.successors.shape, np.bool_)
    chosen.flat[np.unique(machine.successors, return_index=True)[1]] = True
    chosen[0] |= arrows(machine)[0]
    return chosen & machine.specified


def run(machine: Machine, row: int, ticks: int) -> Leg:
    """With the same inputs throughout, or until the next state is left open."""
    states = [0]
    while len(states) < ticks and (state := int(machine.successors[states[-1], row])) != UNSPECIFIED:
        states.append(state)
    return Leg(states, [row] * len(states))


def tour(
    machine: Machine, wanted: Bits, chance: np.random.Generator | None = None, times: int = 1
) -> Iterator[Leg]:
    """Always on to the nearest state with a transition still to take, and by a reset if there is no way."""
    successors = machine.successors.tolist()
    # Those that stay come first, and those that lead nowhere last. The list is taken from its end.
    waiting = [
        sorted(
            (chance.permutation(rows.repeat(times)) if chance else rows[::-1]).tolist(),
            key=lambda row: (
                successors[state][row] != UNSPECIFIED,
                not chance and successors[state][row] == state,
            ),
        )
        for state, rows in enumerate(map(np.flatnonzero, wanted))
    ]
    onward = [
        {to: row for row, to in reversed(list(enumerate(line))) if to != UNSPECIFIED} for line in successors
    ]
    while any(waiting):
        leg, state = Leg([], []), 0
        while state != UNSPECIFIED and (way := _way(onward, waiting, state)) is not None:
            for row in way:
                leg.states.append(state)
                leg.rows.append(row)
                state = successors[state][row]
            leg.states.append(state)
            leg.rows.append(row := waiting[state].pop())
            state = successors[state][row]
        yield leg


def pin_rows(machine: Machine, leg: Leg) -> tuple[Bits, Bits, Bits]:
    """For each step, before its tick and after: the inputs with the clock, the outputs, and their care."""
    states, rows = np.array(leg.states), np.array(leg.rows)
    following = machine.successors[states, rows]
    ticks = following != UNSPECIFIED
    seen_in = np.column_stack([states, np.where(ticks, following, states)]).ravel()
    clock = np.column_stack([np.zeros_like(ticks), ticks]).ravel()
    rows = rows.repeat(2)
    pins = np.column_stack([row_bits(rows, len(machine.inputs)), clock])
    return pins, machine.values[seen_in, rows], machine.care[seen_in, rows]


def _way(onward: list[dict[int, int]], waiting: list[list[int]], start: int) -> list[int] | None:
    came_by: dict[int, tuple[int, int]] = {}
    for state in (reached := [start]):
        if waiting[state]:
            rows = []
            while state != start:
                state, row = came_by[state]
                rows.append(row)
            return rows[::-1]
        for following, row in onward[state].items():
            if following != start and following not in came_by:
                came_by[following] = state, row
                reached.append(following)
    return None
