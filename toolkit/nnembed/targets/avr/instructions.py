"""Reads AVR machine code, as the instruction set manual has it."""

import struct

from nnembed.firmware.timing import Edge, signed
from nnembed.targets.avr import Atmega


def avr_edges(chip: Atmega, address: int, code: bytes, is_pin_access: bool) -> list[Edge]:
    """Where an instruction leads, and in how many cycles."""
    word, following = struct.unpack("<HH", code)
    after, extra = address + 2, int(chip.flash_bytes > 2**17)  # calls and returns move a third byte
    if word & 0xFC00 in (0x1000, 0xFC00) or word & 0xFD00 == 0x9900:  # cpse, sbrc, sbrs, sbic, sbis
        skipped = 2 if following & 0xFC0F == 0x9000 or following & 0xFE0C == 0x940C else 1
        return [Edge(1, after), Edge(1 + skipped, after + 2 * skipped)]
    if word & 0xF800 == 0xF000:  # branches
        return [Edge(1, after), Edge(2, after + 2 * signed(word >> 3, 7))]
    if word & 0xE000 == 0xC000:  # rjmp, rcall; a call to the next instruction only makes room on the stack
        target = after + 2 * signed(word, 12)
        return [
            Edge(3 + extra, after, target if target != after else None) if word & 0x1000 else Edge(2, target)
        ]
    if word & 0xFE0C == 0x940C:  # jmp, call
        target = 2 * ((word & 1) << 16 | following)
        return [Edge(4 + extra, after + 2, target) if word & 2 else Edge(3, target)]
    if word == 0x9508:  # ret
        return [Edge(4 + extra, None)]
    if word & 0xFEEF == 0x9409:
        raise ValueError(f"cannot follow the indirect jump at {address:#x}")
    if word & 0xFC0F == 0x9000:  # lds, sts
        return [Edge(2, after + 2)]
    if word & 0xFE0C == 0x9004 or word & 0xFFEF == 0x95C8:  # lpm, elpm
        return [Edge(3, after)]
    is_load_or_store = word & 0xD000 == 0x8000 or word & 0xFC00 == 0x9000  # push and pop too
    is_word_or_io_bit = word & 0xFE00 == 0x9600 or word & 0xFD00 == 0x9800  # adiw, sbiw, cbi, sbi
    return [Edge(2 if is_load_or_store or _multiplies(word) or is_word_or_io_bit else 1, after)]


def loses_a_product(code: bytes) -> bool:
    """To reach past 63 bytes of stack, LLVM parks the flags in r0, even while a product waits there."""
    holds_flags, words = False, (word for (word,) in struct.iter_unpack("<H", code))
    for word in words:
        copies_r0 = (
            word & 0xFE0F == 0x2C00 or word & 0xFF0F == 0x0100 or word & 0xD3F0 == 0x8200
        )  # mov, movw, std
        loads_r0 = word & 0xD3F0 == 0x8000 or word & 0xFFF0 in (0x9000, 0x0100) or word & 0xFDF0 == 0x2C00
        if holds_flags and copies_r0:
            return True
        if word & 0xF9F0 == 0xB000 or loads_r0 or word == 0x95C8 or _multiplies(word):  # in, and lpm
            holds_flags = word == 0xB60F  # in r0, SREG
        if word & 0xFC0F == 0x9000 or word & 0xFE0C == 0x940C:  # its second word is an address
            next(words)
    return False


def _multiplies(word: int) -> bool:
    return word & 0xFC00 == 0x9C00 or word & 0xFE00 == 0x0200
