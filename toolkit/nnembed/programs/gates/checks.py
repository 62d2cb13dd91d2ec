"""The logic, pins and wiring checks of a kit that runs gates."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnembed.core.problem import Bits, TruthTable, all_rows, row_bits
from nnembed.firmware.manifest import Build
from nnembed.kits.pads import FLOATING, Pinout, resting_row
from nnembed.kits.result import Check, CheckName, compare_rows
from nnembed.kits.verify import Trial
from nnembed.programs.gates.diagnosis import Observation, diagnose
from nnembed.programs.gates.guided import Person, choose_rows, guide
from nnembed.programs.gates.requests import drive_all, read_pads, sweep


def check_gates(trial: Trial) -> None:
    model, build, identity = trial.model, trial.build, trial.link.identity
    kit_inputs, kit_pins = len(identity.inputs), [wire.pin for wire in identity.outputs]
    columns: list[int | None] = list(range(len(kit_pins)))
    if (kit_inputs, len(kit_pins)) != (len(model.inputs), len(model.outputs)):
        trial.problems.append(
            f"the kit runs another function: its inputs and outputs number {kit_inputs} and {len(kit_pins)}, "
            f"not {len(model.inputs)} and {len(model.outputs)}."
        )
        wires = build.manifest.outputs if build else ()
        columns = [kit_pins.index(wire.pin) if wire.pin in kit_pins else None for wire in wires]
        if kit_inputs != len(model.inputs) or columns.count(None) == len(columns):
            return
    table = model.table()
    # A kit that claims to be this very build has no don't-cares: it must equal the model everywhere.
    if isinstance(trial.problem, TruthTable) and not (build and trial.is_same_build):
        table = replace(table, care=trial.problem.care)
    checks = GateChecks(trial, table)
    checks.logic(columns)
    if not (build and trial.has_same_pins):
        return
    if trial.pads:
        checks.on_pins(
            build,
            "pins",
            "pads driven and read from outside the chip",
            drive_all(trial.link, trial.pads, build),
        )
    elif trial.pins:
        checks.own_pins(build)
    if trial.tester:
        method = "wires worked by a tester board, to which a cut output wire reads high"
        checks.on_pins(build, "wiring", method, drive_all(trial.link, trial.tester, build))
    if trial.person:
        checks.wiring_by_person(build, trial.person)


class GateChecks:
    """Each check adds to the trial, even when it ends in a LinkError. `logic` comes first."""

    def __init__(self, trial: Trial, table: TruthTable) -> None:
        self._trial, self._link, self._table = trial, trial.link, table
        self._rows = all_rows(len(table.inputs))
        self._expected = table.values.copy()
        self._engine = table.values  # what the kit's own logic answers, once that is known

    def logic(self, columns: list[int | None]) -> None:
        """`columns` has the place of each output among the kit's, or None where the kit lacks it."""
        lacking = np.array([column is None for column in columns])
        taken = [column or 0 for column in columns]

        def blocks() -> Iterator[NDArray[Any]]:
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
            self._trial.diagnoses.append(
                "the firmware computes another function, whatever the wiring: flash the kit"
            )

    def own_pins(self, build: Build) -> None:
        """As far as a chip can check its pins with nothing attached."""
        method = "output pads and idle input levels read back"
        if build.board.chip.forces_inputs:
            method = f"inputs forced inside the chip, {method}"
        else:
            method += "; the input pads were not exercised"
        self.on_pins(build, "pins", method, sweep(self._link, "F"))
        inputs, _ = read_pads(self._link)
        for wire, value, resting in zip(
            build.manifest.inputs, inputs, resting_row(build.manifest.inputs), strict=True
        ):
            if wire.pull != "external" and value != resting:
                self._trial.problems.append(
                    f"input {wire.name} ({wire.pin}) is stuck at {value:d}, unless its button was held. "
                    "Release every button and switch, and check its wire."
                )

    def wiring_by_person(self, build: Build, person: Person) -> None:
        rows = choose_rows(build, self._engine)
        numbers = np.array(list(rows))
        sample = f"; a sample of the {len(self._rows):,} rows" if len(rows) < len(self._rows) else ""
        method = f"buttons worked and LEDs read by a person{sample}"
        self._trial.checks.append(Check("wiring", len(rows), 0, method=method))
        observed = guide(self._link, build, rows, person)
        assert observed.inputs_seen is not None
        # A row that the buttons did not make is wrong, even if the function hides that from the outputs.
        missed = (observed.inputs_seen != observed.rows).any(axis=1)
        asked, expected = row_bits(numbers, len(self._table.inputs)), self._expected[numbers]
        self._trial.checks[-1] = compare_rows(
            "wiring", asked, expected, observed.outputs, method, numbers=numbers, also_wrong=missed
        )
        for row, seen in zip(observed.rows[missed], observed.inputs_seen[missed], strict=True):
            self._trial.notes.append(f"with the buttons at {_bits(row)}, the kit saw {_bits(seen)}.")
        self._diagnose(build, observed)

    def on_pins(self, build: Build, name: CheckName, method: str, blocks: Iterator[NDArray[Any]]) -> None:
        self._diagnose(build, Observation(self._rows, self._run(name, method, blocks)))

    def _run(self, name: CheckName, method: str, blocks: Iterator[NDArray[Any]]) -> NDArray[np.int8]:
        driven = ((np.ma.masked_equal(block, FLOATING), False) for block in blocks)
        return self._trial.gather(name, method, self._rows, self._expected, driven)

    def _diagnose(self, build: Build, observed: Observation) -> None:
        """Against the kit's own logic, so that wrong firmware is not blamed on the wires."""
        fitting = diagnose(Pinout.of(build), self._engine, observed)
        if not fitting and self._trial.checks[-1].wrong_count and not self._trial.checks[0].wrong_count:
            fitting = ["no single fault gives these rows: look for several, or for a missing ground wire"]
        self._trial.diagnoses += [fault for fault in fitting if fault not in self._trial.diagnoses]


def _bits(row: Bits) -> str:
    return "".join(map(str, row.astype(int)))
