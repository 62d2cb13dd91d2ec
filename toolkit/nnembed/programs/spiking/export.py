"""Exports a spiking network as portable C, which takes one step at a time."""

from typing import Any

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.errors import InputError
from nnembed.core.spiking_model import SpikingModel
from nnembed.firmware.cost import Cost
from nnembed.firmware.export import Exporter, compiled_bytes
from nnembed.firmware.program import Program
from nnembed.programs.spiking.kernel import plan_kernel

_CALLS_BYTES = 96  # Return addresses and saved registers take this much of the stack.


class SpikingExporter(Exporter[SpikingModel]):
    """Exports the kit's own kernel, in its portable form. The caller keeps the state."""

    templates = TEMPLATES / "spiking"
    signal_words = ("INPUT", "CLASS")

    def portable_c(self, model: SpikingModel) -> tuple[list[str], dict[str, Any]]:
        return ["network.c"], plan_kernel(model).context | {"activations": (), "has_constants": True}

    def sketch(self, model: SpikingModel, board: Board) -> Program:
        raise InputError(
            "a spiking network cannot be exported as a whole sketch. Use --format c, and put its two files "
            "beside a sketch of your own that gives it the spikes."
        )

    def cost(self, model: SpikingModel, prefix: str, board: Board) -> Cost:
        """Returns an estimate of the flash and RAM. If the C cannot fit the board, only its tables count."""
        kernel, row = plan_kernel(model), (len(model.inputs) + 7) // 8
        fits, state = not kernel.lack_of_room(board), kernel.state_bytes
        flash = compiled_bytes(self, model, prefix, board) if fits else kernel.table_bytes
        return Cost(board, flash, 0, state + row + _CALLS_BYTES, row, state, False, kernel.remedy)
