"""Copies of the firmware that nnembed has overwritten, and HEX files in general."""

import hashlib
import os
import re
import time
from io import StringIO
from pathlib import Path

from intelhex import IntelHex, IntelHexError

from nnembed.errors import InputError
from nnembed.files import home_folder, read_text
from nnembed.firmware.chips import CHIPS
from nnembed.firmware.image import hex_image
from nnembed.kits.discovery import Kit
from nnembed.writing import write_whole

_LARGEST_FLASH = 256 * 1024
_NAMED_DIGEST = re.compile(rf"_(?:{'|'.join(CHIPS)})_([0-9a-f]{{12}})\b", re.IGNORECASE)


def save_backup(flash: bytes, chip: str, kit: Kit) -> Path:
    """The name ends in a digest of the content, so no backup can take the place of a different one."""
    place = re.sub(r"[^\w.-]+", "-", f"usb-{kit.location}" if kit.location else kit.port).strip("-")[-40:]
    name = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{place}_{chip}_{_digest(flash)}.hex"
    path = home_folder("backups") / name
    write_whole(path, hex_image(flash))
    with path.open("ab") as file:
        os.fsync(file.fileno())  # it is about to be the only copy
    return path


def read_hex(path: Path) -> bytes:
    """What a HEX file puts in flash, from its start. Gaps read as erased."""
    lines = read_text(path).removeprefix("\ufeff").split()
    try:
        content = IntelHex(StringIO("\n".join(lines)))
    except (IntelHexError, ValueError, TypeError) as error:
        raise InputError(f"is not an Intel HEX file: {error}.", path) from None
    if not lines or lines[-1].upper() != ":00000001FF":
        raise InputError("is cut short: it does not end with Intel HEX's end-of-file record.", path)
    if content.minaddr() != 0 or content.maxaddr() >= _LARGEST_FLASH:
        raise InputError(
            "is not an Arduino's program, which starts at address 0 and ends within 256 KB.", path
        )
    flash, named = bytes(content.tobinstr()), _NAMED_DIGEST.search(path.name)
    if named and named[1].lower() != _digest(flash):
        raise InputError(
            "is damaged or edited: it no longer has the digest that its name ends in. Use another copy. "
            "If the change is meant, rename the file and give --board.",
            path,
        )
    return flash


def chip_of(path: Path, flash: bytes) -> str | None:
    """A HEX file does not say which chip it is for, but a backup's name does, and so does our firmware."""
    return next((chip for chip in CHIPS if f"_{chip}_" in path.name), built_for(flash))


def built_for(flash: bytes) -> str | None:
    """The chip that is named in an nnembed identity there."""
    return next((chip for chip in CHIPS if f" chip={chip} build=".encode() in flash), None)


def _digest(flash: bytes) -> str:
    return hashlib.sha256(flash).hexdigest()[:12]
