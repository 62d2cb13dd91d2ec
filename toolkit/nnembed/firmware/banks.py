"""Places the signals as the firmware holds them: as bits in banks, each bank being one of the chip's ports.

A signal's value is 1 while it is active. Its level is the voltage on its pin, which may be the opposite.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.board import Board
from nnembed.core.problem import Bits, Integers
from nnembed.firmware.manifest import Wire
from nnembed.firmware.wiring import Wiring


@dataclass(frozen=True)
class Place:
    """The place of a signal: the number of its bank, and its bit there."""

    bank: int
    bit: int

    @property
    def mask(self) -> int:
        """The bit mask of this signal in its bank, which is 1 << `bit`."""
        return 1 << self.bit


@dataclass(frozen=True)
class Bank:
    """The inputs, or the outputs, that lie on one port. Each number is a mask of that port's bits."""

    port: str
    mask: int  # These bits are signals.
    active_low: int = 0
    pull_ups: int = 0  # These are inputs on the same port, whose pull-ups are bits of its output register.

    @property
    def flipped(self) -> int:
        """The mask that turns values into levels, and back, by exclusive or."""
        return self.active_low | self.pull_ups

    @property
    def bits(self) -> list[int]:
        """The numbers of the bits that are signals, from the lowest up."""
        return [bit for bit in range(self.mask.bit_length()) if self.mask >> bit & 1]


@dataclass(frozen=True)
class Side:
    """One side of the kit, its inputs or its outputs: their banks, and each signal's place in them."""

    banks: tuple[Bank, ...]
    places: dict[str, Place]  # They are in the model's order.


@dataclass(frozen=True)
class Banks:
    """The places of all a kit's signals. The templates get each field as a variable."""

    inputs: Side
    outputs: Side
    bank_bits: int  # Each bank is this wide.
    pull_ups: dict[str, int]  # This has, for each port, the mask of the pins that are pulled up.
    controls: dict[str, Place]  # Controls are read with the inputs, and lie in the inputs' banks.
    debounced: list[tuple[Wire, Place]]  # These inputs and controls have a time to settle.


def plan_banks(board: Board, wiring: Wiring) -> Banks:
    """Groups the wired pins into banks, one for each port that the inputs or the outputs use."""
    read = wiring.inputs_and_controls
    pull_ups = _masks(board, [wire for wire in read if wire.pull == "up"])
    input_banks = _banks(board, read, {})
    output_banks = _banks(board, wiring.outputs, pull_ups if board.chip.writes_whole_ports else {})
    inputs = _places(board, wiring.inputs, input_banks)
    controls = _places(board, wiring.controls, input_banks)
    places = zip(read, (*inputs.values(), *controls.values()), strict=True)
    return Banks(
        inputs=Side(input_banks, inputs),
        outputs=Side(output_banks, _places(board, wiring.outputs, output_banks)),
        controls=controls,
        bank_bits=board.chip.bank_bits,
        pull_ups=pull_ups,
        debounced=[(wire, place) for wire, place in places if wire.debounce_ms],
    )


def _banks(board: Board, wires: Sequence[Wire], pull_ups: dict[str, int]) -> tuple[Bank, ...]:
    active_low = _masks(board, [wire for wire in wires if wire.active == "low"])
    return tuple(
        Bank(port, mask, active_low.get(port, 0), pull_ups.get(port, 0))
        for port, mask in _masks(board, wires).items()
    )


def _places(board: Board, wires: Sequence[Wire], banks: Sequence[Bank]) -> dict[str, Place]:
    ports, pins = [bank.port for bank in banks], {wire.name: board.pin(wire.pin) for wire in wires}
    return {name: Place(ports.index(pin.port), pin.bit) for name, pin in pins.items()}


def _masks(board: Board, wires: Sequence[Wire]) -> dict[str, int]:
    """Returns, for each port, the mask of these wires' pins."""
    masks: dict[str, int] = {}
    for pin in (board.pin(wire.pin) for wire in wires):
        masks[pin.port] = masks.get(pin.port, 0) | 1 << pin.bit
    return masks


def levels_of(side: Side, values: Bits) -> Integers:
    """Converts signal values, given as rows × signals, to each bank's pin levels, as banks × rows.

    A bank's levels are one integer, with a bit for each pin. The bit of an active-low signal is inverted.
    """
    levels = np.array([np.full(values.shape[:-1], bank.flipped) for bank in side.banks], np.int64)
    for at, place in enumerate(side.places.values()):
        levels[place.bank] ^= values[..., at] * place.mask
    return levels
