"""Describes a lookup table of outputs: how the inputs' levels become an index, and how entries are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from nnembed.core.board import Board
from nnembed.core.problem import Integers
from nnembed.firmware.banks import Banks

_Number = TypeVar("_Number", int, Integers)


@dataclass(frozen=True)
class Move:
    """One step in making an index from the inputs: `index |= (levels of the bank & mask) << shift`.

    A negative shift goes right.
    """

    bank: int
    mask: int
    shift: int
    is_whole_bank: bool = False  # All of the bank's inputs move at once, and each stays at its bit.

    @property
    def low(self) -> int:
        """The number of the mask's lowest bit."""
        return (self.mask & -self.mask).bit_length() - 1

    @property
    def width(self) -> int:
        """The number of bits from the mask's lowest to its highest, both included."""
        return self.mask.bit_length() - self.low


@dataclass(frozen=True)
class Table:
    """The layout of a lookup table, which has one array of entries for each bank of outputs."""

    moves: tuple[Move, ...]
    entries: int
    # Start-up can spare this long to fill the table, if the outputs are to follow the inputs within 100 ms.
    fill_seconds: float
    in_ram: bool = True
    entry_bytes: int = 1
    output_shift: int = 0  # An entry, shifted left by this, gives a bank's levels.
    alignment: int = 0  # Unless this is 0, the table starts at a multiple of it.
    contents: list[list[int]] | None = None  # This is None if the chip fills the table itself.


def shifted(bits: _Number, by: int) -> _Number:
    """Returns the bits shifted left, or right if `by` is negative."""
    return bits << by if by > 0 else bits >> -by


def entries_for(moves: tuple[Move, ...]) -> int:
    """Returns the number of entries, a power of two, that an index made by these moves can reach."""
    return 1 << max(move.mask.bit_length() + move.shift for move in moves)


def lay_out_table(board: Board, banks: Banks) -> Table | None:
    """Returns the layout of a lookup table from these inputs to these outputs, as the board's chip wants it.

    Returns None if the table is too large, or if the chip does not support lookup tables.
    """
    lay_out: Callable[[Board, Banks], Table | None] | None = getattr(board.chip, "lay_out_table", None)
    return lay_out(board, banks) if lay_out else None
