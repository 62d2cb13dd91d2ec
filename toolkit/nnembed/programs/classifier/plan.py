"""Plans the firmware for a classifier."""

from collections.abc import Iterator
from functools import partial

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.firmware.banks import plan_banks
from nnembed.firmware.c_text import c_comment
from nnembed.firmware.elf import stack_meter_of
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import Planner, Program
from nnembed.firmware.timing import Timing
from nnembed.firmware.toolchain import check_room
from nnembed.firmware.wiring import Wiring
from nnembed.programs.classifier.context import classifier_context
from nnembed.programs.classifier.kernel import ClassifierKernel, plan_classifier_kernel
from nnembed.programs.classifier.wiring import plan_classifier_wiring

_REQUEST_CHARS = 250  # This holds several rows of a small model, and fits the smallest receive buffer.
FRAME_CHARS = len(":SSL*CCCC\n")  # A request has so many characters beside its arguments.
_NAME_CHARS = 24
_CALLS_BYTES = 256  # The stack needs this much beside the values of the hidden units.
_LOOP_CYCLES = 50  # Calling follow_sensors() and polling the serial port take at most this long.
_SENSING_SECONDS = 0.001  # Averaging may stretch a pass over the sensors to this, which nobody notices.


class ClassifierPlanner(Planner[ClassifierModel]):
    """Plans a classifier. It has only one engine, the network itself."""

    def plan(self, model: ClassifierModel, board: Board) -> Iterator[Program]:
        """Yields the one program that runs the classifier on the board.

        Raises InputError if another engine is asked for, the weights do not fit, or the pins cannot be wired.
        """
        kernel = kernel_for(model, board, self.spec.engine)
        wiring = plan_classifier_wiring(model, board, self.spec.signals)
        yield classifier_program(model, kernel, board, wiring)

    def figures(self, build: Build) -> dict[str, str]:
        """Returns the lines that `build` prints, by heading: the model's size and speed, and the latency."""
        manifest, size = build.manifest, f"{build.manifest.model_bytes:,} bytes"
        if manifest.inference_cycles:
            size += f"; {build.at_most(manifest.inference_cycles)} for an inference"
        return {"Model": size, "Latency": build.latency_text if manifest.inputs and manifest.outputs else ""}


def kernel_for(model: ClassifierModel, board: Board, engine: str) -> ClassifierKernel:
    """Plans the network's C. Raises InputError if another engine is asked for, or the weights do not fit."""
    if engine not in ("auto", "network"):
        raise InputError(f"the {engine} engine is for truth tables. Leave --engine out for a classifier.")
    kernel = plan_classifier_kernel(model)
    room = min(board.program_room, (board.chip.constant_bytes, "flash"))
    check_room(board, "its weights take", kernel.table_bytes, *room)
    return kernel


def reading_units(model: ClassifierModel) -> str:
    """Returns the unit of the model's readings: such as "counts10" for a 10-bit ADC, or else "numbers"."""
    return f"counts{model.adc_bits}" if model.adc_bits else "numbers"


def typed_names(model: Model) -> list[str]:
    """Returns the class names as the kit prints them: made safe for a C comment, and cut to 24 characters."""
    return [c_comment(name)[:_NAME_CHARS] for name in model.outputs]


def classifier_program(
    model: ClassifierModel, kernel: ClassifierKernel, board: Board, wiring: Wiring
) -> Program:
    """Returns the program that runs this kernel on the board, with its sensors and class pins so wired."""
    features = len(model.sources)
    context = classifier_context(model, kernel) | vars(plan_banks(board, Wiring((), wiring.outputs)))
    context["adc_shift"] = (model.adc_bits or 0) - board.chip.adc_bits
    context["measures_stack"] = bool(stack_meter_of(board.chip))
    context["class_names"] = typed_names(model)
    context["samples"] = _samples(board, len(wiring.inputs))
    sources = [
        *(["signals.h", "pins.h"] if wiring.outputs else []),
        *(["activations.h"] if context["activations"] else []),
        *(["products.h"] if board.chip.has_template("products.h.j2") else []),
        *("classifier.h", "replies.h", "classifier.c", "classifier_pins.c"),
        *(["scaling.c"] if wiring.inputs else []),
        "network.c",
    ]
    identity = {"features": len(model.inputs), "classes": len(model.outputs), "adc": board.chip.adc_bits}
    if features > len(model.inputs):
        identity["bytes"] = features
    typed = f"{features} scaled {'features' if features > 1 else 'feature'} (0 to 255) for the class"
    hidden = sum(len(array.sources) for array in kernel.arrays[1:])
    return Program(
        "classifier",
        TEMPLATES / "classifier",
        board,
        wiring,
        "network",
        tuple(sources),
        context,
        help=(f"Type p for the sensors, or {typed}." if wiring.inputs else f"Type {typed}.",),
        identity={key: str(value) for key, value in identity.items()},
        request_chars=max(_REQUEST_CHARS, 2 * features + FRAME_CHARS),
        stack_bytes=_CALLS_BYTES + hidden,
        latency=partial(_latency, board=board, sensors=len(wiring.inputs)),
    )


def _samples(board: Board, sensors: int) -> int:
    """Returns how many conversions are averaged into a reading. The sum of 8 still fits 16 bits."""
    allowed = _SENSING_SECONDS * board.clock_hz
    return next((count for count in (8, 4, 2) if _sensing_cycles(board, sensors, count) <= allowed), 1)


def _sensing_cycles(board: Board, sensors: int, samples: int) -> int:
    return _LOOP_CYCLES + sensors * (1 + samples) * board.chip.conversion_cycles(board.clock_hz)


def _latency(timing: Timing, board: Board, sensors: int) -> int:
    """Returns the most cycles from a sensor to the class pins or, with no sensors, those of an inference.

    A reading may change just after it was taken, and then waits for the whole of the next pass.
    """
    if not sensors:
        return timing.function_cycles("network")
    timing.assume("read_sensors", _sensing_cycles(board, sensors, _samples(board, sensors)))
    return 2 * (timing.function_cycles("follow_sensors") + _LOOP_CYCLES)
