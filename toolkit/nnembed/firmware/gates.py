"""Plans the firmware for a gate network, once for each engine that could run it, fastest first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from nnembed.errors import InputError
from nnembed.firmware.banks import Banks, plan_banks
from nnembed.firmware.board import Board
from nnembed.firmware.kernel import Kernel, plan_kernel
from nnembed.firmware.program import Program
from nnembed.firmware.table import plan_table
from nnembed.firmware.telltales import with_telltales
from nnembed.firmware.toolchain import check_room
from nnembed.firmware.wiring import plan_wiring
from nnembed.model import Model
from nnembed.settings import Engine, Signal

_MOST_INLINED_ADDITIONS = 24  # beyond this, a call costs little beside the copies that avoid it
_PIO_PINS = 5  # its program counter has five bits, and so has its side-set
_SOURCES = ("signals.h", "pins.h", "sums.h", "gates.h", "rows.c", "gates.c")


def plan_gates(
    model: Model, board: Board, engine: Engine, signals: Mapping[str, Signal]
) -> Iterator[Program]:
    """Only compiling tells whether a program fits the chip, so the builder takes the first that does."""
    wiring = plan_wiring(board, model.inputs, list(model.outputs), signals)
    banks = plan_banks(board, wiring)
    kernel = plan_kernel(model, banks)
    # This saves a long compilation. No chip does an addition in less than two 2-byte instructions.
    check_room(
        board, f"its {kernel.additions:,} connections need over", 4 * kernel.additions, *board.program_room
    )
    debounced = [wire for wire in wiring.inputs if wire.debounce_ms]
    base = Program(
        "gates",
        board,
        wiring,
        engine,
        sources=(*_SOURCES, *(["activations.h"] if kernel.activations else [])),
        context=gate_context(kernel, banks) | {"debounced": debounced},
        help=gates_help(model),
        stack_bytes=_stack_bytes(kernel),
    )

    def program(name: str, *sources: str, **context: Any) -> Program:
        all_sources = (*base.sources, *sources, "network.c")
        return replace(base, engine=name, sources=all_sources, context={**base.context, **context})

    if engine in ("auto", "pio"):
        obstacle = _pio_obstacle(board, banks, bool(debounced))
        if obstacle is None:
            yield program("pio", "engine_pio.c")
        elif engine == "pio":
            raise InputError(f"the pio engine {obstacle}. Use --engine auto.")
    if engine in ("auto", "table"):
        table = plan_table(model, board, banks, _estimated_cycles(kernel))
        if table is not None:
            loop = ("loop.c",) if debounced else ("loop.c", "table_loop.c")
            yield program("table", "engine_table.c", *loop, table=table, timed_loop=not debounced)
        elif engine == "table":
            raise InputError(f"this table is too large for the {board.title}. Use --engine network.")
    if engine in ("auto", "network"):
        is_inlined = kernel.additions <= _MOST_INLINED_ADDITIONS and not kernel.activations
        tuning = {"kernel": with_telltales(kernel, model), "is_inlined": is_inlined}
        yield program("network", "engine_network.c", "loop.c", timed_loop=False, **tuning)


def gate_context(kernel: Kernel, banks: Banks) -> dict[str, Any]:
    """What the templates of the network need."""
    return {**vars(banks), "kernel": kernel, "activations": kernel.activations}


def gates_help(model: Model) -> tuple[str, ...]:
    example = "".join("01"[at % 2] for at in range(len(model.inputs)))
    return (f"Type a row ({example}), t for the table or p for the pins.",)


def _pio_obstacle(board: Board, banks: Banks, is_debounced: bool) -> str | None:
    if board.chip.family != "rp2040":
        return f"needs an RP2040, and the {board.title} has none"
    if is_debounced:
        return "cannot debounce"
    for kind, side in (("inputs", banks.inputs), ("outputs", banks.outputs)):
        bits = side.banks[0].bits
        if bits[-1] - bits[0] >= _PIO_PINS:
            return f"needs the {kind} within {_PIO_PINS} consecutive pins"
    return None


def _estimated_cycles(kernel: Kernel) -> int:
    """Generous for either chip. The exact figure is known only after compiling."""
    return 60 + sum(
        (8 if step.activation == "step" else 100)
        + sum(step.bits // 4 + 1 if term.is_bit else 3 * step.bits for term in step.terms)
        for step in kernel.steps
    )


def _stack_bytes(kernel: Kernel) -> int:
    """The protocol's calls, and room for every unit's result to be spilled from its register."""
    spilled_bits = sum(1 if step.activation == "step" else max(16, step.bits) for step in kernel.steps)
    return 256 + spilled_bits // 8
