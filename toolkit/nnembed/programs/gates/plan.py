"""Plans the firmware for a gate network, once for each engine that could run it, fastest first."""

from collections.abc import Iterator, Sized
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.spec import Spec
from nnembed.firmware.banks import Banks, Place, levels_of, plan_banks
from nnembed.firmware.elf import stack_meter_of
from nnembed.firmware.manifest import Build, Wire
from nnembed.firmware.program import Planner, Program
from nnembed.firmware.table import Table, lay_out_table
from nnembed.firmware.timing import Timing
from nnembed.firmware.toolchain import check_room
from nnembed.firmware.wiring import Wiring, for_other_firmware, plan_wiring
from nnembed.programs.gates.formulas import plan_formulas
from nnembed.programs.gates.kernel import Kernel, plan_kernel, with_firing_bits
from nnembed.programs.gates.spilling import within_room

_MOST_INLINED_ADDITIONS = 24  # beyond this, a call costs little beside the copies that avoid it
_MOST_PLAIN_ADDITIONS = 2000  # beyond this, plain C takes seconds to compile, and nobody reads it
# Plain C hardly ever fits the stack frame if it has more additions than this for each byte of the frame.
_PLAIN_ADDITIONS_A_BYTE = 4
# This much of a stack frame is left for the pins' banks, the sums and the compiler's own needs.
_WORKING_BYTES = 20
_QUICK_CYCLES = 1500  # as estimated, which is several times the truth
WATCHING_CYCLES = 100  # generous, for debouncing one button
_PIO_CYCLES = 2  # one instruction samples the inputs, and the next one's side-set drives the outputs


class GatePlanner(Planner[Model]):
    """Plans gates. Their pins follow from the signals' names alone."""

    def plan(self, model: Model, board: Board) -> Iterator[Program]:
        return plan_gates(model, board, self.spec)

    def wiring(self, board: Board) -> Wiring:
        inputs, outputs = self.spec.signal_names
        board, signals = for_other_firmware(board, self.spec.signals, outputs)
        return plan_wiring(board, inputs, outputs, signals)


def plan_gates(model: Model, board: Board, spec: Spec) -> Iterator[Program]:
    wiring, engine = plan_wiring(board, model.inputs, list(model.outputs), spec.signals), spec.engine
    banks = plan_banks(board, wiring)
    kernel = plan_kernel(model, banks)
    # This saves a long compilation. No chip does an addition in less than two 2-byte instructions.
    check_room(
        board, f"its {kernel.additions:,} connections need over", 4 * kernel.additions, *board.program_room
    )
    debounced = debounced_wires(wiring, banks)
    shared = (
        plain_context(model)
        | vars(banks)
        | {"debounced": debounced, "timed_loop": False, "is_inlined": False}
    )
    headers = ("signals.h", "pins.h", "gates.h", *["activations.h"] * bool(shared["activations"]))

    def program(name: str, *sources: str, copies: int = 1, **context: Any) -> Program:
        sources = (
            *headers,
            *["sums.h"] * ("kernel" in context),
            *loop_headers(debounced),
            "rows.c",
            "gates.c",
            "main.c",
            *sources,
            "network.c",
        )
        base = bare_program(model, board, wiring, sources)
        return replace(
            base,
            engine=name,
            context=shared
            | context
            | {"keeps_up_often": name == "table" or is_quick(model), "copies": copies},
            identity={"copies": str(copies)},
            latency=partial(loop_latency, len(debounced)),
            stack_bytes=_stack_bytes(kernel, "kernel" in context),
        )

    if engine in ("auto", "pio"):
        obstacle = _pio_obstacle(board, banks, bool(debounced))
        if obstacle and engine == "pio":
            raise InputError(f"the pio engine {obstacle}. Use --engine auto.")
        for style in () if obstacle else styles(kernel, model, board):
            yield replace(program("pio", "engine_pio.c", **style), latency=lambda _: _PIO_CYCLES)
    if engine in ("auto", "table"):
        if table := lay_out_table(board, banks):
            if not table.in_ram or table.entries * _cycles(model) > table.fill_seconds * board.clock_hz:
                table = replace(table, contents=_contents(model, banks, table))
            loop = ("loop.c",) if debounced else ("loop.c", "table_loop.c")
            context: dict[str, Any] = {
                "table": table,
                "timed_loop": not debounced,
                "copies": 2 if table.contents else 1,
            }
            for style in styles(kernel, model, board):
                yield program("table", "engine_table.c", *loop, **context, **style)
        elif engine == "table":
            raise InputError(f"this table is too large for the {board.title}. Use --engine network.")
    if engine in ("auto", "network"):
        for style in styles(with_firing_bits(kernel, model), model, board, is_in_pin_loop=True):
            yield program(
                "network", "engine_network.c", "loop.c", **style, is_inlined=_is_inlined(kernel, board)
            )


def styles(
    kernel: Kernel, model: Model, board: Board, is_in_pin_loop: bool = False
) -> Iterator[dict[str, Any]]:
    """Yields the ways to write network.c, in the order in which they are tried.

    Plain C is for reading. The port's tuned steps take over where speed matters, or where plain C is too long
    or needs too large a stack frame. The last way holds no hidden value on the stack at all.
    """
    if not _has_tuned_steps(board):
        yield {}
        return
    most_plain = min(_MOST_PLAIN_ADDITIONS, _PLAIN_ADDITIONS_A_BYTE * board.chip.frame_bytes)
    if not is_in_pin_loop and kernel.additions <= most_plain:
        yield {}
    yield {"kernel": within_room(kernel, model, board.chip.frame_bytes - _WORKING_BYTES)}
    if stack_meter_of(board.chip):
        yield {"kernel": within_room(kernel, model, 0)}


def _is_inlined(kernel: Kernel, board: Board) -> bool:
    """Tells whether the network engine's pin loop has its own copy of the network."""
    is_short = kernel.additions <= _MOST_INLINED_ADDITIONS
    return is_short and _has_tuned_steps(board) and all(step.activation == "step" for step in kernel.steps)


def has_inlined_copy(build: Build) -> bool:
    """Tells whether a build has a copy of the network that only its pins can reach."""
    return b"network_in_place" in build.files.get("src/network.c", b"")


def _has_tuned_steps(board: Board) -> bool:
    return board.chip.has_template("sums.h")


def debounced_wires(wiring: Wiring, banks: Banks) -> list[tuple[Wire, Place]]:
    places = {**banks.inputs.places, **banks.controls}
    return [(wire, places[wire.name]) for wire in (*wiring.inputs, *wiring.controls) if wire.debounce_ms]


def loop_headers(debounced: Sized) -> tuple[str, ...]:
    return ("debounce.h", "levels.h") if debounced else ("levels.h",)


def loop_latency(buttons: int, timing: Timing) -> int:
    allow_for_debouncing(buttons, timing)
    return timing.pin_to_pin_cycles()


def allow_for_debouncing(buttons: int, timing: Timing) -> None:
    if buttons:
        timing.assume("watch_buttons", WATCHING_CYCLES * buttons)


def bare_program(model: Model, board: Board, wiring: Wiring, sources: tuple[str, ...]) -> Program:
    example = "".join("01"[at % 2] for at in range(len(model.inputs)))
    typed = f"Type a row ({example}), t for the table or p for the pins."
    return Program(
        "gates",
        TEMPLATES / "gates",
        board,
        wiring,
        "network",
        sources,
        {},
        (typed,),
        identity={"copies": "1"},
    )


def plain_context(model: Model) -> dict[str, Any]:
    """`activations` are those that need a function of their own."""
    activations = {unit.activation for unit in model.live_units()} - {"step", "linear"}
    return {"formulas": plan_formulas(model), "activations": activations, "has_tables": False}


def is_quick(model: Model) -> bool:
    """Whether a pass of the network takes much less time than a character on the serial line."""
    return _cycles(model) <= _QUICK_CYCLES


def _pio_obstacle(board: Board, banks: Banks, is_debounced: bool) -> str | None:
    if not board.chip.pio_pins:
        return f"needs programmable I/O, and the {board.title} has none"
    if is_debounced:
        return "cannot debounce"
    for kind, side in (("inputs", banks.inputs), ("outputs", banks.outputs)):
        bits = side.banks[0].bits
        if bits[-1] - bits[0] >= board.chip.pio_pins:
            return f"needs the {kind} within {board.chip.pio_pins} consecutive pins"
    return None


def _contents(model: Model, banks: Banks, table: Table) -> list[list[int]]:
    """What the chip would fill in: banks of outputs × entries."""
    index = np.arange(table.entries)
    values = [np.full(table.entries, bank.flipped) for bank in banks.inputs.banks]
    for move in table.moves:
        values[move.bank] ^= (index >> move.shift if move.shift > 0 else index << -move.shift) & move.mask
    rows = np.column_stack([values[place.bank] >> place.bit & 1 for place in banks.inputs.places.values()])

    levels = levels_of(banks.outputs, model.answers(rows))
    return list((levels >> table.output_shift).tolist())


def _cycles(model: Model) -> int:
    """For one row, and generous for any chip. The exact figure is known only after compiling."""
    units = model.live_units()
    is_bit = dict.fromkeys(model.sources, True) | {unit.name: unit.activation == "step" for unit in units}
    return 100 + sum(
        (16 if is_bit[unit.name] else 100) + sum(12 if is_bit[name] else 96 for name in unit.weights)
        for unit in units
    )


def _stack_bytes(kernel: Kernel, is_tuned: bool) -> int:
    """The protocol's calls, and room for every unit's result to be spilled from its register."""
    fired_bits = 1 if is_tuned else 32
    return (
        256
        + sum(fired_bits if step.activation == "step" else max(16, step.bits) for step in kernel.steps) // 8
    )
