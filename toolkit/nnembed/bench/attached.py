"""Looks at what is plugged in, for one board or for any, without opening a port."""

from nnembed.core.board import Board, built_in_boards, find_board
from nnembed.kits.discovery.devices import Device, other_devices


def sought_boards(board: str | None) -> list[Board]:
    """Returns the boards whose kits to look for: the named one, or else every built-in one."""
    return built_in_boards() if board is None else [find_board(board)]


def find_other_devices(board: str | None) -> list[Device]:
    """Returns the USB serial devices that `find_kits` leaves out, each with a note on what to do with it."""
    return other_devices(sought_boards(board))
