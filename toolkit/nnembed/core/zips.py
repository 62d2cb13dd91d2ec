"""Reads one member of a zip. It is unpacked in memory, so no name in a zip is ever used as a path."""

import unicodedata
import zipfile
from contextlib import suppress
from pathlib import Path

from nnembed.core.errors import InputError

_IS_ENCRYPTED, _IS_UTF_8 = 0x1, 0x800  # These are bits of a member's flags.
# For these two methods, Python limits the unpacked size whatever the zip claims.
_USUAL_PACKING = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def member_name(member: zipfile.ZipInfo) -> str:
    """Gives the member's name in one spelling, whichever system made the zip.

    macOS writes UTF-8 without saying so, and puts each accent after its letter. PowerShell uses backslashes.
    """
    name = member.filename
    if not member.flag_bits & _IS_UTF_8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, shown: Path | None = None) -> bytes:
    """Returns the member's bytes, up to its stated size, which the caller checks.

    Raises InputError, naming `shown`, if the member is encrypted, damaged or packed in an unusual way.
    """
    if member.flag_bits & _IS_ENCRYPTED or member.compress_type not in _USUAL_PACKING:
        remedy = "Unpack the zip and give the folder, or make a plain zip."
        raise InputError(f"is locked by a password, or packed in an unusual way. {remedy}", shown)
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except Exception:  # zipfile raises many kinds of exception.
        raise InputError("is damaged in its zip. Make or download the zip again.", shown) from None
