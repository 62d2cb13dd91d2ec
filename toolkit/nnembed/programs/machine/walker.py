"""What a tour showed at the pins, as a check with a row for each transition."""

import numpy as np
from msgspec import structs

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits
from nnembed.kits.pads import FLOATING, Levels
from nnembed.kits.result import CheckName, Findings
from nnembed.programs.machine.behaviour import Likeness, way_text
from nnembed.programs.machine.tour import Leg, pin_rows


class Tally:
    """`wanted` are the transitions that the tour sets out to take."""

    def __init__(self, machine: Machine, wanted: Bits) -> None:
        self._machine, self._wanted = machine, wanted
        self._got = machine.values.astype(np.int8)
        self.taken = np.zeros_like(wanted)
        self.way: list[int] = []  # to the first wrong output, as in `Likeness.shortest`

    def add(self, leg: Leg, seen: Levels) -> bool:
        """`seen` has the logical outputs for the first lines of `pin_rows`. False if any was wrong."""
        machine = self._machine
        _, values, care = pin_rows(machine, leg)
        wrong = care[: len(seen)] & (seen != values[: len(seen)])
        # After a wrong output the kit may be in any state, so the rest of the leg says nothing.
        lines = np.flatnonzero(wrong.any(axis=1))[:1].tolist()
        steps = lines[0] // 2 if lines else len(seen) // 2
        self.taken[leg.states[:steps], leg.rows[:steps]] = True
        for line in lines:
            state, row, way = leg.states[steps], leg.rows[steps], leg.rows[: steps + 1]
            if line % 2 and machine.successors[state, row] != UNSPECIFIED:
                state, way = int(machine.successors[state, row]), [*way, row]
            answer = np.where(seen[line] == FLOATING, -1, seen[line])
            self._got[state, row] = np.where(wrong[line], answer, self._got[state, row])
            self.taken[state, row], self.way = True, min(filter(None, [self.way, way]), key=len)
        return not lines

    def findings(self, name: CheckName, method: str) -> Findings:
        check = Likeness(self._machine, self._got, [], []).findings(name, method).check
        rows, answered = (self._wanted | self.taken).sum(), self.taken.sum()
        diagnoses = (way_text(self._machine, self.way, self._got),) if self.way else ()
        return Findings(structs.replace(check, rows=int(rows), answered=int(answered)), diagnoses)
