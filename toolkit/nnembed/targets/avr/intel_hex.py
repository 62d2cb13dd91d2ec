"""Intel HEX, in which an Arduino's programs and bootloaders travel."""

from io import StringIO
from pathlib import Path

from intelhex import AddressOverlapError, IntelHex, IntelHexError

from nnembed.core.errors import InputError, blaming
from nnembed.core.files import read_text

_LARGEST_FLASH = 256 * 1024


def hex_image(flash: bytes) -> bytes:
    image, text = IntelHex(), StringIO()
    image.frombytes(flash)
    image.write_hex_file(text)
    return text.getvalue().encode()


def flash_of(image: bytes) -> bytes:
    content = _parse(image.decode().split())
    if content.maxaddr() >= _LARGEST_FLASH:
        raise InputError("is not an Arduino's program, which ends within 256 KB.")
    return bytes(content.tobinstr(start=0))


def read_bootloader(path: Path) -> list[tuple[int, bytes]]:
    """Each stretch of it, with its address."""
    with blaming(path):
        content = _parse(read_text(path).split(), may_overlap=True)
    return [(start, content.gets(start, end - start)) for start, end in content.segments()]


def _parse(lines: list[str], may_overlap: bool = False) -> IntelHex:
    try:
        content = IntelHex(StringIO("\n".join(lines)))
    except (IntelHexError, ValueError, TypeError) as error:
        # Debian's Optiboot has its version number on top of its code.
        if may_overlap and isinstance(error, AddressOverlapError):
            return _parse(lines[: error.line - 1] + lines[error.line :])
        raise InputError(f"is not an Intel HEX file: {error}.") from None
    if not lines or lines[-1].upper() != ":00000001FF":
        raise InputError("is cut short: it does not end with Intel HEX's end-of-file record.")
    if not len(content):
        raise InputError("holds no program.")
    return content
