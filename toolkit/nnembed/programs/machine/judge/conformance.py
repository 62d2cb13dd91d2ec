"""Makes test suites that tell a machine from every wrong one with up to a given number of states.

This is the HSI method: each transition is followed by harmonised state identifiers, which show that it has
led to the right state. For specs with don't-cares it is extended by state counting, as in Petrenko and
Yevtushenko, "Testing from partial deterministic FSM specifications" (2005).
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, Integers
from nnembed.programs.machine.equivalence import separation
from nnembed.programs.machine.paths import shortest_paths

# A test lists rows of inputs from a reset. The outputs are checked for each, and a tick follows all but the
# last.
Test = tuple[int, ...]

_MOST_STATES = 256
_MOST_COMPARISONS = 2**22  # Each comparison takes one row in one pair of states.


class Conformance:
    """Makes conformance tests for a machine, all of whose states must be reachable."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._successors: list[list[int]] = machine.successors.tolist()
        self._rows: list[list[int]] = [np.flatnonzero(line).tolist() for line in machine.specified]

    @property
    def is_feasible(self) -> bool:
        """Whether the machine is small enough for its states to be compared in pairs."""
        count = len(self.machine.states)
        return count <= _MOST_STATES and count * self.machine.successors.size <= _MOST_COMPARISONS

    @cached_property
    def access(self) -> dict[int, Test]:
        """The access sequence of each state, which is the shortest path to it from a reset."""
        return shortest_paths(self.machine, 0)

    @cached_property
    def distinguishable(self) -> Bits:
        """A states × states mask of the pairs that give different outputs on some inputs which both allow."""
        return self._separation[0] >= 0

    def separator(self, one: int, other: int) -> Test:
        """Returns the shortest test that tells two distinguishable states apart, in either order."""
        first_rows, at_once = self._separation
        rows = [int(first_rows[one, other])]
        while not at_once[one, other]:
            one, other = self._successors[one][rows[-1]], self._successors[other][rows[-1]]
            rows.append(int(first_rows[one, other]))
        return tuple(rows)

    @cached_property
    def identifiers(self) -> list[list[Test]]:
        """The tests, for each state, that together tell it from all that are distinguishable from it."""
        return [
            without_prefixes(self.separator(state, other) for other in np.flatnonzero(others).tolist())
            for state, others in enumerate(self.distinguishable)
        ]

    def tests_of(self, state: int, row: int) -> list[Test]:
        """Returns the tests that reach a transition, take it, and identify the state after it."""
        taken, following = (*self.access[state], row), self._successors[state][row]
        if following == UNSPECIFIED:
            return [taken]
        # A state that is like all others still has outputs to show.
        endings = self.identifiers[following] or [tuple(self._rows[following][:1])]
        return [taken + ending for ending in endings]

    def transition_tests(self, most_steps: int) -> list[Test] | None:
        """Returns the tests of every transition, or None if they exceed `most_steps` or are not feasible."""
        transitions = np.argwhere(self.machine.specified).tolist()
        tests = (test for state, row in transitions for test in self.tests_of(state, row))
        return _within(tests, most_steps) if self.is_feasible else None

    @property
    def fewest_states(self) -> int:
        """A lower bound on the number of states in a right program."""
        return int(self._cliques.sum(axis=1).max())

    def complete_tests(self, state_count: int, most_steps: int) -> list[Test] | None:
        """Returns tests that every wrong machine of up to `state_count` states fails.

        Returns None if they take more than `most_steps`.
        """
        return _within(self._count_states(state_count), most_steps)

    def _count_states(self, state_count: int) -> Iterator[Test]:
        """Goes on from each state in every way, until a program of that size must have repeated a state.

        The states of a clique are pairwise distinguishable, so a program that passes their identifiers has a
        state for each. Once a path has come to the clique more often than the program has states to spare,
        it has met one twice, and whatever fault lies further on can also be reached by a shorter path.
        """
        cliques = self._cliques.astype(np.int64)
        for start, access in self.access.items():
            for path, state, visits in (paths := [(access, start, cliques.sum(axis=1))]):
                yield from (path + identifier for identifier in self.identifiers[state])
                if visits.max() > state_count:
                    continue
                for row in self._rows[state]:
                    yield (*path, row)
                    if (following := self._successors[state][row]) != UNSPECIFIED:
                        paths.append(((*path, row), following, visits + cliques[:, following]))

    @cached_property
    def _cliques(self) -> Bits:
        """Sets of pairwise distinguishable states, as sets × states. Each state is in at least one."""
        apart = self.distinguishable
        order = np.argsort(-apart.sum(axis=1), kind="stable").tolist()
        cliques = np.eye(len(apart), dtype=np.bool_)
        may_join = apart.copy()
        for state in order:
            cliques[joins := may_join[:, state].copy(), state] = True
            may_join[joins] &= apart[state]
        return np.asarray(np.unique(cliques, axis=0))

    @cached_property
    def _separation(self) -> tuple[Integers, Bits]:
        return separation(self.machine)


def without_prefixes(tests: Iterable[Test]) -> list[Test]:
    """Returns the tests, shortest first, without repeats and without any that another test begins with."""
    ordered = sorted(set(tests))
    kept = (test for test, after in pairwise([*ordered, ()]) if after[: len(test)] != test)
    return sorted(kept, key=len)


def _within(tests: Iterable[Test], most_steps: int) -> list[Test] | None:
    """Returns the tests without prefixes, or None if they take more than `most_steps`.

    Most tests are prefixes of others, so they are counted again whenever they seem too many.
    """
    kept: list[Test] = []
    steps = 0
    for test in tests:
        kept.append(test)
        if (steps := steps + len(test)) > 4 * most_steps:
            kept = without_prefixes(kept)
            if (steps := sum(map(len, kept))) > most_steps:
                return None
    kept = without_prefixes(kept)
    return kept if sum(map(len, kept)) <= most_steps else None
