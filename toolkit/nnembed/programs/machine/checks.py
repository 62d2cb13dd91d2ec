"""The logic, pins and wiring checks of a kit with memory."""

from collections.abc import Callable, Iterator, Sequence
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
from nnembed.kits.pads import BUSY_KIT_SECONDS, Levels, Pads, as_row, input_levels, output_values, resting_row
from nnembed.kits.result import Check, CheckName
from nnembed.kits.verify import Checker, Trial
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.machine.behaviour import behaviour_of, compare
from nnembed.programs.machine.judge.conformance import shortest_ways, states_on
from nnembed.programs.machine.requests import explore_kit, present_state, set_state, start_state, transitions
from nnembed.programs.machine.tour import Leg, arrows, pin_rows, tour, ways_in
from nnembed.programs.machine.walker import Tally

_TOUR_SECONDS = 100.0  # of the kit's time
_STEPS_A_TRANSITION = 3  # about, with the ways between them
_BLOCK_STEPS = 32
_MOST_RETRIES = 64  # of shorter ways to a wrong output
_TYPED_RUNS, _TYPED_RUNS_OF_OLD_KITS = 2, 512
_TYPED_STEPS = 4  # This limits the steps for each run, so that a few runs stay short.


class MachineChecker(Checker[MachineModel]):
    """Checks a kit with memory on every row, in every state that it can reach."""

    def check(self, trial: Trial[MachineModel]) -> None:
        model, build, identity = trial.model, trial.build, trial.link.identity
        if (len(identity.inputs), len(identity.outputs)) != (len(model.inputs), len(model.outputs)):
            raise CheckError(
                f"the kit runs another machine: its inputs and outputs number {len(identity.inputs)} and "
                f"{len(identity.outputs)}, not {len(model.inputs)} and {len(model.outputs)}. Flash it."
            )
        if identity.fields.get("clock") != model.clock:
            trial.problems.append(
                f"the kit's clock is {identity.fields.get('clock')}, not {model.clock}. "
                f"Give that --clock, or flash it."
            )
        machine = trial.spec.problem if isinstance(trial.spec.problem, Machine) else behaviour_of(model)[0]
        _logic(trial, machine)
        if trial.problems or not (build and trial.has_same_pins and trial.checks[0].passed):
            return
        if trial.pads:
            _on_pins(trial, machine, build, trial.pads, "pins", "pads driven and read from outside the chip")
        elif trial.pins:
            method = "output pads read back; the input pads and the clock's were not exercised"
            _over_serial(trial, machine, "pins", "F", method)
        if trial.tester:
            _on_pins(trial, machine, build, trial.tester, "wiring", "wires worked by a tester board")
        if trial.person:
            trial.problems.append("--guided asks for a table's rows. To try this kit by hand, use monitor.")

    def evaluate(self, link: Link, model: MachineModel, values: Sequence[float]) -> dict[str, Any]:
        """Asks for the kit's answer in the state that it is in now."""
        row = int(row_numbers(as_row(model.inputs, values)))
        _, (outputs,) = transitions(link, present_state(link), range(row, row + 1))
        return dict(zip(model.outputs, map(int, outputs), strict=True))


def _logic(trial: Trial[MachineModel], machine: Machine) -> None:
    """Asks the engine for every transition, and then the network, if typed rows go to a second copy."""
    method = "every transition asked over serial; the kit's state was left alone"
    kit = _over_serial(trial, machine, "logic", "T", method)
    copies = trial.link.identity.fields.get("copies")
    if trial.checks[-1].passed and copies == "2":
        trial.checks.pop()
        kit = _over_serial(trial, machine, "logic", "E", method)
        if not trial.checks[-1].passed:
            trial.notes.append("the fault lies in the network that answers typed rows. Flash the kit.")
    if trial.checks[-1].passed:
        # A release that does not count its copies gives no other way to the one that answers typed rows.
        runs = _runs(kit, trial.link.identity.holds, _TYPED_RUNS if copies else _TYPED_RUNS_OF_OLD_KITS)
        replies = (wrong_reply(trial.link, text, lines) for text, lines in runs)
        trial.problems += islice(filter(None, replies), 1)


def _runs(kit: Machine, line_chars: int, most: int) -> Iterator[tuple[str, list[str]]]:
    """Gives lines to type, with their replies. Each takes the shortest way from a reset to one transition."""
    rows = all_rows(len(kit.inputs))
    longest = min((line_chars - 1) // max(1, len(kit.inputs)), most * _TYPED_STEPS)
    ways = [way for way in shortest_ways(kit, 0).values() if not way or len(way) < longest]
    count = len(ways) * len(rows)
    for number in np.random.default_rng(0).choice(count, min(count, most), replace=False).tolist():
        run = (*ways[number // len(rows)], number % len(rows))
        text = "".join(digits(rows[row]) or "1" for row in run)  # With no inputs, any digit is a tick.
        yield text, list(map(row_line, rows[list(run)], kit.values[states_on(kit, run), run]))


def _over_serial(
    trial: Trial[MachineModel], machine: Machine, name: CheckName, letter: str, method: str
) -> Machine:
    """Adds a check of every transition, and returns the machine that the kit turned out to be."""

    def show(states: int) -> None:
        if trial.progress:
            trial.progress(name, min(states / len(machine.states), 1.0))

    trial.checks.append(
        Check(name, int(machine.specified.sum()), 0, method=method, noun="transition")
    )  # in case it falls silent
    kit, _ = explore_kit(trial.link, machine, letter, show)
    trial.checks[-1], diagnoses = compare(machine, kit).findings(name, method)
    trial.diagnoses += diagnoses
    return kit


def _on_pins(
    trial: Trial[MachineModel], machine: Machine, build: Build, pads: Pads, name: CheckName, method: str
) -> None:
    """The kit is put back in the state that it was in."""
    walker = _Walker(trial.link, pads, build, machine)
    extent, wanted = _extent(machine, _TOUR_SECONDS / (_STEPS_A_TRANSITION * walker.step_seconds))
    if not build.manifest.clock:
        method += "; ticks were given over serial, and the kit's own clock was not timed"
    tally, before = Tally(machine, wanted), present_state(trial.link)

    def show() -> None:
        if trial.progress:
            trial.progress(name, min(tally.taken.sum() / wanted.sum(), 1.0))

    try:
        with pads.hurrying() if isinstance(pads, VirtualBoard) and walker.is_slow else nullcontext():
            if not all(tally.add(leg, walker.walk(leg, show)) for leg in tour(machine, wanted)):
                _seek_shorter_way(walker, tally, machine)
    finally:
        check, diagnoses = tally.findings(name, f"a tour of {extent}: {method}")
        trial.checks.append(check)
        trial.diagnoses += diagnoses
        with suppress(LinkError):
            walker.let_go()
            set_state(trial.link, before)
    if tally.way:
        trial.notes.append(
            "the kit's logic is right, so look at the wires of the signals that this way uses."
        )


def _extent(machine: Machine, most_transitions: float) -> tuple[str, Bits]:
    if machine.specified.sum() <= most_transitions:
        return "every transition", machine.specified
    if (wanted := arrows(machine)).sum() <= most_transitions:
        return "one transition for each arrow of the state diagram", wanted
    return "every state", ways_in(machine)


def _seek_shorter_way(walker: "_Walker", tally: Tally, machine: Machine) -> None:
    """A tour wanders. So the transitions nearest to the reset are tried again, each by its shortest way."""
    legs = [Leg([0], [row]) for row in np.flatnonzero(machine.specified[0]).tolist()]
    reached = {0, -1}
    for tried, leg in enumerate(legs):
        if tried > _MOST_RETRIES or len(leg.rows) >= len(tally.way) or not tally.add(leg, walker.walk(leg)):
            return
        if (state := int(machine.successors[leg.states[-1], leg.rows[-1]])) not in reached:
            reached.add(state)
            rows = np.flatnonzero(machine.specified[state]).tolist()
            legs += (Leg([*leg.states, state], [*leg.rows, row]) for row in rows)


class _Walker:
    def __init__(self, link: Link, pads: Pads, build: Build, machine: Machine) -> None:
        self._link, self._pads, self._machine = link, pads, machine
        self._has_clock = bool(build.manifest.clock)
        self._wires, self._outputs = (
            (*build.manifest.inputs, *build.manifest.controls),
            build.manifest.outputs,
        )
        # Another build has promised nothing. A debounced wait may also end a tick or two late, in a hurry.
        is_promised = link.identity.build_id == build.manifest.build_id
        self.is_slow = any(wire.debounce_ms for wire in self._wires)
        is_exact = is_promised and self._has_clock and not self.is_slow
        self._state = b""
        self._settle = build.settle_seconds + BUSY_KIT_SECONDS * (not is_exact)
        self.step_seconds = 2 * max(self._settle, 0.001) if self._has_clock else 0.05

    def walk(self, leg: Leg, show: Callable[[], None] = lambda: None) -> Levels:
        """The outputs for the lines of `pin_rows`, up to the block in which one is wrong."""
        rows, values, care = pin_rows(self._machine, leg)
        self._hold(
            rows[:1], BUSY_KIT_SECONDS
        )  # first, or a clock that is still active would count as an edge
        self._state = set_state(self._link, start_state(self._link), holds=True)
        self._hold(rows[:1], BUSY_KIT_SECONDS)  # the promised latency holds with serial idle
        seen = []
        for first in range(0, len(rows), 2 * _BLOCK_STEPS):
            lines = slice(first, first + 2 * _BLOCK_STEPS)
            seen.append(self._hold(rows[lines]) if self._has_clock else self._tick_over_serial(rows[lines]))
            show()
            if (care[lines] & (seen[-1] != values[lines])).any():
                break
        return np.concatenate(seen)

    def let_go(self) -> None:
        self._hold(resting_row(self._wires)[None], BUSY_KIT_SECONDS)

    def _tick_over_serial(self, rows: Bits) -> Levels:
        seen = []
        for row in rows:
            if row[-1]:
                self._state = set_state(self._link, self._state, ticks=True, holds=True)
            seen.append(self._hold(row[None]))
        return np.concatenate(seen)

    def _hold(self, rows: Bits, extra_seconds: float = 0.0) -> Levels:
        levels = input_levels(self._wires, rows[:, : len(self._wires)])
        inputs, outputs = ([wire.pin for wire in side] for side in (self._wires, self._outputs))
        return output_values(
            self._outputs, self._pads.apply(inputs, levels, outputs, self._settle + extra_seconds)
        )
