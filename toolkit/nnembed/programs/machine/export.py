"""Exports a network with memory as plain C, or as an Arduino sketch."""

from dataclasses import replace
from typing import Any

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.machine_model import MachineModel
from nnembed.firmware.export import Exporter
from nnembed.firmware.program import Program
from nnembed.programs.machine.plan import bare_program, machine_context, machine_wiring, start_bytes


class MachineExporter(Exporter[MachineModel]):
    """Exports the network as a formula for each unit, with a structure that holds its state."""

    templates = TEMPLATES / "machine"

    def portable_c(self, model: MachineModel) -> tuple[list[str], dict[str, Any]]:
        return [], machine_context(model)

    def sketch(self, model: MachineModel, board: Board) -> Program:
        wiring = machine_wiring(board, model.inputs, list(model.outputs), self.spec.signals, model.clock)
        start = start_bytes(model)
        program = bare_program(model, board, wiring, ("sketch_pins.c", "machine.c"), start)
        return replace(program, context=machine_context(model), request_chars=32 + 2 * len(start))
