"""A model as an Arduino sketch that speaks the kits' protocol."""

from dataclasses import replace
from typing import Any

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.model import Model
from nnembed.firmware.export import Exporter, c_files, joined, names_context
from nnembed.firmware.render import build_id_of, help_lines, identity_fields, render_files

SKETCH_BOARD = "arduino"  # what a sketch calls whichever board it runs on
_SERIAL_BUFFER = 63  # the least that an Arduino core holds while the sketch is busy


def sketch_files(
    exporter: Exporter[Any], model: Model, board: Board, prefix: str, sketch: str
) -> tuple[dict[str, str], tuple[str, ...]]:
    """The files, and notes on the wiring. SKETCH.ino stays the same when only the weights change."""
    files, program = c_files(exporter, model, prefix), exporter.sketch(model, board)
    program = replace(
        program,
        identity={**program.identity, "board": SKETCH_BOARD, "chip": "any"},
        request_chars=max(_SERIAL_BUFFER, program.request_chars),
    )
    wiring, folders = program.wiring, (exporter.templates, TEMPLATES / "export", TEMPLATES / "core")
    wires = (*wiring.inputs, *wiring.controls, *wiring.outputs)
    pins = {wire.pin: board.chip.arduino_pin(board, wire.pin) for wire in wires}
    context = names_context(exporter, model, prefix) | {
        **program.context,
        "wiring": wiring,
        "adc_bits": board.chip.adc_bits,
        "board_title": board.title,
        "board_macros": [f"defined({macro})" for macro in board.chip.arduino_macros],
        "pin_numbers": pins if all(pins.values()) and board.chip.arduino_macros else {},
        "request_chars": program.request_chars,
        "identity": identity_fields(program, sketch_build_id(exporter, model)),
        "help": help_lines(program),
    }
    context["parts"] = joined(
        ["port.h", "protocol.h", "protocol.c", "identity.c", *program.sources], folders, context
    )
    files |= render_files(["sketch.ino", "nnembed_kit.h", "nnembed_kit.c"], folders, context)
    files[f"{sketch}.ino"] = files.pop("sketch.ino")
    return files, wiring.notes


def sketch_build_id(exporter: Exporter[Any], model: Model) -> str:
    """A hash of the exported C. It does not depend on --name, which `verify` is not told."""
    return build_id_of(c_files(exporter, model, "model"))
