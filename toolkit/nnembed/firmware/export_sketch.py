"""A model as an Arduino sketch that speaks the kits' protocol."""

import re
from collections.abc import Mapping
from dataclasses import replace

from nnembed.firmware.board import Board
from nnembed.firmware.classifier import FRAME_CHARS, classifier_program
from nnembed.firmware.classifier_kernel import plan_classifier_kernel
from nnembed.firmware.classifier_wiring import plan_classifier_wiring
from nnembed.firmware.export import c_files, joined
from nnembed.firmware.gates import gates_help
from nnembed.firmware.manifest import Wire
from nnembed.firmware.program import Program
from nnembed.firmware.render import build_id_of, help_lines, identity_fields, render_files
from nnembed.firmware.wiring import Wiring, plan_wiring
from nnembed.model import Model
from nnembed.settings import Signal

_SERIAL_BUFFER = 63  # the least that an Arduino core holds while the sketch is busy
_FOLDERS = ("arduino", "core")

# How a sketch knows that it is being compiled for a board with the pins of the one that it was planned for.
_BOARD_MACROS = {
    "atmega328p": ("__AVR_ATmega328P__", "ARDUINO_UNOR4_MINIMA", "ARDUINO_UNOR4_WIFI"),
    "atmega2560": ("__AVR_ATmega2560__",),
    "rp2040": ("ARDUINO_ARCH_RP2040",),
}


def sketch_files(
    model: Model, prefix: str, sketch: str, board: Board, signals: Mapping[str, Signal]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """The files, and notes on the wiring. SKETCH.ino stays the same when only the weights change."""
    files = c_files(model, prefix)
    program = _program(model, board, signals)
    wiring = program.wiring
    build_id = sketch_build_id(model)
    pin_numbers = {wire.pin: _pin_number(board, wire.pin) for wire in (*wiring.inputs, *wiring.outputs)}
    context = {
        "model": model,
        "prefix": prefix,
        "wiring": wiring,
        "adc_bits": board.chip.adc_bits,
        "board_title": board.title,
        "board_macros": [f"defined({macro})" for macro in _BOARD_MACROS[board.chip.name]],
        "pin_numbers": pin_numbers if all(pin_numbers.values()) else {},
        "request_chars": program.request_chars,
        "identity": identity_fields(program, build_id),
        "help": help_lines(program),
    }
    application = (
        ["classifier.h", "classifier_pins.c", "classifier.c"]
        if model.is_classifier
        else ["gates_pins.c", "gates.c"]
    )
    parts = joined(["port.h", "protocol.h", "protocol.c", "identity.c", *application], _FOLDERS, context)
    files |= render_files(
        ["sketch.ino", "nnembed_kit.h", "nnembed_kit.c"], _FOLDERS, context | {"parts": parts}
    )
    files[f"{sketch}.ino"] = files.pop("sketch.ino")
    return files, wiring.notes


def sketch_build_id(model: Model) -> str:
    """A hash of the exported C. It does not depend on --name, which `verify` is not told."""
    return build_id_of(c_files(model, "model"))


def scaled_kind(model: Model) -> str:
    """What the model's readings are, as a sketch's identity says it."""
    return f"counts{model.adc_bits}" if model.adc_bits else "numbers"


def _program(model: Model, board: Board, signals: Mapping[str, Signal]) -> Program:
    if model.is_classifier:
        wiring = plan_classifier_wiring(model, board, signals)
        program = classifier_program(model, plan_classifier_kernel(model), board, wiring)
        row_chars = FRAME_CHARS + (4 if wiring.inputs else 2) * len(model.inputs)
        scales = {"scales": scaled_kind(model)}
    else:
        program = Program(
            "gates", board, _gate_wiring(model, board, signals), "network", (), {}, gates_help(model)
        )
        row_chars, scales = 2 * len(model.inputs), {}
    identity = {**program.identity, **scales, "board": "arduino", "chip": "any"}
    return replace(program, identity=identity, request_chars=max(_SERIAL_BUFFER, row_chars))


def _gate_wiring(model: Model, board: Board, signals: Mapping[str, Signal]) -> Wiring:
    """A table that is too wide for this board may well be meant for another."""
    if signals or len(model.inputs) + len(model.outputs) <= len(board.pins.keys() - board.reserved):
        return plan_wiring(board, model.inputs, list(model.outputs), signals)
    return Wiring(
        tuple(Wire(name, "none", "low", "up") for name in model.inputs),
        tuple(Wire(name, "none", "high") for name in model.outputs),
        (f"The {board.title} has too few pins for these signals, so the sketch leaves them all to you.",),
    )


def _pin_number(board: Board, pin: str) -> str | None:
    """As Arduino's API knows the pin."""
    if board.chip.family == "rp2040" and pin in board.pins:
        return str(board.pin(pin).bit)
    match = re.fullmatch(r"D?(A?\d+)", pin)
    return match[1] if match else None
