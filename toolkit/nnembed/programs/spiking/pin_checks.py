"""Checks the pins and the clock of a kit that runs a spiking network."""

import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from nnembed.core.problem import Bits, Integers
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import Take
from nnembed.core.wording import counted, listed
from nnembed.firmware.manifest import Build
from nnembed.kits.pads import BUSY_KIT_SECONDS, FLOATING, FROM_OUTSIDE, Pads, input_levels
from nnembed.kits.result import CheckName
from nnembed.kits.verify import Answers, Trial
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.classifier.checks import class_pads
from nnembed.programs.classifier.requests import show_class
from nnembed.programs.spiking.expected import Expected, folded, numbers_in, started
from nnembed.programs.spiking.plan import hertz_of_model
from nnembed.programs.spiking.probes import fitted, typical_takes
from nnembed.programs.spiking.requests import NO_CLASS, LiveStatus, read_inputs, read_status
from nnembed.programs.spiking.sampling import PinPlayer

_PLAYED_ROWS, _PLAYED_SECONDS = 600, 30  # An emulator gets through either in about a second.
_MOST_TAKES = 12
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
            trial.notes.append("the classes have no pins, so only the inputs' could be checked.")
        if pads := trial.tester or trial.pads:
            self._one_at_a_time("wiring" if trial.tester else "pins", pads)
        elif trial.pins and has_outputs:
            self._one_at_a_time("pins", None)
        if isinstance(trial.pads, VirtualBoard) and not trial.tester:
            self._in_time(PinPlayer(trial.pads, self._build, self._hertz))
        else:
            unchecked = "The rate of its clock was" if pads else "Its input pins and its clock's rate were"
            trial.notes.append(f"the kit samples on its own clock. {unchecked} not checked.")

    def _ticking(self, before: LiveStatus) -> None:
        """Demands that the kit has gone on stepping during the checks over serial, and has lost no row."""
        trial, deadline = self._trial, time.monotonic() + self._link.timeout
        while (
            status := read_status(self._link)
        ).rows == before.rows and self._hertz * _MOST_TICK_SECONDS >= 1:
            if time.monotonic() > deadline:
                trial.problems.append("the kit's clock does not tick. Flash it.")
                return
        if status.lost > before.lost:
            trial.problems.append(
                f"the kit lost {counted(status.lost - before.lost, 'row')} during the check."
            )
        elif status.lost:
            trial.notes.append(f"the kit had lost {counted(status.lost, 'row')} before the check.")

    def _one_at_a_time(self, name: CheckName, pads: Pads | None) -> None:
        """Makes each input the only active one, and asks what the kit reads. Then it lights each class alone.

        With no `pads`, the inputs are left out, and the kit reads its own class pins back.
        """
        manifest, trial = self._build.manifest, self._trial
        inputs, classes = len(manifest.inputs) if pads else 0, len(manifest.outputs)
        rows = np.eye(inputs + 1 + classes, len(manifest.inputs), dtype=bool)
        rows[inputs:] = False
        chosen = np.array([NO_CLASS] * (inputs + 1) + [*range(classes)])
        expected, misread = (chosen[:, None] == np.arange(classes)).astype(np.int64), []

        def blocks() -> Iterator[Answers]:
            for row, lit in zip(rows, chosen[:, None], strict=True):
                fault = self._misread(pads, row) if pads else ""
                misread.extend(filter(None, [fault]))
                shown = show_class(self._link, lit)[None] if classes else expected[:1]
                yield (
                    np.ma.masked_equal(class_pads(self._build, pads), FLOATING)
                    if pads and classes
                    else shown,
                    bool(fault),
                )
            show_class(self._link, None)

        sides = " and ".join(["each input"] * bool(inputs) + ["each class"] * bool(classes))
        way = (
            "through the tester's wires" if trial.tester else FROM_OUTSIDE if pads else "class pads read back"
        )
        trial.gather(
            name,
            f"{sides} alone; {way if classes else 'input pads driven from outside'}",
            rows,
            expected,
            blocks(),
        )
        trial.diagnoses += misread[:1]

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
        method = f"played through the input pads, whose every row was read on time at {self._hertz:g} Hz"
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
            what = f"{counted(len(rows), 'step')} were {method}"
            trial.notes.append(f"{what}, and the kit's digest of the totals and potentials is right.")

    def _takes_to_play(self, steps: int, count: int) -> list[Take]:
        """Returns typical takes, and last one of noise, in which every input counts."""
        typical, rng = typical_takes(self._trial.spec, self._model), np.random.default_rng(0)
        takes = [fitted(typical[at % len(typical)], steps) for at in range(count - 1)]
        return [*takes, rng.random((steps, len(self._model.inputs))) < 0.3]

    def _has_live_results(self, played: Take) -> bool:
        """Tells whether the kit has made the right takes of the rows that were played, and reports it if not."""
        repeats, trial = self._link.repeats, self._trial
        status = read_status(self._link)
        if status.lost:
            trial.problems.append(f"the kit lost {counted(status.lost, 'row')} of those that were played.")
        elif status.rows >= len(played) - 1 and status[2:] == self._live_results(played, status.rows):
            return True
        elif self._link.repeats > repeats and status[2:] == self._live_results(played[-1:], status.rows):
            trial.notes.append("the kit was reset before it could give the totals of the played takes.")
        else:
            trial.problems.append("the kit's totals and potentials are not those of the takes on its pins.")
        return False

    def _live_results(self, played: Take, count: int) -> tuple[int, int]:
        """Returns the class and the digest of a kit that has read so many rows. The last played row stays."""
        model, chosen, digest = self._model, NO_CLASS, 0
        rows = played[np.minimum(np.arange(count), len(played) - 1)]
        for first in range(0, count + 1, model.take_steps):
            numbers: Integers = numbers_in(started(model))
            totals: Integers = np.zeros(len(model.outputs), np.int64)
            if len(take := rows[first : first + model.take_steps]):
                expected = Expected.of(model, take)
                numbers, totals = expected.numbers[-1], expected.totals
            digest = folded(digest, [*numbers.ravel().tolist(), *totals.tolist()])
            chosen = int(totals.argmax()) if len(take) == model.take_steps else chosen
        return chosen, digest
