"""The memory that a model's exported C takes on a chip."""

from dataclasses import dataclass, field

from nnembed.core.board import Board


@dataclass(frozen=True)
class Cost:
    """The flash and RAM that exported C takes on a board, to a few hundred bytes with another compiler."""

    board: Board = field(repr=False)
    flash_bytes: int  # This counts the network, the scaling and the routines that they call.
    library_bytes: int  # So much of that flash is floating-point routines, which a program may have already.
    ram_bytes: int  # But for `state_bytes`, this is on the stack, and is needed only during a call.
    readings_bytes: int  # So much of that RAM is the caller's array of readings.
    state_bytes: int = 0  # So much of that RAM is kept from one call to the next.
    has_scaling: bool = field(default=True, repr=False)
    remedy: str = field(default="", repr=False)  # If a board is too small, this replaces the usual advice.
