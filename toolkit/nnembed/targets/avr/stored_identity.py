"""Reads the identity of nnembed's firmware out of an Arduino's flash, while that is not running."""

import re
from contextlib import suppress

from nnembed.core.errors import CheckError
from nnembed.kits.link.identity import Identity, parse_identity
from nnembed.targets.avr.programmer import Programmer

# The first 11 vectors all lead to the table's end, where start.c begins with `clr r1` and `out SREG, r1`.
# A sketch has another first page, however short it is, and so has a kit that was left half written.
_VECTORS = re.compile(rb"(\x0c\x94(..))\1{10}", re.DOTALL)
_VECTORS_BYTES = 11 * 4
_START_CODE = bytes.fromhex("1124 1FBE")
_IDENTITY = re.compile(rb"nnembed \d+ kind=[ -~]*(?=\0)")
_STEP_BYTES = 128
_LAST_BYTE = 1024  # The identity ends before this, since it follows the vectors and lists at most 70 pins.


def stored_identity(programmer: Programmer) -> Identity | None:
    """Reads the identity of nnembed's firmware through the bootloader.

    Returns None for any other program, and on a line that does not give the same bytes twice.
    """
    vectors = _VECTORS.match(programmer.glance(0, _VECTORS_BYTES))
    if not vectors or (table_end := 2 * int.from_bytes(vectors[2], "little")) >= 2 * _STEP_BYTES:
        return None
    code = programmer.glance(table_end, 2 * _STEP_BYTES)
    if not code.startswith(_START_CODE):
        return None
    while not (found := _IDENTITY.search(code)) and table_end + len(code) < _LAST_BYTE:
        code += programmer.glance(table_end + len(code), _STEP_BYTES)
    if found and programmer.confirms(table_end + (start := found.start() & ~1), code[start : found.end()]):
        with suppress(CheckError):
            return parse_identity(found[0].decode())
    return None
