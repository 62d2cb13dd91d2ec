"""Builds a few lines of C with Debian's GCC, and runs them on an emulated Arduino.

avr-libc supplies the addresses and the vectors, so they do not come from the emulator.
"""

import struct
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from nnembed.core.board import find_board
from nnembed.kits.pads import HIGH
from nnembed.targets.avr.emulator.chip import AvrEmulator
from support.system import need

MILLISECOND = 16_000
both_chips = pytest.mark.parametrize("board", ["uno", "mega"])

_PROGRAM = """
#include <avr/boot.h>
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/power.h>
#include <avr/sleep.h>
#include <avr/wdt.h>
#include <util/delay.h>
#define wait __builtin_avr_delay_cycles
volatile uint16_t count;
static void put(uint8_t byte) {{ loop_until_bit_is_set(UCSR0A, UDRE0); UCSR0A |= _BV(TXC0); UDR0 = byte; }}
static void say(uint16_t word) {{ put(word); put(word >> 8); loop_until_bit_is_set(UCSR0A, TXC0); }}
static uint8_t hear(void) {{ loop_until_bit_is_set(UCSR0A, RXC0); return UDR0; }}
{top}
int main(void) {{
    UCSR0A = _BV(U2X0); UBRR0 = 16; UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    {body};
    for (;;) {{}}
}}
"""


def compiled(body, board="uno", top=""):
    """Returns the ELF file of a program whose `main` starts the serial port and then does `body`.

    The program can `say` a 16-bit word, `hear` a byte, `wait` for so many cycles, and use a volatile `count`.
    """
    flags = [f"-mmcu={find_board(board).chip_name}", "-Os", "-DF_CPU=16000000", "-xc", "-", "-o", "a.elf"]
    source = _PROGRAM.format(top=top, body=body)
    subprocess.run([need("avr-gcc", "gcc-avr"), *flags], input=source, text=True, check=True)
    return Path("a.elf")


def loaded(elf, board="uno", bootloader=None):
    """Returns an emulated board that holds this program, and has not yet run."""
    board = find_board(board)
    subprocess.run([need("avr-objcopy", "binutils-avr"), "-O", "ihex", "-R.eeprom", elf, "a.hex"], check=True)
    return AvrEmulator(board, board.chip.read_image(Path("a.hex")), bootloader)


def running(body, board="uno", top=""):
    return loaded(compiled(body, board, top), board)


def said(chip, sent=b"", milliseconds=5):
    chip.send(sent)
    chip.run(round(milliseconds * MILLISECOND))
    return chip.receive()


def words(chip, sent=b"", milliseconds=5):
    """Runs the chip, and returns the words that it has said."""
    data = said(chip, sent, milliseconds)
    assert not chip.halted
    return list(struct.unpack(f"<{len(data) // 2}H", data))


def hold(chip, cycles=100, **levels):
    """Holds pins at these levels, and lets a moment pass."""
    for name, level in levels.items():
        chip.drive(chip.board.pin(name), level)
    chip.run(cycles)


def changes(chip, names, cycles):
    """Runs the chip, and returns the changes of the pins whose names are in a string."""
    chip.record(map(chip.board.pin, names.split()))
    chip.changes()
    chip.run(cycles)
    return chip.changes()


def pulses(chip, name, cycles):
    """Runs the chip, and returns each different pair of a pin's time high and its period, in cycles."""
    edges = changes(chip, name, cycles)
    rises = [at for at, edge in enumerate(edges) if edge.drive == HIGH]
    return {
        (edges[at + 1].cycle - edges[at].cycle, edges[after].cycle - edges[at].cycle)
        for at, after in pairwise(rises)
    }
