"""Reads and writes an Arduino's EEPROM, through a tiny program that is sent for the purpose.

The bootloaders cannot be trusted with it. An Uno's Optiboot takes a request for EEPROM as one for flash, and
later builds hang on it. The program takes no commands, so noise on the line cannot make it write. It copies
the bytes that follow its code into the EEPROM, and then sends the whole EEPROM eight times. It drives no pin
but the serial port's.
"""

import re
import struct
import time

from nnembed.kits.link.serial_port import SerialPort

ADDRESS = 512  # The program lies here in flash, after the placeholder.

_INSTRUCTIONS = (
    0x94F8,  # cli
    *(0xE002, 0x9300, 0x00C0),  # ldi r16, 2; sts UCSR0A, r16: double speed
    *(0xE100, 0x9300, 0x00C4),  # ldi r16, 16; sts UBRR0L, r16: 115200 baud
    *(0xE008, 0x9300, 0x00C1),  # ldi r16, 8; sts UCSR0B, r16: the transmitter on
    *(0xE8E8, 0xE0F2),  # ldi r30, 0x88; ldi r31, 2: Z points just after this code
    0x9145,  # lpm r20, Z+: the high byte of the EEPROM's size
    *(0x91A5, 0x91B5),  # lpm r26, Z+; lpm r27, Z+: X is the first address to write
    *(0x17B4, 0xF059),  # copy: cp r27, r20; breq dump
    *(0x9115, 0xD01D, 0x1701, 0xF029),  # lpm r17, Z+; rcall read; cp r16, r17; breq next
    *(0xBD10, 0x9AFA, 0x9AF9),  # out EEDR, r17; sbi EECR, EEMPE; sbi EECR, EEPE
    *(0xE02A, 0xD023),  # ldi r18, '\n'; rcall put: a sign of life, since each byte takes 3.4 ms
    *(0x9611, 0xCFF3),  # next: adiw X, 1; rjmp copy
    0xE058,  # dump: ldi r21, 8
    0xE0B0,  # round: ldi r27, 0
    *(0x2F0B, 0xD018, 0x2F0A, 0xD016),  # line: mov r16, r27; rcall byte; mov r16, r26; rcall byte
    *(0xD00D, 0xD014, 0x9611),  # cell: rcall read; rcall byte; adiw X, 1
    *(0x2F0A, 0x700F, 0xF7D1),  # mov r16, r26; andi r16, 15; brne cell
    *(0xE02A, 0xD013),  # ldi r18, '\n'; rcall put
    *(0x17B4, 0xF791, 0x955A, 0xF779),  # cp r27, r20; brne line; dec r21; brne round
    *(0x95A8, 0xCFFE),  # halt: wdr; rjmp halt
    *(0x95A8, 0x99F9, 0xCFFD),  # read: wdr; sbic EECR, EEPE; rjmp read
    *(0xBDB2, 0xBDA1, 0x9AF8),  # out EEARH, r27; out EEARL, r26; sbi EECR, EERE
    *(0xB500, 0x9508),  # in r16, EEDR; ret
    0xD000,  # byte: rcall nibble, and then run on into it
    *(0x9502, 0x2F20, 0x702F, 0x592F),  # nibble: swap r16; mov r18, r16; andi r18, 15; subi r18, -'a'
    *(0x9130, 0x00C0, 0xFF35, 0xCFFC),  # put: lds r19, UCSR0A; sbrs r19, UDRE0; rjmp put
    *(0x9320, 0x00C6, 0x9508),  # sts UDR0, r18; ret
)
_CODE = struct.pack(f"<{len(_INSTRUCTIONS)}H", *_INSTRUCTIONS)

# A line is an address and 16 bytes, in hexadecimal with the digits a to p.
_LINE = re.compile(rb"[a-p]{36}")
_LINE_BYTES = 16
_HEXADECIMAL = bytes.maketrans(b"abcdefghijklmnop", b"0123456789abcdef")
_MOST_CHARS_A_BYTE = 20  # The program sends at most this many characters for each byte of the EEPROM.


def program(size: int, tail: bytes = b"") -> bytes:
    """Returns the program for an EEPROM of `size` bytes. It first writes `tail` to the end of the EEPROM."""
    return _CODE + struct.pack("<BH", size >> 8, size - len(tail)) + tail


def listen(port: SerialPort, size: int, seconds: float, junk: bytes) -> bytes | None:
    """Returns the EEPROM that the program reports, or None if it falls silent for `seconds` first.

    A line is believed once it has come twice. Until the first, `junk` is sent to drive the bootloader out.
    """
    seen, lines, heard = set[bytes](), dict[int, bytes](), b""
    addresses = range(0, size, _LINE_BYTES)
    deadline = time.monotonic() + seconds
    chars_to_come = _MOST_CHARS_A_BYTE * size
    while len(lines) < len(addresses):
        if time.monotonic() > deadline:
            return None
        fresh = port.read(256)
        chars_to_come -= len(fresh)
        if fresh and chars_to_come > 0:
            deadline = time.monotonic() + seconds
        elif not seen:
            port.write(junk)
        *whole, heard = (heard + fresh).split(b"\n")
        for text in filter(_LINE.fullmatch, whole):
            line = bytes.fromhex(text.translate(_HEXADECIMAL).decode())
            if line in seen and (address := int.from_bytes(line[:2])) in addresses:
                lines[address] = line[2:]
            seen.add(line)
    return b"".join(lines[address] for address in addresses)
