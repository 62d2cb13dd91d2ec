"""Reads Intel HEX, which the tools of most chips can write. A chip that takes it lists `HEX`."""

from io import StringIO
from typing import Any

from nnembed.core.chip import ImageFormat, Segment
from nnembed.core.errors import InputError
from nnembed.core.files import as_text

END_RECORD = ":00000001FF"


def parse_hex(lines: list[str], may_overlap: bool = False) -> Any:
    """Parses a HEX file's lines into an `IntelHex`. Raises InputError if it is damaged, cut short or empty.

    With `may_overlap`, a record that lies on top of an earlier one is dropped.
    """
    from intelhex import AddressOverlapError, IntelHex, IntelHexError  # Loading a chip must stay quick.

    try:
        content = IntelHex(StringIO("\n".join(lines)))
    except (IntelHexError, ValueError, TypeError) as error:
        # Some bootloaders, as Debian builds them, have their version number on top of their code.
        if may_overlap and isinstance(error, AddressOverlapError):
            return parse_hex(lines[: error.line - 1] + lines[error.line :])
        raise InputError(f"is not an Intel HEX file: {error}.") from None
    if not lines or lines[-1].upper() != END_RECORD:
        raise InputError("is cut short: it does not end with Intel HEX's end-of-file record.")
    if not len(content):
        raise InputError("holds no program.")
    return content


def _segments(content: bytes) -> list[Segment]:
    image = parse_hex(as_text(content).split(), may_overlap=True)
    return [(start, image.gets(start, end - start)) for start, end in image.segments()]


# An editor or a shell may have saved the text with a byte order mark, or as UTF-16.
HEX = ImageFormat(".hex", rb"[\xef\xbb\xbf\xfe\xff\0 \t\r\n]{0,15}:", _segments)
