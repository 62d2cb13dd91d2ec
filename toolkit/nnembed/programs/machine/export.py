"""Exports a network with memory as plain C, or as an Arduino sketch."""

from dataclasses import replace
from typing import Any

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.machine_model import MachineModel
from nnembed.firmware.export import Exporter
from nnembed.firmware.program import Program
from nnembed.programs.machine.plan import machine_context, machine_program, request_chars


class MachineExporter(Exporter[MachineModel]):
    """Exports the network as a formula for each unit, with a structure that holds its state."""

    templates = TEMPLATES / "machine"

    def portable_c(self, model: MachineModel) -> tuple[list[str], dict[str, Any]]:
        """Returns an empty list of further C files, and the template variables for the units and clock."""
        return [], machine_context(model)

    def sketch(self, model: MachineModel, board: Board) -> Program:
        """Plans the Arduino sketch that runs the machine on this board's pins."""
        program = machine_program(model, board, self.spec.signals)
        sources = ("logic/sketch_pins.c", "logic/sweep.h", "sketch_engine.c", "machine.c")
        return replace(program, sources=sources, request_chars=request_chars(model))
