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
from nnembed.targets.avr.instructions import START_TRANSMITTER, machine_code

ADDRESS = 512  # The program lies here in flash, after the placeholder.

_CODE = machine_code(
    "94F8",  # cli
    *START_TRANSMITTER,
    "E8E8 E0F2",  # ldi r30, 0x88; ldi r31, 2: Z points just after this code
    "9145",  # lpm r20, Z+: the high byte of the EEPROM's size
    "91A5 91B5",  # lpm r26, Z+; lpm r27, Z+: X is the first address to write
    "17B4 F059",  # copy: cp r27, r20; breq dump
    "9115 D01D 1701 F029",  # lpm r17, Z+; rcall read; cp r16, r17; breq next
    "BD10 9AFA 9AF9",  # out EEDR, r17; sbi EECR, EEMPE; sbi EECR, EEPE
    "E02A D023",  # ldi r18, '\n'; rcall put: a sign of life, since each byte takes 3.4 ms
    "9611 CFF3",  # next: adiw X, 1; rjmp copy
    "E058",  # dump: ldi r21, 8
    "E0B0",  # round: ldi r27, 0
    "2F0B D018 2F0A D016",  # line: mov r16, r27; rcall byte; mov r16, r26; rcall byte
    "D00D D014 9611",  # cell: rcall read; rcall byte; adiw X, 1
    "2F0A 700F F7D1",  # mov r16, r26; andi r16, 15; brne cell
    "E02A D013",  # ldi r18, '\n'; rcall put
    "17B4 F791 955A F779",  # cp r27, r20; brne line; dec r21; brne round
    "95A8 CFFE",  # halt: wdr; rjmp halt
    "95A8 99F9 CFFD",  # read: wdr; sbic EECR, EEPE; rjmp read
    "BDB2 BDA1 9AF8",  # out EEARH, r27; out EEARL, r26; sbi EECR, EERE
    "B500 9508",  # in r16, EEDR; ret
    "D000",  # byte: rcall nibble, and then run on into it
    "9502 2F20 702F 592F",  # nibble: swap r16; mov r18, r16; andi r18, 15; subi r18, -'a'
    "9130 00C0 FF35 CFFC",  # put: lds r19, UCSR0A; sbrs r19, UDRE0; rjmp put
    "9320 00C6 9508",  # sts UDR0, r18; ret
)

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
