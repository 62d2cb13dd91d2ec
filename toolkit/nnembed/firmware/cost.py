"""What exported C will take of a chip's memory, found by compiling it."""

from dataclasses import dataclass, field

from nnembed.core.board import Board


@dataclass(frozen=True)
class Cost:
    """Another compiler will come within a few hundred bytes of it."""

    board: Board = field(repr=False)
    flash_bytes: int  # the network, the scaling and the routines that they call
    library_bytes: int  # of those, the compiler's floating-point routines, which a program may have already
    ram_bytes: int  # all on the stack, and only during a call
    readings_bytes: int  # of those, the caller's array of readings
