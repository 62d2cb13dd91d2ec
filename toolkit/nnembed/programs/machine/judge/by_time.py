"""Judges firmware that nnembed did not write against a machine that keeps its own time."""

import math

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, Integers, row_bits
from nnembed.kits.foreign.probe import FLASH_SECONDS, START_SECONDS, CutShortError, Probe
from nnembed.kits.result import Findings
from nnembed.programs.logic.runner import LATE_ADVICE
from nnembed.programs.machine.counterexample import counterexample_text, ticks_text
from nnembed.programs.machine.judge.answers import agrees, starts_elsewhere, variants, verdict
from nnembed.programs.machine.judge.conformance import Test, without_prefixes
from nnembed.programs.machine.judge.first_state import wrong_first_state
from nnembed.programs.machine.judge.phases import OutputFlash, flashes_in, phases_of, sequence_faults
from nnembed.programs.machine.judge.planner import (
    FLASH_ADVICE,
    NO_RESET,
    StagePlanner,
    Suite,
    assurance,
    titles,
)
from nnembed.programs.machine.judge.schedules import RATE_TOLERANCE, PinSamples, Schedules, fit, jitter_of
from nnembed.programs.machine.paths import states_on

_SAMPLES_A_TICK = 32
_MOST_SUBSAMPLES = 16  # A slow machine is sampled up to so many times more often, to see a flash.
_MOST_TESTER_HERTZ = 2
_MOST_BLAMED_HERTZ = 100
_TESTER_JITTER = 0.12  # A tester's sample may be off by this share of a period.
_EXACT_BELOW_SECONDS = 0.05  # The emulator's jumps of 1 ms would distort a shorter period.
_MOST_START_TICKS = 256
_RUN_SECONDS = 1500.0  # A run with steady inputs lasts at most so long.
_FURTHER_SECONDS = 120.0  # The long runs of steady and of random inputs share this time.
_MOST_MISSES = 24  # The judge gives up after so many runs whose inputs were badly timed.
# A wrong sequence is watched for up to so long, in case it is only slow.
_STUDY_SECONDS, _MOST_STUDY_LAPS = 90.0, 60


def judge_timed(probe: Probe, machine: Machine, period: float) -> Findings:
    """Tests a program that must tick by itself every `period` seconds, and returns the check and diagnosis.

    Raises InputError if a tester board cannot judge this machine, and CutShortError if no verdict can be
    reached.
    """
    return _TimedJudge(probe, machine, period).findings()


class _TimedJudge:
    """Keeps the schedules of ticks that fit all that the program has done, and times the inputs by the best.

    Until a test begins, the inputs stay at the `_lead_in` row, which keeps the first state if any row does.
    """

    def __init__(self, probe: Probe, machine: Machine, period: float) -> None:
        self._probe, self._machine, self._period = probe, machine, period
        self._step = period / _SAMPLES_A_TICK
        self._jitter = jitter_of(period) + (0 if probe.virtual else _TESTER_JITTER)
        firsts = machine.successors[0]
        self._lead_in = int(np.argmax(2 * (firsts == 0) + (firsts != UNSPECIFIED)))
        self._orbit = states_on(machine, (self._lead_in,) * (len(machine.states) + 1))
        # With the lead-in row, the first state comes back after `_lap` ticks, or never if that is 0.
        self._lap = self._orbit.index(0, 1) if 0 in self._orbit[1:] else 0
        ticks = min(2 * len(machine.states) + 2, max(3, int(_RUN_SECONDS / period)))
        self._steady_test = (self._lead_in,) * ticks
        if not probe.virtual and (machine.inputs or not self._lap or period < 1 / _MOST_TESTER_HERTZ):
            raise InputError(
                "a tester cannot reset the kit, so it judges a program that keeps its own time only if the "
                f"machine has no inputs, runs in a cycle, and ticks at up to {_MOST_TESTER_HERTZ} Hz. "
                "Judge the program's file with --sim --firmware, and no --tester."
            )
        self._planner = StagePlanner(machine, can_reset=bool(probe.virtual))
        self._flashes: list[OutputFlash] = []

    def findings(self) -> Findings:
        """Runs all of the tests, and returns the verdict."""
        probe, machine = self._probe, self._machine
        probe.start()
        if probe.virtual and self._period < _EXACT_BELOW_SECONDS:
            probe.virtual.emulator.hurry(False)
        for latest in self._start_limits():
            suite, steady = self._planner.suite(self._period, latest), self._steady_run(latest)
            if not (fault := self._first_fault(self._schedules(steady, latest), steady, self._tests(suite))):
                break
        tested = titles(machine, suite)[: 2 if suite.further else 1]
        method = f"{probe.method}, at {machine.clock}: {'; '.join(tested)}"
        wrong, diagnosis = np.zeros_like(suite.tried), ""
        if fault and machine.inputs:
            wrong, diagnosis = self._study_ticks(suite, *fault)
        elif fault:
            if not (diagnosis := self._wrong_start(steady)):
                wrong, diagnosis = self._study_sequence(steady)
        elif probe.virtual:
            diagnosis = (
                self._wrong_start(steady) or self._late_fault(steady, suite, latest) or self._flash(latest)
            )
        if diagnosis and self._period < 1 / _MOST_BLAMED_HERTZ:
            raise CutShortError(
                f"above {_MOST_BLAMED_HERTZ} Hz a wrong program cannot be told from a right one that counts "
                f"whole milliseconds. It seems that {diagnosis}"
            )
        if not diagnosis:
            probe.notes.append(f"it keeps to {machine.clock}, within {RATE_TOLERANCE:.0%}.")
            probe.notes.append(assurance(machine, suite) if probe.virtual else NO_RESET)
        return verdict("pins", method, suite.tried, diagnosis, wrong)

    def _start_limits(self) -> list[float]:
        """Returns the times by which the first state must have begun, in the order to try them.

        Each test waits so long, so the shorter limit comes first.
        """
        if not self._probe.virtual:  # The kit may be anywhere on its lap.
            return [START_SECONDS + self._lap * self._period * (1 + RATE_TOLERANCE)]
        limits = (self._probe.seconds + ticks * self._period for ticks in (1, _MOST_START_TICKS))
        return sorted({min(limit, START_SECONDS) for limit in limits})

    def _steady_run(self, latest: float) -> PinSamples:
        """Records the program from its start, with the inputs at the lead-in row throughout."""
        samples = latest / self._step + len(self._steady_test) * _SAMPLES_A_TICK * (1 + RATE_TOLERANCE)
        return self._record(np.full(math.ceil(samples), self._lead_in))

    def _schedules(self, steady: PinSamples, latest: float) -> Schedules:
        """Returns the schedules whose first state begins by `latest`.

        On a cycle, one lap of beginnings is enough, since those a lap earlier give the same ticks.
        """
        last, tick = latest / self._step, _SAMPLES_A_TICK * (1 + self._jitter)
        first = max(steady.ready - tick, last - (self._lap or math.inf) * tick)
        return Schedules.between(first, last, _SAMPLES_A_TICK, self._jitter, bool(self._machine.inputs))

    def _first_fault(
        self, schedules: Schedules, steady: PinSamples, pending: list[Test]
    ) -> tuple[Schedules, PinSamples] | None:
        """Runs tests until one schedule has taken them all, or none is left.

        A fault is the schedule that fitted the most ticks, with the recording that ruled it out.
        """
        faults = []
        taken: dict[Test, Bits] = {}  # For each test, these schedules have taken it.
        # The best schedule has the fewest doubts, which are tests that it has missed, and then the least
        # cost.
        cost = np.abs(schedules.periods - _SAMPLES_A_TICK) / _SAMPLES_A_TICK + 0.01 * schedules.reads_early
        doubts, matches = np.zeros(len(schedules), np.int64), np.zeros(len(schedules), np.int64)
        recording, test, best, misses = steady, self._steady_test, None, 0
        while True:
            found = fit(self._machine, schedules, recording, test)
            alive, taken[test] = found.survivors, found.took_test | taken.get(test, False)
            cost, matches = cost + found.error, matches + found.visible_ticks
            if not alive.all():
                at = np.lexsort((cost, -found.fault_at, -matches, alive))[0]
                faults.append((matches[at], -cost[at], schedules.only([at]), recording))
            if not alive.any():
                return max(faults, key=lambda fault: fault[:2])[2:]
            doubts += (found.states == UNSPECIFIED) & ~found.took_test
            if best is not None and not (alive[best] and found.took_test[best]):
                doubts[best] += 2
                if (misses := misses + 1) > _MOST_MISSES:
                    raise CutShortError("the moments at which the program ticks could not be found")
            schedules = schedules.only(alive)
            cost, doubts, matches = cost[alive], doubts[alive], matches[alive]
            taken = {each: by[alive] for each, by in taken.items()}
            # The latest beginning is tried first, since it gives the program the most time to start.
            is_early = schedules.begins < schedules.begins[doubts == doubts.min()].max() - _SAMPLES_A_TICK
            best = int(np.lexsort((cost, is_early, doubts))[0])
            waiting = (each for each in pending if each not in taken or not taken[each][best])
            if not (test := next(waiting, ())):
                return None
            recording = self._run(test, schedules.only([best]))

    def _tests(self, suite: Suite) -> list[Test]:
        """Returns the tests. Those whose outputs change most come first, since they show the ticks best."""
        machine, runs, seconds = self._machine, [], 0.0
        for run in self._planner.long_runs():
            seconds += len(run) * self._period
            if machine.inputs and seconds <= _FURTHER_SECONDS:
                runs.append(run)

        def liveliness(test: Test) -> float:
            outputs = machine.values[states_on(machine, test), 0]
            return float(np.diff(outputs, axis=0).any(axis=1).sum() / len(test))

        tests = without_prefixes([*suite.tests, *suite.further, *runs])
        untried = (test for test in tests if test != self._steady_test[: len(test)])
        return sorted(untried, key=liveliness, reverse=True)

    def _run(self, test: Test, schedule: Schedules) -> PinSamples:
        """Records a test, changing the inputs halfway between the moments at which the program reads them."""
        (begin,), (period,), (reads_early,) = schedule.begins, schedule.periods, schedule.reads_early
        samples = np.arange(math.ceil(begin + (len(test) + 0.4) * period))
        steps = np.floor((samples - begin) / period + (0.5 if reads_early else -0.5)).astype(np.int64)
        return self._record(np.array([self._lead_in, *test])[np.clip(steps + 1, 0, len(test))])

    def _record(self, rows: Integers) -> PinSamples:
        """Holds each of the rows for one sample, after a reset if the kit has one."""
        pins = row_bits(rows, len(self._machine.inputs))
        if self._probe.virtual:
            self._probe.reset(pins[0])
            parts = min(math.ceil(3 * self._step / FLASH_SECONDS), _MOST_SUBSAMPLES)
            samples = self._probe.sample(pins.repeat(parts, axis=0), self._step / parts)
            self._flashes += flashes_in(self._machine, samples, self._step / parts, self._period)
            samples = samples[parts - 1 :: parts]
        else:
            samples = self._probe.sample_evenly(len(rows), self._step, _TESTER_JITTER * self._period)
        samples = np.pad(samples, ((1, 1), (0, 0)), "edge")
        # The median of three samples ignores a glitch, as from a loop that rewrites its outputs.
        values = np.sort([samples[:-2], samples[1:-1], samples[2:]], axis=0)[1]
        self._probe.has_moved |= np.diff(values[PinSamples(rows, values).ready :], axis=0).any(axis=0)
        return PinSamples(rows, values)

    def _wrong_start(self, steady: PinSamples) -> str:
        """Returns the diagnosis for a program that starts in a wrong state, or else ""."""
        if not self._probe.virtual:  # A tester does not see the start.
            return ""
        state = wrong_first_state(self._machine, steady, _SAMPLES_A_TICK, self._jitter)
        return "" if state is None else starts_elsewhere(self._machine, self._machine.states[state])

    def _late_fault(self, steady: PinSamples, suite: Suite, latest: float) -> str:
        """Describes a fault that shows only once millis() has outgrown 16 bits, or returns ""."""
        seconds = 2 * self._probe.idle_seconds  # An unsigned int lasts twice as long as an int.
        if self._period < _EXACT_BELOW_SECONDS or len(steady.rows) * self._step > 2 * seconds:
            return ""
        try:
            self._probe.check_time_for(seconds)
            if self._lap == 1 and (tests := self._tests(suite)[:1]):  # The program waits in its first state.
                has_failed = bool(self._first_fault(self._schedules(steady, seconds), steady, tests))
            else:
                samples = math.ceil(seconds / self._step) + len(steady.rows)
                run = self._record(np.full(samples, self._lead_in))
                has_failed = not fit(self._machine, self._schedules(run, latest), run).survivors.any()
        except CutShortError as limit:
            self._probe.notes.append(f"the run of {seconds:g} s was cut short, since {limit}.")
            return ""
        if not has_failed:
            return ""
        return f"it is right at first, but wrong after it has run for {seconds:g} s. {LATE_ADVICE}"

    def _flash(self, latest: float) -> str:
        """Describes an output that showed a value for far less than a tick after the start, or returns ""."""
        started = latest + self._jitter * self._period
        if not (flash := next((each for each in self._flashes if each.at > started), None)):
            return ""
        return (
            f"{flash.at:.3g} s after reset, {self._machine.outputs[flash.output]} is {flash.value} for about "
            f"{flash.seconds:.1g} s only. {FLASH_ADVICE}"
        )

    def _study_ticks(self, suite: Suite, schedule: Schedules, recording: PinSamples) -> tuple[Bits, str]:
        """Returns the wrong transitions of a machine with inputs, and the reason, by the best schedule."""
        machine, found = self._machine, fit(self._machine, schedule, recording)
        (begin,), (period,), (reads_early,) = schedule.begins, schedule.periods, schedule.reads_early
        outputs = {}
        for test in suite.tests:
            looks = begin + (np.arange(len(test)) + (0.25 if reads_early else 0.85)) * period
            outputs[test] = self._run(test, schedule).values[np.maximum(looks, 0).astype(np.int64)]
        wrong = self._planner.score(suite, outputs)
        at, state = int(found.fault_at[0]), int(found.states[0])
        row = int(recording.rows[at])
        got = np.where(machine.care[state, row], recording.values[at], machine.values[state, row])
        if state == UNSPECIFIED or (got == machine.values[state, row]).all():
            return wrong, f"it does not tick at {machine.clock}"
        ticks = [int(rows[0]) for rows in found.read if len(rows)]
        steps = f"let it {ticks_text(machine, ticks)}" if ticks else ""
        example = counterexample_text(machine, "after its start", steps, state, row, got)
        causes = (sentence for sentence, each in variants(machine) if wrong.any() and agrees(each, outputs))
        cause = next(causes, f"either a transition is wrong, or it does not tick at {machine.clock}")
        return wrong, f"{cause}. For example, {example}"

    def _study_sequence(self, recording: PinSamples) -> tuple[Bits, str]:
        """Returns the wrong transitions of a machine with no inputs, and the reason.

        A program that has changed its outputs too seldom to tell is recorded again for longer.
        """
        machine = self._machine
        longest = _MOST_STUDY_LAPS * len(machine.states) * _SAMPLES_A_TICK
        samples = int(min(_STUDY_SECONDS / self._step, longest))
        if len(recording.changes) < 2 * len(phases_of(machine)) and samples > len(recording.rows):
            recording = self._record(np.zeros(samples, np.int64))
        return sequence_faults(machine, recording, self._step, self._period)
