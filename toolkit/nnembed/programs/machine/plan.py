"""Plans the firmware for a network with memory: the table engine if it fits, and then the network itself."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import structs

from nnembed.core.board import Board
from nnembed.core.clock import BUTTON, CLOCK, EDGE, hertz_of
from nnembed.core.errors import InputError
from nnembed.core.machine_model import MachineModel
from nnembed.core.model import Signal
from nnembed.firmware.banks import Banks, plan_banks
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import Planner, Program
from nnembed.firmware.timing import Timing
from nnembed.firmware.wiring import TICK_SECONDS, Wiring, for_other_firmware, plan_wiring
from nnembed.formats.spec_options import clock_of
from nnembed.programs.logic.kernel import plan_kernel
from nnembed.programs.logic.plan import allow_for_debouncing, base_program, engine_programs, formula_context
from nnembed.programs.machine.behaviour import behaviour_of, listing_of, with_memory
from nnembed.programs.machine.table import MOST_BYTES, StateTable, lay_out_states

_BUTTON_DEBOUNCE_MS = 10  # This is longer than the gaps between bounces, and shorter than any press.
_MOST_BUSY = 0.9  # A tick may take this share of its period. The rest is left for the serial port.
_SOURCES = ("machine.h", "loop.c", "machine.c", "main.c")
_HAND_LOOP = "machine_loop.c"  # A port may have this pin loop in assembly.


class MachinePlanner(Planner[MachineModel]):
    """Plans the firmware of a network with memory. Its pins follow from the signals' names and the clock."""

    def plan(self, model: MachineModel, board: Board) -> Iterator[Program]:
        engine = self.spec.engine
        if engine == "pio":
            raise InputError("the pio engine holds no state. Use --engine auto.")
        base = machine_program(model, board, self.spec.signals)
        banks = plan_banks(board, base.wiring)
        listing = behaviour_of(model, "--engine table") if engine == "table" else listing_of(model)
        # Without a listing, only an output that is a stored value is known to depend on the state alone.
        is_moore = listing[0].moore_outputs.all() if listing else {*model.outputs.values()} <= {*model.memory}
        base = replace(base, context={**base.context, "is_moore": is_moore})
        kernel = plan_kernel(model, banks)

        if listing and engine != "network":
            table = lay_out_states(listing[0], banks)
            if table.size(banks.bank_bits // 8) <= MOST_BYTES:
                # The engine's state is an index, so the network's own memory gets a field of its own.
                fields = {"start": "00" * table.state_bytes, "copies": "2", "memory": base.identity["start"]}
                with_table = replace(base, identity={**base.identity, **fields})
                by_hand = board.chip.has_template(f"{_HAND_LOOP}.j2") and _suits_hand_loop(table, banks)
                sources = ["engine_table.c", *_SOURCES, *([_HAND_LOOP] if by_hand else [])]
                context = {"table": table, "is_timed_by_hand": by_hand}
                yield from engine_programs(with_table, kernel, "table", sources, **context)
            elif engine == "table":
                raise InputError(
                    f"this machine's table is too large for the {board.title}. Use --engine network."
                )
        if engine != "table":
            yield from engine_programs(base, kernel, "network", ["engine_network.c", *_SOURCES])

    def wiring(self, board: Board) -> Wiring:
        """Returns the pins, including any clock's, that anyone's firmware must use. It needs no training."""
        inputs, outputs = self.spec.signal_names
        board, signals = for_other_firmware(board, self.spec.signals, outputs)
        return _wiring(board, inputs, outputs, signals, clock_of(self.spec) or BUTTON)

    def instructions(self, build: Build) -> list[str]:
        """Returns one paragraph, which says that the kit has memory and what makes it tick."""
        clock = with_memory(build.model).clock
        ticks = {
            BUTTON: "Each press of the clock's button is one tick.",
            EDGE: "Each edge of the clock to its active level is one tick, so give it a clean signal.",
        }.get(clock, f"It ticks by itself, at {clock}.")
        return [f"This kit has memory, which power or a reset puts in its first state. {ticks}"]


def machine_program(model: MachineModel, board: Board, signals: Mapping[str, Signal]) -> Program:
    """Returns a machine's program, wired but with no sources yet. A firmware and a sketch start from it."""
    wiring = _wiring(board, model.inputs, list(model.outputs), signals, model.clock)
    rows = " ".join(digit * max(1, len(model.inputs)) for digit in "101")
    typed = (
        "p shows the pins, t ticks and r resets.",
        f"Type rows ({rows}) to see what they would do after a reset.",
    )
    # A structure in C has at least one member, so an empty memory still takes a byte.
    start = bytes(stored.start for stored in model.memory.values()).hex().upper() or "00"
    return replace(
        base_program("machine", board, wiring, typed, clock=model.clock, start=start),
        context=machine_context(model),
        request_chars=max(80, request_chars(model)),
        check_speed=partial(_check_clock, model.clock, board, wiring),
    )


def request_chars(model: MachineModel) -> int:
    """Returns how many characters a kit's line must hold, for a request that carries the whole memory."""
    return 32 + 2 * max(1, len(model.memory))


def machine_context(model: MachineModel) -> dict[str, Any]:
    """Returns what the templates need to write the network as plain C, and to time its clock."""
    hertz = hertz_of(model.clock)
    return formula_context(model) | {
        "model": model,
        "hertz": hertz,
        "period_microseconds": hertz and round(1e6 / hertz),
        "tick_microseconds": round(1e6 * TICK_SECONDS),
    }


def _wiring(
    board: Board, inputs: Sequence[str], outputs: Sequence[str], signals: Mapping[str, Signal], clock: str
) -> Wiring:
    """Gives a pin to every signal, and to the clock unless the chip ticks by itself."""
    # If a signal bears the clock's name, the settings under that name are the signal's.
    others = dict(signals)
    clock_signal = Signal() if CLOCK in (*inputs, *outputs) else others.pop(CLOCK, Signal())
    if hertz_of(clock):  # A project file may well keep the clock's pin for its other clocks.
        return plan_wiring(board, inputs, outputs, others)
    wiring = plan_wiring(board, inputs, outputs, signals, [CLOCK])
    debounce_ms = clock_signal.debounce_ms or (_BUTTON_DEBOUNCE_MS if clock == BUTTON else 0)
    wire = structs.replace(wiring.controls[0], debounce_ms=debounce_ms)
    return replace(wiring, controls=(wire,), clock=wire)


def _suits_hand_loop(table: StateTable, banks: Banks) -> bool:
    """Tells whether a pass takes one clean clock, one move of the inputs, an index of a byte and one port."""
    is_clean = bool(banks.controls) and not banks.debounced
    return is_clean and len(table.moves) == table.state_bytes == len(table.outputs) == 1


def _check_clock(clock: str, board: Board, wiring: Wiring, timing: Timing) -> None:
    """Raises InputError if the chip ticks by itself, and so fast that one tick could outlast its period."""
    if hertz := hertz_of(clock):
        allow_for_debouncing(wiring, timing)
        cycles = timing.function_cycles("keep_up")
        if hertz > (most := _MOST_BUSY * board.clock_hz / cycles):
            raise InputError(
                f"the {board.title} cannot keep a clock of {clock}, since a tick of this network takes "
                f"up to {cycles:,} cycles. Use --clock {math.floor(most)}Hz or less, or a faster board."
            )
