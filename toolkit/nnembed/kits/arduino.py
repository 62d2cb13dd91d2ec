"""Replaces an Arduino's program, after finding out what is there and saving what is not ours."""

from collections.abc import Sequence

from serial import SerialBase

from nnembed.firmware.board import Board, Bootloader, built_in_boards
from nnembed.kits.backups import built_for, save_backup
from nnembed.kits.bootloader import DIALECTS
from nnembed.kits.job import Job
from nnembed.kits.programmer import CHUNK_BYTES, ERASED, NoRoomError, Programmer
from nnembed.kits.rewiring import guard_inputs, input_pins, stored_pins, unfinished_inputs

_URBOOT = Bootloader("urboot", 115200)  # no board is sold with it, so it comes after all of theirs
_BLANK_BYTES = 2048  # a chip with this much erased has no vectors and no start-up code


def find_bootloader(job: Job, port: SerialBase, likely: Board | None) -> Programmer:
    """Tries the likely board's first, but all of them: clones are seldom what they are sold as."""
    others = sorted(built_in_boards(), key=lambda board: (not job.kit.could_be(board), board.flash_bytes))
    boards = [*filter(None, [likely]), *others]
    known = (loader for board in boards for loader in board.bootloaders if loader.protocol in DIALECTS)
    return Programmer(port, list(dict.fromkeys([*known, _URBOOT])), job)


def looks_ours(programmer: Programmer) -> bool:
    """Only an answer can prove it, since a short sketch leaves the rest of our image in place."""
    start = programmer.read(0, _BLANK_BYTES, "reading")
    return built_for(start) is not None and unfinished_inputs(start) is None


def check_fit(programmer: Programmer, flash: bytes, board: Board | None) -> None:
    room = min(programmer.free_bytes, board.flash_bytes) if board else programmer.free_bytes
    if len(flash) > room:
        raise NoRoomError(len(flash), room)


def replace_program(
    job: Job,
    programmer: Programmer,
    flash: bytes,
    outputs: Sequence[str],
    board: Board,
) -> None:
    """No input of the present program may be among `outputs`."""
    image = programmer.bootable(flash)
    if identity := job.own_identity:
        inputs, foreign = input_pins(identity), b""
    else:
        inputs, foreign = _inspect(job, programmer)
    guard_inputs(inputs, outputs, board)
    if foreign:
        job.notes.append(f"its firmware was saved to {save_backup(foreign, programmer.chip, job.kit)}")
    job.commit()
    job.action = "half written"
    # The wires may suit either program, for all that is known of a kit that is pulled out now.
    wired = list(dict.fromkeys([*inputs, *stored_pins(flash)[0]]))
    try:
        programmer.write(image, wired)
    except NoRoomError:
        job.action, job.identity = "", identity
        raise
    job.action = "flashed"
    programmer.leave()


def cover_remains(programmer: Programmer, flash: bytes) -> bytes:
    """The image, with erased bytes to cover the tail of a longer program that is on the chip."""
    end = len(flash) // CHUNK_BYTES * CHUNK_BYTES
    while end < programmer.surely_free_bytes and programmer.read(end, end + CHUNK_BYTES, "reading").strip(
        ERASED
    ):
        end += CHUNK_BYTES
    return flash.ljust(min(end, programmer.free_bytes), ERASED)


def _inspect(job: Job, programmer: Programmer) -> tuple[list[str], bytes]:
    """The inputs of a kit that does not answer, as far as they can be known, and whatever is worth saving."""
    flash = programmer.read(0, _BLANK_BYTES, "reading")
    if (inputs := unfinished_inputs(flash)) is not None:
        job.notes.append("an earlier run had left it half written.")
        return inputs, b""
    if flash.strip(ERASED):
        flash += programmer.read(_BLANK_BYTES, programmer.free_bytes, "backing up")
    return stored_pins(flash)[0], flash.rstrip(ERASED)
