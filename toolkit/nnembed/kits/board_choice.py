"""Which board a kit is, from what the user said, what the kit says, and what its chip and USB id allow."""

from nnembed.errors import CheckError
from nnembed.firmware.board import Board, built_in_boards
from nnembed.kits.discovery import Kit


def choose_board(chip: str, kit: Kit, wanted: Board | None, claimed: str | None = None) -> Board:
    """`claimed` is the board that the kit's firmware was built for."""
    if wanted:
        if wanted.chip_name != chip:
            raise CheckError(
                f"the kit's chip is an {chip}, but the {wanted.title} has an {wanted.chip_name}. "
                "Give no board, here or in nnembed.toml, and each chip gets its own image."
            )
        return wanted
    boards = [board for board in built_in_boards() if board.chip_name == chip]
    if claimed:
        boards = [board for board in boards if board.name == claimed]
    if not boards:
        raise CheckError(f"the kit's board, {claimed or chip}, is not built in. Give its file with --board.")
    # What suits the strictest suits them all.
    return min(
        [board for board in boards if kit.could_be(board)] or boards,
        key=lambda board: (board.flash_bytes, -len(board.reserved), board.led is not None),
    )
