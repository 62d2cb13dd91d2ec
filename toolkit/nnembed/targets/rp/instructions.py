"""Reads Thumb machine code, with the cycles that the Cortex-M0+ reference manual gives."""

import struct

from nnembed.core.chip import Chip
from nnembed.firmware.timing import Edge, signed


def thumb_edges(chip: Chip, address: int, code: bytes, is_pin_access: bool) -> list[Edge]:
    """Returns each way on from the instruction at `address`, whose four bytes are `code`, with its cycles.

    Raises ValueError at an indirect jump.
    """
    (word, following), after = struct.unpack("<HH", code), address + 2
    if is_pin_access:  # The pins are reached through the single-cycle I/O port.
        return [Edge(1, after)]
    if word & 0xF000 == 0xD000:  # conditional branches
        return [Edge(1, after), Edge(2, after + 2 + 2 * signed(word, 8))]
    if word & 0xF800 == 0xE000:  # b
        return [Edge(2, after + 2 + 2 * signed(word, 11))]
    if word & 0xF800 == 0xF000:
        if following & 0xD000 != 0xD000:  # barriers and special registers
            return [Edge(3, after + 2)]
        # This is bl. Within 4 MB its two J bits only repeat the sign.
        return [Edge(3, after + 2, after + 2 + 2 * signed((word & 0x7FF) << 11 | following & 0x7FF, 22))]
    if word & 0xFF87 == 0x4700:  # bx, which compilers use only to return
        return [Edge(2, None)]
    if word & 0xFF87 == 0x4780 or word & 0xFD87 == 0x4487:
        raise ValueError(f"cannot follow the indirect jump at {address:#x}")
    if word & 0xFF00 == 0xBD00:  # pop, with pc
        return [Edge(3 + (word & 0x1FF).bit_count(), None)]
    if word & 0xF600 == 0xB400:  # push, pop
        return [Edge(1 + (word & 0x1FF).bit_count(), after)]
    if word & 0xF000 == 0xC000:  # ldm, stm
        return [Edge(1 + (word & 0xFF).bit_count(), after)]
    return [Edge(2 if 0x4800 <= word < 0xA000 else 1, after)]  # Loads and stores take two cycles.
