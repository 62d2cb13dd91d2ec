"""Signals as the firmware holds them: bits in banks, each bank being one of the chip's ports."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.board import Board
from nnembed.core.problem import Bits, Integers
from nnembed.firmware.manifest import Wire
from nnembed.firmware.wiring import Wiring


@dataclass(frozen=True)
class Place:
    bank: int
    bit: int

    @property
    def mask(self) -> int:
        return 1 << self.bit


@dataclass(frozen=True)
class Bank:
    port: str
    mask: int  # the bits that are signals
    active_low: int = 0
    pull_ups: int = 0  # the port's inputs whose pull-up is a bit in the output register

    @property
    def flipped(self) -> int:
        """What turns values into levels, and back."""
        return self.active_low | self.pull_ups

    @property
    def bits(self) -> list[int]:
        return [bit for bit in range(self.mask.bit_length()) if self.mask >> bit & 1]


@dataclass(frozen=True)
class Side:
    """The inputs, or the outputs."""

    banks: tuple[Bank, ...]
    places: dict[str, Place]  # in the model's order


@dataclass(frozen=True)
class Banks:
    inputs: Side
    outputs: Side
    bank_bits: int
    pull_ups: dict[str, int]  # by port
    controls: dict[str, Place]  # they are read with the inputs, and lie in their banks


def plan_banks(board: Board, wiring: Wiring) -> Banks:
    read = [*wiring.inputs, *wiring.controls]
    pull_ups = _masks(board, [wire for wire in read if wire.pull == "up"])
    input_banks = _banks(board, read, {})
    output_banks = _banks(board, wiring.outputs, pull_ups if board.chip.writes_whole_ports else {})
    return Banks(
        inputs=Side(input_banks, _places(board, wiring.inputs, input_banks)),
        outputs=Side(output_banks, _places(board, wiring.outputs, output_banks)),
        controls=_places(board, wiring.controls, input_banks),
        bank_bits=board.chip.bank_bits,
        pull_ups=pull_ups,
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
    masks: dict[str, int] = {}
    for pin in (board.pin(wire.pin) for wire in wires):
        masks[pin.port] = masks.get(pin.port, 0) | 1 << pin.bit
    return masks


def levels_of(side: Side, values: Bits) -> Integers:
    """For each bank, its levels for each line of the signals' values."""
    levels = np.array([np.full(values.shape[:-1], bank.flipped) for bank in side.banks], np.int64)
    for at, place in enumerate(side.places.values()):
        levels[place.bank] ^= values[..., at] * place.mask
    return levels
