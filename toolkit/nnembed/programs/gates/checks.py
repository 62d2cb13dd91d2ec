"""Runs the logic, pins and wiring checks of a kit of gates."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import Bits, TruthTable, all_rows, row_numbers
from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link
from nnembed.kits.link.typed import digits, row_line, type_line, wrong_reply
from nnembed.kits.pads import FLOATING, Levels, Pads, Pinout, as_row, resting_row
from nnembed.kits.person import Person
from nnembed.kits.result import Check, CheckName, compare_rows
from nnembed.kits.verify import Checker, Trial
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.gates.diagnosis import Observation, diagnose
from nnembed.programs.gates.guided import choose_rows, guide
from nnembed.programs.gates.plan import has_inlined_copy
from nnembed.programs.logic.checks import LogicChecks
from nnembed.programs.logic.requests import ask, drive, drive_all, read_pads, sweep

# At most so many rows are typed at a kit. Typing 4,096 takes about ten seconds.
_TYPED_ROWS, _TYPED_ROWS_OF_OLD_KITS = 4, 4096
_START_SECONDS = 0.1  # A kit's outputs follow its inputs this long after a reset.
_EMULATING = threading.Lock()
_emulated_answers: dict[bytes, Levels] = {}  # Only the last image's answers are kept.


class GateChecker(Checker[Model]):
    """Checks a kit of gates on every row."""

    def check(self, trial: Trial[Model]) -> None:
        """Checks the kit's outputs on every row over serial, and then its pins and wiring if the trial asks.

        The results are added to the trial, with a problem if the kit has another number of inputs or outputs.
        """
        model, build, identity = trial.model, trial.build, trial.link.identity
        kit_inputs, kit_pins = len(identity.inputs), [wire.pin for wire in identity.outputs]
        columns: list[int | None] = list(range(len(kit_pins)))
        if (kit_inputs, len(kit_pins)) != (len(model.inputs), len(model.outputs)):
            trial.problems.append(
                f"the kit runs another function: its inputs and outputs number {kit_inputs} and "
                f"{len(kit_pins)}, not {len(model.inputs)} and {len(model.outputs)}."
            )
            wires = build.manifest.outputs if build else ()
            columns = [kit_pins.index(wire.pin) if wire.pin in kit_pins else None for wire in wires]
            if kit_inputs != len(model.inputs) or columns.count(None) == len(columns):
                return
        table = model.table()
        # A kit that claims to be this very build has no don't-cares: it must equal the model everywhere.
        if isinstance(trial.spec.problem, TruthTable) and not (build and trial.is_same_build):
            table = replace(table, care=trial.spec.problem.care)
        checks = GateChecks(trial, table)
        checks.logic(columns)
        if trial.checks[-1].passed and not trial.problems:
            checks.other_copies()
        checks.pins_and_wiring()

    def evaluate(self, link: Link, model: Model, values: Sequence[float]) -> dict[str, Any]:
        """Asks the kit over serial for its outputs on one row, and returns them by name."""
        (outputs,) = ask(link, int(row_numbers(as_row(model.inputs, values))), 1)
        return dict(zip(model.outputs, map(int, outputs), strict=True))


class GateChecks(LogicChecks[Model]):
    """Runs the checks of one kit against `table`, row by row. Call `logic` before the others."""

    def __init__(self, trial: Trial[Model], table: TruthTable) -> None:
        super().__init__(trial)
        self._table, self._rows = table, all_rows(len(table.inputs))
        self._expected = table.values.copy()
        self._engine = table.values  # `logic` replaces these values with what the kit's engine answers.

    def logic(self, columns: list[int | None]) -> None:
        """Asks the kit for its outputs on every row over serial, and adds a check of them against the table.

        `columns` has the place of each output among the kit's, or None where the kit lacks it.
        """
        lacking = np.array([column is None for column in columns])
        taken = [column or 0 for column in columns]

        def blocks() -> Iterator[Levels]:
            first = 0
            for block in sweep(self._link):
                lines, got = slice(first, first + len(block)), block[:, taken]
                np.copyto(self._expected[lines], got, where=~self._table.care[lines])
                first = lines.stop
                yield np.where(lacking, FLOATING, got)

        self._engine = self._run("logic", "rows sent over serial; the pins were left alone", blocks()) == 1
        if free := (self._expected != self._table.values).any(axis=1).sum():
            self._trial.notes.append(f"the kit differs from the model on {free:,} of the don't-care rows.")
        if self._trial.checks[-1].wrong_count:
            diagnosis = "the firmware computes another function, whatever the wiring: flash the kit"
            self._trial.diagnoses.append(diagnosis)

    def other_copies(self) -> None:
        """Extends a logic check that has passed to the firmware's other copies of the network.

        Besides the copy that `logic` asks, one may answer typed rows, and one may be inlined in the loop over
        the pins. Faults are added to the trial.
        """
        trial, build = self._trial, self._trial.build
        copies = self._link.identity.fields.get("copies")
        if copies == "2":
            self._another_copy("the network that answers typed rows", sweep(self._link, "E"))
        if build and trial.is_same_build and has_inlined_copy(build) and not (trial.pads or trial.tester):
            self._another_copy("the pin loop's copy of the network, run in an emulator,", _emulated(build))
        # If the kit does not count its copies, only typing reaches the one that answers typed rows.
        if trial.checks[-1].passed:
            self._type_rows(_TYPED_ROWS if copies else _TYPED_ROWS_OF_OLD_KITS)

    def _another_copy(self, copy: str, blocks: Iterator[Bits | Levels]) -> None:
        """Runs the logic check again on another copy of the network, unless it has already failed."""
        checks = self._trial.checks
        if checks[-1].passed:
            self._run("logic", checks.pop().method, blocks)
            if checks[-1].wrong_count:
                self._trial.diagnoses.append(f"{copy} differs from the engine: flash the kit")

    def _type_rows(self, most: int) -> None:
        """Types `t` for the whole table if it has at most `most` rows, and otherwise a seeded sample."""
        count = len(self._rows)
        numbers = np.random.default_rng(0).choice(count, min(count, most), replace=False)
        lines = {digits(self._rows[at]): row_line(self._rows[at], self._engine[at]) for at in numbers}
        shown = set(type_line(self._link, "t", [*lines.values()])) if count <= most else set()
        # The first row is typed in any case, since `t` does not show how the kit reads one.
        for at, (row, line) in enumerate(lines.items()):
            if (at == 0 or line not in shown) and (problem := wrong_reply(self._link, row, [line])):
                self._trial.problems.append(problem)
                return
        if count > most == _TYPED_ROWS_OF_OLD_KITS:
            note = f"only {most:,} rows were typed. Flash the kit to have all of them checked."
            self._trial.notes.append(note)

    def from_outside(self, build: Build, pads: Pads, name: CheckName, method: str) -> None:
        outputs = self._run(name, method, drive_all(self._link, pads, build))
        self._diagnose(build, Observation(self._rows, outputs))

    def from_inside(self, build: Build) -> None:
        """Adds a check in which the chip reads its output pads back, and reports any input that is stuck."""
        method = "output pads and idle input levels read back"
        if build.board.chip.forces_inputs:
            method = f"inputs forced inside the chip, {method}"
        else:
            method += "; the input pads were not exercised"
        self._diagnose(build, Observation(self._rows, self._run("pins", method, sweep(self._link, "F"))))
        wires, (values, _) = build.manifest.inputs, read_pads(self._link)
        for wire, value, resting in zip(wires, values, resting_row(wires), strict=True):
            if wire.pull != "external" and value != resting:
                self._trial.problems.append(
                    f"input {wire.name} ({wire.pin}) is stuck at {value:d}, unless its button was held. "
                    "Release every button and switch, and check its wire."
                )

    def by_hand(self, build: Build, person: Person) -> None:
        rows = choose_rows(build, self._engine)
        numbers = np.array(list(rows))
        sample = f"; a sample of the {len(self._rows):,} rows" if len(rows) < len(self._rows) else ""
        method = f"buttons worked and LEDs read by a person{sample}"
        self._trial.checks.append(Check("wiring", len(rows), 0, method=method))
        observed = guide(self._link, build, rows, person)
        assert observed.inputs_seen is not None
        # A row that the buttons did not make is wrong, even if the function hides that from the outputs.
        missed = (observed.inputs_seen != observed.rows).any(axis=1)
        asked, expected = self._rows[numbers], self._expected[numbers]
        self._trial.checks[-1] = compare_rows(
            "wiring", asked, expected, observed.outputs, method, numbers=numbers, also_wrong=missed
        )
        for row, seen in zip(observed.rows[missed], observed.inputs_seen[missed], strict=True):
            self._trial.notes.append(f"with the buttons at {digits(row)}, the kit saw {digits(seen)}.")
        self._diagnose(build, observed)

    def _run(self, name: CheckName, method: str, blocks: Iterator[Bits | Levels]) -> Levels:
        """Adds a check of the outputs in `blocks`, which cover every row in order, and returns them."""
        driven = ((np.ma.masked_equal(block, FLOATING), False) for block in blocks)
        return self._trial.gather(name, method, self._rows, self._expected, driven)

    def _diagnose(self, build: Build, observed: Observation) -> None:
        """Names the wiring faults that fit the observation.

        It goes by the kit's own logic, so that wrong firmware is not blamed on the wires.
        """
        fitting = diagnose(Pinout.of(build), self._engine, observed)
        if not fitting and self._trial.checks[-1].wrong_count and not self._trial.checks[0].wrong_count:
            fitting = ["no single fault gives these rows: look for several, or for a missing ground wire"]
        self._trial.diagnoses += [fault for fault in fitting if fault not in self._trial.diagnoses]


def _emulated(build: Build) -> Iterator[Levels]:
    """Yields the image's outputs on virtual pins, since a real kit cannot work its own inputs.

    The emulator runs only once, however many kits have the image.
    """
    with _EMULATING:
        if build.flash not in _emulated_answers:
            with VirtualBoard(Pinout.of(build), build.flash) as board:
                rows = all_rows(len(build.model.inputs))
                drive(board, build, rows[:1], _START_SECONDS)
                _emulated_answers.clear()
                _emulated_answers[build.flash] = drive(board, build, rows)
        answers = _emulated_answers[build.flash]
    yield answers
