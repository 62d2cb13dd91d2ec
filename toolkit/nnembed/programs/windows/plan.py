"""Plans the firmware for a classifier of windows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.stamps import digest
from nnembed.core.window_features import Window
from nnembed.core.window_model import WindowModel
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import Planner, Program
from nnembed.firmware.timing import Timing
from nnembed.firmware.wiring import Wiring
from nnembed.programs.classifier.plan import FRAME_CHARS, classifier_program, kernel_for, typed_names
from nnembed.programs.windows.context import WINDOW_SOURCES, adding_cycles, window_context
from nnembed.programs.windows.learn.evaluation import UNKNOWN
from nnembed.programs.windows.requests import SensorState, bus_troubles
from nnembed.programs.windows.schedule import Schedule
from nnembed.programs.windows.sensing import BusSensing, Sensing, plan_sensing, plan_wires

_LOAN_SECONDS = 2  # A host that has borrowed a kit's only window may pause for so long.
_OWN_SOURCES = ("sensor.h", "sampler.h", "windows.h", "windows.c", "main.c")


class WindowPlanner(Planner[WindowModel]):
    """Plans a kit that sums rows up as they come, and classifies each full window."""

    def plan(self, model: WindowModel, board: Board) -> Iterator[Program]:
        """Yields a program with a second window for the host to fill, and then one that lends its only one.

        Raises InputError if the weights do not fit, or the sensor or the pins cannot be wired.
        """
        window, kernel = model.window, kernel_for(model, board, self.spec.engine)
        sensing = plan_sensing(window, board, self.spec)
        wiring = plan_wires(window, list(model.outputs), board, self.spec)
        base = classifier_program(model, kernel, board, Wiring((), wiring.outputs))
        shared = [name for name in base.sources if name not in ("classifier.c", "classifier_pins.c")]
        program = replace(
            base,
            kind="windows",
            templates=TEMPLATES / "windows",
            builds_on=(base.templates,),
            wiring=wiring,
            sources=(*shared, *WINDOW_SOURCES, *_OWN_SOURCES),
            context={**base.context, **window_context(model), "adc_shift": 0, "sensing": sensing}
            | {"class_names": [*typed_names(model), UNKNOWN], "keeps_up_often": True},
            help=(f"Type a row of counts, one for each of {len(window.axes)} axes, or r for a new window.",),
            identity=shape_fields(model),
            request_chars=max(base.request_chars, FRAME_CHARS + 4 + 4 * len(window.axes)),
            latency=lambda _: 0,  # The pins follow whole windows, and no one change of an input.
            window_cycles=partial(_window_cycles, window=window),
            model_symbols=("network", "window_", "scalings"),
        )
        if not (sensing and window.hertz):
            yield _with_windows(program, 1, loan_rows=1)  # The next typed row takes the window back.
            return
        schedule = Schedule.of(board, window.hertz)
        program = replace(
            program,
            sources=(*program.sources, *sensing.sources, "alarm.h", "alarm.c", "sampler.c"),
            context={**program.context, **sensing.context}
            | {"schedule": schedule, "axis_count": len(window.axes), "troubles": sensor_troubles(sensing)},
            help=("Type p for the last row's counts and the last window's class.",),
            identity={**program.identity, **sensor_fields(sensing, window.hertz)},
        )
        loan_rows = min(math.ceil(_LOAN_SECONDS * window.hertz) + schedule.queue_rows, 2**16 - 1)
        for count in (2, 1):
            check = partial(_check_speed, schedule=schedule, sensing=sensing, window=window, windows=count)
            yield replace(_with_windows(program, count, loan_rows if count == 1 else 0), check_speed=check)

    def instructions(self, build: Build) -> list[str]:
        sensing = sensing_of(build)
        return sensing.instructions if sensing else []

    def figures(self, build: Build) -> dict[str, str]:
        """Returns the lines that `build` prints, by heading: a window's length, and its cycles."""
        assert isinstance(build.model, WindowModel)
        window, cycles = build.model.window, build.manifest.window_cycles
        length = f"{window.rows:,} rows"
        if window.hertz and build.manifest.inputs:
            length += f" at {window.hertz:g} Hz, so a class every {window.rows / window.hertz:.3g} s"
        work = f"{build.at_most(cycles)} for a window, with every row's features and the network"
        return {"Window": length, "Work": work if cycles else ""}


def sensing_of(build: Build) -> Sensing | None:
    """Returns the source of a build's rows, or None if they come over serial."""
    assert isinstance(build.model, WindowModel)
    return plan_sensing(build.model.window, build.board, build.spec)


def shape_fields(model: WindowModel) -> dict[str, str]:
    """Returns the fields of the handshake that set the sizes of a kit's requests and replies."""
    sizes = {"axes": len(model.window.axes), "rows": model.window.rows, "features": len(model.inputs)}
    sizes |= {"bytes": len(model.sources), "classes": len(model.outputs)}
    return {key: str(size) for key, size in sizes.items()}


def sensor_fields(sensing: Sensing, hertz: float) -> dict[str, str]:
    """Returns the fields of the handshake that say what a kit reads, how often, and on what scale."""
    return {
        "sensor": sensing.sensor.name if isinstance(sensing, BusSensing) else "analog",
        "hertz": f"{hertz:g}",
        "scale": digest(repr(sensing.settings).encode())[:8],
    }


def sensor_troubles(sensing: Sensing) -> dict[SensorState, str]:
    """Returns the sentences in which the kit and the host tell why there are no rows, by the cause."""
    if not isinstance(sensing, BusSensing):
        return {SensorState.MISSING: "The sensor gives no rows."}
    return bus_troubles(sensing.sensor.title, sensing.wires)


def _with_windows(program: Program, count: int, loan_rows: int) -> Program:
    return replace(
        program,
        context={**program.context, "window_count": count, "loan_rows": loan_rows},
        identity={**program.identity, "windows": str(count)},
    )


def _window_cycles(timing: Timing, window: Window) -> int:
    return adding_cycles(timing, window) + timing.function_cycles("finish_window")


def _check_speed(timing: Timing, schedule: Schedule, sensing: Sensing, window: Window, windows: int) -> None:
    """Raises TooBigError unless the kit has time for every row, even if all its windows end at once."""
    last_row = timing.function_cycles("window_add") + timing.function_cycles("finish_window")
    schedule.check(sensing.most_cycles, _window_cycles(timing, window) / window.rows, windows * last_row)
