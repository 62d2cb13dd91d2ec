"""Chooses the tests for a program with memory: the strongest that fit the chip's time."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits
from nnembed.core.wording import counted
from nnembed.kits.foreign.probe import REPLY_SECONDS
from nnembed.programs.logic.runner import LATE_ADVICE, Pace, Stage
from nnembed.programs.logic.script import Script, several_orders
from nnembed.programs.machine.equivalence import minimize
from nnembed.programs.machine.judge.answers import Outputs, wrong_outputs, wrong_transitions
from nnembed.programs.machine.judge.conformance import Conformance, Test, without_prefixes
from nnembed.programs.machine.paths import states_on
from nnembed.programs.machine.tour import arrows, tour

FOLLOWS_LEVEL = (
    "it follows the clock's level, not its edge. Take one step only when the clock has just changed"
)

FLASH_ADVICE = "Work out each output's new value first, and then write it once"
NO_RESET = "a tester cannot reset the kit, so the state that it starts in was not checked."

_MOST_EXTRA_STATES = 4
_MOST_RUNS, _RUN_TICKS = 8, 18  # Runs with steady inputs catch a count that wraps round.
_WALKS, _WALK_TICKS = 4, 24  # There are so many random walks, of so many ticks.
_LATE_WALK_TICKS, _LATE_WALK_SECONDS = 300, 120.0  # The ticks are more than a byte can count.
# Inputs are changed between ticks in so many states, among so many rows.
_MOST_VISITED_STATES, _MOST_VISITED_ROWS = 8, 4
_MOST_HELD, _MOST_HELD_LONG = 12, 2  # So many scripts of each kind hold the clock.
_MOST_WATCHED_STATES = 6  # The outputs are watched for a while in so many states.


class Allowance(NamedTuple):
    """Limits a group of tests, in steps and in time."""

    steps: int
    seconds: float  # The seconds are counted in the chip's time.


_FOR_TRANSITIONS = Allowance(5000, 1500.0)
# A spec that is not minimal, or has don't-cares, gets so much more.
_FOR_THE_SPECS_STATES = Allowance(2000, 600.0)
_FOR_EXTRA_STATES = Allowance(300, 40.0)


class Suite(NamedTuple):
    """Holds the tests for a machine, and what passing them proves."""

    tests: list[Test]
    tried: Bits  # The tests take these transitions, by state and row.
    identifies: bool  # The tests are `transition_tests`, and not a tour.
    further: list[Test]  # These tests rule out every wrong program with up to `state_count` states.
    state_count: int  # The count is 0 if no such claim can be made.


class StagePlanner:
    """Plans a machine's tests. `can_reset` is false for a kit that must be led back to its first state."""

    def __init__(self, machine: Machine, can_reset: bool = True) -> None:
        self.machine, self.conformance, self._can_reset = machine, Conformance(machine), can_reset

    @cached_property
    def minimal(self) -> Conformance:
        """The conformance tests of the machine with its equivalent states merged."""
        return Conformance(minimize(self.machine))

    def suite(self, step_seconds: float, start_seconds: float) -> Suite:
        """Returns the most thorough set of tests that fits the limits on steps and on the chip's time.

        Each step is taken to last `step_seconds`, and the start of each test `start_seconds`.
        """

        def fits(tests: Sequence[Test], budget: Allowance) -> bool:
            steps = sum(map(len, tests))
            seconds = steps * step_seconds + len(tests) * start_seconds
            return steps <= budget.steps and seconds <= budget.seconds

        machine, further, proved = self.machine, list[Test](), 0
        tests = self.conformance.transition_tests(_FOR_TRANSITIONS.steps)
        if tests is None or not fits(tests, _FOR_TRANSITIONS):
            most_steps = min(_FOR_TRANSITIONS.steps, int(_FOR_TRANSITIONS.seconds / step_seconds))
            tests = self._tour(max(4, most_steps))
            tried = np.zeros_like(machine.specified)
            for test in tests:
                *left, state = states_on(machine, test)
                tried[left, test[:-1]] = True
                tried[state, test[-1]] |= machine.successors[state, test[-1]] == UNSPECIFIED
            return Suite(tests, tried & machine.specified, False, [], 0)
        count = len(machine.states)
        for state_count in range(self.minimal.fewest_states, count + _MOST_EXTRA_STATES + 1):
            budget = _FOR_THE_SPECS_STATES if state_count <= count else _FOR_EXTRA_STATES
            complete = self.minimal.complete_tests(state_count, budget.steps + sum(map(len, tests)))
            if complete is None or not self._can_reset:
                break
            new = {*without_prefixes([*tests, *complete])} - {*tests}
            more = sorted(new, key=lambda test: (len(test), test))
            if not fits(more, budget):
                break
            further, proved = more, state_count
        return Suite(tests, machine.specified, True, further, proved)

    def suite_at(self, pace: Pace) -> Suite:
        """Returns `suite` for a program with a clock pin, run at this pace. A step takes three holds."""
        return self.suite(3 * pace.hold, pace.start)

    def score(self, suite: Suite, outputs: Outputs) -> Bits:
        """Returns a mask, by state and row, of the transitions that these outputs show to be wrong."""
        if suite.identifies:
            return wrong_transitions(self.conformance, outputs)
        return wrong_outputs(self.machine, outputs)

    def stages(self, pace: Pace, idle_seconds: float) -> list[Stage]:
        """Returns the stages that test a program whose clock is on a pin, in the order in which to run them.

        Unless `idle_seconds` is 0, the last stage waits for so long, to find a time-out or an overflow.
        """
        suite = self.suite_at(pace)
        first, further = titles(self.machine, suite)
        visits = list(self._visits()) if self.conformance.is_feasible else []
        long_holds, seconds = self._held(_MOST_HELD_LONG, is_long=True), f"{REPLY_SECONDS:g} s"
        stages = [
            Stage(first, _scripts(suite.tests)),
            Stage("inputs changed between ticks", visits, meaning="it must change its state only at a tick"),
            Stage("inputs changed under a held clock", self._held(_MOST_HELD), meaning=FOLLOWS_LEVEL),
            Stage(f"the clock held for {seconds}", long_holds, is_required=False, meaning=FOLLOWS_LEVEL),
            Stage(f"states held for {seconds}", [self._pauses()], is_required=False),
            Stage(further, _scripts(suite.further), is_required=False),
            Stage("long runs of steady and of random inputs", _scripts(self.long_runs()), is_required=False),
        ]
        if idle_seconds:
            stages.append(self._endurance(pace, idle_seconds))
        return [stage for stage in stages if stage.scripts]

    def long_runs(self) -> list[Test]:
        """Returns long tests of steady and of random inputs, to find faults beyond the suite's reach."""
        machine, rng = self.machine, np.random.default_rng(0)
        ticks = min(len(machine.states), _RUN_TICKS) + _RUN_TICKS
        rows = np.flatnonzero(arrows(machine).any(axis=0))[:_MOST_RUNS].tolist()
        # A steady run ends early where the spec leaves the next state open.
        steady = [(row,) * (ticks - states_on(machine, (row,) * ticks).count(UNSPECIFIED)) for row in rows]
        return without_prefixes([*steady, *(self._random_walk(rng) for _ in range(_WALKS))])

    def _random_walk(self, rng: np.random.Generator, ticks: int = _WALK_TICKS) -> Test:
        """Returns random inputs that take only the transitions for which the spec gives a next state."""
        state, rows = 0, list[int]()
        while len(rows) < ticks and len(onward := self._onward(state)):
            rows.append(int(rng.choice(onward)))
            state = int(self.machine.successors[state, rows[-1]])
        return (*rows, rows[-1] if rows else 0)

    def _endurance(self, pace: Pace, idle_seconds: float) -> Stage:
        """Waits for long in the first state whose outputs show a change, and then goes on for many ticks."""
        ticks = min(_LATE_WALK_TICKS, int(_LATE_WALK_SECONDS / (3 * pace.hold)))
        test, values = self._random_walk(np.random.default_rng(1), ticks), self.machine.values
        at = int((values[states_on(self.machine, test)] != values[0]).any(axis=(1, 2)).argmax())
        return Stage(
            f"a wait of {idle_seconds:g} s and a run of {counted(len(test) - 1, 'tick')}",
            [Script().follow(test[: at + 1]).wait(idle_seconds).follow(test[at:])],
            is_required=False,
            meaning=f"it is right at first, but wrong after a long wait or many ticks. {LATE_ADVICE}",
        )

    def _onward(self, state: int) -> list[int]:
        """Returns the rows for which the spec gives this state a next state."""
        return list(np.flatnonzero(self.machine.successors[state] != UNSPECIFIED).tolist())

    def _tour(self, most_steps: int) -> list[Test]:
        """Returns tests that take each transition or, if those are too many, each arrow of the diagram."""
        machine, tests = self.machine, []
        wanted = machine.specified if 3 * machine.specified.sum() <= most_steps else arrows(machine)
        for leg in tour(machine, wanted):
            ticks_last = machine.successors[leg.states[-1], leg.rows[-1]] != UNSPECIFIED
            tests.append(tuple([*leg.rows, leg.rows[-1]] if ticks_last else leg.rows)[:most_steps])
            if (most_steps := most_steps - len(tests[-1])) <= 0:
                break
        return tests

    def _visits(self) -> Iterator[Script]:
        """Yields scripts that change the inputs with no tick, and then check that the state is the same."""
        for state, access in islice(self.conformance.access.items(), _MOST_VISITED_STATES):
            rows = np.flatnonzero(self.machine.specified[state])
            if len(rows) > 1:
                spread = np.unique(rows[np.linspace(0, len(rows) - 1, _MOST_VISITED_ROWS).astype(int)])
                # Two rows are walked twice, or a faulty program that misses a change or two could pass.
                walk = several_orders(spread.tolist()) * (2 if len(spread) == 2 else 1)
                for ending in self.conformance.identifiers[state][:2] or [(int(rows[0]),)]:
                    yield Script().tick(access).visit(walk).follow(ending)

    def _held(self, most: int, is_long: bool = False) -> list[Script]:
        """Returns scripts that hold the clock down, to show a second step or a late read of the inputs."""
        successors = self.machine.successors
        steady, changing = list[Script](), list[Script]()
        for state, access in islice(self.conformance.access.items(), 4 * _MOST_HELD):
            rows = self._onward(state)
            del rows[_MOST_VISITED_ROWS:-_MOST_VISITED_ROWS]  # Only the first few and the last few are used.
            unchanged = [(row, row) for row in rows] if is_long else []
            for row, later_row in (*unchanged, *permutations(rows, 2)):
                reached, scripts = int(successors[state, row]), steady if row == later_row else changing
                if len(scripts) >= 4 * most:
                    continue
                mistaken = (int(successors[each, later_row]) for each in (state, reached))
                endings = (self._telling_apart(reached, each) for each in mistaken)
                for ending in dict.fromkeys(filter(None, endings)):
                    script = Script().tick(access).add(row).add(row, is_pressed=True)
                    scripts.append(script.add(later_row, True, is_long).add(later_row).follow(ending))
        return [*_spread(steady, most), *_spread(changing, most)]

    def _telling_apart(self, one: int, other: int) -> Test | None:
        """Returns a test that tells two states apart, or None if there is none."""
        if other in (one, UNSPECIFIED):
            return None
        conformance = self.conformance
        if not conformance.is_feasible:  # A large counter or register shows its state at once.
            return (0,)
        return conformance.separator(one, other) if conformance.distinguishable[one, other] else None

    def _pauses(self) -> Script:
        """Returns a tour that waits in a few states and then goes on, to see that nothing has timed out."""
        (test, *_), script, values = self._tour(2 * _WALK_TICKS), Script(), self.machine.values
        states = states_on(self.machine, test)
        is_plain = (values == values[0]).all(axis=(1, 2))
        # States whose outputs are unlike those of the first are the most telling.
        telling = sorted(dict.fromkeys(states), key=lambda state: state != 0 and is_plain[state])
        paused = [states.index(state) for state in telling[:_MOST_WATCHED_STATES]]
        for at, row in enumerate(test):
            script.add(row, is_watched=at in paused)
            if at < len(test) - 1:
                script.tick([row])
        return script


def titles(machine: Machine, suite: Suite) -> tuple[str, str]:
    """Returns two phrases for a report: one describes the suite's `tests`, and one its `further` tests."""
    if suite.identifies:
        first = "every transition, with the state after it identified"
    else:
        first = f"a tour of {suite.tried.sum():,} of the {machine.specified.sum():,} transitions"
    return first, f"the HSI tests for {counted(suite.state_count, 'state')}"


def assurance(machine: Machine, suite: Suite) -> str:
    """Returns the note that tells a user what passing the whole suite proves, and what it does not."""
    count = len(machine.states)
    if not suite.identifies:
        return (
            f"the tests were cut short to fit the chip's time: they took {suite.tried.sum():,} of the "
            f"{machine.specified.sum():,} transitions, and did not identify the state after each."
        )
    if not suite.state_count:
        return (
            "every transition was followed by inputs that identify the next state, which is not a full proof."
        )
    proof = f"no wrong program with up to {counted(suite.state_count, 'state')} passes these tests."
    if suite.state_count < count:
        return f"{proof} The spec has {count:,} states, but there was no time to allow for so many."
    return f"{proof} The spec has {counted(count, 'state')}."


def _scripts(tests: Sequence[Test]) -> list[Script]:
    return [Script().follow(test) for test in tests]


def _spread(scripts: list[Script], most: int) -> list[Script]:
    """Returns at most `most` of the scripts, evenly spaced."""
    return scripts[:: -(-len(scripts) // most) or 1]
