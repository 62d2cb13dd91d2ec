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


def flash_contents(board: Board, image: Path | None, bootloader: Path | None) -> FlashContents:
    size = next(part.flash_bytes for part in PARTS if part.chip == board.chip_name)
    loader = _segments(bootloader) if bootloader else []
    program = _segments(image) if image else []
    boot_start, vector = _placement(board, size, loader, bootloader) if loader else (None, None)
    room = vector.start if vector else boot_start or size
    if program and _end(program) > room:
        raise InputError(f"does not fit in the {room:,} bytes of free flash.", image)
    if program and vector:
        flash = b""
        for address, data in program:
            flash = flash.ljust(address, b"\xff") + data
        try:
            program = [(0, vector.patch(flash))]
        except CheckError:
            raise InputError("has no table of interrupt vectors, which urboot needs.", image) from None
    # Debian's build of Optiboot runs 20 bytes past the end of flash. An emulator can make room.
    if loader and _end(loader) > size:
        size += board.chip.page_bytes
    return FlashContents(size, boot_start, loader + program)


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
