"""Makes and reads the UF2 files that carry an RP2040's flash images to its boot ROM's drive."""

import struct
from collections.abc import Mapping

from nnembed.core.chip import ImageFormat, Segment, flatten
from nnembed.core.errors import InputError

FLASH_START = 0x1000_0000
RAM_START = 0x2000_0000
SECTOR_BYTES = 4096
BLOCK_BYTES = 512

_BOOT2_CODE_BYTES = 252
_PAGE_BYTES = 256
LARGEST_FLASH = 16 * 1024 * 1024
START_MAGIC = b"UF2\nWQ]\x9e"
_END_MAGIC = 0x0AB1_6F30
_HAS_FAMILY = 0x2000
_FAMILY = 0xE48B_FF56  # This number stands for the RP2040.
# A block has magic, flags, address, payload size, number, count, family, payload, padding and magic.
_BLOCK = struct.Struct("<8s6I256s220xI")


def seal_boot2(flash: bytes) -> bytes:
    """Returns the image with the CRC-32/MPEG-2 filled in that the ROM demands of its first 252 bytes."""
    crc = 0xFFFF_FFFF
    for byte in flash[:_BOOT2_CODE_BYTES]:
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (0x1_04C1_1DB7 if crc >> 31 else 0)
    return flash[:_BOOT2_CODE_BYTES] + crc.to_bytes(4, "little") + flash[_PAGE_BYTES:]


def can_start(flash: bytes) -> bool:
    """Tells whether the boot ROM would run this flash, which it does if the first page has its checksum."""
    return seal_boot2(flash) == flash


def split_sectors(flash: bytes, address: int = FLASH_START) -> dict[int, bytes]:
    """Splits bytes that start at `address` into sectors, by their addresses.

    The last is filled up with 0xFF, since the ROM can misprogram a part of one (erratum RP2040-E14).
    """
    offsets = range(0, len(flash), SECTOR_BYTES)
    return {address + at: flash[at : at + SECTOR_BYTES].ljust(SECTOR_BYTES, b"\xff") for at in offsets}


def uf2_of(sectors: Mapping[int, bytes]) -> bytes:
    """Returns a UF2 file that writes these sectors, given by address.

    The ROM leaves all others as they are.
    """
    pages = [
        (address + at, sector[at : at + _PAGE_BYTES])
        for address, sector in sectors.items()
        for at in range(0, SECTOR_BYTES, _PAGE_BYTES)
    ]
    return b"".join(
        _BLOCK.pack(START_MAGIC, _HAS_FAMILY, at, _PAGE_BYTES, number, len(pages), _FAMILY, page, _END_MAGIC)
        for number, (at, page) in enumerate(pages)
    )


def uf2_image(flash: bytes, address: int = FLASH_START) -> bytes:
    """Returns the UF2 file that writes these bytes from `address` on, by default the start of flash."""
    return uf2_of(split_sectors(flash, address))


def flash_image(image: bytes) -> bytes:
    """Returns what a UF2 file puts in flash, from its start, with any gaps erased.

    Raises InputError if the file is damaged, is not for an RP2040, or loads into RAM.
    """
    if not image or len(image) % _BLOCK.size:
        raise InputError("this is not a whole UF2 file. Build it again.")
    pages: list[Segment] = []
    for number, block in enumerate(_BLOCK.iter_unpack(image)):
        start, flags, address, size, _, count, family, page, end = block
        if (family, address) == (_FAMILY, RAM_START):
            raise InputError(
                "this UF2 file loads its program into RAM, and nnembed takes only programs that lie in "
                "flash. Build it for flash."
            )
        if (
            (start, flags, size, family, end) != (START_MAGIC, _HAS_FAMILY, _PAGE_BYTES, _FAMILY, _END_MAGIC)
            or count * _BLOCK.size != len(image)
            or address - FLASH_START not in range(0, LARGEST_FLASH, _PAGE_BYTES)
        ):
            raise InputError(
                f"block {number} of the UF2 file is damaged, or not for an RP2040. Build it again."
            )
        pages.append((address, page))
    return flatten(pages, FLASH_START)


UF2 = ImageFormat(".uf2", b"UF2\n", lambda image: [(FLASH_START, flash_image(image))])
