"""Describes the inputs that the judge gives a program, and the outputs that the spec then allows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Self

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, Integers
from nnembed.kits.pads import Levels

# Each row is tried after every other only if there are at most so many, and it takes at most so long.
_ALL_PAIRS_ROWS, _ALL_PAIRS_SECONDS = 8, 15.0


class ClockEdge(Enum):
    """Names the moments at which a program may act on the clock's button."""

    PRESS = auto()
    PRESS_SHOWN_LATE = auto()  # The program steps at the press, but may show that only at the release.
    RELEASE = auto()


@dataclass
class Script:
    """Lists the inputs to give a program, as lines that are held one after another from its first state on.

    Each line has the number of a row of inputs, and the clock's level. After a line in `watched`, the judge
    checks that the outputs stay steady. The methods that add to a script return it, so that they can be
    chained.
    """

    rows: list[int] = field(default_factory=list)
    clock: list[bool] = field(default_factory=list)
    watched: set[int] = field(default_factory=set)
    # `looks` has the line on which the outputs are read for each step of `follow`.
    looks: list[int] = field(default_factory=list)
    waits: dict[int, float] = field(default_factory=dict)  # These lines last so many seconds at any pace.

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, row: int, is_pressed: bool = False, is_watched: bool = False) -> Self:
        """Appends a line, unless it equals the last one. `is_pressed` is the level of the clock."""
        if not self.rows or (self.rows[-1], self.clock[-1]) != (row, is_pressed):
            self.rows.append(row)
            self.clock.append(is_pressed)
        if is_watched:
            self.watched.add(len(self) - 1)
        return self

    def wait(self, seconds: float) -> Self:
        """Makes the last line last for `seconds`, whatever the pace."""
        self.waits[len(self) - 1] = seconds
        return self

    def visit(self, rows: Iterable[int], is_watched: bool = False) -> Self:
        """Appends a line for each row in turn, with no tick."""
        for row in rows:
            self.add(row, is_watched=is_watched)
        return self

    def tick(self, rows: Iterable[int]) -> Self:
        """Appends, for each row, lines that set the inputs, press the clock and release it.

        The line before each press is added to `looks`, the lines on which the outputs are read.
        """
        for row in rows:
            self.looks.append(len(self.add(row)) - 1)
            self.add(row, is_pressed=True).add(row)
        return self

    def follow(self, test: Sequence[int]) -> Self:
        """Appends a tick for each row of a test but the last, for which the outputs are only looked at."""
        self.tick(test[:-1]).add(test[-1])
        self.looks.append(len(self) - 1)
        return self

    def part(self, first: int, end: int) -> "Script":
        """Returns a new script of the lines from `first` up to but not including `end`. It has no `looks`."""
        watched = {line - first for line in self.watched if first <= line < end}
        waits = {line - first: seconds for line, seconds in self.waits.items() if first <= line < end}
        return Script(self.rows[first:end], self.clock[first:end], watched, waits=waits)


def several_orders(rows: Sequence[int], hold: float = 0.0) -> list[int]:
    """Returns the rows repeated in several orders, in one of which an output that latches or lags is wrong.

    Each row comes after every other if they are few, and `hold`, the seconds for each, is short.
    """
    if len(rows) > _ALL_PAIRS_ROWS or len(rows) ** 2 * hold > _ALL_PAIRS_SECONDS:
        return [*rows, *rows[::-1], *np.random.default_rng(0).permutation(rows).tolist()]
    pairs = [row for at, first in enumerate(rows) for second in rows[at + 1 :] for row in (first, second)]
    return [*rows, *pairs, *rows[::-1]]


class Expectation:
    """Works out what a right program that acts on `edge` may show on each line of a script.

    Many programs wait in a loop for the button's release. So while it is down, an output that depends on the
    inputs may keep the value that it had at the press: just after it or, unless `is_strict`, just before.
    """

    def __init__(self, machine: Machine, script: Script, edge: ClockEdge, is_strict: bool = False) -> None:
        self._machine, self._edge, self._is_strict = machine, edge, is_strict
        self._rows, self._rows_at_press = np.array(script.rows), np.array(script.rows)
        # The spec is in these states, line by line. UNSPECIFIED allows any outputs.
        self.states = np.zeros(len(script), np.int64)
        self._old_states = self.states.copy()  # These states change only at the release.
        presses = np.flatnonzero(np.diff(script.clock, prepend=False, append=False)).reshape(-1, 2).tolist()
        state = 0
        for press, release in presses:
            row = script.rows[release - 1 if edge is ClockEdge.RELEASE else press]
            state = state if state == UNSPECIFIED else int(machine.successors[state, row])
            self.states[release if edge is ClockEdge.RELEASE else press :] = state
            self._old_states[release:] = state
            self._rows_at_press[press:release] = script.rows[press]

    def care(self, line: int) -> Bits:
        """Returns a flag for each output, which says whether the spec asks for it on this line."""
        return self._asked(self.states[line : line + 1], self._rows[line : line + 1]).ravel()

    def wrong(self, seen: Levels, first: int = 0) -> Bits:
        """Returns a mask, by line and output, of the values in `seen` that the spec does not allow.

        `seen` has the outputs on the script's lines from `first` on.
        """
        machine, lines = self._machine, slice(first, first + len(seen))

        def differs(states: Integers, rows: Integers) -> Bits:
            place = states[lines], rows[lines]
            return np.asarray(self._asked(*place) & (seen != machine.values[place]))

        wrong = differs(self.states, self._rows)
        if wrong.any():
            wrong &= differs(self.states, self._rows_at_press)
            if self._edge is ClockEdge.PRESS_SHOWN_LATE:
                wrong &= differs(self._old_states, self._rows_at_press)
                wrong &= differs(self._old_states, self._rows)
            elif not self._is_strict:
                wrong &= differs(self._old_states, self._rows_at_press) | machine.moore_outputs
        return wrong

    def _asked(self, states: Integers, rows: Integers) -> Bits:
        return np.asarray(self._machine.care[states, rows] & (states != UNSPECIFIED)[:, None])
