"""Uses a machine's don't-cares to find machines with fewer states that do all that it asks."""

import random
from collections.abc import Iterator

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Integers
from nnembed.programs.machine.equivalence import merge_states, separation

_MOST_COMPARISONS = 2**24  # Each comparison takes one output on one row in one pair of states.
_COVERING_WORK = 6000  # All tries together cover about so many transitions.
_MOST_TRIES = 200


def smallest_covers(machine: Machine, rng: random.Random) -> list[Machine]:
    """Returns smaller machines that do all that this one asks, by merging compatible states at random.

    The smallest come first. The list is empty if there are no don't-cares, if no smaller machine is found, or
    if the machine is too large to try.
    """
    count, row_count = machine.successors.shape
    if machine.is_complete or count * machine.care.size > _MOST_COMPARISONS:
        return []
    compatible = separation(machine)[0] < 0
    if compatible.sum() == count:
        return []
    # Each state's friends are those that are compatible with it, as a number with a bit for each.
    friends = [sum(1 << other for other in np.flatnonzero(row).tolist()) for row in compatible]
    columns, column_of_row = np.unique(machine.successors, axis=1, return_inverse=True)
    found = {}
    for _ in range(min(max(_COVERING_WORK // columns.size, 2), _MOST_TRIES)):
        if cover := _Cover(columns.tolist(), friends).complete(rng):
            members, successors = cover
            table = successors[:, column_of_row.reshape(row_count)]
            found[repr(sorted(members))] = merge_states(machine, members, table).reachable()
    return sorted(found.values(), key=lambda merged: len(merged.states))


class _Cover:
    """Builds a closed cover: groups of compatible states, such that each input leads a group into one group.

    The groups may overlap. A set of states is a number, with a bit for each.
    """

    def __init__(self, successors: list[list[int]], friends: list[int]) -> None:
        self._successors, self._friends, self._columns = successors, friends, range(len(successors[0]))
        self._groups = [1]
        self._targets: dict[tuple[int, int], int] = {}  # Each group and column leads to this group.

    def complete(self, rng: random.Random) -> tuple[list[list[int]], Integers] | None:
        """Returns each group's states and its successors, or None if it takes as many groups as states."""
        while waiting := [
            (group, column)
            for group, states in enumerate(self._groups)
            for column in self._columns
            if (group, column) not in self._targets and self._image(states, column)
        ]:
            for place in sorted(waiting, key=lambda _: rng.random()):
                self._lead(place, rng)
                if len(self._groups) >= len(self._successors):
                    return None
        table = [
            [self._targets.get((group, at), UNSPECIFIED) for at in self._columns]
            for group in range(len(self._groups))
        ]
        return [list(_members(states)) for states in self._groups], np.array(table)

    def _lead(self, place: tuple[int, int], rng: random.Random) -> None:
        """Leads a group and column to a group that has its next states or can take them, or a new one."""
        states, groups = self._image(self._groups[place[0]], place[1]), self._groups
        known = sorted(range(len(groups)), key=lambda at: (states & ~groups[at] != 0, rng.random()))
        for target in (*known, len(groups)):
            self._targets[place], self._groups = target, [*groups, 0][: max(len(groups), target + 1)]
            if self._take_in(target, states):
                return

    def _take_in(self, group: int, states: int) -> bool:
        """Adds states to a group, and their successors to its targets. Tells whether all stay compatible."""
        pending = [(group, states)]
        while pending:
            group, states = pending.pop()
            if fresh := states & ~self._groups[group]:
                self._groups[group] |= fresh
                if any(self._groups[group] & ~self._friends[state] for state in _members(fresh)):
                    return False
                led = (column for column in self._columns if (group, column) in self._targets)
                pending += ((self._targets[group, column], self._image(fresh, column)) for column in led)
        return True

    def _image(self, states: int, column: int) -> int:
        """Returns the set of states that a column leads these states to."""
        following = {self._successors[state][column] for state in _members(states)}
        return sum(1 << state for state in following - {UNSPECIFIED})


def _members(states: int) -> Iterator[int]:
    while states:
        yield (states & -states).bit_length() - 1
        states &= states - 1
