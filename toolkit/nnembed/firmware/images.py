"""Reads a program that someone else has compiled: an ELF file, or one in a format that its chip lists."""

import re
from pathlib import Path

from nnembed.core.board import Board
from nnembed.core.chip import CHIPS, MAX_IMAGE_BYTES, Segment, flatten
from nnembed.core.errors import InputError, blaming
from nnembed.core.files import read_bytes
from nnembed.firmware.elf import flash_segments

_FORMATS = {each.suffix: each for chip in CHIPS.built_in() for each in chip.image_formats}
IMAGE_SUFFIXES = (*_FORMATS, ".elf")
_LONGEST_BOOTLOADER = 9 * 1024


def read_program(path: Path, board: Board) -> bytes:
    """Returns what an upload of this file would put in the board's flash, from its start.

    The file's content tells its format. Raises InputError if it is damaged, too large or for another chip.
    """
    with blaming(path):
        flash = _place(_segments(read_bytes(path, MAX_IMAGE_BYTES), board), board)
        board.chip.check_program(flash)
    return flash


def _segments(content: bytes, board: Board) -> list[Segment]:
    if not content.strip():
        raise InputError("is empty. Compile the program, and export its binary again.")
    if content.startswith(b"\x7fELF"):
        return flash_segments(content, board)
    own = board.chip.image_formats
    found = next((each for each in (*own, *_FORMATS.values()) if re.match(each.start, content)), None)
    if not found:
        raise InputError(
            f"is not a compiled program: a {', '.join(suffix[1:].upper() for suffix in _FORMATS)} or ELF "
            "file. In the Arduino IDE, Sketch > Export Compiled Binary makes one."
        )
    if found not in own:
        name = found.suffix[1:].upper()
        raise InputError(f"is a {name} file, which the {board.title} does not take. Check the board.")
    return found.segments(content)


def _place(segments: list[Segment], board: Board) -> bytes:
    """Lays the segments out in flash, but for a bootloader, which Arduino's tools add to a second export."""
    start, room = board.chip.flash_address, board.flash_bytes
    if not segments or min(segments)[0] != start:
        raise InputError(
            f"has no program at {start:#x}, where the {board.title} starts. "
            "Check the board that it was built for."
        )
    program, size = [], 0
    for address, data in sorted(segments):
        if address - start >= room and address - start > size and len(data) <= _LONGEST_BOOTLOADER:
            continue
        if (size := max(size, address - start + len(data))) > room:
            raise InputError(f"needs {size:,} bytes of flash, and the {board.title} has {room:,}.")
        program.append((address, data))
    return flatten(program, start)
