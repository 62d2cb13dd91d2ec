"""Renders a model as an Arduino sketch that speaks the kits' protocol."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.model import Model
from nnembed.firmware.export import Exporter, c_files, names_context, render_as_one
from nnembed.firmware.render import build_id_of, help_lines, identity_fields, render_files

SKETCH_BOARD = "arduino"  # A sketch gives this as its board's name, whichever board it runs on.
_SERIAL_BUFFER = 63  # Every Arduino core holds at least so many bytes while the sketch is busy.


def sketch_files(
    exporter: Exporter[Any], model: Model, board: Board, prefix: str, folder: Path
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Returns the texts of a sketch for `folder`, by file name, and notes for the user. It writes nothing.

    Users edit the .ino file, and their edits are kept only while its text stays the same. It therefore holds
    no weights.
    """
    files, program = c_files(exporter, model, prefix), exporter.sketch(model, board)
    program = replace(
        program,
        identity={**program.identity, "board": SKETCH_BOARD, "chip": "any"},
        request_chars=max(_SERIAL_BUFFER, program.request_chars),
    )
    wiring, folders = program.wiring, (exporter.templates, TEMPLATES / "export", TEMPLATES / "core")
    wires = wiring.inputs_and_controls + wiring.outputs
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
    parts = ["port.h", "protocol.h", "protocol.c", "identity.c", *program.sources]
    context["parts"] = render_as_one(parts, folders, context)
    files |= render_files(["sketch.ino", "nnembed_kit.h", "nnembed_kit.c"], folders, context)
    name = folder.resolve().name  # The Arduino IDE wants a sketch to bear its folder's name.
    files[f"{name}.ino"] = files.pop("sketch.ino")
    if re.fullmatch(r"\w[\w.-]{0,62}", name, re.ASCII):
        return files, wiring.notes
    note = f"The Arduino IDE will refuse the name {name!r}. Use only letters, digits, _ and - in it."
    return files, (*wiring.notes, note)


def sketch_build_id(exporter: Exporter[Any], model: Model) -> str:
    """Returns the build id of the model's sketch, which is a hash of its exported C.

    It is the same whatever prefix --name gives, so `verify` can work it out without that option.
    """
    return build_id_of(c_files(exporter, model, "model"))
