"""Signals as the firmware holds them: bits in banks, each bank being one of the chip's ports."""

from collections.abc import Sequence
from dataclasses import dataclass

from nnembed.core.board import Board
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


def plan_banks(board: Board, wiring: Wiring) -> Banks:
    pull_ups = _masks(board, [wire for wire in wiring.inputs if wire.pull == "up"])
    return Banks(
        inputs=_side(board, wiring.inputs, {}),
        outputs=_side(board, wiring.outputs, pull_ups if board.chip.writes_whole_ports else {}),
        bank_bits=board.chip.bank_bits,
        pull_ups=pull_ups,
    )


def _side(board: Board, wires: Sequence[Wire], pull_ups: dict[str, int]) -> Side:
    masks = _masks(board, wires)
    active_low = _masks(board, [wire for wire in wires if wire.active == "low"])
    pins = {wire.name: board.pin(wire.pin) for wire in wires}
    return Side(
        tuple(
            Bank(port, mask, active_low.get(port, 0), pull_ups.get(port, 0)) for port, mask in masks.items()
        ),
        {name: Place(list(masks).index(pin.port), pin.bit) for name, pin in pins.items()},
    )


def _masks(board: Board, wires: Sequence[Wire]) -> dict[str, int]:
    masks: dict[str, int] = {}
    for pin in (board.pin(wire.pin) for wire in wires):
        masks[pin.port] = masks.get(pin.port, 0) | 1 << pin.bit
    return masks
