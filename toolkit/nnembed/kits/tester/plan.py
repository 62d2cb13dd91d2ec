"""Builds a tester board's firmware. It suits every spec, since the host says what each line is to do."""

from pathlib import Path

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.firmware.builder import build_program, saved_if_possible
from nnembed.firmware.manifest import Firmware, Wire
from nnembed.firmware.program import Program
from nnembed.firmware.wiring import Wiring
from nnembed.kits.tester.watching import KEPT_EDGES

MAX_LINES = 32  # A request has one bit for each line.


def tester_lines(board: Board) -> list[str]:
    """Returns the pins that this board can use as a tester: none that its own circuits may drive."""
    pins = dict.fromkeys([*board.input_pool, *board.output_pool, *board.pins])
    return [pin for pin in pins if pin not in board.reserved and pin not in board.output_only][:MAX_LINES]


def build_tester(board: Board, folder: Path) -> Firmware:
    """Builds the tester's firmware for this board, and saves it in `folder` if it can.

    Every line counts as an input, since another board may be driving it.
    """
    lines = tester_lines(board)
    program = Program(
        "tester",
        TEMPLATES / "tester",
        board,
        Wiring(tuple(Wire(f"line{at}", pin, "low", "up") for at, pin in enumerate(lines)), ()),
        engine="none",
        sources=("tester.h", "tester_lines.c", "tester.c"),
        context={"lines": [board.pin(pin) for pin in lines]},
        help=("This is a tester, for nnembed verify --tester. It only ever pulls a line low.",),
        identity={"volts": f"{board.volts:g}", "edges": str(KEPT_EDGES)},
        request_chars=240,
    )
    return saved_if_possible(build_program(program, folder))
