"""Decodes just enough of each instruction set to know where an instruction leads, and at what cost.

Cycle counts are those of the AVR instruction set manual and of the Cortex-M0+ reference manual.
"""

from typing import NamedTuple


class Way(NamedTuple):
    """One way in which an instruction can go on."""

    cycles: int
    to: int | None  # None returns to the caller
    calls: int | None = None


def avr_ways(address: int, word: int, following: int, has_long_addresses: bool) -> list[Way]:
    after, extra = address + 2, int(has_long_addresses)  # calls and returns move a third byte
    if word & 0xFC00 in (0x1000, 0xFC00) or word & 0xFD00 == 0x9900:  # cpse, sbrc, sbrs, sbic, sbis
        skipped = 2 if following & 0xFC0F == 0x9000 or following & 0xFE0C == 0x940C else 1
        return [Way(1, after), Way(1 + skipped, after + 2 * skipped)]
    if word & 0xF800 == 0xF000:  # branches
        return [Way(1, after), Way(2, after + 2 * _signed(word >> 3, 7))]
    if word & 0xE000 == 0xC000:  # rjmp, rcall; a call to the next instruction only makes room on the stack
        target = after + 2 * _signed(word, 12)
        return [
            Way(3 + extra, after, target if target != after else None) if word & 0x1000 else Way(2, target)
        ]
    if word & 0xFE0C == 0x940C:  # jmp, call
        target = 2 * ((word & 1) << 16 | following)
        return [Way(4 + extra, after + 2, target) if word & 2 else Way(3, target)]
    if word == 0x9508:  # ret
        return [Way(4 + extra, None)]
    if word & 0xFEEF == 0x9409:
        raise ValueError(f"cannot follow the indirect jump at {address:#x}")
    if word & 0xFC0F == 0x9000:  # lds, sts
        return [Way(2, after + 2)]
    if word & 0xFE0C == 0x9004 or word & 0xFFEF == 0x95C8:  # lpm, elpm
        return [Way(3, after)]
    is_load_or_store = word & 0xD000 == 0x8000 or word & 0xFC00 == 0x9000  # push and pop too
    is_multiply = word & 0xFC00 == 0x9C00 or word & 0xFE00 == 0x0200
    is_word_or_io_bit = word & 0xFE00 == 0x9600 or word & 0xFD00 == 0x9800  # adiw, sbiw, cbi, sbi
    return [Way(2 if is_load_or_store or is_multiply or is_word_or_io_bit else 1, after)]


def thumb_ways(address: int, word: int, following: int) -> list[Way]:
    after = address + 2
    if word & 0xF000 == 0xD000:  # conditional branches
        return [Way(1, after), Way(2, after + 2 + 2 * _signed(word, 8))]
    if word & 0xF800 == 0xE000:  # b
        return [Way(2, after + 2 + 2 * _signed(word, 11))]
    if word & 0xF800 == 0xF000:
        if following & 0xD000 != 0xD000:  # barriers and special registers
            return [Way(3, after + 2)]
        # bl; within 4 MB its two J bits only repeat the sign
        return [Way(3, after + 2, after + 2 + 2 * _signed((word & 0x7FF) << 11 | following & 0x7FF, 22))]
    if word & 0xFF87 == 0x4700:  # bx, which compilers use only to return
        return [Way(2, None)]
    if word & 0xFF87 == 0x4780 or word & 0xFD87 == 0x4487:
        raise ValueError(f"cannot follow the indirect jump at {address:#x}")
    if word & 0xFF00 == 0xBD00:  # pop, with pc
        return [Way(3 + (word & 0x1FF).bit_count(), None)]
    if word & 0xF600 == 0xB400:  # push, pop
        return [Way(1 + (word & 0x1FF).bit_count(), after)]
    if word & 0xF000 == 0xC000:  # ldm, stm
        return [Way(1 + (word & 0xFF).bit_count(), after)]
    return [Way(2 if 0x4800 <= word < 0xA000 else 1, after)]  # loads and stores take two


def _signed(number: int, bits: int) -> int:
    sign = 1 << bits - 1
    return (number & (2 * sign - 1) ^ sign) - sign
