"""Lays out the table engine: the inputs' levels and the number of the state make one index."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

import numpy as np

from nnembed.core.machine import Machine, bits_for
from nnembed.core.problem import Bits, Integers, all_rows
from nnembed.firmware.banks import Banks, Side, levels_of
from nnembed.firmware.table import Move

Number = TypeVar("Number", int, Integers)

MOST_BYTES = 32 * 1024  # more would be out of an AVR's reach, and would delay a Pico's start
_SHORTCUT_ENTRIES = 1024  # up to here, the outputs after a tick get a table of their own


@dataclass(frozen=True)
class StateTable:
    """A state is held as its part of the index. Its bits lie in the gaps that the inputs leave."""

    moves: tuple[Move, ...]
    codes: list[int]  # of each state
    successors: list[int]
    outputs: list[list[int]]  # banks × entries, as levels
    outputs_after: list[list[int]] | None  # once the tick has led on

    @property
    def state_bytes(self) -> int:
        return 1 if len(self.successors) <= 256 else 2

    @property
    def state_mask(self) -> int:
        return int(np.bitwise_or.reduce(self.codes))

    def size(self, bank_bytes: int) -> int:
        tables = len(self.outputs) + len(self.outputs_after or ())
        return len(self.successors) * (self.state_bytes + tables * bank_bytes)


def lay_out(machine: Machine, banks: Banks) -> StateTable:
    """`machine` has no don't-cares."""
    state_bits = bits_for(len(machine.states))
    moves = _moves(banks.inputs, state_bits)
    taken = sum(_shifted(move.mask, move.shift) for move in moves)
    gaps = (1 << bit for bit in count() if not taken >> bit & 1)
    codes = all_rows(state_bits)[: len(machine.states), ::-1] @ np.array(
        [next(gaps) for _ in range(state_bits)], np.int64
    )

    levels = levels_of(banks.inputs, all_rows(len(machine.inputs)))
    index = codes[:, None] | sum(
        (_shifted(levels[m.bank] & m.mask, m.shift) for m in moves), np.zeros(1, np.int64)
    )
    entries = 1 << int(index.max()).bit_length()
    successors = np.zeros(entries, np.int64)
    successors[index] = codes[machine.successors]

    def table(values: Bits) -> list[list[int]]:
        """Where no state is, every output is off."""
        contents = np.array([[bank.flipped] * entries for bank in banks.outputs.banks])
        contents[:, index] = levels_of(banks.outputs, values)
        return list(contents.tolist())

    after = machine.values[machine.successors, np.arange(index.shape[1])]
    return StateTable(
        moves,
        codes.tolist(),
        successors.tolist(),
        table(machine.values),
        table(after) if entries <= _SHORTCUT_ENTRIES else None,
    )


def _moves(inputs: Side, state_bits: int) -> tuple[Move, ...]:
    """A bank moves in one piece, and best not at all, if that keeps the table small. If not, bit by bit."""
    least = len(inputs.places) + state_bits
    room, taken, moves = (1 << max(least, min(8, least + 2))) - 1, 0, []
    for bank in range(len(inputs.banks)):
        masks = [place.mask for place in inputs.places.values() if place.bank == bank]
        for pieces in ([sum(masks)], masks) if masks else ():
            if placed := _placed(bank, pieces, room & ~taken):
                moves += placed
                taken |= sum(_shifted(move.mask, move.shift) for move in placed)
                break
    return tuple(moves)


def _placed(bank: int, masks: Sequence[int], free: int) -> list[Move] | None:
    moves = []
    for mask in masks:
        lowest = (mask & -mask).bit_length() - 1
        shifts = sorted(range(-lowest, free.bit_length()), key=abs)
        if (shift := next((by for by in shifts if not _shifted(mask, by) & ~free), None)) is None:
            return None
        moves.append(Move(bank, mask, shift))
        free &= ~_shifted(mask, shift)
    return moves


def _shifted(bits: Number, by: int) -> Number:
    return bits << by if by > 0 else bits >> -by
