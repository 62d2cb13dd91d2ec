"""Writes and reads an Arduino's images and backups as Intel HEX."""

import re
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from intelhex import IntelHex

from nnembed.core.errors import InputError, blaming
from nnembed.core.files import as_text, read_text
from nnembed.firmware.intel_hex import END_RECORD, parse_hex

_LARGEST_FLASH = 256 * 1024
_EEPROM_ADDRESS = 0x81_0000  # The AVR tools put the EEPROM at this address in a HEX file.
_EEPROM_HEADING = ":02000004008179"  # This record leads to that address.


def hex_image(flash: bytes, eeprom: Mapping[int, int] = {}) -> bytes:
    """Returns a HEX file that holds a flash and, if it is a backup, the EEPROM's bytes by their addresses.

    A blank EEPROM gets only its heading, so that any other tool can upload the file.
    """
    image, text = IntelHex(), StringIO()
    image.frombytes(flash)
    is_blank = 0 in eeprom and set(eeprom.values()) == {0xFF}
    if not is_blank:
        image.fromdict({_EEPROM_ADDRESS + address: byte for address, byte in eeprom.items()})
    image.write_hex_file(text)
    if is_blank:
        return text.getvalue().replace(END_RECORD, f"{_EEPROM_HEADING}\n{END_RECORD}").encode()
    return text.getvalue().encode()


def read_backup(path: Path) -> tuple[bytes, dict[int, int] | None]:
    """Reads a HEX file's flash and EEPROM. The EEPROM is empty if blank, and None if it was not saved."""
    with blaming(path):
        lines = read_text(path).upper().split()
        content = parse_hex(lines)
        eeprom = {at - _EEPROM_ADDRESS: content[at] for at in content.addresses() if at >= _EEPROM_ADDRESS}
        for address in eeprom:
            del content[_EEPROM_ADDRESS + address]
        has_eeprom = eeprom or _EEPROM_HEADING in lines
        return (_flash(content) if len(content) else b""), (eeprom if has_eeprom else None)


def flash_of(image: bytes) -> bytes:
    """Returns what a HEX file puts in flash, from address 0. Raises InputError if the file is damaged."""
    # An editor or a shell may have saved the text in any encoding, but finding out which is slow.
    text = image.decode() if re.fullmatch(rb"[:\w\s]*", image) else as_text(image)
    return _flash(parse_hex(text.split()))


def _flash(content: IntelHex) -> bytes:
    if content.maxaddr() >= _LARGEST_FLASH:
        raise InputError("is not an Arduino's program, which ends within 256 KB.")
    return bytes(content.tobinstr(start=0))
