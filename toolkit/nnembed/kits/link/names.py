"""Reads and stores a kit's name. The kit keeps it in a label: a format byte, 29 of UTF-8, and a checksum."""

from binascii import crc_hqx
from dataclasses import dataclass

from nnembed.core.errors import CheckError, InputError
from nnembed.kits.link.protocol import Link, RefusedError

NAME_BYTES = 29
LABEL_BYTES = 32

_FORMAT = b"\x01"
_ID_BYTES = 8


@dataclass(frozen=True)
class Nameplate:
    """A kit's name and its hardware's unique id. Either is "" if the kit has none."""

    name: str = ""
    unique_id: str = ""
    foreign_bytes: bytes = b""  # Another program has left these bytes in the label's place.


def read_nameplate(link: Link) -> Nameplate:
    """Asks a kit for its name and unique id. The nameplate is blank if the kit keeps no label."""
    try:
        return _exchange(link, b"")
    except RefusedError:  # An exported sketch keeps no label.
        return Nameplate()


def store_name(link: Link, name: str) -> None:
    """Stores a name on a kit, and raises CheckError if it does not read back."""
    if _exchange(link, name_label(name)).name != name:
        raise CheckError(
            "the kit did not keep its name. Its memory is worn out, or full of another program's data."
        )


def name_label(name: str) -> bytes:
    """Encodes a name as the 32 bytes that a kit stores. Raises InputError if it cannot be a kit's name."""
    if not name.isprintable() or name != name.strip() or len(name.encode()) > NAME_BYTES:
        raise InputError(
            f"{name!r} cannot be a kit's name. Use up to {NAME_BYTES} bytes of printable text "
            "(an accented letter takes two), with no space at either end."
        )
    body = _FORMAT + name.encode().ljust(NAME_BYTES, b"\0")
    return body + crc_hqx(body, 0xFFFF).to_bytes(2)


def label_name(label: bytes) -> str:
    """Decodes the name in a label. Returns "" for blank memory, or for what another program left there."""
    try:
        name = label[1 : 1 + NAME_BYTES].rstrip(b"\0").decode()
        return name if name_label(name) == label else ""
    except (UnicodeDecodeError, InputError):
        return ""


def _exchange(link: Link, label: bytes) -> Nameplate:
    """Stores a label unless it is empty, and returns what the kit then holds."""
    reply = bytes.fromhex(link.request("N", label, digits=2 * (LABEL_BYTES + _ID_BYTES)))
    stored, unique_id = reply[:LABEL_BYTES], reply[LABEL_BYTES:]
    name = label_name(stored)
    is_foreign = stored.strip(b"\xff") and stored != name_label(name)
    has_id = unique_id.strip(b"\0") and unique_id.strip(b"\xff")
    return Nameplate(name, unique_id.hex().upper() if has_id else "", stored if is_foreign else b"")
