"""The boards that nnembed knows."""

from nnembed.core.board import Board, built_in_boards


def boards() -> list[Board]:
    """The built-in boards. Wherever a board is named, the path of a board file will do as well."""
    return built_in_boards()
