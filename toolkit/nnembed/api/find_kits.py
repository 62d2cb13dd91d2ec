"""The boards that nnembed knows, and the kits that are plugged in."""

from nnembed.core.board import Board, built_in_boards, find_board
from nnembed.kits.discovery.devices import Device, attached_kits, other_devices


def find_kits(board: str | None = None) -> list[Device]:
    """What is plugged in and has the USB id of `board`, or of any built-in board. No port is opened.

    3D printers and CNC machines have the same ids as Arduinos, and reset when their port is opened: look at
    the list before you hand it to `flash` or `verify`.
    """
    return attached_kits(sought_boards(board))


def find_other_devices(board: str | None = None) -> list[Device]:
    """The USB serial devices that `find_kits` leaves out, each with a note on what can be done with it."""
    return other_devices(sought_boards(board))


def sought_boards(board: str | None) -> list[Board]:
    return built_in_boards() if board is None else [find_board(board)]


def boards() -> list[Board]:
    """The built-in boards. Wherever a board is named, the path of a board file will do as well."""
    return built_in_boards()
