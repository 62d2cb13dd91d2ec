"""The logic, pins and wiring checks of a kit that runs gates."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnembed.firmware.manifest import Build
from nnembed.kits.diagnosis import Observation, diagnose
from nnembed.kits.guided import Person, choose_rows, guide
from nnembed.kits.link import Link
from nnembed.kits.pads import FLOATING, Pads
from nnembed.kits.result import Check, CheckName, compare_rows
from nnembed.kits.rows import drive_all, read_pads, resting_row, sweep
from nnembed.problem import Bits, TruthTable, all_rows, row_bits

Progress = Callable[[str, float], None]  # gets a check's name and the fraction of it that is done
# What some rows gave, masked where nothing was driven, and which of them went wrong in another way.
Block = tuple[NDArray[Any], NDArray[np.bool_] | bool]

_OWN_PINS_METHODS = {
    "rp2040": "inputs forced inside the chip, output pads and idle input levels read back",
    "avr": "output pads and idle input levels read back; the input pads were not exercised",
}


@dataclass
class Findings:
    """Grows as the checks run, so that nothing is lost when a kit falls silent."""

    checks: list[Check] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    diagnoses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def gather(
        self,
        name: CheckName,
        method: str,
        rows: NDArray[Any],
        expected: NDArray[Any],
        blocks: Iterable[Block],
        progress: Progress | None,
    ) -> NDArray[Any]:
        """Adds a check of as many rows as the kit answers, and returns those answers."""
        got = np.ma.zeros(expected.shape, np.result_type(expected, np.int8))
        also_wrong, answered = np.zeros(len(rows), bool), 0
        try:
            for block, wrong in blocks:
                lines = slice(answered, answered + len(block))
                got[lines], also_wrong[lines], answered = block, wrong, lines.stop
                if progress:
                    progress(name, answered / len(rows))
        finally:
            self.checks.append(
                compare_rows(name, rows, expected, got[:answered], method, also_wrong=also_wrong[:answered])
            )
        return np.ma.filled(got, FLOATING)


class GateChecks:
    """Each check adds to `findings`, even when it ends in a LinkError. `logic` comes first."""

    def __init__(self, link: Link, table: TruthTable, findings: Findings, progress: Progress | None) -> None:
        self._link, self._table, self._findings, self._progress = link, table, findings, progress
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
            self._findings.notes.append(f"the kit differs from the model on {free:,} of the don't-care rows.")

    def own_pins(self, build: Build) -> None:
        """As far as a chip can check its pins with nothing attached."""
        self._run_on_pins(build, "pins", _OWN_PINS_METHODS[build.board.chip.family], sweep(self._link, "F"))
        inputs, _ = read_pads(self._link)
        for wire, value, resting in zip(build.manifest.inputs, inputs, resting_row(build), strict=True):
            if wire.pull != "external" and value != resting:
                self._findings.problems.append(
                    f"input {wire.name} ({wire.pin}) is stuck at {value:d}, unless its button was held. "
                    "Release every button and switch, and check its wire."
                )

    def pins_from_outside(self, build: Build, pads: Pads) -> None:
        self._run_on_pins(
            build, "pins", "pads driven and read from outside the chip", drive_all(self._link, pads, build)
        )

    def wiring_by_tester(self, build: Build, tester: Pads) -> None:
        self._run_on_pins(
            build,
            "wiring",
            "wires worked by a tester board, to which a cut output wire reads high",
            drive_all(self._link, tester, build),
        )

    def wiring_by_person(self, build: Build, person: Person) -> None:
        rows = choose_rows(build, self._engine)
        numbers = np.array(list(rows))
        sample = f"; a sample of the {len(self._rows):,} rows" if len(rows) < len(self._rows) else ""
        method = f"buttons worked and LEDs read by a person{sample}"
        self._findings.checks.append(Check("wiring", len(rows), 0, method=method))
        observed = guide(self._link, build, rows, person)
        assert observed.inputs_seen is not None
        # A row that the buttons did not make is wrong, even if the function hides that from the outputs.
        missed = (observed.inputs_seen != observed.rows).any(axis=1)
        asked, expected = row_bits(numbers, len(self._table.inputs)), self._expected[numbers]
        self._findings.checks[-1] = compare_rows(
            "wiring", asked, expected, observed.outputs, method, numbers=numbers, also_wrong=missed
        )
        for row, seen in zip(observed.rows[missed], observed.inputs_seen[missed], strict=True):
            self._findings.notes.append(f"with the buttons at {_bits(row)}, the kit saw {_bits(seen)}.")
        self._diagnose(build, observed)

    def _run_on_pins(
        self, build: Build, name: CheckName, method: str, blocks: Iterator[NDArray[Any]]
    ) -> None:
        self._diagnose(build, Observation(self._rows, self._run(name, method, blocks)))

    def _run(self, name: CheckName, method: str, blocks: Iterator[NDArray[Any]]) -> NDArray[np.int8]:
        driven = ((np.ma.masked_equal(block, FLOATING), False) for block in blocks)
        return self._findings.gather(name, method, self._rows, self._expected, driven, self._progress)

    def _diagnose(self, build: Build, observed: Observation) -> None:
        """Against the kit's own logic, so that wrong firmware is not blamed on the wires."""
        fitting = diagnose(build.manifest, self._engine, observed)
        if not fitting and self._findings.checks[-1].wrong_count and not self._findings.checks[0].wrong_count:
            fitting = ["no single fault gives these rows: look for several, or for a missing ground wire"]
        self._findings.diagnoses += [fault for fault in fitting if fault not in self._findings.diagnoses]


def _bits(row: Bits) -> str:
    return "".join(map(str, row.astype(int)))
