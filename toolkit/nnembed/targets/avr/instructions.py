"""Reads and writes AVR machine code, as the instruction set manual has it."""

import struct

from nnembed.firmware.timing import Edge, signed
from nnembed.targets.avr import Atmega

# These instructions set the serial port up to send.
START_TRANSMITTER = (
    "E002 9300 00C0",  # ldi r16, 2; sts UCSR0A, r16: double speed
    "E100 9300 00C4",  # ldi r16, 16; sts UBRR0L, r16: 115200 baud
    "E008 9300 00C1",  # ldi r16, 8; sts UCSR0B, r16: the transmitter on
)


def machine_code(*lines: str) -> bytes:
    """Returns instructions as flash holds them. Each line has their 16-bit words in hexadecimal."""
    return b"".join(bytes.fromhex(word)[::-1] for line in lines for word in line.split())


def avr_edges(chip: Atmega, address: int, code: bytes, is_pin_access: bool) -> list[Edge]:
    """Returns each way on from the instruction at `address`, whose four bytes are `code`, with its cycles.

    Raises ValueError at an indirect jump.
    """
    word, following = struct.unpack("<HH", code)
    after, extra = address + 2, chip.return_address_bytes - 2  # A third byte costs a cycle.
    if word & 0xFC00 in (0x1000, 0xFC00) or word & 0xFD00 == 0x9900:  # cpse, sbrc, sbrs, sbic, sbis
        skipped = 2 if is_long(following) else 1
        return [Edge(1, after), Edge(1 + skipped, after + 2 * skipped)]
    if word & 0xF800 == 0xF000:  # branches
        return [Edge(1, after), Edge(2, after + 2 * signed(word >> 3, 7))]
    if word & 0xE000 == 0xC000:  # rjmp, rcall; a call to the next instruction only makes room on the stack
        target = after + 2 * signed(word, 12)
        callee = target if target != after else None
        return [Edge(3 + extra, after, callee) if word & 0x1000 else Edge(2, target)]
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
    multiplies = word & 0xFC00 == 0x9C00 or word & 0xFE00 == 0x0200
    return [Edge(2 if is_load_or_store or multiplies or is_word_or_io_bit else 1, after)]


def is_long(word: int) -> bool:
    """Tells whether an instruction has a second word, as lds, sts, jmp and call do."""
    return word & 0xFC0F == 0x9000 or word & 0xFE0C == 0x940C


def registers_of(word: int) -> set[int]:
    """Returns the registers that an instruction names. A pair or a pointer is given by its lower register."""
    first, second = word >> 4 & 31, word >> 5 & 16 | word & 15
    if word & 0xFF00 == 0x0100:  # movw
        return {2 * (first & 15), 2 * (second & 15)}
    if word & 0xFF00 == 0x0200:  # muls
        return {16 | first, 16 | second}
    if word & 0xFF00 == 0x0300:  # mulsu and the fractional products
        return {16 | first & 7, 16 | second & 7}
    if 0x0400 <= word < 0x3000 or word & 0xFC00 == 0x9C00:  # arithmetic on two registers
        return {first, second}
    if 0x3000 <= word < 0x8000 or word & 0xF000 == 0xE000:  # arithmetic with a constant, and ldi
        return {16 | first}
    if word & 0xD000 == 0x8000:  # ldd, std
        return {first, 28 if word & 8 else 30}
    if word & 0xFC00 == 0x9000:  # the other loads and stores, push and pop
        return {first} if word & 15 in (0, 15) else {first, (30, 30, 28, 26)[word >> 2 & 3]}
    if word & 0xFE00 == 0x9600:  # adiw, sbiw
        return {24 + 2 * (first & 3)}
    has_one = word & 0xFE08 == 0x9400 or word & 0xFE0F == 0x940A  # from com to ror, and dec
    return {first} if has_one or word & 0xF000 == 0xB000 or word >= 0xF800 else set()  # in, out, bit tests
