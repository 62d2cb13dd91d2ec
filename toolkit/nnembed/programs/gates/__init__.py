"""A kit that computes a truth table, from its buttons to its LEDs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.model import Model
from nnembed.core.problem import row_numbers
from nnembed.core.spec import Spec
from nnembed.firmware.manifest import Wire
from nnembed.firmware.program import Program, ProgramKind
from nnembed.firmware.wiring import Wiring, for_other_firmware, plan_wiring
from nnembed.kits.link.protocol import Link
from nnembed.kits.result import Findings
from nnembed.programs.gates.answers import compare_gates, table_of
from nnembed.programs.gates.checks import check_gates
from nnembed.programs.gates.plan import bare_program, plain_context, plan_gates
from nnembed.programs.gates.requests import as_row, ask

if TYPE_CHECKING:
    from nnembed.kits.foreign.probe import Probe


class Gates(ProgramKind):
    name = title = "gates"
    templates = TEMPLATES / "gates"
    plan = staticmethod(plan_gates)
    check = staticmethod(check_gates)
    compare = staticmethod(compare_gates)

    def wiring(self, board: Board, spec: Spec) -> Wiring:
        board, signals = for_other_firmware(board, spec.signals, spec.signal_names[1])
        return plan_wiring(board, *spec.signal_names, signals)

    def judge(self, probe: "Probe", spec: Spec) -> Findings:
        from nnembed.programs.gates.by_pins import judge_gates

        return judge_gates(probe, table_of(spec))

    def evaluate(self, link: Link, model: Model, values: Sequence[float]) -> dict[str, Any]:
        (outputs,) = ask(link, int(row_numbers(as_row(model.inputs, values))), 1)
        return dict(zip(model.outputs, map(int, outputs), strict=True))

    def portable_c(self, model: Model) -> tuple[list[str], dict[str, Any]]:
        return [], plain_context(model)

    def sketch(self, model: Model, board: Board, spec: Spec) -> Program:
        """A table that is too wide for this board may well be meant for another."""
        if spec.signals or len(model.inputs) + len(model.outputs) <= len(board.pins.keys() - board.reserved):
            wiring = plan_wiring(board, model.inputs, list(model.outputs), spec.signals)
        else:
            wiring = Wiring(
                tuple(Wire(name, "none", "low", "up") for name in model.inputs),
                tuple(Wire(name, "none", "high") for name in model.outputs),
                (f"The {board.title} has too few pins for these signals, so the sketch leaves them to you.",),
            )
        program = bare_program(model, board, wiring, ("sketch_pins.c", "gates.c"))
        return replace(program, request_chars=2 * len(model.inputs))


PROVIDES = (Gates(),)
