"""Asks a chip how large its boot section is, which Optiboot cannot tell.

An Uno and a new Nano have the same chip and bootloader, but the Nano's fuses start the processor 1,536 bytes
below it. A program that reaches up there either cannot be written, or cuts the bootloader off for good. Any
program can read the fuses, so a tiny one is sent to do that. It drives no pin but the serial port's.
"""

import re
import time

from nnembed.kits.link.serial_port import SerialPort
from nnembed.targets.avr import Atmega
from nnembed.targets.avr.instructions import START_TRANSMITTER, machine_code

# The probe runs on into whatever follows it in flash.
PROBE = machine_code(
    "0000 0000",  # nop, nop: one build of Optiboot starts programs at the second vector
    "E0E3 E0F0",  # ldi r30, 3; ldi r31, 0: the address of the high fuse
    "E009 BF07",  # ldi r16, 9; out SPMCSR, r16: the next lpm reads a fuse
    "9114",  # lpm r17, Z
    *START_TRANSMITTER,
    "E190",  # ldi r25, 16: turns of the loop for some 18 bytes. The UART ignores a byte while it is full
    "9310 00C6 9701 F7E1",  # sts UDR0, r17; sbiw r24, 1; brne to the sts
)


def boot_section_bytes(port: SerialPort, chip: Atmega, seconds: float) -> int | None:
    """Listens to a probe that has just started.

    Returns the boot section's size, or None if it is not heard.
    """
    heard, deadline = b"", time.monotonic() + seconds
    while time.monotonic() < deadline:
        heard = heard[-8:] + port.read(8)
        if fuse := re.search(rb"(.)\1{7}", heard, re.DOTALL):
            # The fuse's bits BOOTSZ1 and BOOTSZ0 choose the size.
            return chip.boot_sections[3 - (ord(fuse[1]) >> 1 & 3)]
    return None
