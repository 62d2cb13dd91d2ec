"""What an emulated Arduino has in its flash: an application, a bootloader, or both."""

from dataclasses import dataclass
from pathlib import Path

from nnembed.core.board import Board
from nnembed.core.errors import CheckError, InputError
from nnembed.targets.avr import atmega_of, urboot
from nnembed.targets.avr.intel_hex import read_bootloader

Segments = list[tuple[int, bytes]]


@dataclass(frozen=True)
class FlashContents:
    size: int
    boot_start: int | None  # None if the processor starts at address 0
    segments: Segments


def flash_contents(board: Board, program: bytes, bootloader: Path | None) -> FlashContents:
    chip = atmega_of(board)
    size = chip.flash_bytes
    loader = read_bootloader(bootloader) if bootloader else []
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
        size += chip.page_bytes
    return FlashContents(size, boot_start, [*loader, (0, program)])


def _placement(
    board: Board, size: int, loader: Segments, path: Path | None
) -> tuple[int | None, urboot.VectorBootloader | None]:
    """Where the boot section starts, or else the vector bootloader that does without one."""
    start, end, page_bytes = loader[0][0], _end(loader), atmega_of(board).page_bytes
    table = loader[-1][1][-urboot.TABLE_BYTES :].rjust(urboot.TABLE_BYTES, b"\xff")
    try:
        layout = urboot.read_layout(table, size, page_bytes) if end == size else None
    except CheckError:
        raise InputError("is a build of urboot that nnembed cannot start programs with.", path) from None
    if layout and layout.vector:
        return None, layout.vector
    sections = atmega_of(board).boot_sections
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
