"""Checks the pins and the clock of a kit that runs a spiking network."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnembed.core.errors import CheckError
from nnembed.core.problem import Bits, Integers
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import Take
from nnembed.core.wording import counted, listed
from nnembed.firmware.manifest import Build
from nnembed.kits.pads import BUSY_KIT_SECONDS, FLOATING, Pads, input_levels
from nnembed.kits.result import CheckName
from nnembed.kits.verify import Answers, Trial
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.classifier.checks import class_pads
from nnembed.programs.classifier.requests import show_class
from nnembed.programs.spiking.expected import live_results
from nnembed.programs.spiking.plan import hertz_of_model
from nnembed.programs.spiking.probes import fitted, typical_takes
from nnembed.programs.spiking.requests import NO_CLASS, LiveStatus, read_inputs, read_status
from nnembed.programs.spiking.sampling import PinPlayer

_PLAYED_ROWS, _PLAYED_SECONDS = 600, 30  # An emulator gets through either in about a second.
_MOST_TAKES = 12
_CABLE_SECONDS = 0.03  # A virtual tester that moves no pin of its own sees the kit's move within this time.
_MOST_TICK_SECONDS = 3  # If a kit's ticks are further apart, the check does not wait to see one come.


class SpikePinChecks:
    """The checks of one kit that has a clock. Each adds its findings to the trial."""

    def __init__(self, trial: Trial[SpikingModel], build: Build) -> None:
        self._trial, self._link, self._model, self._build = trial, trial.link, trial.model, build
        self._hertz = hertz_of_model(trial.model)

    def run(self, before: LiveStatus) -> None:
        """Runs those checks that the trial has the means for, and notes what that leaves out."""
        trial, has_outputs = self._trial, bool(self._build.manifest.outputs)
        self._ticking(before)
        if not has_outputs:
            trial.notes.append("the classes have no pins, so none of theirs was checked.")
        if trial.tester:
            self._one_at_a_time("wiring", trial.tester, "through the tester's wires")
        elif trial.pads:
            self._one_at_a_time("pins", trial.pads, "from outside the chip")
        elif trial.pins and has_outputs:
            self._one_at_a_time("pins", None, "read back by the kit")
        if isinstance(trial.pads, VirtualBoard) and not trial.tester:
            self._in_time(PinPlayer(trial.pads, self._build, self._hertz))
        else:
            inputs = "" if trial.tester or trial.pads else ", and nor were its input pins"
            trial.notes.append(f"the rate of the kit's clock was not checked{inputs}.")

    def _ticking(self, before: LiveStatus) -> None:
        """Demands that the kit has gone on stepping during the checks over serial, and has lost no row."""
        trial, deadline = self._trial, time.monotonic() + self._link.timeout
        is_due = self._hertz * _MOST_TICK_SECONDS >= 1
        while (status := read_status(self._link)).rows == before.rows and is_due:
            if time.monotonic() > deadline:
                raise CheckError("the kit's clock does not tick. Flash it.")
        if status.lost > before.lost:
            trial.problems.append(
                f"the kit lost {counted(status.lost - before.lost, 'row')} during the check."
            )
        elif status.lost:
            trial.notes.append(f"the kit had lost {counted(status.lost, 'row')} before the check.")

    def _one_at_a_time(self, name: CheckName, pads: Pads | None, way: str) -> None:
        """Makes each input the only active one, and asks what the kit reads. Then it lights each class alone.

        With no `pads`, the inputs are left out, and the kit reads its own class pins back.
        """
        manifest = self._build.manifest
        inputs, classes = len(manifest.inputs) if pads else 0, len(manifest.outputs)
        rows = np.eye(inputs + 1 + classes, len(manifest.inputs), dtype=bool)
        rows[inputs:] = False
        chosen = np.array([NO_CLASS] * (inputs + 1) + [*range(classes)])[:, None]
        misreadings = list[str]()

        def blocks() -> Iterator[Answers]:
            for row, lit in zip(rows, chosen, strict=True):
                if fault := self._misread(pads, row) if pads else "":
                    misreadings.append(fault)
                yield self._class_pins(pads, lit), bool(fault)
            show_class(self._link, None)

        sides = " and ".join(
            f"each {side}" for side, count in (("input", inputs), ("class", classes)) if count
        )
        expected = (chosen == np.arange(classes)).astype(np.int64)
        self._trial.gather(name, f"the pin of {sides} alone, {way}", rows, expected, blocks())
        self._trial.diagnoses += misreadings[:1]

    def _class_pins(self, pads: Pads | None, lit: Integers) -> NDArray[Any]:
        """Has the kit light one class or none, and returns the values on its class pins, as one row."""
        read_back = show_class(self._link, lit)[None]
        if not (pads and read_back.size):
            return read_back
        if pads is self._trial.tester:
            pads.apply([], np.empty((1, 0), np.int8), [], _CABLE_SECONDS)
        return np.ma.masked_equal(class_pads(self._build, pads), FLOATING)

    def _misread(self, pads: Pads, row: Bits) -> str:
        """Puts the row on the input pins, and says what the kit reads instead, if it does."""
        wires = self._build.manifest.inputs
        pads.apply([wire.pin for wire in wires], input_levels(wires, row[None]), [], BUSY_KIT_SECONDS)
        if ((seen := read_inputs(self._link)) == row).all():
            return ""
        active, read = (
            listed([wires[at].name for at in np.flatnonzero(values)]) or "no input" for values in (row, seen)
        )
        return f"with {active} active, the kit reads {read} as active"

    def _in_time(self, player: PinPlayer) -> None:
        """Plays takes through the input pads in the chip's own time, and demands the rate and the results."""
        trial, model, length = self._trial, self._model, self._model.take_steps
        most = min(_PLAYED_ROWS, int(_PLAYED_SECONDS * self._hertz))
        if most < 2:
            trial.notes.append("the clock is so slow that no take was played, and its rate was not checked.")
            return
        takes = self._takes_to_play(min(length, most), max(min(most // length, _MOST_TAKES), 1))
        rows = np.concatenate(takes)
        method = f"played through the input pads at {self._hertz:g} Hz, with the time of each reading checked"
        if length > most:
            with player.board.lock, closing(player.pins_after_each(rows.astype(np.int16))) as pins:
                list(pins)
            trial.notes.append(
                f"a take is too long to play, so only {most:,} steps were, and no class was seen."
            )
        elif self._build.manifest.outputs:
            expected = (model.choose(takes)[:, None] == np.arange(len(model.outputs))).astype(np.int64)
            counts, blocks = np.sum(takes, axis=1), player.answers(np.array(takes, np.int16), expected)
            trial.gather("pins", f"{method}; class pads read from outside", counts, expected, blocks, "take")
        else:
            list(player.play(np.array(takes, np.int16)))
        if self._has_live_results(rows):
            trial.notes.append(
                f"the kit read {counted(len(rows), 'played row')} from its pins at "
                f"{player.measured_hertz:.5g} Hz, and its digest of their totals and potentials is right."
            )

    def _takes_to_play(self, steps: int, count: int) -> list[Take]:
        """Returns typical takes, and last one of noise, in which every input counts."""
        typical, rng = typical_takes(self._trial.spec, self._model), np.random.default_rng(0)
        takes = [fitted(typical[at % len(typical)], steps) for at in range(count - 1)]
        return [*takes, rng.random((steps, len(self._model.inputs))) < 0.3]

    def _has_live_results(self, played: Take) -> bool:
        """Tells whether the kit has made the right takes of the played rows, and reports it if not."""
        repeats, trial, model = self._link.repeats, self._trial, self._model
        status = read_status(self._link)
        told = status.chosen, status.digest
        if status.lost:
            trial.problems.append(f"the kit lost {counted(status.lost, 'row')} of those that were played.")
        elif status.rows >= len(played) and told == live_results(model, played, status.rows):
            return True
        elif self._link.repeats > repeats and told == live_results(model, played[-1:], status.rows):
            trial.notes.append("the kit was reset before it could give the totals of the played takes.")
        else:
            trial.problems.append("the kit's totals and potentials are not those of the takes on its pins.")
        return False
