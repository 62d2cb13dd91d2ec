"""Plans the firmware for a classifier."""

import math
from collections.abc import Mapping
from functools import partial

from nnembed.errors import InputError
from nnembed.firmware.banks import plan_banks
from nnembed.firmware.board import Board
from nnembed.firmware.classifier_kernel import ClassifierKernel, kernel_context, plan_classifier_kernel
from nnembed.firmware.classifier_wiring import plan_classifier_wiring
from nnembed.firmware.program import Program
from nnembed.firmware.timing import Timing
from nnembed.firmware.toolchain import check_room
from nnembed.firmware.wiring import Wiring
from nnembed.model import Model
from nnembed.settings import Engine, Signal

_REQUEST_CHARS = 250  # several rows of a small model, and within the AVR's receive ring
FRAME_CHARS = len(":SSL*CCCC\n")
_LPM_REACH = 63 * 1024  # of an AVR's first 64 KB, less the vectors and the texts
_LOOP_CYCLES = 50  # at most, for calling follow_sensors() and polling the serial port


def plan_classifier(model: Model, board: Board, engine: Engine, signals: Mapping[str, Signal]) -> Program:
    if engine not in ("auto", "network"):
        raise InputError(f"the {engine} engine is for truth tables. Leave --engine out for a classifier.")
    kernel = plan_classifier_kernel(model)
    room = (
        min(board.program_room, (_LPM_REACH, "flash")) if board.chip.family == "avr" else board.program_room
    )
    check_room(board, "its weights take", kernel.table_bytes, *room)
    return classifier_program(model, kernel, board, plan_classifier_wiring(model, board, signals))


def classifier_program(model: Model, kernel: ClassifierKernel, board: Board, wiring: Wiring) -> Program:
    features = len(model.inputs)
    context = kernel_context(model, kernel) | vars(plan_banks(board, Wiring((), wiring.outputs)))
    context["adc_shift"] = (model.adc_bits or 0) - board.chip.adc_bits
    sources = [
        *(["signals.h", "pins.h"] if wiring.outputs else []),
        *(["activations.h"] if context["activations"] else []),
        *(["products.h"] if board.chip.family == "avr" else []),
        *("classifier.h", "classifier.c", "classifier_pins.c"),
        *(["scaling.c"] if wiring.inputs else []),
        "classifier_network.c",
    ]
    identity = {"features": features, "classes": len(model.outputs), "adc": board.chip.adc_bits}
    typed = f"{features} scaled feature{'s' * (features > 1)} (0 to 255) for the class"
    values = sum(len(array.sources) for array in kernel.arrays)
    return Program(
        "classifier",
        board,
        wiring,
        "network",
        tuple(sources),
        context,
        help=(f"Type {'p for the sensors, or ' * bool(wiring.inputs)}{typed}.",),
        identity={key: str(value) for key, value in identity.items()},
        request_chars=max(_REQUEST_CHARS, 2 * features + FRAME_CHARS),
        # Beside the protocol's calls: the values, and the readings and scores of two passes.
        stack_bytes=256 + values + 6 * len(wiring.inputs) + 4 * len(model.outputs),
        latency=partial(_latency, board=board, sensors=len(wiring.inputs)),
    )


def _latency(timing: Timing, board: Board, sensors: int) -> int:
    """A reading may change just after it was taken, and then waits for the whole of the next pass."""
    if not sensors:
        return timing.function_cycles("network")
    timing.assume("read_sensors", _LOOP_CYCLES + sensors * _conversion_cycles(board))
    return 2 * (timing.function_cycles("follow_sensors") + _LOOP_CYCLES)


def _conversion_cycles(board: Board) -> int:
    """At most, for one call of port_read_adc()."""
    if board.chip.family == "avr":
        return 15 * 128  # in periods of the ADC's clock: up to one to start, 13 to convert, one for the code
    return math.ceil(board.clock_hz * 97 / 48e6) + 100
