"""Intel HEX, in which an Arduino's programs and bootloaders travel."""

from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from intelhex import IntelHex

from nnembed.core.errors import InputError, blaming
from nnembed.core.files import read_text
from nnembed.firmware.images import parse_hex

_LARGEST_FLASH = 256 * 1024
_EEPROM_ADDRESS = 0x81_0000  # The AVR tools put the EEPROM at this address in a HEX file.
_EEPROM_HEADING = ":02000004008179"  # This record leads to that address.
_END = ":00000001FF"


def hex_image(flash: bytes) -> bytes:
    return hex_backup(flash, {})


def hex_backup(flash: bytes, eeprom: Mapping[int, int]) -> bytes:
    """Encodes a backup. A blank EEPROM gets only its heading, so that any other tool can upload the file."""
    image, text = IntelHex(), StringIO()
    image.frombytes(flash)
    is_blank = 0 in eeprom and set(eeprom.values()) == {0xFF}
    if not is_blank:
        image.fromdict({_EEPROM_ADDRESS + address: byte for address, byte in eeprom.items()})
    image.write_hex_file(text)
    if is_blank:
        return text.getvalue().replace(_END, f"{_EEPROM_HEADING}\n{_END}").encode()
    return text.getvalue().encode()


def read_backup(path: Path) -> tuple[bytes, dict[int, int] | None]:
    with blaming(path):
        lines = read_text(path).upper().split()
        content = parse_hex(lines)
        eeprom = {at - _EEPROM_ADDRESS: content[at] for at in content.addresses() if at >= _EEPROM_ADDRESS}
        for address in eeprom:
            del content[_EEPROM_ADDRESS + address]
        has_eeprom = eeprom or _EEPROM_HEADING in lines
        return (_flash(content) if len(content) else b""), (eeprom if has_eeprom else None)


def flash_of(image: bytes) -> bytes:
    return _flash(parse_hex(image.decode().split()))


def _flash(content: IntelHex) -> bytes:
    if content.maxaddr() >= _LARGEST_FLASH:
        raise InputError("is not an Arduino's program, which ends within 256 KB.")
    return bytes(content.tobinstr(start=0))


def read_bootloader(path: Path) -> list[tuple[int, bytes]]:
    """Each stretch of it, with its address."""
    with blaming(path):
        content = parse_hex(read_text(path).split(), may_overlap=True)
    return [(start, content.gets(start, end - start)) for start, end in content.segments()]
