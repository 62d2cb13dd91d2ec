"""Opens the files of a zipped data set. They are unpacked in memory, so nothing is written to the disk."""

import io
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.files import read_bytes

_IS_ENCRYPTED, _IS_UTF_8 = 0x1, 0x800  # among a member's flags
# Python bounds what these two unpack to, whatever size the zip claims.
_USUAL_PACKING = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError)

# Each file's size, and a function that reads it.
Files = dict[Path, tuple[int, Callable[[], bytes]]]


def zip_members(archive: Path, limit: int) -> Files:
    """Each file's path, as if the zip were a folder. Its size is the unpacked one."""
    content = read_bytes(archive, limit)
    try:
        opened = zipfile.ZipFile(io.BytesIO(content))
    except _DAMAGE:
        raise InputError("is damaged, or no zip. Download it or make it again.", archive) from None
    members: Files = {}
    for member in opened.infolist():
        name = _name_of(member).replace("\\", "/")  # PowerShell writes backslashes
        if not name.endswith("/"):
            path = Path(archive, *(part.replace(":", "_") for part in name.split("/") if part != ".."))
            if path in members:
                raise InputError("is in the zip twice. Unpack the zip, and give the folder.", path)
            members[path] = member.file_size, partial(_unpacked, opened, member, path)
    return members


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and with each accent as a character of its own."""
    name = member.filename
    if not member.flag_bits & _IS_UTF_8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return unicodedata.normalize("NFC", name)


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> bytes:
    if member.flag_bits & _IS_ENCRYPTED or member.compress_type not in _USUAL_PACKING:
        raise InputError(
            "is locked by a password, or packed in an unusual way. Unpack the zip, and give the folder.", path
        )
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except _DAMAGE:
        raise InputError("is damaged in its zip. Download the zip or make it again.", path) from None
