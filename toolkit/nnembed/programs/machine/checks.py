"""Runs the logic, pins and wiring checks of a kit with memory."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from nnembed.core.errors import CheckError
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.problem import Bits, all_rows, row_bits, row_numbers
from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.kits.link.typed import digits, row_line, wrong_reply
from nnembed.kits.pads import Pads, as_row
from nnembed.kits.person import Person
from nnembed.kits.result import Check, CheckName, Findings
from nnembed.kits.verify import Checker, Trial
from nnembed.programs.logic.checks import LogicChecks
from nnembed.programs.machine.behaviour import compare, listing_of
from nnembed.programs.machine.paths import shortest_paths, states_on
from nnembed.programs.machine.requests import (
    explore_kit,
    holds_memory_of,
    present_state,
    set_state,
    start_state,
    transitions,
)
from nnembed.programs.machine.seeded_runs import RunTally, seeded_runs
from nnembed.programs.machine.tour import Leg, arrows, first_entries, tour
from nnembed.programs.machine.walker import Tally, Walker, leg_lines, run_lines

_TOUR_SECONDS = 100.0  # A tour should take no more of the kit's time than this.
_STEPS_A_TRANSITION = 3  # A tour takes about so many, counting the steps between its transitions.
_MOST_RETRIES = 65  # So many transitions are tried in search of a shorter counterexample.
_TYPED_RUNS, _TYPED_RUNS_OF_OLD_KITS = 2, 512  # At most so many runs are typed at a kit.
_TYPED_STEPS = 4  # A typed run has at most so many steps for each run allowed, so that a few runs stay short.


class MachineChecker(Checker[MachineModel]):
    """Checks a kit with memory on every transition or, if they are too many to list, on seeded runs."""

    def check(self, trial: Trial[MachineModel]) -> None:
        """Checks the logic over serial and, if that is right, the pins and wiring as the trial asks.

        The results are added to the trial. Raises CheckError if the kit has another number of inputs or
        outputs.
        """
        model, identity = trial.model, trial.link.identity
        if (len(identity.inputs), len(identity.outputs)) != (len(model.inputs), len(model.outputs)):
            raise CheckError(
                f"the kit runs another machine: its inputs and outputs number {len(identity.inputs)} and "
                f"{len(identity.outputs)}, not {len(model.inputs)} and {len(model.outputs)}. Flash it."
            )
        if (clock := identity.fields.get("clock")) != model.clock:
            problem = f"the kit's clock is {clock}, not {model.clock}. Give that --clock, or flash it."
            trial.problems.append(problem)
        checks: MachineChecks
        if isinstance(trial.spec.problem, Machine):
            checks = ListedChecks(trial, trial.spec.problem)
        elif listing := listing_of(model):
            checks = ListedChecks(trial, listing[0])
        else:
            checks = SeededChecks(trial)
        checks.logic()
        if trial.checks[0].passed and not trial.problems:
            checks.pins_and_wiring()

    def evaluate(self, link: Link, model: MachineModel, values: Sequence[float]) -> dict[str, Any]:
        """Asks the kit for its outputs on one row, in the state that it is in now. It does not tick."""
        row = int(row_numbers(as_row(model.inputs, values)))
        _, (outputs,) = transitions(link, present_state(link), range(row, row + 1))
        return dict(zip(model.outputs, map(int, outputs), strict=True))


class MachineChecks(LogicChecks[MachineModel]):
    """Runs the checks of one kit. A subclass chooses the transitions that they take."""

    asked: str  # These words tell what the logic check asks for.

    def logic(self) -> None:
        """Asks the kit for its transitions over serial, and adds a check of them.

        Any second copy of the network is asked too, and then a few runs are typed as a person would type
        them.
        """
        trial, copies = self._trial, self._link.identity.fields.get("copies")
        method = f"{self.asked} over serial; the kit's state was left alone"
        self._over_serial("logic", "T", method)
        if trial.checks[-1].passed and copies == "2":
            self._over_serial("logic", "E", trial.checks.pop().method)
            if not trial.checks[-1].passed:
                trial.notes.append("the fault lies in the network that answers typed rows. Flash the kit.")
        if trial.checks[-1].passed:
            # If the kit does not count its copies, only typing reaches the one that answers typed rows.
            most = _TYPED_RUNS if copies else _TYPED_RUNS_OF_OLD_KITS
            longest = min(
                (self._link.identity.holds - 1) // max(1, len(trial.model.inputs)), most * _TYPED_STEPS
            )
            replies = (_wrong_typed_reply(self._link, *run) for run in self._typed_runs(most, longest))
            trial.problems += islice(filter(None, replies), 1)

    def from_outside(self, build: Build, pads: Pads, name: CheckName, method: str) -> None:
        """Adds a check that walks through transitions at the pins. The kit is then put back in its state."""
        trial, walker, before = self._trial, Walker(self._link, pads, build), present_state(self._link)
        if not build.manifest.clock:
            method += "; ticks were given over serial, and the kit's own clock was not timed"
        try:
            self._walk(walker, name, method)
        finally:
            with suppress(LinkError):
                walker.let_go()
                set_state(self._link, before)
        if trial.checks[-1].wrong_count:
            trial.notes.append("the kit's logic is right, so check the wires of the signals in these steps.")

    def from_inside(self, build: Build) -> None:
        """Adds a check in which the chip puts each transition's outputs on its pins, and reads them back."""
        method = "output pads read back; the input pads and the clock's were not exercised"
        self._over_serial("pins", "F", method)

    def by_hand(self, build: Build, person: Person) -> None:
        """Fails the trial, since a person cannot be guided through a machine's transitions."""
        self._trial.problems.append("--guided asks for a table's rows. To try this kit by hand, use monitor.")

    @abstractmethod
    def _over_serial(self, name: CheckName, letter: str, method: str) -> None:
        """Adds a check of the transitions that the request `letter` gives."""

    @abstractmethod
    def _typed_runs(self, most: int, longest: int) -> Iterator[tuple[Bits, Bits]]:
        """Yields the inputs and the outputs of a few runs from a reset, of at most `longest` steps."""

    @abstractmethod
    def _walk(self, walker: Walker, name: CheckName, method: str) -> None:
        """Adds a check of the transitions at the pins."""

    def _add(self, findings: Findings) -> None:
        self._trial.checks.append(findings.check)
        self._trial.diagnoses += findings.diagnoses

    def _show(self, name: CheckName, share: float) -> None:
        if self._trial.progress:
            self._trial.progress(name, min(share, 1.0))


class ListedChecks(MachineChecks):
    """Checks a kit against `machine`, transition by transition. The kit may code the states in any way."""

    asked = "every transition asked"

    def __init__(self, trial: Trial[MachineModel], machine: Machine) -> None:
        super().__init__(trial)
        self._machine = machine
        self._kit = machine  # Once the kit has been asked, this is the machine that it turned out to be.

    def _over_serial(self, name: CheckName, letter: str, method: str) -> None:
        trial, machine = self._trial, self._machine
        # A check with no answers stands in the trial meanwhile, in case the kit falls silent.
        trial.checks.append(Check(name, int(machine.specified.sum()), 0, method=method, noun="transition"))
        count = len(machine.states)
        self._kit, _ = explore_kit(self._link, machine, letter, lambda asked: self._show(name, asked / count))
        trial.checks.pop()
        self._add(compare(machine, self._kit).findings(name, method))

    def _typed_runs(self, most: int, longest: int) -> Iterator[tuple[Bits, Bits]]:
        """Each run takes the shortest path to one transition."""
        kit, rows = self._kit, all_rows(len(self._kit.inputs))
        paths = [path for path in shortest_paths(kit, 0).values() if not path or len(path) < longest]
        count = len(paths) * len(rows)
        for number in np.random.default_rng(0).choice(count, min(count, most), replace=False).tolist():
            run = (*paths[number // len(rows)], number % len(rows))
            yield rows[list(run)], kit.values[states_on(kit, run), run]

    def _walk(self, walker: Walker, name: CheckName, method: str) -> None:
        machine = self._machine
        extent, wanted = _extent(machine, _TOUR_SECONDS / (_STEPS_A_TRANSITION * walker.step_seconds))
        tally = Tally(machine, wanted)

        def show() -> None:
            self._show(name, tally.taken.sum() / wanted.sum())

        try:
            legs = tour(machine, wanted)
            if not all(tally.add(leg, walker.walk(leg_lines(machine, leg), show)) for leg in legs):
                _shorten_counterexample(walker, tally, machine)
        finally:
            self._add(tally.findings(name, f"a tour of {extent}: {method}"))


class SeededChecks(MachineChecks):
    """Checks a kit against the model on seeded runs, by its stored values as well as its outputs."""

    asked = "outputs and stored values asked at each tick,"

    def __init__(self, trial: Trial[MachineModel]) -> None:
        """Raises CheckError if the kit cannot be running the model, going by its state after a reset."""
        super().__init__(trial)
        self._runs = seeded_runs(trial.model)
        if not holds_memory_of(self._link, trial.model):
            raise CheckError("the kit runs another machine, which stores other values. Flash it.")
        if start_state(self._link) != self._runs[0].states[0].tobytes():
            raise CheckError("the kit's stored values start otherwise than the model's. Flash it.")

    def _over_serial(self, name: CheckName, letter: str, method: str) -> None:
        with self._tally(name, method) as tally:
            for run in tally:
                for tick, row in enumerate(run.rows):
                    state = run.states[tick].tobytes()
                    (following,), (outputs,) = transitions(self._link, state, range(row, row + 1), letter)
                    is_right = tally.outputs_agree(tick, row, run.before[tick], outputs)
                    if not (is_right and tally.state_agrees(tick + 1, following.tobytes())):
                        break

    def _typed_runs(self, most: int, longest: int) -> Iterator[tuple[Bits, Bits]]:
        run = self._runs[0]
        yield row_bits(run.rows[:longest], len(self._trial.model.inputs)), run.before[:longest]

    def _walk(self, walker: Walker, name: CheckName, method: str) -> None:
        with self._tally(name, f"{method}; stored values asked after each run") as tally:
            for run in tally:
                lines = run_lines(run, len(self._trial.model.inputs))
                seen = walker.walk(lines, start=run.states[0].tobytes())
                if all(
                    tally.outputs_agree((line + 1) // 2, run.rows[line // 2], lines.values[line], outputs)
                    for line, outputs in enumerate(seen)
                ):
                    tally.state_agrees(len(run.rows), walker.state())

    @contextmanager
    def _tally(self, name: CheckName, method: str) -> Iterator[RunTally]:
        """Gives a tally of the runs, and adds its findings when the block ends, even by an error."""
        tally = RunTally(self._trial.model, self._runs, partial(self._show, name))
        try:
            yield tally
        finally:
            self._add(tally.findings(name, method))


def _wrong_typed_reply(link: Link, inputs: Bits, outputs: Bits) -> str | None:
    """Types the inputs of a run from a reset, and returns what is wrong with the reply, or None."""
    text = "".join(digits(row) or "1" for row in inputs)  # With no inputs, any digit is a tick.
    return wrong_reply(link, text, list(map(row_line, inputs, outputs)))


def _extent(machine: Machine, most_transitions: float) -> tuple[str, Bits]:
    """Chooses the fullest tour that fits the limit, and returns its description and its transitions."""
    if machine.specified.sum() <= most_transitions:
        return "every transition", machine.specified
    if (wanted := arrows(machine)).sum() <= most_transitions:
        return "one transition for each arrow of the state diagram", wanted
    return "every state", first_entries(machine)


def _shorten_counterexample(walker: Walker, tally: Tally, machine: Machine) -> None:
    """Tries the transitions nearest to the reset, each by its shortest path, since a tour wanders."""
    paths, specified = shortest_paths(machine, 0), machine.specified
    tests = ([*paths[state], row] for state in paths for row in np.flatnonzero(specified[state]).tolist())
    for rows in islice(tests, _MOST_RETRIES):
        leg = Leg(states_on(machine, rows), rows)
        if len(rows) >= len(tally.counterexample) or not tally.add(leg, walker.walk(leg_lines(machine, leg))):
            return
