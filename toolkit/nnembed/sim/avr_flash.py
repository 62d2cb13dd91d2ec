"""What an emulated Arduino has in its flash: an application, a bootloader, or both."""

from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from intelhex import AddressOverlapError, IntelHex, IntelHexError

from nnembed.errors import CheckError, InputError
from nnembed.files import read_text
from nnembed.firmware.board import Board
from nnembed.kits import urboot
from nnembed.kits.avr_parts import BOOT_SECTION_BYTES, PARTS

Segments = list[tuple[int, bytes]]


@dataclass(frozen=True)
class FlashContents:
    size: int
    boot_start: int | None  # None if the processor starts at address 0
    segments: Segments


def read_program(board: Board, path: Path) -> bytes:
    """Gaps read as erased."""
    segments, flash = _segments(path), b""
    if _end(segments) > _flash_bytes(board):
        raise InputError(f"does not fit in the flash of the {board.title}.", path)
    for address, data in segments:
        flash = flash.ljust(address, b"\xff") + data
    return flash


def flash_contents(board: Board, program: bytes, bootloader: Path | None) -> FlashContents:
    size = _flash_bytes(board)
    loader = _segments(bootloader) if bootloader else []
    boot_start, vector = _placement(board, size, loader, bootloader) if loader else (None, None)
    room = vector.start if vector else boot_start or size
    if len(program) > room:
        raise InputError(f"the image does not fit in the {room:,} bytes of free flash.")
    if program and vector:
        try:
            program = vector.patch(program)
        except CheckError:
            raise InputError("the image has no table of interrupt vectors, which urboot needs.") from None
    # Debian's build of Optiboot runs 20 bytes past the end of flash. An emulator can make room.
    if loader and _end(loader) > size:
        size += board.chip.page_bytes
    return FlashContents(size, boot_start, [*loader, (0, program)])


def _flash_bytes(board: Board) -> int:
    return next(part.flash_bytes for part in PARTS if part.chip == board.chip_name)


def _placement(
    board: Board, size: int, loader: Segments, path: Path | None
) -> tuple[int | None, urboot.VectorBootloader | None]:
    """Where the boot section starts, or else the vector bootloader that does without one."""
    start, end, page_bytes = loader[0][0], _end(loader), board.chip.page_bytes
    table = loader[-1][1][-urboot.TABLE_BYTES :].rjust(urboot.TABLE_BYTES, b"\xff")
    try:
        layout = urboot.read_layout(table, size, page_bytes) if end == size else None
    except CheckError:
        raise InputError("is a build of urboot that nnembed cannot start programs with.", path) from None
    if layout and layout.vector:
        return None, layout.vector
    sections = BOOT_SECTION_BYTES[board.chip_name]
    if size - start not in sections or end > size + page_bytes:
        raise InputError(
            f"is not a bootloader for the {board.title}: it lies at {start:#x} to {end:#x}, "
            f"which is no boot section of the {board.chip_name}. Check --board.",
            path,
        )
    # A Nano's fuses set aside four times what Optiboot needs. Whoever burns urboot sets them to suit it.
    if not layout and size - board.flash_bytes in sections:
        return min(start, board.flash_bytes), None
    return start, None


def _end(segments: Segments) -> int:
    return segments[-1][0] + len(segments[-1][1])


def _segments(path: Path) -> Segments:
    lines = read_text(path).splitlines()
    try:
        try:
            content = IntelHex(StringIO("\n".join(lines)))
        except AddressOverlapError as overlap:  # Debian's Optiboot has its version number on top of its code
            lines[overlap.line - 1] = ""
            content = IntelHex(StringIO("\n".join(lines)))
    except (IntelHexError, ValueError) as error:
        raise InputError(f"is not an Intel HEX file: {error}.", path) from None
    if not len(content):
        raise InputError("holds no program.", path)
    return [(start, content.gets(start, end - start)) for start, end in content.segments()]
