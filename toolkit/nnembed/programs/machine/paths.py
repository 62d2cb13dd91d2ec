"""Follows and finds paths through a machine. A path lists the row of inputs for each tick."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from nnembed.core.machine import UNSPECIFIED, Machine

_Node = TypeVar("_Node")


def states_on(machine: Machine, rows: Sequence[int]) -> list[int]:
    """Returns the state in which each row is read, if the machine is reset and then ticks with each row.

    After a tick whose next state the spec leaves open, all states are UNSPECIFIED. `rows` may not be empty.
    """
    states = [0]
    for row in rows[:-1]:
        states.append(UNSPECIFIED if states[-1] == UNSPECIFIED else int(machine.successors[states[-1], row]))
    return states


def shortest_paths(machine: Machine, start: int) -> dict[int, tuple[int, ...]]:
    """Returns the shortest path from `start` to each state that can be reached, nearest state first."""
    paths: dict[int, tuple[int, ...]] = {start: ()}
    for state in (reached := [start]):
        for row, following in enumerate(machine.successors[state].tolist()):
            if following != UNSPECIFIED and following not in paths:
                paths[following] = (*paths[state], row)
                reached.append(following)
    return paths


def path_to(node: _Node, came_by: Mapping[_Node, tuple[_Node, int] | None]) -> list[int]:
    """Returns the path by which a breadth-first search has reached `node`.

    `came_by` gives each node the one before it and the row between them. It gives None for the start.
    """
    rows = []
    while step := came_by[node]:
        node, row = step
        rows.append(row)
    return rows[::-1]
