"""What an emulated Arduino has in its flash: an application, a bootloader, or both."""

from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from intelhex import AddressOverlapError, IntelHex, IntelHexError

from nnembed.errors import InputError
from nnembed.files import read_text
from nnembed.firmware.board import Board

# Each chip's flash, and the sizes of boot section that its fuses can choose.
_FLASH_BYTES = {"atmega328p": 32 * 1024, "atmega2560": 256 * 1024}
_BOOT_BYTES = {"atmega328p": (512, 1024, 2048, 4096), "atmega2560": (1024, 2048, 4096, 8192)}


@dataclass(frozen=True)
class FlashContents:
    size: int
    boot_start: int | None
    segments: list[tuple[int, bytes]]


def flash_contents(board: Board, image: Path | None, bootloader: Path | None) -> FlashContents:
    size, boot_start, segments = _FLASH_BYTES[board.chip_name], None, []
    if bootloader:
        segments = _segments(bootloader)
        boot_start, end = segments[0][0], segments[-1][0] + len(segments[-1][1])
        if size - boot_start not in _BOOT_BYTES[board.chip_name] or end > size + board.chip.page_bytes:
            raise InputError(
                f"is not a bootloader for the {board.title}: it lies at {boot_start:#x} to {end:#x}, "
                f"which is no boot section of the {board.chip_name}. Check --board.",
                bootloader,
            )
        # Debian's build of Optiboot runs 20 bytes past the end of flash. An emulator can make room.
        size += board.chip.page_bytes * (end > size)
    if image:
        application = _segments(image)
        if application[-1][0] + len(application[-1][1]) > (boot_start or size):
            raise InputError(f"does not fit in the {boot_start or size:,} bytes of free flash.", image)
        segments += application
    return FlashContents(size, boot_start, segments)


def _segments(path: Path) -> list[tuple[int, bytes]]:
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
