"""Lays out an emulated Arduino's flash: a program, a bootloader, or both."""

from pathlib import Path

from nnembed.core.board import Board
from nnembed.core.chip import Segment
from nnembed.core.errors import CheckError, InputError, blaming
from nnembed.core.files import read_bytes
from nnembed.firmware.intel_hex import HEX
from nnembed.targets.avr import atmega_of, urboot


def flash_contents(board: Board, program: bytes, bootloader: Path | None) -> dict[str, object]:
    """Lays out a program and any bootloader's HEX file in flash, in the form that javascript/flash.js reads.

    Raises InputError if the bootloader is not one for this board, or if the program does not fit below it.
    """
    chip = atmega_of(board)
    size = chip.flash_bytes
    loader, boot_start, vector = [], None, None
    if bootloader:
        with blaming(bootloader):
            loader = HEX.segments(read_bytes(bootloader))
            boot_start, vector = _placement(board, loader)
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
    segments = [(address, data.hex()) for address, data in [*loader, (0, program)] if data]
    return {
        "size": size,
        "pageBytes": chip.page_bytes,
        "bootStart": boot_start,  # With None, the processor starts at address 0.
        "hasBootloader": bool(loader),
        "segments": segments,
    }


def _placement(board: Board, loader: list[Segment]) -> tuple[int | None, urboot.VectorBootloader | None]:
    """Returns where the boot section starts, or else the vector bootloader that does without one."""
    chip, start, end = atmega_of(board), loader[0][0], _end(loader)
    size, page_bytes, sections = chip.flash_bytes, chip.page_bytes, chip.boot_sections
    table = loader[-1][1][-urboot.TABLE_BYTES :].rjust(urboot.TABLE_BYTES, b"\xff")
    try:
        layout = urboot.read_layout(table, size, page_bytes) if end == size else None
    except CheckError:
        raise InputError("is a build of urboot that nnembed cannot start programs with.") from None
    if layout and layout.vector:
        return None, layout.vector
    if size - start not in sections or end > size + page_bytes:
        raise InputError(
            f"is not a bootloader for the {board.title}: it lies at {start:#x} to {end:#x}, "
            f"which is no boot section of the {board.chip_name}. Check --board."
        )
    # A Nano's fuses set aside four times what Optiboot needs. Whoever burns urboot sets them to suit it.
    if not layout and size - board.flash_bytes in sections:
        return min(start, board.flash_bytes), None
    return start, None


def _end(segments: list[Segment]) -> int:
    return segments[-1][0] + len(segments[-1][1])
