"""The steps that gates, machines and learning kits share when they plan their firmware.

An engine is the code that finds the outputs for the inputs: a PIO program, a lookup table, or the network.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.model import Model
from nnembed.firmware.elf import stack_meter_of
from nnembed.firmware.program import Program
from nnembed.firmware.timing import Timing
from nnembed.firmware.wiring import Wiring
from nnembed.programs.logic.formulas import plan_formulas
from nnembed.programs.logic.kernel import Kernel
from nnembed.programs.logic.spilling import spilled
from nnembed.programs.logic.stored import stored_values

HEADERS = ("signals.h", "pins.h", "logic.h", "sweep.h")  # Every kit of these kinds needs them.
_MOST_PLAIN_ADDITIONS = 2000  # Longer plain C takes seconds to compile, and nobody reads it.
# Plain C hardly ever fits the stack frame if it has more additions than this for each byte of the frame.
_PLAIN_ADDITIONS_A_BYTE = 4
# This much of a stack frame is left for the pins' banks, the sums and the compiler's own needs.
_WORKING_BYTES = 20
# A network whose `estimated_cycles` are this few takes much less time than a character on the serial line.
_QUICK_CYCLES = 1500
_DEBOUNCE_CYCLES = 100  # Debouncing one button takes less than this.


def base_program(kind: str, board: Board, wiring: Wiring, help: Sequence[str], **identity: str) -> Program:
    """Returns the first plan of a firmware of this kind, with its board, pins and help but no C files yet.

    `identity` adds fields to its handshake.
    """
    return Program(
        kind,
        TEMPLATES / kind,
        board,
        wiring,
        help=tuple(help),
        builds_on=(TEMPLATES / "logic",),
        identity=identity | {"copies": "1"},
        latency=partial(_latency, wiring),
    )


def engine_programs(
    base: Program, kernel: Kernel, engine: str, sources: Sequence[str], **context: Any
) -> Iterator[Program]:
    """Yields `base` completed for one engine, once for each way to write network.c, in the order to try them.

    `sources` are the files that the kind and the engine add, and `context` is for their templates.
    """
    model, banks = kernel.model, kernel.banks
    is_quick = engine == "table" or estimated_cycles(model) <= _QUICK_CYCLES
    shared = {**formula_context(model), **vars(banks), "is_inlined": False, "keeps_up_often": is_quick}
    headers = [*HEADERS, "levels.h"]
    if banks.debounced:
        headers.append("debounce.h")
    if shared["activations"]:
        headers.append("activations.h")
    for tuned in _tuned_kernels(kernel, base.board, is_in_pin_loop=engine == "network"):
        yield replace(
            base,
            engine=engine,
            sources=(*headers, "rows.c", *sources, "network.c"),
            context={**shared, **base.context, **context, "kernel": tuned},
            stack_bytes=_stack_bytes(kernel, is_tuned=bool(tuned)),
        )


def formula_context(model: Model) -> dict[str, Any]:
    """Returns what the templates need to write the network as plain C, with one formula for each unit."""
    with_functions = {unit.activation for unit in model.live_units()} - {"step", "linear"}
    return {"formulas": plan_formulas(model), "activations": with_functions}


def has_tuned_steps(board: Board) -> bool:
    """Tells whether the board's chip has hand-tuned C macros for adding up a unit's sum (its sums.h)."""
    return board.chip.has_template("sums.h")


def estimated_cycles(model: Model) -> int:
    """Returns a rough count of the cycles that evaluating the network once takes, without compiling it.

    It is several times too high on any chip.
    """
    units = model.live_units()
    is_bit = dict.fromkeys(model.sources, True) | {unit.name: unit.activation == "step" for unit in units}
    return 100 + sum(
        (16 if is_bit[unit.name] else 100) + sum(12 if is_bit[name] else 96 for name in unit.weights)
        for unit in units
    )


def allow_for_debouncing(wiring: Wiring, timing: Timing) -> None:
    """Tells `timing` how long a pass may spend on debouncing, which it cannot count from the code."""
    if buttons := sum(wire.debounce_ms > 0 for wire in wiring.inputs_and_controls):
        timing.assume("watch_buttons", _DEBOUNCE_CYCLES * buttons)


def _latency(wiring: Wiring, timing: Timing) -> int:
    """Returns the most cycles from an input pin to the output pins, or 0 if the kit reads no pin."""
    allow_for_debouncing(wiring, timing)
    return timing.pin_to_pin_cycles() if wiring.inputs_and_controls else 0


def _tuned_kernels(kernel: Kernel, board: Board, is_in_pin_loop: bool) -> Iterator[Kernel | None]:
    """Yields the kernels to write network.c from, in the order to try them. None stands for plain C.

    Plain C is for reading. The port's tuned steps take over where speed matters, or where plain C is too long
    or needs too large a stack frame. The last kernel holds no hidden value on the stack at all.
    """
    if not has_tuned_steps(board):
        yield None
        return
    most_plain = min(_MOST_PLAIN_ADDITIONS, _PLAIN_ADDITIONS_A_BYTE * board.chip.frame_bytes)
    if not is_in_pin_loop and kernel.additions <= most_plain:
        yield None
    yield spilled(kernel, board.chip.frame_bytes - _WORKING_BYTES)
    if stack_meter_of(board.chip):
        yield spilled(kernel, 0)


def _stack_bytes(kernel: Kernel, is_tuned: bool) -> int:
    """Estimates the stack: the protocol's calls, and room for every value to be spilled from its register."""
    fired_bits = 1 if is_tuned else 32
    bits = sum(fired_bits if step.activation == "step" else max(16, step.bits) for step in kernel.steps)
    return 256 + bits // 8 + 4 * len(stored_values(kernel.model))
