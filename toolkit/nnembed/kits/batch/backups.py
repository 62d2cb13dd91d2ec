"""Copies of the firmware that nnembed has overwritten."""

import hashlib
import os
import re
import time
from pathlib import Path

from nnembed.core.board import Board
from nnembed.core.chip import Chip
from nnembed.core.errors import InputError
from nnembed.core.files import home_folder
from nnembed.core.registry import CHIPS
from nnembed.core.writing import write_whole
from nnembed.kits.discovery.devices import Device


def save_backup(flash: bytes, chip: Chip, kit: Device) -> Path:
    """The name ends in a digest of the content, so no backup can take the place of a different one."""
    place = re.sub(r"[^\w.-]+", "-", f"usb-{kit.location}" if kit.location else kit.port).strip("-")[-40:]
    stem = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{place}_{chip.name}_{_digest(flash)}"
    path = home_folder("backups") / f"{stem}{Path(chip.image_name).suffix}"
    write_whole(path, chip.encode_image(flash))
    with path.open("ab") as file:
        os.fsync(file.fileno())  # it is about to be the only copy
    return path


def read_backup(path: Path, wanted: Board | None) -> tuple[Chip, bytes]:
    """Any image will do. Its chip is told by a backup's name, by its format, or by nnembed's own firmware."""
    named = next((chip for chip in CHIPS if f"_{chip.name}_" in path.name), None)
    reader = named or max(CHIPS, key=lambda chip: chip.image_name.endswith(path.suffix.lower()))
    flash = reader.read_image(path)
    digest = named and re.search(rf"_{named.name}_([0-9a-f]{{12}})\b", path.name.lower())
    if digest and digest[1] != _digest(flash):
        raise InputError(
            "is damaged or edited: it no longer has the digest that its name ends in. Use another copy. "
            "If the change is meant, rename the file and give --board.",
            path,
        )
    if not flash[:4].strip(b"\xff") and not digest:
        raise InputError("is not a program, which starts at address 0.", path)
    only = reader if sum(each.image_name == reader.image_name for each in CHIPS) == 1 else None
    if not (chip := named or only or built_for(flash) or (wanted and wanted.chip)):
        raise InputError("does not say which chip it is for. Give --board.", path)
    if wanted and (wanted.chip != chip or chip.image_name != reader.image_name):
        raise InputError(f"is not a program for the {wanted.title}. Check --board.", path)
    return chip, flash


def built_for(flash: bytes) -> Chip | None:
    """The chip that is named in an nnembed identity there."""
    match = re.search(rb" chip=(\w+) build=", flash)
    return CHIPS.get(match[1].decode()) if match else None


def _digest(flash: bytes) -> str:
    return hashlib.sha256(flash).hexdigest()[:12]
