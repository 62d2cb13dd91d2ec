"""Intel HEX, in which an Arduino's programs and bootloaders travel."""

from io import StringIO
from pathlib import Path

from intelhex import IntelHex

from nnembed.core.errors import InputError, blaming
from nnembed.core.files import read_text
from nnembed.firmware.images import parse_hex

_LARGEST_FLASH = 256 * 1024


def hex_image(flash: bytes) -> bytes:
    image, text = IntelHex(), StringIO()
    image.frombytes(flash)
    image.write_hex_file(text)
    return text.getvalue().encode()


def flash_of(image: bytes) -> bytes:
    content = parse_hex(image.decode().split())
    if content.maxaddr() >= _LARGEST_FLASH:
        raise InputError("is not an Arduino's program, which ends within 256 KB.")
    return bytes(content.tobinstr(start=0))


def read_bootloader(path: Path) -> list[tuple[int, bytes]]:
    """Each stretch of it, with its address."""
    with blaming(path):
        content = parse_hex(read_text(path).split(), may_overlap=True)
    return [(start, content.gets(start, end - start)) for start, end in content.segments()]
