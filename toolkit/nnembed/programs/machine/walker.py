"""Walks a kit with memory through a tour or a run at its pins, and tallies what the outputs showed."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from msgspec import structs

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, row_bits
from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import BUSY_KIT_SECONDS, FLOATING, Levels, Pads, Pinout, resting_row
from nnembed.kits.result import CheckName, Findings
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.logic.requests import drive_wires
from nnembed.programs.machine.behaviour import Comparison
from nnembed.programs.machine.requests import present_state, set_state, start_state
from nnembed.programs.machine.stepper import ModelRun
from nnembed.programs.machine.tour import Leg

_BLOCK_LINES = 64  # The outputs are compared with the machine after so many lines.


class PinLines(NamedTuple):
    """Holds a walk as its pins see it. Each step has two lines: one before its tick, and one after."""

    pins: Bits  # These are the inputs, and then the clock.
    values: Bits  # These are the right outputs, and `care` marks those that the spec asks for.
    care: Bits


class Walker:
    """Works the inputs and the clock of nnembed's own firmware. With no clock pin, ticks go over serial."""

    def __init__(self, link: Link, pads: Pads, build: Build) -> None:
        self._link, self._pads = link, pads
        self._has_clock = bool(build.manifest.clock)
        self._wires, self._outputs = Pinout.of(build).worked, build.manifest.outputs
        # Another build has promised no latency. In a hurried emulator, debouncing may end a little late.
        is_promised = link.identity.build_id == build.manifest.build_id
        is_debounced = any(wire.debounce_ms for wire in self._wires)
        is_exact = is_promised and self._has_clock and not is_debounced
        # Only the waits are hurried, since a hurried kit is very slow to answer over USB.
        waits_long = is_debounced or not self._has_clock
        self._hurrying = pads.hurrying if isinstance(pads, VirtualBoard) and waits_long else nullcontext
        self._state = b""
        self._settle = build.settle_seconds + (0 if is_exact else BUSY_KIT_SECONDS)
        self.step_seconds = 2 * max(self._settle, 0.001) if self._has_clock else 0.05

    def walk(self, walk: PinLines, show: Callable[[], None] = lambda: None, start: bytes = b"") -> Levels:
        """Takes the steps from the state `start`, or else from a reset, and returns each line's outputs.

        It stops soon after a wrong output. `show` is called now and then, to report progress.
        """
        rows, values, care = walk
        # The pins are set before the state, or a clock that is still active would count as an edge.
        self._hold(rows[:1], BUSY_KIT_SECONDS)
        self._state = set_state(self._link, start or start_state(self._link), holds=True)
        self._hold(rows[:1], BUSY_KIT_SECONDS)  # The promised latency holds only while serial is idle.
        seen = []
        for first in range(0, len(rows), _BLOCK_LINES):
            lines = slice(first, first + _BLOCK_LINES)
            seen.append(self._hold(rows[lines]) if self._has_clock else self._tick_over_serial(rows[lines]))
            show()
            if (care[lines] & (seen[-1] != values[lines])).any():
                break
        return np.concatenate(seen)

    def state(self) -> bytes:
        """Returns the state that the last tick has left the kit in."""
        return present_state(self._link) if self._has_clock else self._state

    def let_go(self) -> None:
        """Releases the inputs and the clock."""
        self._hold(resting_row(self._wires)[None], BUSY_KIT_SECONDS)

    def _tick_over_serial(self, rows: Bits) -> Levels:
        seen = []
        for lines in np.split(rows, np.flatnonzero(rows[1:, -1]) + 1):  # Only a part's first line ticks.
            if lines[0, -1]:
                self._state = set_state(self._link, self._state, ticks=True, holds=True)
            seen.append(self._hold(lines))
        return np.concatenate(seen)

    def _hold(self, rows: Bits, extra_seconds: float = 0.0) -> Levels:
        wired = rows[:, : len(self._wires)]  # The clock's column is dropped if it has no pin.
        with self._hurrying():
            return drive_wires(self._pads, self._wires, self._outputs, wired, self._settle + extra_seconds)


class Tally:
    """Collects the outputs that a tour has shown. `wanted` marks the transitions that it sets out to take."""

    def __init__(self, machine: Machine, wanted: Bits) -> None:
        self._machine, self._wanted = machine, wanted
        self._got = machine.values.astype(np.int8)
        self.taken = np.zeros_like(wanted)
        self.counterexample: list[int] = []  # The shortest so far is kept, in the form of a `Comparison`'s.

    def add(self, leg: Leg, seen: Levels) -> bool:
        """Records what `Walker.walk` has seen on a leg, and tells whether every output was right."""
        machine = self._machine
        _, values, care = leg_lines(machine, leg)
        wrong = care[: len(seen)] & (seen != values[: len(seen)])
        # After a wrong output the kit may be in any state, so the rest of the leg says nothing.
        line = int(wrong.any(axis=1).argmax()) if wrong.any() else len(seen)
        steps, is_after_tick = divmod(line, 2)
        self.taken[leg.states[:steps], leg.rows[:steps]] = True
        if not wrong.any():
            return True
        state, row, path = leg.states[steps], leg.rows[steps], leg.rows[: steps + 1]
        if is_after_tick and machine.successors[state, row] != UNSPECIFIED:
            state, path = int(machine.successors[state, row]), [*path, row]
        answer = np.where(seen[line] == FLOATING, -1, seen[line])
        self._got[state, row] = np.where(wrong[line], answer, self._got[state, row])
        self.taken[state, row], self.counterexample = True, min(self.counterexample or path, path, key=len)
        return False

    def findings(self, name: CheckName, method: str) -> Findings:
        """Returns a check that counts the transitions, with the counterexample in words if there is one."""
        comparison = Comparison(self._machine, self._got, [], self.counterexample)
        check, diagnoses = comparison.findings(name, method)
        rows, answered = (self._wanted | self.taken).sum(), self.taken.sum()
        return Findings(structs.replace(check, rows=int(rows), answered=int(answered)), diagnoses)


def leg_lines(machine: Machine, leg: Leg) -> PinLines:
    """Returns the lines of a leg of a tour."""
    states, rows = np.array(leg.states), np.array(leg.rows)
    following = machine.successors[states, rows]
    ticks = following != UNSPECIFIED
    seen_in = np.column_stack([states, np.where(ticks, following, states)]).ravel()
    clock = np.column_stack([np.zeros_like(ticks), ticks]).ravel()
    rows = rows.repeat(2)
    pins = np.column_stack([row_bits(rows, len(machine.inputs)), clock])
    return PinLines(pins, machine.values[seen_in, rows], machine.care[seen_in, rows])


def run_lines(run: ModelRun, input_count: int) -> PinLines:
    """Returns the lines of a run of the model."""
    clock = np.tile([False, True], len(run.rows))
    values = np.stack([run.before, run.after], axis=1).reshape(len(clock), -1)
    pins = np.column_stack([row_bits(np.repeat(run.rows, 2), input_count), clock])
    return PinLines(pins, values, np.ones_like(values))
