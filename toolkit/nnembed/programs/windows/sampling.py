"""Works a kit that classifies windows, for `monitor`, `sim` and a user's tests."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.errors import InputError
from nnembed.core.problem import as_readings
from nnembed.core.window_features import Window
from nnembed.core.window_model import UNSURE, WindowModel
from nnembed.core.wording import counted
from nnembed.firmware.manifest import Build
from nnembed.kits.capabilities import Sampling
from nnembed.kits.link.protocol import Link
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.windows.learn.evaluation import UNKNOWN
from nnembed.programs.windows.plan import sensing_of, sensor_troubles
from nnembed.programs.windows.player import SensorPlayer
from nnembed.programs.windows.requests import SensorState, bus_troubles, read_status
from nnembed.programs.windows.samples import random_windows, recorded_windows, taking_turns
from nnembed.programs.windows.sensing import Counts

_START_SECONDS = 1  # A kit has found a new sensor, and woken it, in about this time.
_NO_SENSOR = "the kit reads no sensor: its rows come over serial. `build` says why."


class WindowSampling(Sampling):
    """Gives a virtual kit its sensor, and asks any kit for its class."""

    def attach(self, board: VirtualBoard, build: Build) -> None:
        if sensing := sensing_of(build):
            sensing.attach(board)

    def demonstrate(self, board: VirtualBoard, build: Build, times: int = 1) -> float:
        """Queues a window of each class, twice over. Analog pins have no queue, and hold the last row."""
        model, sensing, rng = model_of(build), sensing_of(build), np.random.default_rng(0)
        if not (sensing and model.window.hertz):
            return 0
        windows = recorded_windows(build.spec, model, rng)
        windows = taking_turns(model, windows if len(windows) else random_windows(model, rng), 0)
        rows = np.tile(np.concatenate(np.repeat(windows, 2, axis=0)), (times, 1))
        with board.lock:
            board.detach_all()
            board.reset()  # The kit then starts its first window with the first row.
            sensing.attach(board)(rows)
        return _START_SECONDS + len(rows) / model.window.hertz

    def play(self, board: VirtualBoard, build: Build, signals: Sequence[ArrayLike]) -> list[str | None]:
        model, sensing = model_of(build), sensing_of(build)
        if not (sensing and model.window.hertz):
            raise InputError(_NO_SENSOR)
        if not build.manifest.outputs:
            raise InputError("the classes have no pins to watch. Use evaluate().")
        return SensorPlayer(board, build, model.window.hertz, sensing).lit_classes(
            windows_of(model.window, signals)
        )

    def describe(self, link: Link, build: Build) -> str:
        model, sensing = model_of(build), sensing_of(build)
        if not (part := link.identity.fields.get("sensor")):
            raise InputError(_NO_SENSOR)
        status = read_status(link, model)
        if status.sensor != SensorState.OK:
            # A kit may have been given its sensor when it was flashed, and the spec then names none.
            troubles = sensor_troubles(sensing) if sensing else bus_troubles(part, link.identity.inputs)
            return troubles[status.sensor]
        lost = f" ({counted(status.lost, 'row')} lost)" if status.lost else ""
        return (
            "Waiting for a whole window." if status.chosen is None else name_of(model, status.chosen)
        ) + lost


def model_of(build: Build) -> WindowModel:
    """Returns the model of a build of this kind."""
    assert isinstance(build.model, WindowModel)
    return build.model


def name_of(model: WindowModel, chosen: int) -> str:
    """Returns the name of the class with this index, or "unknown" for UNSURE."""
    return UNKNOWN if chosen == UNSURE else list(model.outputs)[chosen]


def windows_of(window: Window, signals: Sequence[ArrayLike]) -> Counts:
    """Cuts a caller's readings of each axis into whole windows of counts, or raises InputError."""
    lengths = {len(np.atleast_1d(signal)) for signal in signals}
    if len(lengths) > 1 or min(lengths) < window.rows:
        raise InputError(f"give every axis the same number of readings, and at least {window.rows:,}.")
    counts = window.counts(as_readings(np.column_stack(signals), len(window.axes)))
    return counts[: len(counts) // window.rows * window.rows].reshape(-1, window.rows, len(window.axes))
