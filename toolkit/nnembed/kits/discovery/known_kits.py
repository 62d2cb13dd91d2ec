"""Remembers which device answered with which name, so that a name can be looked up without opening others.

A name is stored on its kit, but opening a port to ask resets whatever is there, which may be a 3D printer.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nnembed.core.errors import InputError
from nnembed.core.files import home_folder, read_text
from nnembed.core.writing import write_whole
from nnembed.kits.discovery.usb_ids import BRIDGES

if TYPE_CHECKING:
    from nnembed.kits.discovery.devices import Device


def remember_name(kit: "Device", name: str) -> None:
    """An empty name forgets the kit."""
    if name and not _name_memo(name).exists():
        with suppress(InputError):
            write_whole(_name_memo(name), name)
    if (memo := _memo(kit)) and remembered_name(kit) != name:
        with suppress(InputError, OSError):  # it is only a convenience
            if name:
                write_whole(memo, name)
            else:
                memo.unlink()


def remembered_name(kit: "Device") -> str:
    memo = _memo(kit)
    try:
        return read_text(memo) if memo else ""
    except InputError:
        return ""


def is_known_name(name: str) -> bool:
    """Tells whether any kit has answered with this name on this computer. If not, it may be mistyped."""
    for memo in home_folder("names").glob("*.txt"):
        with suppress(InputError):
            if read_text(memo) == name:
                return True
    return False


def _name_memo(name: str) -> Path:
    """Returns the file that keeps a name known, even after the device that had it is forgotten."""
    return home_folder("names") / f"name-{hashlib.sha256(name.encode()).hexdigest()[:16]}.txt"


def _memo(kit: "Device") -> Path | None:
    """None if nothing would tell this device from another that took its place."""
    if kit.serial_number and kit.usb_id not in BRIDGES:  # whole batches of those share a serial number
        mark = kit.serial_number
    elif kit.usb_id and not kit.is_drive and kit.port.startswith("/"):
        try:
            node = Path(kit.port).stat()  # the system makes it anew whenever a device is plugged in
        except OSError:
            return None
        mark = f"{kit.port} {kit.location} {node.st_ino} {node.st_ctime_ns}"
    else:
        return None
    return home_folder("names") / f"{hashlib.sha256(f'{kit.usb_id} {mark}'.encode()).hexdigest()[:16]}.txt"
