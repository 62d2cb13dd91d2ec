"""Machines with fewer states that do all that a given one is asked to."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, Integers

_MOST_COMPARISONS = 2**24  # of one output in one pair of states
_COVERING_WORK = 6000  # transitions, over all tries
_MOST_TRIES = 200


def without_twins(machine: Machine) -> Machine:
    """Merges the states that are alike in everything. With no don't-cares, that leaves the fewest."""
    asked = np.packbits(np.concatenate([machine.values, machine.care], 1).reshape(len(machine.states), -1), 1)
    groups = _numbered(asked)
    while True:
        finer = _numbered(np.column_stack([groups, np.append(groups, UNSPECIFIED)[machine.successors]]))
        if finer.max() == groups.max():
            break
        groups = finer
    members = [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]
    firsts = [group[0] for group in members]
    merged = _merged(machine, members, np.append(groups, UNSPECIFIED)[machine.successors[firsts]])
    return replace(merged, codes={name: bits[firsts] for name, bits in machine.codes.items()})


def smallest_covers(machine: Machine, chance: random.Random) -> list[Machine]:
    """Merges states that don't-cares make compatible, in several ways. The smallest come first."""
    count, row_count = machine.successors.shape
    if machine.is_complete or count * machine.care.size > _MOST_COMPARISONS:
        return []
    compatible = _compatible(machine)
    if compatible.sum() == count:
        return []
    friends = [sum(1 << other for other in np.flatnonzero(row).tolist()) for row in compatible]
    columns, column_of_row = np.unique(machine.successors, axis=1, return_inverse=True)
    found = {}
    for _ in range(min(max(_COVERING_WORK // columns.size, 2), _MOST_TRIES)):
        if cover := _Cover(columns.tolist(), friends).complete(chance):
            members, successors = cover
            table = successors[:, column_of_row.reshape(row_count)]
            found[repr(sorted(members))] = _merged(machine, members, table).reachable()
    return sorted(found.values(), key=lambda merged: len(merged.states))


def _numbered(lines: NDArray[Any]) -> Integers:
    """A number for each distinct line, in the order in which they first come."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(line.tobytes(), len(numbers)) for line in lines])


def _merged(machine: Machine, members: Sequence[list[int]], successors: Integers) -> Machine:
    return replace(
        machine,
        states=tuple(machine.states[group[0]] for group in members),
        successors=successors,
        values=np.array([machine.values[group].any(axis=0) for group in members]),
        care=np.array([machine.care[group].any(axis=0) for group in members]),
        codes={},
    )


def _compatible(machine: Machine) -> Bits:
    """The pairs of states that no inputs can tell apart."""
    on, off = (
        each.reshape(len(machine.states), -1) for each in (machine.values, machine.care & ~machine.values)
    )
    clash = (on[:, None] & off).any(axis=2)
    clash, successors = (
        np.pad(clash | clash.T, (0, 1)),
        machine.successors,
    )  # UNSPECIFIED clashes with nothing
    while ((implied := clash[successors[:, None], successors].any(axis=2)) & ~clash[:-1, :-1]).any():
        clash[:-1, :-1] |= implied
    return ~clash[:-1, :-1]


class _Cover:
    """Groups of compatible states, which may overlap, such that an input leads each into one group.

    A set of states is a number, with a bit for each.
    """

    def __init__(self, successors: list[list[int]], friends: list[int]) -> None:
        self._successors, self._friends, self._columns = successors, friends, range(len(successors[0]))
        self._groups = [1]
        self._targets: dict[tuple[int, int], int] = {}  # by group and column

    def complete(self, chance: random.Random) -> tuple[list[list[int]], Integers] | None:
        """Each group's states and its successors. None if there come to be as many groups as states."""
        while waiting := [
            (group, column)
            for group, states in enumerate(self._groups)
            for column in self._columns
            if (group, column) not in self._targets and self._image(states, column)
        ]:
            for place in sorted(waiting, key=lambda _: chance.random()):
                self._lead(place, chance)
                if len(self._groups) >= len(self._successors):
                    return None
        table = [
            [self._targets.get((group, at), UNSPECIFIED) for at in self._columns]
            for group in range(len(self._groups))
        ]
        return [list(_members(states)) for states in self._groups], np.array(table)

    def _lead(self, place: tuple[int, int], chance: random.Random) -> None:
        """To a group that has those states already, or can take them in. A new one always can."""
        states, groups = self._image(self._groups[place[0]], place[1]), self._groups
        known = sorted(range(len(groups)), key=lambda at: (states & ~groups[at] != 0, chance.random()))
        for target in (*known, len(groups)):
            self._targets[place], self._groups = target, [*groups, 0][: max(len(groups), target + 1)]
            if self._take_in(target, states):
                return

    def _take_in(self, group: int, states: int) -> bool:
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
        following = {self._successors[state][column] for state in _members(states)}
        return sum(1 << state for state in following - {UNSPECIFIED})


def _members(states: int) -> Iterator[int]:
    while states:
        yield (states & -states).bit_length() - 1
        states &= states - 1
