"""Lays out the table engine's answers on an AVR: a byte for each port, in pages of 256."""

from itertools import count

from nnembed.core.board import Board
from nnembed.firmware.banks import Banks, Side
from nnembed.firmware.table import Move, Table, entries_for

_MOST_BYTES = 32 * 1024  # LPM reaches 64 KB, which the other constants share.
_OTHER_RAM = 1024  # The serial port and the stack need this much.


def lay_out(board: Board, banks: Banks) -> Table | None:
    """Plans the table of answers for these pins, or returns None if it would be too large."""
    moves = _moves(banks.inputs)
    entries = max(256, entries_for(moves))
    size = entries * len(banks.outputs.banks)
    if size > min(_MOST_BYTES, board.flash_bytes):
        return None
    return Table(moves, entries, 0.05, in_ram=size <= board.chip.ram_bytes - _OTHER_RAM, alignment=256)


def _moves(inputs: Side) -> tuple[Move, ...]:
    """Plans how the input pins make an index into the table.

    A bank whose inputs find their own bits free goes in whole. The others go bit by bit into the gaps.
    """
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
