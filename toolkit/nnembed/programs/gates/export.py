"""Exports a gate network as plain C, or as an Arduino sketch."""

from dataclasses import replace
from typing import Any

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.model import Model
from nnembed.firmware.export import Exporter
from nnembed.firmware.manifest import Wire
from nnembed.firmware.program import Program
from nnembed.firmware.wiring import Wiring, plan_wiring
from nnembed.programs.gates.plan import gate_program
from nnembed.programs.logic.plan import formula_context


class GateExporter(Exporter[Model]):
    """Exports the network as a formula for each unit."""

    templates = TEMPLATES / "gates"

    def portable_c(self, model: Model) -> tuple[list[str], dict[str, Any]]:
        """Returns an empty list of further C files, and the template variables with each unit's formula."""
        return [], formula_context(model)

    def sketch(self, model: Model, board: Board) -> Program:
        """Plans the sketch. A table too wide for this board gets no pins, as it may be meant for another."""
        signals = self.spec.signals
        if signals or len(model.inputs) + len(model.outputs) <= len(board.pins.keys() - board.reserved):
            wiring = plan_wiring(board, model.inputs, list(model.outputs), signals)
        else:
            wiring = Wiring(
                tuple(Wire(name, "none", "low", "up") for name in model.inputs),
                tuple(Wire(name, "none", "high") for name in model.outputs),
                (f"The {board.title} has too few pins for these signals, so the sketch leaves them to you.",),
            )
        sources = ("logic/sketch_pins.c", "logic/sweep.h", "sketch_engine.c", "gates.c")
        return replace(gate_program(board, wiring), sources=sources, request_chars=2 * len(model.inputs))
