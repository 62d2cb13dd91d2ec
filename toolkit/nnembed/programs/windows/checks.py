"""Checks the features, the network, the sampling and the pins of a kit that classifies windows."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nnembed.core.errors import CheckError, InputError
from nnembed.core.problem import Integers
from nnembed.core.scaling import FEATURE_RANGE
from nnembed.core.window_features import features_of
from nnembed.core.window_model import WindowModel
from nnembed.core.wording import counted
from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import FLOATING
from nnembed.kits.verify import Answers, Checker, Trial, require_kind
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.classifier.checks import class_pads
from nnembed.programs.classifier.requests import show_class, verdicts
from nnembed.programs.classifier.vectors import boundary_rows
from nnembed.programs.windows.plan import sensing_of, sensor_fields, sensor_troubles, shape_fields
from nnembed.programs.windows.player import SensorPlayer
from nnembed.programs.windows.requests import SensorState, Status, class_of, classify, read_status
from nnembed.programs.windows.samples import extreme_windows, random_windows, recorded_windows, taking_turns
from nnembed.programs.windows.sampling import name_of, windows_of
from nnembed.programs.windows.sensing import Counts, Sensing

_SENT_COUNTS = 3000  # A serial line carries windows of so many counts in about a second and a half.
_MOST_WINDOWS = 12
_RANDOM_ROWS, _BOUNDARY_ROWS = 12, 12  # So many rows of scaled features go straight to the network.
_PLAYED_ROWS = 600  # A virtual sensor gives so many in about a second.
_MOST_ROW_SECONDS = 3  # If a kit's rows are further apart, the check does not wait to see one come.


class WindowChecker(Checker[WindowModel]):
    """Checks a kit's features and scores, bit for bit, and its sampling as far as that can be seen."""

    def check(self, trial: Trial[WindowModel]) -> None:
        """Checks the logic over serial, then the sensor, and then, if asked, the pins."""
        self.require_same_shape(trial.link, trial.model)
        checks, build = WindowChecks(trial), trial.build
        before = read_status(trial.link, trial.model)
        checks.logic()
        if not (build and trial.has_same_pins):
            return
        sensing = sensing_of(build)
        is_sampling = sensing and checks.sensor(sensing, before)
        if sensing and is_sampling and isinstance(trial.pads, VirtualBoard):
            checks.through_sensor(SensorPlayer(trial.pads, build, trial.model.window.hertz or 0, sensing))
            return
        if sensing and is_sampling:
            trial.notes.append(_unchecked(trial.link))
        if trial.pads or trial.pins:
            checks.class_pins(build)

    def evaluate(self, link: Link, model: WindowModel, values: Sequence[Any]) -> dict[str, Any]:
        """Has the kit classify one window of each axis's readings, and returns {label: the class's name}."""
        windows = windows_of(model.window, values)
        if len(values[0]) != model.window.rows:
            raise InputError(f"a window has {model.window.rows:,} rows, not {len(values[0]):,}.")
        return {model.label: name_of(model, classify(link, model, windows[0]).chosen)}

    def input_names(self, model: WindowModel) -> Sequence[str]:
        return [axis.name for axis in model.window.axes]

    def require_same_shape(self, link: Link, model: WindowModel) -> None:
        require_kind(link.identity, self.spec.program_kind)
        if difference := link.identity.difference(shape_fields(model)):
            raise CheckError(f"the kit runs another model, with {difference}. Flash it.")


class WindowChecks:
    """The checks of one kit. Each adds its findings to the trial, even when it ends in a CheckError."""

    def __init__(self, trial: Trial[WindowModel]) -> None:
        self._trial, self._link, self._model = trial, trial.link, trial.model
        self._rng = np.random.default_rng(0)
        self._recorded = recorded_windows(trial.spec, trial.model, self._rng)
        self._random = random_windows(trial.model, self._rng)

    def logic(self) -> None:
        """Sends windows, and then rows of scaled features, and demands every feature, score and class."""
        model, faults = self._model, dict[str, None]()
        count = min(_SENT_COUNTS // self._random[0].size, _MOST_WINDOWS)
        recorded = taking_turns(model, self._recorded, count * 2 // 3)
        random = taking_turns(model, self._random, count)[: max(count - len(recorded), 2)]
        windows = np.concatenate([recorded, random, extreme_windows(model, self._rng)])
        own = self._features_of(windows)
        rows = np.concatenate([own, self._further_rows(own)])
        expected = model.scores(rows)

        def replies() -> Iterator[tuple[Integers, int, Integers]]:
            yield from (classify(self._link, model, window) for window in windows)
            further = rows[len(windows) :]
            blocks = (zip(*block, strict=True) for block in verdicts(self._link, further))
            for row, (chosen, scores) in zip(
                further, (one for block in blocks for one in block), strict=True
            ):
                yield row, class_of(chosen), scores

        def blocks() -> Iterator[Answers]:
            for row, wanted, (features, chosen, scores) in zip(rows, expected, replies(), strict=True):
                if fault := self._fault(row, features, wanted, scores, chosen):
                    faults[fault] = None
                yield scores[None], bool(fault)

        parts = f"{len(recorded)} recorded and " if len(recorded) else ""
        method = (
            f"every feature and score of {parts}{len(windows) - len(recorded)} random or extreme windows, "
            "sent over serial, then the scores of random and boundary features; the pins were left alone"
        )
        self._trial.gather("logic", method, rows, expected, blocks(), noun="window")
        self._trial.diagnoses += list(faults)[:1]

    def sensor(self, sensing: Sensing, before: Status) -> bool:
        """Tells whether the kit is taking rows from its sensor, and adds to the trial whatever is amiss."""
        trial, hertz = self._trial, self._model.window.hertz or 0
        if difference := self._link.identity.difference(sensor_fields(sensing, hertz)):
            if difference.startswith("scale="):
                difference = "another unit, range or order of axes"
            trial.problems.append(f"the kit samples with {difference}. Flash it.")
            return False
        deadline = time.monotonic() + self._link.timeout
        while _is_starting(status := read_status(self._link, self._model), before, hertz):
            if time.monotonic() > deadline:
                trial.problems.append("the kit takes no rows from its sensor. Flash it.")
                return False
        if status.lost > before.lost:
            trial.problems.append(
                f"the kit lost {counted(status.lost - before.lost, 'row')} during the check."
            )
        elif status.lost:
            trial.notes.append(f"the kit had lost {counted(status.lost, 'row')} before the check.")
        if status.sensor != SensorState.OK:
            (trial.problems if trial.is_wired else trial.notes).append(
                sensor_troubles(sensing)[status.sensor]
            )
        elif self._link.identity.fields.get("windows") == "1":
            trial.notes.append("the kit has RAM for only one window, so its class stood still for the check.")
        return status.sensor == SensorState.OK

    def through_sensor(self, player: SensorPlayer) -> None:
        """Plays windows through the virtual sensor, and demands each one's class on the pins.

        A class hides most faults in the rows, so the last window is noise, whose scores are demanded too.
        """
        model, length = self._model, self._model.window.rows
        pool = np.concatenate([self._recorded, self._random])
        pool = player.sensing.as_read(np.concatenate(pool)).reshape(pool.shape)
        shown = taking_turns(model, pool, min(_PLAYED_ROWS // length, _MOST_WINDOWS))
        noise = self._rng.permutation(np.concatenate(pool))[:length]
        windows = np.concatenate([shown, noise[None]])
        expected = self._pins_for(windows)
        blocks = player.answers(windows, expected)
        method = (
            f"played through a virtual sensor, whose every row was read on time at {player.hertz:g} Hz; "
            "class pads read from outside the chip"
        )
        if player.build.manifest.outputs:
            self._trial.gather("pins", method, self._features_of(windows), expected, blocks, noun="window")
            self._note_unlit(expected)
        else:
            list(player.play(windows))
            self._trial.notes.append(
                "the classes have no pins, so of the windows that were played through a virtual sensor, "
                "only the rate and the last one's scores were checked."
            )
        if fault := self._live_fault(windows):
            self._trial.problems.append(f"{fault}. Flash it.")

    def class_pins(self, build: Build) -> None:
        """Sends the features of each class over serial, and demands that class on the pins."""
        if not build.manifest.outputs:
            self._trial.notes.append("the classes have no pins, so there were none to check.")
            return
        windows, pads = (
            taking_turns(self._model, np.concatenate([self._recorded, self._random]), 0),
            self._trial.pads,
        )
        rows, expected = self._features_of(windows), self._pins_for(windows)
        read_back = (show_class(self._link, row)[None] for row in rows)
        blocks = (
            (np.ma.masked_equal(class_pads(build, pads), FLOATING) if pads else own, False)
            for own in read_back
        )
        method = f"features sent over serial, class pads read {'from outside the chip' if pads else 'back'}"
        self._trial.gather("pins", method, rows, expected, blocks, noun="window")
        show_class(self._link, None)
        self._note_unlit(expected)

    def _features_of(self, windows: Counts) -> Integers:
        return self._model.features(features_of(self._model.window, windows)).astype(np.int64)

    def _further_rows(self, known: Integers) -> Integers:
        """Returns random rows of scaled features, which wake most units, and rows at a class's edge."""
        model, top = self._model, FEATURE_RANGE[1]
        random = self._rng.integers(top + 1, size=(_RANDOM_ROWS, known.shape[1]))

        def votes(rows: Integers) -> Integers:  # UNSURE takes the last column.
            return np.eye(len(model.outputs) + 1, dtype=np.int64)[model.choices(model.scores(rows))]

        edges = boundary_rows(votes, np.concatenate([known, random]), top, _BOUNDARY_ROWS, self._rng)
        return np.concatenate([random, edges])

    def _fault(
        self, row: Integers, features: Integers, wanted: Integers, scores: Integers, chosen: int
    ) -> str:
        """Names the first step from a window to its class at which the kit differs from the model, if any."""
        if (wrong := np.flatnonzero(features != row)).size:
            return f"the kit works out another value for {self._model.sources[wrong[0]]!r}: flash the kit"
        if (scores != wanted).any():
            return "the firmware holds another network: flash the kit"
        if chosen != self._model.choices(wanted[None])[0]:
            return "the kit chooses its class by another rule or margin: flash the kit"
        return ""

    def _live_fault(self, played: Counts) -> str:
        """Compares what the kit says of its last row and window with those that were played."""
        repeats = self._link.repeats
        status, last = read_status(self._link, self._model), played[-1]
        if self._link.repeats > repeats and not status.windows:
            self._trial.notes.append("the kit was reset before it could give its last live window's scores.")
            return ""
        if (status.last_row != last[-1]).any():
            return f"the kit reads {status.last_row.tolist()} where its sensor gives {last[-1].tolist()}"
        if status.lost:
            return f"the kit lost {counted(status.lost, 'row')} of those that were played"
        # The kit has run on, and may have filled another window with the row that the sensor still holds.
        window = last if status.windows <= len(played) else np.broadcast_to(last[-1], last.shape)
        if status.windows < len(played) or (status.scores != self._model.scores_of(window[None])[0]).any():
            return "the kit's windows are not made of the rows that it reads"
        return ""

    def _pins_for(self, windows: Counts) -> Integers:
        pins = np.arange(len(self._link.identity.outputs))
        return np.asarray(self._model.choose(windows)[:, None] == pins, np.int64)

    def _note_unlit(self, expected: Integers) -> None:
        if unlit := [
            name for name, pin in zip(self._model.outputs, expected.T, strict=False) if not pin.any()
        ]:
            self._trial.notes.append(f"no window was found to light the pin of: {', '.join(unlit)}.")


def _is_starting(status: Status, before: Status, hertz: float) -> bool:
    """Tells whether a kit that names no fault has yet to show a new row."""
    is_due = hertz * _MOST_ROW_SECONDS >= 1 and status.sensor == SensorState.OK
    return status.sensor == SensorState.WAKING or (is_due and status.rows == before.rows)


def _unchecked(link: Link) -> str:
    """Says what a check over serial has shown of a sensor, and what it has not."""
    if link.identity.fields["sensor"] == "analog":
        return "the kit samples its analog pins. What is wired to them, and the rate, were not checked."
    return "the sensor answers. Its readings, its mounting and the rate were not checked."
