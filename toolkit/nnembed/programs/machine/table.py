"""Lays out a machine's table engine, in which the inputs' levels and the state together are the index."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from nnembed.core.machine import Machine, bits_for
from nnembed.core.problem import Bits, all_rows
from nnembed.firmware.banks import Banks, Side, levels_of
from nnembed.firmware.table import Move, shifted

MOST_BYTES = 32 * 1024  # Larger tables would be out of an AVR's reach, and would delay a Pico's start.
_SHORTCUT_ENTRIES = 1024  # With up to this many entries, the outputs after a tick get a table of their own.


@dataclass(frozen=True)
class StateTable:
    """A machine as lookup tables. A state's code is its part of the index, in the bits that no input uses."""

    moves: tuple[Move, ...]  # These put the inputs' levels into the index.
    state_mask: int  # These bits of the index hold the state.
    successors: list[int]  # Each entry is the code of the next state.
    outputs: list[list[int]]  # These are the outputs' levels, as banks × entries.
    outputs_after: list[list[int]] | None  # These are their levels after a tick. A large machine has None.

    @property
    def state_bytes(self) -> int:
        """The number of bytes that hold a state's code."""
        return 1 if len(self.successors) <= 256 else 2

    def size(self, bank_bytes: int) -> int:
        """Returns the bytes that all the tables take, if one bank of outputs takes `bank_bytes`."""
        tables = len(self.outputs) + len(self.outputs_after or ())
        return len(self.successors) * (self.state_bytes + tables * bank_bytes)


def lay_out_states(machine: Machine, banks: Banks) -> StateTable:
    """Returns the lookup tables of a machine that has no don't-cares, however large they are."""
    state_bits = bits_for(len(machine.states))
    moves = _moves(banks.inputs, state_bits)
    gaps = (1 << bit for bit in count() if not _filled_by(moves) >> bit & 1)
    places = np.array([next(gaps) for _ in range(state_bits)], np.int64)
    codes = all_rows(state_bits)[: len(machine.states), ::-1] @ places

    levels = levels_of(banks.inputs, all_rows(len(machine.inputs)))
    moved = (shifted(levels[move.bank] & move.mask, move.shift) for move in moves)
    index = codes[:, None] | sum(moved, np.zeros(1, np.int64))
    entries = 1 << int(index.max()).bit_length()
    successors = np.zeros(entries, np.int64)
    successors[index] = codes[machine.successors]

    def table(values: Bits) -> list[list[int]]:
        """Returns the outputs' levels for each index. At an index that is no state's, every output is off."""
        contents = np.array([[bank.flipped] * entries for bank in banks.outputs.banks])
        contents[:, index] = levels_of(banks.outputs, values)
        return list(contents.tolist())

    after = machine.values[machine.successors, np.arange(index.shape[1])]
    shortcut = table(after) if entries <= _SHORTCUT_ENTRIES else None
    state_mask = int(np.bitwise_or.reduce(codes))
    return StateTable(moves, state_mask, successors.tolist(), table(machine.values), shortcut)


def _moves(inputs: Side, state_bits: int) -> tuple[Move, ...]:
    """Moves each bank into the index in one piece if that keeps the table small, and otherwise bit by bit."""
    least = len(inputs.places) + state_bits
    room = (1 << max(least, min(8, least + 2))) - 1
    moves: list[Move] = []
    for bank in sorted({place.bank for place in inputs.places.values()}):
        masks = [place.mask for place in inputs.places.values() if place.bank == bank]
        free = room & ~_filled_by(moves)
        moves += _fitted(bank, [sum(masks)], free) or _fitted(bank, masks, free)
    return tuple(moves)


def _fitted(bank: int, masks: Sequence[int], free: int) -> list[Move]:
    """Returns the shortest move of each mask into the free bits, or no moves if a mask does not fit."""
    moves = []
    for mask in masks:
        lowest = (mask & -mask).bit_length() - 1
        shifts = sorted(range(-lowest, free.bit_length()), key=abs)
        if (shift := next((by for by in shifts if not shifted(mask, by) & ~free), None)) is None:
            return []
        moves.append(Move(bank, mask, shift))
        free &= ~shifted(mask, shift)
    return moves


def _filled_by(moves: Sequence[Move]) -> int:
    """Returns the bits of the index that these moves fill."""
    return sum(shifted(move.mask, move.shift) for move in moves)
