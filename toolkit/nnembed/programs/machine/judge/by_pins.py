"""Judges firmware that nnembed did not write against a machine whose clock is on a pin."""

from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np

from nnembed.core.clock import EDGE
from nnembed.core.errors import InputError
from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.formats.machines.transitions import row_text
from nnembed.kits.foreign.probe import REPLY_SECONDS, CutShortError, Probe
from nnembed.kits.result import Findings
from nnembed.programs.logic.runner import RESTLESS_AFTER, Pace, ScriptRunner, Trace
from nnembed.programs.logic.script import ClockEdge, Expectation, Script
from nnembed.programs.machine.counterexample import counterexample_text, ticks_text
from nnembed.programs.machine.judge.answers import Outputs, agrees, shows, variants, verdict
from nnembed.programs.machine.judge.conformance import Conformance
from nnembed.programs.machine.judge.planner import (
    FLASH_ADVICE,
    FOLLOWS_LEVEL,
    NO_RESET,
    StagePlanner,
    assurance,
)
from nnembed.programs.machine.paths import shortest_paths, states_on

_BOTH_EDGES = "it takes two steps for each press, as it would if it acted on both edges of the clock"
_SAMPLE_STEPS = 10
# Students' loops usually have one of these delays, in seconds.
_QUICK_HOLDS = (0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.1, 0.15, 0.2)


def judge_machine(probe: Probe, machine: Machine) -> Findings:
    """Tests a program whose clock is on a pin, and returns the check with a diagnosis of any failure.

    The program may act on the press or on the release, unless the clock is `edge`. What a pass proves is
    added to the probe's notes.
    """
    planner = StagePlanner(machine, can_reset=bool(probe.virtual))
    homing = None if probe.virtual else _Homing(planner.minimal)
    edges = [ClockEdge.PRESS] if machine.clock == EDGE else list(ClockEdge)
    runner = ScriptRunner(probe, machine, probe.shortest_hold(), edges, homing.go_home if homing else None)
    if fault := runner.find_fault(lambda pace: planner.stages(pace, probe.idle_seconds)):
        return _failure(probe, runner, planner, fault)
    suite = planner.suite_at(runner.pace)
    is_on_release = False
    with suppress(CutShortError):
        if flash := runner.find_flash():
            example = _counterexample(probe, machine, flash)
            diagnosis = f"an output is wrong for a moment. {FLASH_ADVICE}. For example, {example}"
            return verdict("pins", runner.method, suite.tried, diagnosis)
        is_on_release = runner.waits_for_release()
    if not probe.notes:  # Nothing was cut short.
        probe.notes.append(assurance(machine, suite))
    if homing:
        probe.notes.append(NO_RESET)
    if is_on_release:
        probe.notes.append(
            "its outputs change when the clock's button is released, not when it is pressed. "
            "That passes, since the spec does not name the edge."
        )
    return verdict("pins", runner.method, suite.tried, "")


def _failure(probe: Probe, runner: ScriptRunner, planner: StagePlanner, fault: Trace) -> Findings:
    """Returns the findings for a wrong program. Every test runs to its end, to count what is right."""
    machine = planner.machine
    samples = [test[:_SAMPLE_STEPS] for test in planner.suite_at(runner.pace).tests]
    changes = [np.diff(machine.values[states_on(machine, test), test], axis=0).sum() for test in samples]
    pace = runner.counting_pace(Script().follow(samples[np.argmax(changes)]))
    suite = planner.suite_at(pace)
    traces = runner.survey([Script().follow(test) for test in suite.tests], pace)
    outputs = {test: each.values[each.script.looks] for test, each in zip(suite.tests, traces, strict=True)}
    cause = ""
    with suppress(CutShortError):  # The verdict stands without its cause.
        cause = _cause(runner, machine, fault, traces, outputs)
    example = _counterexample(probe, machine, fault)
    diagnosis = f"{cause}. For example, {example}" if cause else example
    return verdict("pins", runner.method, suite.tried, diagnosis, planner.score(suite, outputs))


def _cause(
    runner: ScriptRunner, machine: Machine, fault: Trace, traces: list[Trace], outputs: Outputs
) -> str:
    """Names the usual mistake that explains the fault and the `traces` of every transition, or returns ""."""
    is_pressed = np.array(fault.script.clock[: len(fault.values)])
    is_restless = np.asarray((fault.changes > RESTLESS_AFTER).any(axis=1))
    is_restless[-1] |= bool(fault.lapse)
    if is_restless[~is_pressed].any():
        return (
            "its outputs change with no tick. If it is meant to keep its own time, "
            "the spec must give the rate, as with --clock 1Hz"
        )
    if is_restless.any():
        return FOLLOWS_LEVEL
    late_edges = (ClockEdge.RELEASE, ClockEdge.PRESS_SHOWN_LATE)
    if machine.clock == EDGE and any(_fits(machine, edge, fault, *traces) for edge in late_edges):
        return "it acts on the wrong edge: the spec asks for the one at which the clock becomes active"
    if runner.failed and runner.failed.meaning:
        return runner.failed.meaning
    # A program that follows the level is right if the press lasts for just one turn of its loop.
    quick_runs = (runner.run(fault.script, Pace(hold, runner.pace.start)) for hold in _QUICK_HOLDS)
    if _fits(_ticking_on(machine), ClockEdge.PRESS, fault) and any(trace.edges for trace in quick_runs):
        return FOLLOWS_LEVEL
    if not any(trace.replies for trace in traces):
        return "its outputs never change"
    if agrees(machine, outputs):
        return ""
    candidates = [
        (FOLLOWS_LEVEL, _ticking_on(machine)),
        *variants(machine),
        (_BOTH_EDGES, _ticking_twice(machine)),
    ]
    return next((sentence for sentence, variant in candidates if agrees(variant, outputs)), "")


def _fits(machine: Machine, edge: ClockEdge, *traces: Trace) -> bool:
    """Tells whether the traces would be right for this machine, if it acted on this edge of the clock."""
    return not any(Expectation(machine, trace.script, edge).wrong(trace.values).any() for trace in traces)


def _ticking_on(machine: Machine) -> Machine:
    """Returns the machine that ticks until its state settles, or once where the state never does."""
    rows, settled = np.arange(machine.successors.shape[1]), machine.successors
    for _ in range(len(machine.states).bit_length()):
        settled = np.where(settled == UNSPECIFIED, settled, settled[settled, rows])
    stays = (machine.successors[settled, rows] == settled) & (settled != UNSPECIFIED)
    return replace(machine, successors=np.where(stays, settled, machine.successors))


def _ticking_twice(machine: Machine) -> Machine:
    """Returns the machine that takes two steps at each tick."""
    once = machine.successors
    twice = once[once, np.arange(once.shape[1])]
    return replace(machine, successors=np.where(once == UNSPECIFIED, once, twice))


def _counterexample(probe: Probe, machine: Machine, fault: Trace) -> str:
    """Says what to do at the kit to see the wrong output."""
    script, last = fault.script, fault.first_wrong
    start = "after reset" if probe.virtual else "from the first state"
    steps: list[int | str] = []  # A row's number stands for a plain tick with that row.
    for is_pressed, group in groupby(range(last + 1), key=script.clock.__getitem__):
        lines = list(group)
        rows = [row_text(machine.inputs, script.rows[line]) for line in lines]
        wait = [f"wait {REPLY_SECONDS:g} s"] if script.watched & {*lines} else []
        wait += [f"wait {script.waits[line]:g} s" for line in lines if line in script.waits]
        if not is_pressed:
            if len(lines) > 2:
                steps.append(f"set {', then '.join(rows[1:])}")
            steps += wait
        elif len(lines) == 1 and not wait:
            steps.append(script.rows[lines[0]])
        else:
            steps.append(f"hold the clock with {rows[0]}" if machine.inputs else "hold the clock")
            steps += [*(f"change to {row}" for row in rows[1:]), *wait]
            if last not in lines:
                steps.append("release the clock")
    phrases = [
        ticks_text(machine, list(map(int, run))) if kind is int else ", ".join(map(str, run))
        for kind, run in groupby(steps, type)
    ]
    state, row = int(fault.states[last]), script.rows[last]
    got = np.where(fault.wrong[last], fault.values[last], machine.values[state, row])
    return counterexample_text(machine, start, ", then ".join(phrases), state, row, got, script.clock[last])


class _Homing:
    """Leads a kit that cannot be reset to its first state. Its outputs tell which state it is in."""

    def __init__(self, minimal: Conformance) -> None:
        self._minimal, machine = minimal, minimal.machine
        count = len(machine.states)
        is_identifiable = minimal.is_feasible and minimal.fewest_states == count
        self._homeward = [shortest_paths(machine, state).get(0) for state in range(count) if is_identifiable]
        if not self._homeward or None in self._homeward:
            raise InputError(
                "a tester cannot reset the kit, and this machine cannot always be led back to its first "
                "state. Judge the program's file with --sim --firmware, and no --tester."
            )

    def go_home(self, runner: ScriptRunner, hold: float) -> None:
        """Finds out the kit's state, and ticks it from there to the first. Each line lasts `hold` seconds.

        A program that fits no state is left where it is, and then fails the test that follows.
        """
        machine = self._minimal.machine
        states = everywhere = np.arange(len(machine.states))
        for _ in range(2 * len(everywhere)):
            if len(states) < 2:
                break
            test = self._minimal.separator(*states[:2])
            script = Script().follow(test)
            seen = runner.hold(script, hold)[script.looks]
            for at, row in enumerate(test):
                states = states[shows(machine, states, row, seen[at])]
                if at < len(test) - 1:
                    states = np.unique(machine.successors[states, row])
                    states = everywhere if UNSPECIFIED in states else states
        if len(states) == 1 and (path := self._homeward[states[0]]):
            runner.hold(Script().tick(path), hold)
