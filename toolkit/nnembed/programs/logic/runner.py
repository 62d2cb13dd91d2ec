"""Runs scripts on a program that nnembed did not write, at whatever pace the program needs.

Nothing is known of its speed, so the runner starts quickly. A wrong output counts only if it is still wrong
when the script is replayed with all the patience that the manual promises. If not, the runner slows down and
starts again. A program passes when every script is right at one pace.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from nnembed.core.machine import Machine
from nnembed.core.problem import Bits, Integers, row_bits
from nnembed.kits.foreign.probe import (
    FLASH_SECONDS,
    PATIENCE,
    REPLY_SECONDS,
    START_SECONDS,
    CutShortError,
    Lapse,
    Probe,
)
from nnembed.kits.pads import Levels
from nnembed.programs.logic.script import ClockEdge, Expectation, Script

# An output is restless if it changes more often on one line. A late reply may cause one of the changes.
RESTLESS_AFTER = 2
LATE_ADVICE = "Look for a time-out, a count that overflows, or a time that is not kept in an unsigned long"

_MOST_FLASH_SUSPECTS = 4
_LONGEST_HOLD = 1.2 * REPLY_SECONDS  # The outputs are read a little before a hold ends.
# Each of these times, in seconds, is a little more than a usual delay in setup().
_STARTS = (0.0, 0.3, 1.2, 2.3, 3.5, START_SECONDS)
# A replay gives full patience to so many last lines. The others get four times their hold.
_PATIENT_LINES = 48
_FIRST_BLOCK_LINES, _MOST_BLOCK_LINES = 32, 1024
_BLOCK_SECONDS = 1.0  # A block of slow lines is kept short, so that little time is spent after a wrong one.


class Pace(NamedTuple):
    """Says how much time a program is given while a script runs."""

    hold: float  # Each line is held for so many seconds.
    start: float = 0.0  # The first line comes at least so many seconds after a reset.


class Stage(NamedTuple):
    """A group of scripts that look for one kind of fault."""

    title: str  # The result lists the title among the tests that were run.
    scripts: Sequence[Script]
    is_required: bool = True  # A stage that is not required may be cut short, and the result says so.
    meaning: str = ""  # The meaning is the diagnosis for a program that first fails in this stage.


@dataclass(frozen=True)
class Trace:
    """Records what a program did on the first lines of a script. Each array has a line for each of them."""

    script: Script
    values: Levels
    changes: Integers  # Each output changed so many times.
    wrong: Bits  # `wrong` and `states` assume the clock's edge that fits the most lines.
    states: Integers  # The spec is in these states.
    edges: tuple[ClockEdge, ...]  # These edges fit every line. If there are none, the program was wrong.
    lapse: Lapse | None  # An output left its value while the last line was watched.

    @property
    def first_wrong(self) -> int:
        """The index of the first line with a wrong output, or 0 if there is none."""
        return int(self.wrong.any(axis=1).argmax())

    @property
    def replies(self) -> int:
        """The number of lines on which the outputs differ from those on the line before."""
        return int(np.diff(self.values, axis=0).any(axis=1).sum())

    @property
    def bounces(self) -> Bits:
        """A mask, by line and output, of outputs that left their value and came back as the clock moved."""
        moves_clock = np.diff(self.script.clock[: len(self.values)], prepend=False)
        is_unchanged = np.diff(self.values, axis=0, prepend=self.values[:1]) == 0
        return np.asarray(moves_clock[:, None] & is_unchanged & (self.changes > 0))

    @property
    def wavering(self) -> Bits:
        """A mask, by line and output, of outputs that differ from the first visit of the same row.

        One of the two values must be wrong, so a don't-care is never flagged.
        """
        rows = self.script.rows[: len(self.values)]
        _, firsts, places = np.unique(rows, return_index=True, return_inverse=True)
        first = firsts[places]
        return np.asarray((self.values != self.values[first]) & (self.wrong | self.wrong[first]))


class ScriptRunner:
    """Runs scripts on the program at `probe`, and compares its outputs with `machine`.

    A truth table is a machine with one state, whose pinout has no clock. Each line is held for `first_hold`
    seconds, until the program proves slower. `edges` are those on which the program may act. `go_home` brings
    a kit that cannot be reset to its first state, holding each line for the seconds that it is given.
    """

    def __init__(
        self,
        probe: Probe,
        machine: Machine,
        first_hold: float,
        edges: Sequence[ClockEdge] = (ClockEdge.PRESS,),
        go_home: Callable[["ScriptRunner", float], None] | None = None,
    ) -> None:
        self.pace = Pace(first_hold)
        self.edges = self._allowed_edges = tuple(edges)  # `edges` keeps those that still fit.
        self.passed: list[Stage] = []
        self.failed: Stage | None = None
        self._probe, self._machine, self._go_home = probe, machine, go_home
        self._has_clock = bool(probe.pinout.controls)
        self._replies = 0  # The outputs have made so many right changes at this pace.
        self._witnesses: list[Script] = []  # These scripts have each ruled out an edge at this pace.
        self._bouncing: list[Trace] = []  # These traces were right at this pace, but may hold a flash.
        self._resets = self._has_clock and bool(probe.virtual)
        if not self._resets:
            probe.start()

    @property
    def method(self) -> str:
        """The text that tells a report how the pins were worked, at what pace, and which stages ran."""
        titles = "; ".join(stage.title for stage in (*self.passed, *filter(None, [self.failed])))
        return f"{self._probe.method}, {round(self.pace.hold * 1000, 1):g} ms at a time: {titles}"

    def find_fault(self, plan: Callable[[Pace], Sequence[Stage]]) -> Trace | None:
        """Runs the stages that `plan` gives for the pace, and slows down whenever the program proves slow.

        Returns the trace of an output that is wrong at any pace, or None if the program passes.
        """
        while fault := self._first_fault(plan(self.pace)):
            if confirmed := self._confirm(fault):
                return confirmed
        return None

    def find_flash(self) -> Trace | None:
        """Returns the trace of a wrong output that shows briefly at a tick, or None. Call it after a pass.

        The runner's patience hides such a flash. So a line on which an output bounced is sampled closely.
        That is done at half the speed, since a reply that came a line late looks like a bounce too.
        """
        pace = Pace(min(2 * self.pace.hold, _LONGEST_HOLD), START_SECONDS)
        suspects = ((trace, line) for trace in self._bouncing for line in np.argwhere(trace.bounces)[:, 0])
        for trace, line in islice(suspects, _MOST_FLASH_SUSPECTS):
            script = trace.script.part(0, line + 1)
            if not self.run(script.part(0, line), pace, self.edges).edges:
                continue
            expected = Expectation(self._machine, script, self.edges[0])
            wrong = np.zeros_like(trace.wrong[: line + 1])
            wrong[line] = self._probe.flashing(self._pins(script)[line], pace.hold)
            wrong[line] &= trace.bounces[line] & expected.care(line - 1) & expected.care(line)
            if wrong.any():
                values, changes = trace.values[: line + 1] ^ wrong, trace.changes[: line + 1]
                return Trace(script, values, changes, wrong, expected.states, (), None)
        return None

    def waits_for_release(self) -> bool:
        """Tells whether a right program changes its outputs at the clock's release, and is not just slow."""
        if ClockEdge.PRESS in self.edges:
            return False
        slower = Pace(min(4 * self.pace.hold, _LONGEST_HOLD), self.pace.start)
        return ClockEdge.PRESS not in self._replay(self._witnesses, slower).edges

    def run(
        self,
        script: Script,
        pace: Pace,
        edges: Sequence[ClockEdge] = (),
        patient_lines: int = 0,
        to_the_end: bool = False,
    ) -> Trace:
        """Runs a script from the first state, and returns the trace of what the program did.

        It stops soon after an output that fits none of `edges` (by default, all allowed), unless `to_the_end`
        is set. The last `patient_lines` are held for as long as a reply may take.
        """
        probe, pins, edges = self._probe, self._pins(script), edges or self._allowed_edges
        if self._resets:
            probe.reset(np.zeros_like(pins[0]))
            probe.start()
        probe.wait_until(pace.start)
        if self._go_home:
            self._go_home(self, _LONGEST_HOLD if patient_lines else pace.hold)
        is_strict = len(self._allowed_edges) == 1
        expected = {edge: Expectation(self._machine, script, edge, is_strict) for edge in edges}
        fitting, blocks, lapse = list(edges), [], None
        for first, end, seconds in _blocks(script, pace.hold, patient_lines):
            blocks.append(block := probe.hold(pins[first:end], seconds))
            fitting = [edge for edge in fitting if not expected[edge].wrong(block.values, first).any()]
            # In a replay a wrong output is watched too, to tell one that blinks from one that is stuck.
            if end - 1 in script.watched and (fitting or patient_lines):
                care = np.all([expected[edge].care(end - 1) for edge in fitting or edges], axis=0)
                lapse = probe.watch(block.values[-1], care, max(REPLY_SECONDS, pace.hold))
            if lapse or not (fitting or to_the_end):
                break
        values, changes = (np.concatenate(arrays) for arrays in zip(*blocks, strict=True))
        wrongs = {edge: each.wrong(values) for edge, each in expected.items()}
        best = max(edges, key=lambda edge: np.append(wrongs[edge].any(axis=1), True).argmax())
        wrong, states = wrongs[best], expected[best].states[: len(values)]
        if lapse and fitting:
            asked = self._machine.values[states[-1], script.rows[len(values) - 1], lapse.output]
            values[-1, lapse.output], wrong[-1, lapse.output], fitting = not asked, True, []
        return Trace(script, values, changes, wrong, states, tuple(fitting), lapse)

    def hold(self, script: Script, seconds: float) -> Levels:
        """Holds each line of a script for `seconds`, with no reset first, and returns the outputs on each."""
        return self._probe.hold(self._pins(script), seconds).values

    def survey(self, scripts: Sequence[Script], pace: Pace) -> list[Trace]:
        """Runs scripts to their ends on a wrong program, and returns traces that show what it gets right.

        A pace may have been just enough for the lines before the fault, and too quick for later ones. So the
        scripts are run again at half the speed, for as long as that leaves fewer outputs wrong.
        """
        traces = [self.run(script, pace, to_the_end=True) for script in scripts]
        if self._is_dead():
            return traces
        with suppress(CutShortError):
            for hold in _slower_holds(pace.hold, 2):
                slower = [self.run(script, Pace(hold, pace.start), to_the_end=True) for script in scripts]
                if _wrong_count(slower) >= _wrong_count(traces):
                    break
                traces = slower
        return traces

    def counting_pace(self, sample: Script) -> Pace:
        """Returns the pace at which to score a failed program, so that slowness does not cost it rows.

        It is the quickest at which the outputs move during `sample`, and do the same at a slower one.
        """
        if self._replies > 2 or self._is_dead():
            return self.pace
        holds = [self.pace.hold, *_slower_holds(self.pace.hold, 4)]
        traces = (self.run(sample, Pace(hold, START_SECONDS), to_the_end=True) for hold in holds)
        pace = self.pace
        for (hold, slower_hold), (trace, slower) in zip(pairwise(holds), pairwise(traces), strict=True):
            if (slower.changes > RESTLESS_AFTER).any():
                break
            if trace.replies and (trace.values == slower.values).all():
                for start in _STARTS:
                    pace = Pace(hold if hold == holds[0] else slower_hold, start)
                    if (self.run(sample, pace, to_the_end=True).values == slower.values).all():
                        break
                return pace
            if slower.replies:
                pace = Pace(slower_hold, START_SECONDS)
        self._probe.notes.append(PATIENCE)
        return pace

    def _first_fault(self, stages: Sequence[Stage]) -> Trace | None:
        """Runs the stages at the present pace, and returns the first trace that is wrong, or None."""
        self.passed, self.failed, self.edges = [], None, self._allowed_edges
        self._replies, self._witnesses, self._bouncing = 0, [], []
        for at, stage in enumerate(stages):
            try:
                for script in stage.scripts:
                    trace = self.run(script, self.pace, self.edges)
                    if not trace.edges:
                        self.failed = stage
                        return trace
                    if self.pace.hold > FLASH_SECONDS and trace.bounces.any():
                        self._bouncing.append(trace)
                    if trace.edges != self.edges:
                        self._witnesses.append(script)
                    self.edges, self._replies = trace.edges, self._replies + trace.replies
            except CutShortError as limit:
                if stage.is_required:
                    raise
                untried = "; ".join(each.title for each in stages[at:])
                self._probe.notes.append(f"these tests were cut short: {untried}. That is because {limit}.")
                return None
            self.passed.append(stage)
        return None

    def _confirm(self, fault: Trace) -> Trace | None:
        """Replays a fault with more patience. If that mends it, the runner slows down and returns None."""
        line, pace, clock = fault.first_wrong, self.pace, fault.script.clock
        # An output that was right, and then went wrong with the clock at rest, was not merely late.
        if (fault.lapse and not clock[line]) or self._probe.drives_nothing:
            return fault
        has_started, patient_lines = False, _PATIENT_LINES if self._has_clock else 1
        if self._has_clock:
            scripts = [fault.script.part(0, clock.index(False, line) + 1), *self._witnesses]
            slower = Pace(min(2 * pace.hold, _LONGEST_HOLD), pace.start)
            # A slower replay is cheap, and often enough.
            if slower != pace and self._replay(scripts, slower).edges:
                self.pace = slower
                return None
            much_slower = Pace(min(4 * pace.hold, _LONGEST_HOLD), START_SECONDS)
            patient = self._replay(scripts, much_slower, patient_lines)
        else:
            scripts = [script := fault.script.part(max(line - 1, 0), line + 1)]
            # Outputs that are a steady function of the inputs show that the program has started.
            if has_started := fault.replies > 2 and not fault.wavering.any():
                self._replies += fault.replies
                patient = self._replay(scripts, pace, patient_lines)
            else:
                watched = replace(script, watched={len(script) - 1})
                patient = self._replay([watched], Pace(pace.hold, START_SECONDS), patient_lines)
        if not patient.edges:
            was_hurried = patient.first_wrong < len(patient.script) - patient_lines
            return self._confirm(patient) if was_hurried else patient
        self.pace = self._mending_pace(scripts, has_started)
        return fault if self.pace == pace else None

    def _mending_pace(self, scripts: Sequence[Script], has_started: bool) -> Pace:
        """Returns the quickest of the slower paces at which the scripts are right, or else the slowest."""
        pace = self.pace
        starts = [pace.start, *(start for start in _STARTS if start > pace.start and not has_started)]
        holds = [pace.hold, *_slower_holds(pace.hold, 2)]
        if len(starts) == 1:
            holds = holds[1:] or holds
        mending_holds = (each for each in holds if self._replay(scripts, Pace(each, starts[-1])).edges)
        hold = next(mending_holds, holds[-1])
        if not self._resets:  # The program is never reset, so it has had its time to start.
            return Pace(hold, starts[-1])
        if hold == pace.hold:
            starts = starts[1:] or starts
        mending_starts = (each for each in starts if self._replay(scripts, Pace(hold, each)).edges)
        return Pace(hold, next(mending_starts, starts[-1]))

    def _replay(self, scripts: Sequence[Script], pace: Pace, patient_lines: int = 0) -> Trace:
        """Returns the trace of the first script that rules out every edge, or else that of the last."""
        edges = self._allowed_edges
        for script in scripts:
            if not (edges := (trace := self.run(script, pace, edges, patient_lines)).edges):
                break
        return trace

    def _is_dead(self) -> bool:
        """Tells whether the program drives no pin, or sits idle and has never moved an output."""
        probe = self._probe
        is_idle = bool(probe.conduct.stopped) or not probe.conduct.has_read_pins
        return probe.drives_nothing or (is_idle and not probe.has_moved.any())

    def _pins(self, script: Script) -> Bits:
        rows = row_bits(np.array(script.rows), len(self._machine.inputs))
        return np.column_stack([rows, script.clock]) if self._has_clock else rows


def _slower_holds(hold: float, factor: int) -> list[float]:
    """Returns ever longer holds, each `factor` times the one before, up to the longest."""
    holds = [hold]
    while holds[-1] < _LONGEST_HOLD:
        holds.append(min(factor * holds[-1], _LONGEST_HOLD))
    return holds[1:]


def _wrong_count(traces: Sequence[Trace]) -> int:
    return sum(int(trace.wrong.sum()) for trace in traces)


def _blocks(script: Script, hold: float, patient_lines: int) -> Iterator[tuple[int, int, float]]:
    """Yields the first line, the end and the hold of each block of lines that the probe gets together."""
    first, size, patient_from = 0, _FIRST_BLOCK_LINES, len(script) - patient_lines
    while first < len(script):
        seconds = max(hold if first < patient_from else _LONGEST_HOLD, script.waits.get(first, 0.0))
        stops = (patient_from, len(script), *script.waits, *(line + 1 for line in script.watched))
        count = min(size, max(1, int(_BLOCK_SECONDS / seconds)))
        end = min(first + count, *(stop for stop in stops if stop > first))
        yield first, end, seconds
        first, size = end, min(2 * size, _MOST_BLOCK_LINES)
