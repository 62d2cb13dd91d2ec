"""Lists the boards that nnembed knows, and the kits that are plugged in."""

from nnembed.bench.attached import sought_boards
from nnembed.core.board import Board, built_in_boards
from nnembed.kits.discovery.devices import Device, attached_kits


def find_kits(board: str | None = None) -> list[Device]:
    """Returns the devices that have the USB id of `board`, or of any built-in board. No port is opened.

    3D printers and CNC machines have the same ids as Arduinos, and reset when their port is opened: look at
    the list before you hand it to `flash` or `verify`.
    """
    return attached_kits(sought_boards(board))


def boards() -> list[Board]:
    """Returns the built-in boards. Wherever a board is named, the path of a board file will do as well."""
    return built_in_boards()
