"""Plans the firmware for a spiking network."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.clock import step_hertz
from nnembed.core.errors import InputError
from nnembed.core.model import Signal
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.wording import counted
from nnembed.firmware.banks import plan_banks
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import Planner, Program
from nnembed.firmware.timing import Timing
from nnembed.firmware.toolchain import TooBigError
from nnembed.firmware.wiring import Wiring, check_signal_names, plan_wiring
from nnembed.programs.classifier.plan import typed_names
from nnembed.programs.spiking.kernel import KERNEL_SOURCES, kernel_context, step_cycles
from nnembed.programs.spiking.requests import MessageSizes
from nnembed.programs.windows.schedule import Schedule, most_hertz

_HEADERS = ("classifier.h", "replies.h", "sensor.h", "sampler.h", "inspection.h")
_SOURCES = (*KERNEL_SOURCES, *_HEADERS, "inspection.c", "spiking.c", "main.c")
_CLOCK_SOURCES = ("signals.h", "pins.h", "sensor_pins.c", "alarm.h", "alarm.c", "sampler.c")
_HOLD_SECONDS = 2  # A class that a host has lit stays for so long.
_MOST_LOAD = 0.85  # A host's work always waits for the rows, so only its interrupts need the rest.
_PIN_CYCLES = 20  # Each input adds at most this to the reading of a row.
_CLASS_CYCLES = 100  # Each class adds at most this to the end of a take, for its pin and its total.
_CALL_CYCLES = 300  # The kit's own code around a step takes at most this long.


class SpikingPlanner(Planner[SpikingModel]):
    """Plans a kit that takes spikes over serial and, if the model has a clock, from its pins."""

    def plan(self, model: SpikingModel, board: Board) -> Iterator[Program]:
        """Yields the one program, or raises InputError if the network or its pins do not fit the board."""
        if self.spec.engine not in ("auto", "network"):
            raise InputError(f"the {self.spec.engine} engine is for truth tables. Leave --engine out.")
        check_signal_names(self.spec.signals, [*model.inputs, *model.outputs])
        sizes, hertz = MessageSizes.of(model), hertz_of_model(model)
        context = {
            "sizes": sizes,
            "class_names": typed_names(model),
            "sensing": hertz,
            "keeps_up_often": True,
        }
        program = Program(
            "spiking",
            TEMPLATES / "spiking",
            board,
            Wiring((), ()),
            sources=_SOURCES,
            context=kernel_context(model, board) | context,
            help=(
                f"Type a 0 or 1 for each of {counted(len(model.inputs), 'input')}, or r for a new take.",
                "A row gets each layer's spikes, and the class so far.",
            ),
            builds_on=(TEMPLATES / "windows", TEMPLATES / "classifier"),
            identity=shape_fields(model) | timing_fields(model),
            request_chars=sizes.request_chars,
            smaller="a smaller network",
            latency=lambda _: 0,  # The pins follow whole takes, and no one change of an input.
            fastest_hertz=partial(_fastest_hertz, model=model, board=board),
        )
        if not hertz:
            yield program
            return
        wiring = _wiring(model, board, self.spec.signals)
        sampling = {
            "schedule": Schedule.of(board, hertz),
            "axis_count": -(-sizes.row_bytes // 2),
            "hold_rows": min(math.ceil(_HOLD_SECONDS * hertz) + 1, 2**16 - 1),
        }
        yield replace(
            program,
            wiring=wiring,
            sources=(*_SOURCES, *_CLOCK_SOURCES),
            context={**program.context, **vars(plan_banks(board, wiring)), **sampling},
            help=(*program.help, "Type p for the row on the pins, and the last take's class."),
            smaller="a smaller network, or leave the clock out, for which the kit keeps a second state",
            check_speed=partial(_check_speed, model=model, board=board),
        )

    def instructions(self, build: Build) -> list[str]:
        model = model_of(build)
        if model.clock:
            return ["An input spikes if it is 1 at a tick of the kit's clock. Takes lie back to back."]
        return [
            "The kit takes its spikes over serial. "
            + (
                _too_few_pins(model, build.board)
                or "To have it read them from pins, give the rate of its steps, as in --clock 200Hz."
            )
        ]

    def figures(self, build: Build) -> dict[str, str]:
        """Returns the lines that `build` prints, by heading: the model's size, a step's cycles, the clock."""
        model, manifest = model_of(build), build.manifest
        step = "this chip's cycles are not known exactly, so the fastest clock allows a margin"
        if manifest.inference_cycles:
            step = f"{build.at_most(manifest.inference_cycles)}, which is when everything spikes"
        clock = [f"the board keeps up to {manifest.fastest_hertz:g} Hz"] if manifest.fastest_hertz else []
        if hertz := hertz_of_model(model):
            every = f"{counted(model.take_steps, 'step')} ({model.take_steps / hertz:.3g} s)"
            clock.insert(0, f"{hertz:g} Hz, with a class after {every}")
        size = f"{manifest.model_bytes:,} bytes, in numbers of {model.bits} bits"
        return {"Model": size, "Step": step, "Clock": "; ".join(clock)}


def model_of(build: Build) -> SpikingModel:
    """Returns the model of a build of this kind."""
    assert isinstance(build.model, SpikingModel)
    return build.model


def hertz_of_model(model: SpikingModel) -> float:
    """Returns the rate at which a kit reads its pins, or 0 if the model has no clock."""
    return 0 if model.clock is None else step_hertz(model.clock)


def shape_fields(model: SpikingModel) -> dict[str, str]:
    """Returns the fields of the handshake that set the sizes of a kit's requests and replies."""
    sizes = MessageSizes.of(model)
    fields = {"inputs": len(model.inputs), "neurons": sizes.neurons, "classes": len(model.outputs)}
    return {key: str(n) for key, n in (fields | {"spikes": sizes.spike_bytes, "bits": model.bits}).items()}


def timing_fields(model: SpikingModel) -> dict[str, str]:
    """Returns the fields of the handshake that give the length of a take, and the clock's rate."""
    return {"steps": str(model.take_steps), "hertz": f"{hertz_of_model(model):.12g}"}


def read_cycles(model: SpikingModel) -> int:
    """Returns the most cycles that the kit takes to read a row from its pins."""
    return _PIN_CYCLES * (2 + len(model.inputs))


def _too_few_pins(model: SpikingModel, board: Board) -> str:
    """Returns a sentence if the board cannot give every input a pin, and otherwise ""."""
    readable = len(set(board.pins) - {*board.reserved, *board.output_only})
    if len(model.inputs) <= readable:
        return ""
    return f"The network has {len(model.inputs):,} inputs, and the {board.title} can read {readable} pins."


def _wiring(model: SpikingModel, board: Board, signals: Mapping[str, Signal]) -> Wiring:
    """Gives every input a pin, and every class too if there are enough. Raises InputError if it cannot."""
    if lack := _too_few_pins(model, board):
        raise InputError(
            f"a clock makes the kit read a pin for each input. {lack} "
            "Leave the clock out, and send the spikes over serial, or use a larger board."
        )
    if debounced := [name for name in model.inputs if name in signals and signals[name].debounce_ms]:
        raise InputError(f"{debounced[0]!r} is read only at each tick. Leave its debounce_ms out.")
    classes, free = list(model.outputs), len(set(board.pins) - set(board.reserved)) - len(model.inputs)
    if len(classes) <= free:
        return plan_wiring(board, model.inputs, classes, signals)
    lack = f"there are {len(classes)}, and the inputs leave {counted(free, 'pin')} free"
    if any(signals[name].pin for name in classes if name in signals):
        raise InputError(f"the classes cannot all have pins: {lack}. Name none, or use a larger board.")
    wiring = plan_wiring(board, model.inputs, [], {n: signals[n] for n in model.inputs if n in signals})
    note = f"The classes have no pins: {lack}. The kit answers over serial, which `monitor` shows."
    return replace(wiring, notes=(*wiring.notes, note))


def _fastest_hertz(timing: Timing, model: SpikingModel, board: Board) -> float:
    """Returns the highest rate at which the kit loses no row, even while it answers a host.

    It is rounded down to two digits, since it is advice for the next build, whose code may differ a little.
    """
    start, choose, fold, pack = map(
        timing.function_cycles, ("network_start", "network_class", "fold_neurons", "pack_spikes")
    )
    step = step_cycles(timing) + _CALL_CYCLES
    ending = choose + fold + start + _CLASS_CYCLES * len(model.outputs)
    for_host = start + step + fold + pack + choose
    row, pause = step + ending / model.take_steps, for_host + step + ending
    most = most_hertz(board, read_cycles(model), row, pause, _MOST_LOAD)
    digits = 1 - math.floor(math.log10(most))
    return round(math.floor(most * 10.0**digits) / 10.0**digits, digits)


def _check_speed(timing: Timing, model: SpikingModel, board: Board) -> None:
    if hertz_of_model(model) > (fastest := _fastest_hertz(timing, model, board)):
        raise TooBigError(
            f"the {board.title} cannot keep a clock of {model.clock} with this network, whose step may take "
            f"{step_cycles(timing):,} cycles. The fastest that it keeps is --clock {fastest:g}Hz."
        )
