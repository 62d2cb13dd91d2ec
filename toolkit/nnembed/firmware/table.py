"""A table of answers in memory: how the inputs' levels become an index, and how entries are kept."""

from collections.abc import Callable
from dataclasses import dataclass

from nnembed.core.board import Board
from nnembed.firmware.banks import Banks


@dataclass(frozen=True)
class Move:
    """index |= (levels of the bank & mask) << shift. A negative shift goes right."""

    bank: int
    mask: int
    shift: int
    is_whole_bank: bool = False  # all of the bank's inputs at once, each staying at its bit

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
    fill_seconds: float  # what start-up can spare, if the outputs are to follow the inputs within 100 ms
    in_ram: bool = True
    entry_bytes: int = 1
    output_shift: int = 0  # an entry, shifted left by this, is a bank's levels
    alignment: int = 0
    contents: list[list[int]] | None = None  # None if the chip fills the table itself


def entries_for(moves: tuple[Move, ...]) -> int:
    return 1 << max(move.mask.bit_length() + move.shift for move in moves)


def lay_out_table(board: Board, banks: Banks) -> Table | None:
    """Has the chip's own `lay_out_table` place the table. None means that it has no room or no way."""
    lay_out: Callable[[Board, Banks], Table | None] | None = getattr(board.chip, "lay_out_table", None)
    return lay_out(board, banks) if lay_out else None
