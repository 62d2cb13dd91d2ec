"""Runs the logic, pins and wiring checks of a kit with memory."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from itertools import islice
from typing import Any

import numpy as np

from nnembed.core.errors import CheckError
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.problem import Bits, all_rows, row_numbers
from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.kits.link.typed import digits, row_line, wrong_reply
from nnembed.kits.pads import Pads, as_row
from nnembed.kits.person import Person
from nnembed.kits.result import Check, CheckName
from nnembed.kits.verify import Checker, Trial
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.logic.checks import LogicChecks
from nnembed.programs.machine.behaviour import behaviour_of, compare
from nnembed.programs.machine.paths import shortest_paths, states_on
from nnembed.programs.machine.requests import explore_kit, present_state, set_state, transitions
from nnembed.programs.machine.tour import Leg, arrows, first_entries, tour
from nnembed.programs.machine.walker import Tally, Walker

_TOUR_SECONDS = 100.0  # A tour should take no more of the kit's time than this.
_STEPS_A_TRANSITION = 3  # A tour takes about so many, counting the steps between its transitions.
_MOST_RETRIES = 65  # So many transitions are tried in search of a shorter counterexample.
_TYPED_RUNS, _TYPED_RUNS_OF_OLD_KITS = 2, 512  # At most so many runs are typed at a kit.
_TYPED_STEPS = 4  # A typed run has at most so many steps for each run allowed, so that a few runs stay short.


class MachineChecker(Checker[MachineModel]):
    """Checks a kit with memory on every row, in every state that it can reach."""

    def check(self, trial: Trial[MachineModel]) -> None:
        """Checks every transition over serial and, if all are right, the pins and wiring as the trial asks.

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
        machine = trial.spec.problem if isinstance(trial.spec.problem, Machine) else behaviour_of(model)[0]
        checks = MachineChecks(trial, machine)
        checks.logic()
        if trial.checks[0].passed and not trial.problems:
            checks.pins_and_wiring()

    def evaluate(self, link: Link, model: MachineModel, values: Sequence[float]) -> dict[str, Any]:
        """Asks the kit for its outputs on one row, in the state that it is in now. It does not tick."""
        row = int(row_numbers(as_row(model.inputs, values)))
        _, (outputs,) = transitions(link, present_state(link), range(row, row + 1))
        return dict(zip(model.outputs, map(int, outputs), strict=True))


class MachineChecks(LogicChecks[MachineModel]):
    """Runs the checks of one kit against `machine`, transition by transition."""

    def __init__(self, trial: Trial[MachineModel], machine: Machine) -> None:
        super().__init__(trial)
        self._machine = machine

    def logic(self) -> None:
        """Asks the kit for every transition over serial, and adds a check of them against the machine.

        Any second copy of the network is asked too, and then a few runs are typed as a person would type
        them.
        """
        trial, identity = self._trial, self._link.identity
        method = "every transition asked over serial; the kit's state was left alone"
        kit, copies = self._over_serial("logic", "T", method), identity.fields.get("copies")
        if trial.checks[-1].passed and copies == "2":
            kit = self._over_serial("logic", "E", trial.checks.pop().method)
            if not trial.checks[-1].passed:
                trial.notes.append("the fault lies in the network that answers typed rows. Flash the kit.")
        if trial.checks[-1].passed:
            # If the kit does not count its copies, only typing reaches the one that answers typed rows.
            runs = _typed_runs(kit, identity.holds, _TYPED_RUNS if copies else _TYPED_RUNS_OF_OLD_KITS)
            replies = (wrong_reply(self._link, text, lines) for text, lines in runs)
            trial.problems += islice(filter(None, replies), 1)

    def from_outside(self, build: Build, pads: Pads, name: CheckName, method: str) -> None:
        """Adds a check that tours the transitions at the pins. The kit is then put back in its state."""
        trial, machine = self._trial, self._machine
        walker = Walker(self._link, pads, build, machine)
        extent, wanted = _extent(machine, _TOUR_SECONDS / (_STEPS_A_TRANSITION * walker.step_seconds))
        if not build.manifest.clock:
            method += "; ticks were given over serial, and the kit's own clock was not timed"
        tally, before = Tally(machine, wanted), present_state(self._link)

        def show() -> None:
            self._show(name, tally.taken.sum() / wanted.sum())

        try:
            with pads.hurrying() if isinstance(pads, VirtualBoard) and walker.is_debounced else nullcontext():
                if not all(tally.add(leg, walker.walk(leg, show)) for leg in tour(machine, wanted)):
                    _shorten_counterexample(walker, tally, machine)
        finally:
            check, diagnoses = tally.findings(name, f"a tour of {extent}: {method}")
            trial.checks.append(check)
            trial.diagnoses += diagnoses
            with suppress(LinkError):
                walker.let_go()
                set_state(self._link, before)
        if tally.counterexample:
            trial.notes.append("the kit's logic is right, so check the wires of the signals in these steps.")

    def from_inside(self, build: Build) -> None:
        """Adds a check in which the chip puts each transition's outputs on its pins, and reads them back."""
        method = "output pads read back; the input pads and the clock's were not exercised"
        self._over_serial("pins", "F", method)

    def by_hand(self, build: Build, person: Person) -> None:
        """Fails the trial, since a person cannot be guided through a machine's transitions."""
        self._trial.problems.append("--guided asks for a table's rows. To try this kit by hand, use monitor.")

    def _over_serial(self, name: CheckName, letter: str, method: str) -> Machine:
        """Adds a check of every transition, and returns the machine that the kit turned out to be."""
        trial, machine = self._trial, self._machine
        # A check with no answers stands in the trial meanwhile, in case the kit falls silent.
        trial.checks.append(Check(name, int(machine.specified.sum()), 0, method=method, noun="transition"))
        count = len(machine.states)
        kit, _ = explore_kit(self._link, machine, letter, lambda asked: self._show(name, asked / count))
        trial.checks[-1], diagnoses = compare(machine, kit).findings(name, method)
        trial.diagnoses += diagnoses
        return kit

    def _show(self, name: CheckName, share: float) -> None:
        if self._trial.progress:
            self._trial.progress(name, min(share, 1.0))


def _typed_runs(kit: Machine, line_chars: int, most: int) -> Iterator[tuple[str, list[str]]]:
    """Yields lines to type, with their replies. Each takes the shortest path to one transition."""
    rows = all_rows(len(kit.inputs))
    longest = min((line_chars - 1) // max(1, len(kit.inputs)), most * _TYPED_STEPS)
    paths = [path for path in shortest_paths(kit, 0).values() if not path or len(path) < longest]
    count = len(paths) * len(rows)
    for number in np.random.default_rng(0).choice(count, min(count, most), replace=False).tolist():
        run = (*paths[number // len(rows)], number % len(rows))
        text = "".join(digits(rows[row]) or "1" for row in run)  # With no inputs, any digit is a tick.
        yield text, list(map(row_line, rows[list(run)], kit.values[states_on(kit, run), run]))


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
        if len(rows) >= len(tally.counterexample) or not tally.add(leg, walker.walk(leg)):
            return
