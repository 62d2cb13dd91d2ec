"""Plans the table engine: how the inputs' levels become an index, and where the answers are kept."""

from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from nnembed.firmware.banks import Banks, Side
from nnembed.firmware.board import Board
from nnembed.model import Model
from nnembed.problem import Integers

# Outputs must follow inputs within 100 ms of start-up. An RP2040 spends 64 ms of that on its crystal.
_FILL_SECONDS = {"avr": 0.05, "rp2040": 0.015}
_AVR_MOST_BYTES = 32 * 1024  # LPM reaches 64 KB, which the other constants share
_AVR_OTHER_RAM = 1024  # for the serial port and the stack
_RP2040_MOST_BYTES = 32 * 1024  # copying more from flash would delay the start
_RP2040_ROOMY_BITS = 12  # up to this many index bits, wasting entries to save instructions is worth it


@dataclass(frozen=True)
class Move:
    """index |= (levels of the bank & mask) << shift. A negative shift goes right."""

    bank: int
    mask: int
    shift: int
    is_whole_bank: bool = False  # on an AVR: all of the bank's inputs at once, each staying at its bit

    @property
    def low(self) -> int:
        return (self.mask & -self.mask).bit_length() - 1

    @property
    def width(self) -> int:
        return self.mask.bit_length() - self.low


@dataclass(frozen=True)
class Table:
    """One array of entries for each bank of outputs."""

    moves: tuple[Move, ...]
    entries: int
    entry_bytes: int
    output_shift: int  # an entry, shifted left by this, is a bank's levels
    in_ram: bool
    contents: list[list[int]] | None  # None if the chip fills the table itself


def plan_table(model: Model, board: Board, banks: Banks, pass_cycles: int) -> Table | None:
    """None if the table is too large for the chip. `pass_cycles` estimates the cost of one entry."""
    if board.chip.family == "avr":
        moves = _avr_moves(banks.inputs)
        entries = max(256, _entries(moves))
        size = entries * len(banks.outputs.banks)
        if size > min(_AVR_MOST_BYTES, board.flash_bytes):
            return None
        entry_bytes, output_shift, in_ram = 1, 0, size <= board.chip.ram_bytes - _AVR_OTHER_RAM
    else:
        moves = _rp2040_moves(banks.inputs)
        entries, in_ram = _entries(moves), True
        entry_bytes = min(4, _RP2040_MOST_BYTES // entries)
        bits = banks.outputs.banks[0].bits
        output_shift = 0 if bits[-1] < 8 * entry_bytes else bits[0]
        if bits[-1] - output_shift >= 8 * entry_bytes:
            return None

    fills_itself = in_ram and entries * pass_cycles <= _FILL_SECONDS[board.chip.family] * board.clock_hz
    contents = None if fills_itself else (_contents(model, banks, moves, entries) >> output_shift).tolist()
    return Table(moves, entries, entry_bytes, output_shift, in_ram, contents)


def _entries(moves: tuple[Move, ...]) -> int:
    return 1 << max(move.mask.bit_length() + move.shift for move in moves)


def _avr_moves(inputs: Side) -> tuple[Move, ...]:
    """A bank whose inputs find their own bits free goes in whole. The others go bit by bit into the gaps."""
    if len(inputs.banks) == 1:
        return (Move(0, 0xFF, 0, is_whole_bank=True),)
    taken, whole, scattered = 0, [], []
    for number, bank in sorted(enumerate(inputs.banks), key=lambda numbered: -len(numbered[1].bits)):
        if taken & bank.mask:
            scattered += [(number, bit) for bit in bank.bits]
        else:
            whole.append(Move(number, bank.mask, 0, is_whole_bank=True))
            taken |= bank.mask
    gaps = (bit for bit in count() if not taken >> bit & 1)
    return (*whole, *(Move(number, 1 << bit, next(gaps) - bit) for number, bit in scattered))


def _rp2040_moves(inputs: Side) -> tuple[Move, ...]:
    """Each run of neighbouring pins is one move. Small gaps are bridged while the table stays small."""
    bits = inputs.banks[0].bits
    spare = _RP2040_ROOMY_BITS - len(bits)
    breaks = []
    for below, above in sorted(pairwise(bits), key=lambda pair: pair[1] - pair[0]):
        gap = above - below - 1
        if gap <= max(spare, 0):
            spare -= gap
        else:
            breaks.append((below, above))
    ends = [bits[0], *(bit for pair in sorted(breaks) for bit in pair), bits[-1]]

    moves, filled = [], 0
    for low, high in zip(ends[::2], ends[1::2], strict=True):
        moves.append(Move(0, (2 << high) - (1 << low), filled - low))
        filled += high - low + 1
    return tuple(moves)


def _contents(model: Model, banks: Banks, moves: tuple[Move, ...], entries: int) -> Integers:
    """What the chip would fill in: banks of outputs × entries."""
    index = np.arange(entries)
    values = [np.full(entries, bank.flipped) for bank in banks.inputs.banks]
    for move in moves:
        values[move.bank] ^= (index >> move.shift if move.shift > 0 else index << -move.shift) & move.mask
    rows = np.column_stack([values[place.bank] >> place.bit & 1 for place in banks.inputs.places.values()])

    levels = np.array([np.full(entries, bank.flipped) for bank in banks.outputs.banks])
    for answer, place in zip(model.answers(rows).T, banks.outputs.places.values(), strict=True):
        levels[place.bank] ^= answer * place.mask
    return levels
