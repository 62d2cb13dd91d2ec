"""Describes boards, as `nnembed boards` shows them."""

from collections.abc import Iterable

from nnembed.core.board import Board
from nnembed.views.text import printable, text_table


def boards_text(boards: Iterable[Board]) -> str:
    """Returns a table with a line for each board: its names, chip, voltage, free pins and flash."""
    return text_table(
        ("Name", "Board", "Chip", "Logic", "Free pins", "Flash bytes"),
        [
            (
                ", ".join((board.name, *board.aliases)),
                board.title,
                board.chip.name,
                f"{board.volts:g} V",
                len(board.pins.keys() - board.reserved.keys()),
                f"{board.flash_bytes:,}",
            )
            for board in boards
        ],
        right=(3, 4, 5),
    )


def board_text(board: Board) -> str:
    """Describes one board: its chip, the pins that signals take by default, and those that they may not."""
    lines = [
        f"{board.title}: {board.chip.name} at {board.clock_hz / 1e6:g} MHz, {board.volts:g} V",
        f"Inputs take, in order:   {' '.join(board.input_pool)}",
        f"Outputs take, in order:  {' '.join(board.output_pool)}",
        f"Analog inputs:           {' '.join(board.analog) or 'none'}",
        *(f"{pin} is reserved: {reason}." for pin, reason in board.reserved.items()),
        *(f"{pin} cannot be an input: {reason}." for pin, reason in board.output_only.items()),
    ]
    return "\n".join(map(printable, lines))
