"""Remembers which device answered with which name, so that a name can be looked up without opening others.

A name is stored on its kit, but opening a port to ask resets whatever is there, which may be a 3D printer.
A device is known here by its `Device.fingerprint`. One whose fingerprint is empty cannot be remembered.
"""

from contextlib import suppress
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.files import home_folder, read_text
from nnembed.core.stamps import digest
from nnembed.core.writing import write_whole


def remember_name(fingerprint: str, name: str) -> None:
    """Notes on this computer that a device has answered with this name. An empty name forgets the device."""
    # A file of its own keeps the name known, even after the device that had it is forgotten.
    if name and not (known := _memo(name, "name-")).exists():
        with suppress(InputError):
            write_whole(known, name)
    if fingerprint and remembered_name(fingerprint) != name:
        with suppress(InputError, OSError):  # The memo is only a convenience.
            if name:
                write_whole(_memo(fingerprint), name)
            else:
                _memo(fingerprint).unlink()


def remembered_name(fingerprint: str) -> str:
    """Returns the name with which a device last answered on this computer, or "" if none is known."""
    return _read(_memo(fingerprint))


def is_known_name(name: str) -> bool:
    """Tells whether any kit has answered with this name on this computer. If not, it may be mistyped."""
    return name in filter(None, map(_read, home_folder("names").glob("*.txt")))


def _memo(key: str, prefix: str = "") -> Path:
    return home_folder("names") / f"{prefix}{digest(key.encode())}.txt"


def _read(memo: Path) -> str:
    with suppress(InputError):
        return read_text(memo)
    return ""
