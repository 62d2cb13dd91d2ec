"""The boot ROM's drive, as a computer uses it. A virtual kit's serial line carries the file.

Each UF2 block that comes down the line is written to the drive, and acknowledged. Anything else is answered
with the drive's INFO_UF2.TXT.
"""

import struct
from typing import TYPE_CHECKING

from nnembed.targets.rp import uf2
from nnembed.targets.rp.emulator.usb import Task
from nnembed.targets.rp.signals import BLOCK_TAKEN

if TYPE_CHECKING:
    from nnembed.targets.rp.emulator.usb_host import UsbHost

_SECTOR_BYTES = 512
_READ, _WRITE = 0x28, 0x2A
_STATUS_BYTES = 13


def serve_drive(host: "UsbHost") -> Task[None]:
    info, free_sector = yield from _mount(host)
    waiting = host.to_device
    while True:
        is_block = uf2.START_MAGIC.startswith(waiting[: len(uf2.START_MAGIC)])
        if not is_block:
            del waiting[: waiting.find(uf2.START_MAGIC) % (len(waiting) + 1)]  # up to a block, or to the end
            host.from_device += info
        elif len(waiting) >= uf2.BLOCK_BYTES:
            yield from _command(host, _WRITE, free_sector, bytes(waiting[: uf2.BLOCK_BYTES]))
            del waiting[: uf2.BLOCK_BYTES]
            host.from_device += BLOCK_TAKEN
        else:
            yield None


def _mount(host: "UsbHost") -> Task[tuple[bytes, int]]:
    """Walks the FAT16 volume. Gives the text of INFO_UF2.TXT, and a sector that no file uses."""
    (start,) = struct.unpack_from("<I", (yield from _command(host, _READ, 0)), 0x1C6)
    boot = yield from _command(host, _READ, start)
    cluster_sectors, reserved, tables, entries, table_sectors = struct.unpack_from("<BHBH3xH", boot, 13)
    root = start + reserved + tables * table_sectors
    listing = yield from _command(host, _READ, root)
    cluster, size = struct.unpack_from("<HI", listing, listing.index(b"INFO_UF2TXT") + 26)
    sector = root + entries * 32 // _SECTOR_BYTES + (cluster - 2) * cluster_sectors
    return (yield from _command(host, _READ, sector))[:size], sector + cluster_sectors


def _command(host: "UsbHost", operation: int, sector: int, data: bytes = b"") -> Task[bytes]:
    """One SCSI command on one sector, in USB's bulk-only wrapping."""
    command = struct.pack(">BxIxHx", operation, sector, 1)
    direction = 0x80 * (operation == _READ)
    wrapped = struct.pack("<4sIIBxB16s", b"USBC", 1, _SECTOR_BYTES, direction, len(command), command)
    yield from host.write_bulk(wrapped)
    yield from host.write_bulk(data)
    answer = yield from host.read_bulk(_SECTOR_BYTES - len(data) + _STATUS_BYTES)
    return answer[:-_STATUS_BYTES]
