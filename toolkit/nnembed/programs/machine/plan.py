"""Plans the firmware for a network with memory: the table engine if it fits, and then the network itself."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.clock import BUTTON, CLOCK, EDGE, hertz_of
from nnembed.core.errors import InputError
from nnembed.core.machine_model import MachineModel
from nnembed.core.model import Signal
from nnembed.core.spec import Spec
from nnembed.firmware.banks import plan_banks
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import Planner, Program
from nnembed.firmware.timing import Timing
from nnembed.firmware.wiring import TICK_SECONDS, Wiring, for_other_firmware, plan_wiring
from nnembed.formats.spec_options import clock_of
from nnembed.programs.gates.kernel import plan_kernel
from nnembed.programs.gates.plan import (
    allow_for_debouncing,
    debounced_wires,
    is_quick,
    loop_headers,
    loop_latency,
    plain_context,
    styles,
)
from nnembed.programs.machine.behaviour import behaviour_of, with_memory
from nnembed.programs.machine.table import MOST_BYTES, lay_out

BUTTON_DEBOUNCE_MS = 10  # longer than the gaps between a button's bounces, and shorter than any press
_MOST_BUSY = 0.9  # A tick may take this share of its period. The rest is left for the serial port.


def machine_wiring(
    board: Board, inputs: Sequence[str], outputs: Sequence[str], signals: Mapping[str, Signal], clock: str
) -> Wiring:
    if hertz_of(clock):  # a project file may well keep the pin for its other clocks
        own = {
            name: signal for name, signal in signals.items() if name != CLOCK or name in (*inputs, *outputs)
        }
        return plan_wiring(board, inputs, outputs, own)
    wiring = plan_wiring(board, inputs, outputs, signals, [CLOCK])
    asked = 0 if CLOCK in (*inputs, *outputs) else signals.get(CLOCK, Signal()).debounce_ms
    wire = structs.replace(wiring.controls[0], debounce_ms=asked or BUTTON_DEBOUNCE_MS * (clock == BUTTON))
    return replace(wiring, controls=(wire,), clock=wire)


class MachinePlanner(Planner[MachineModel]):
    """Plans a network with memory. Its pins follow from the signals' names and the clock alone."""

    def plan(self, model: MachineModel, board: Board) -> Iterator[Program]:
        return plan_machine(model, board, self.spec)

    def wiring(self, board: Board) -> Wiring:
        inputs, outputs = self.spec.signal_names
        board, signals = for_other_firmware(board, self.spec.signals, outputs)
        return machine_wiring(board, inputs, outputs, signals, clock_of(self.spec) or BUTTON)

    def instructions(self, build: Build) -> list[str]:
        clock = with_memory(build.model).clock
        ticks = {
            BUTTON: "Each press of the clock's button is one tick.",
            EDGE: "Each edge of the clock to its active level is one tick, so give it a clean signal.",
        }.get(clock, f"It ticks by itself, at {clock}.")
        return [f"This kit has memory, which power or a reset puts in its first state. {ticks}"]


def plan_machine(model: MachineModel, board: Board, spec: Spec) -> Iterator[Program]:
    if spec.engine == "pio":
        raise InputError("the pio engine holds no state. Use --engine auto.")
    assert model.clock
    wiring = machine_wiring(board, model.inputs, list(model.outputs), spec.signals, model.clock)
    banks, (machine, _) = plan_banks(board, wiring), behaviour_of(model)
    kernel = plan_kernel(model, banks)
    debounced = debounced_wires(wiring, banks)
    shared = (
        machine_context(model)
        | vars(banks)
        | {"debounced": debounced, "is_inlined": False, "is_moore": machine.moore_outputs.all()}
    )

    def latency(timing: Timing) -> int:
        return loop_latency(len(debounced), timing) if banks.inputs.banks else 0

    def check_speed(timing: Timing) -> None:
        allow_for_debouncing(len(debounced), timing)
        _check_clock(model, board, timing)

    def program(engine: str, start: bytes, **context: Any) -> Program:
        headers = (
            "signals.h",
            "pins.h",
            "gates.h",
            "machine.h",
            *["sums.h"] * ("kernel" in context),
            *["activations.h"] * bool(shared["activations"]),
        )
        sources = (
            "rows.c",
            f"engine_{engine}.c",
            *loop_headers(debounced),
            "loop.c",
            "machine.c",
            "main.c",
            "network.c",
        )
        base = bare_program(model, board, wiring, (*headers, *sources), start)
        second_copy = {"copies": "2", "memory": start_bytes(model).hex().upper()} if engine == "table" else {}
        return replace(
            base,
            engine=engine,
            context=shared | context | {"copies": 2 if second_copy else 1},
            identity={**base.identity, **second_copy},
            stack_bytes=256 + 4 * len(model.units) + 4 * len(model.memory),
            latency=latency,
            check_speed=check_speed,
        )

    if spec.engine != "network":
        table = lay_out(machine, banks)
        if table.size(banks.bank_bits // 8) <= MOST_BYTES:
            for style in styles(kernel, model, board):
                yield program(
                    "table",
                    bytes(table.state_bytes),
                    table=table,
                    states=machine.states,
                    keeps_up_often=True,
                    **style,
                )
        elif spec.engine == "table":
            raise InputError(
                f"this machine's table is too large for the {board.title}. Use --engine network."
            )
    if spec.engine != "table":
        for style in styles(kernel, model, board, is_in_pin_loop=True):
            yield program("network", start_bytes(model), keeps_up_often=is_quick(model), **style)


def _check_clock(model: MachineModel, board: Board, timing: Timing) -> None:
    """Refuses a rate of the chip's own clock at which one tick could outlast its period."""
    if hertz := hertz_of(model.clock or BUTTON):
        cycles = timing.function_cycles("keep_up")
        if hertz > (most := _MOST_BUSY * board.clock_hz / cycles):
            raise InputError(
                f"the {board.title} cannot keep a clock of {model.clock}, since a tick of this network takes "
                f"up to {cycles:,} cycles. Use --clock {math.floor(most)}Hz or less, or a faster board."
            )


def bare_program(
    model: MachineModel, board: Board, wiring: Wiring, sources: tuple[str, ...], start: bytes
) -> Program:
    rows = " ".join(digit * max(1, len(model.inputs)) for digit in "101")
    typed = (
        "p shows the pins, t ticks and r resets.",
        f"Type rows ({rows}) to see what they would do after a reset.",
    )
    return Program(
        "machine",
        TEMPLATES / "machine",
        board,
        wiring,
        "network",
        sources,
        {},
        typed,
        builds_on=(TEMPLATES / "gates",),
        identity={"clock": str(model.clock), "start": start.hex().upper(), "copies": "1"},
        request_chars=max(80, 32 + 2 * len(start_bytes(model))),
    )


def start_bytes(model: MachineModel) -> bytes:
    """In C, a structure has at least one member."""
    return bytes(stored.start for stored in model.memory.values()) or b"\0"


def machine_context(model: MachineModel) -> dict[str, Any]:
    hertz = hertz_of(model.clock or BUTTON)
    return plain_context(model) | {
        "model": model,
        "hertz": hertz,
        "period_microseconds": hertz and round(1e6 / hertz),
        "tick_microseconds": round(1e6 * TICK_SECONDS),
    }
