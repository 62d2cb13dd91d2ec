"""Reads a Pico's flash over a plain serial port, through a program that the boot ROM runs from SRAM."""

import threading
from collections.abc import Iterator

from nnembed.core.board import Board
from nnembed.firmware.elf import read_elf
from nnembed.firmware.program import Program
from nnembed.firmware.render import render_program
from nnembed.firmware.toolchain import compile_sources
from nnembed.firmware.wiring import Wiring
from nnembed.kits.link.protocol import Link
from nnembed.targets.rp2040.uf2 import LARGEST_FLASH, SECTOR_BYTES, split_sectors, uf2_of

READER = "reader"  # its kind, in the handshake

_LOAD_ADDRESS = 0x2002_0000  # clear of the start of SRAM, to which it copies itself
_SECTORS_A_SURVEY = 16  # so many blank ones take 50 ms, which is well within a link's patience
_SMALLEST_FLASH = 1 << 17

_compiling = threading.Lock()
_compiled: dict[str, bytes] = {}


def reader_uf2(board: Board) -> bytes:
    """A class set has it compiled once."""
    with _compiling:
        if (key := repr(board)) not in _compiled:
            _compiled[key] = _compile(board)
        return _compiled[key]


def _compile(board: Board) -> bytes:
    program = Program(
        READER,
        board.chip.port,
        board,
        Wiring((), ()),
        engine="none",
        sources=("flash_reader.c",),
        context={"load_address": _LOAD_ADDRESS, "sectors_a_survey": _SECTORS_A_SURVEY},
        help=("nnembed is reading this Pico's flash. Unplug it, and its own program runs again.",),
    )
    linked = read_elf(compile_sources(render_program(program, "")[0], board.chip), board.chip)
    return uf2_of(split_sectors(linked.flash, _LOAD_ADDRESS))


def flash_size(link: Link, board: Board) -> int:
    """The flash chip's own word, since clones have larger ones. Few do not follow the convention."""
    size = 1 << int(link.request("Z", digits=2), 16)
    return size if _SMALLEST_FLASH <= size <= LARGEST_FLASH else board.flash_bytes + SECTOR_BYTES


def read_sectors(link: Link, size: int) -> Iterator[bytes]:
    """From the start of flash. Blank ones are not sent."""
    for first in range(0, size // SECTOR_BYTES, _SECTORS_A_SURVEY):
        used = link.request_bits("U", first.to_bytes(2), _SECTORS_A_SURVEY)
        for sector, is_used in enumerate(used, first):
            digits = link.request("M", sector.to_bytes(2), 2 * SECTOR_BYTES) if is_used else ""
            yield bytes.fromhex(digits) or b"\xff" * SECTOR_BYTES


def quit_reading(link: Link) -> None:
    """The Pico then runs what is in its flash."""
    link.request("Q")
