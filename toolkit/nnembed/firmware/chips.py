"""The chips that there is a port for."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Chip:
    name: str
    family: Literal["avr", "rp2040"]  # also the port's folder among the templates
    ram_start: int
    ram_bytes: int
    adc_bits: int
    page_bytes: int  # of flash
    # On an AVR, each port's letter and the data address of its PIN register. DDR and PORT follow it.
    ports: dict[str, int]
    # On silicon, from a pad to the processor. An AVR's 1.5 is rounded up.
    synchroniser_cycles: int = 2


_SMALL_AVR_PORTS = {"B": 0x23, "C": 0x26, "D": 0x29}
_LARGE_AVR_PORTS = {
    "A": 0x20,
    "E": 0x2C,
    "F": 0x2F,
    "G": 0x32,
    "H": 0x100,
    "J": 0x103,
    "K": 0x106,
    "L": 0x109,
}

CHIPS = {
    chip.name: chip
    for chip in (
        Chip("atmega328p", "avr", 0x100, 2048, 10, 128, _SMALL_AVR_PORTS),
        Chip("atmega2560", "avr", 0x200, 8192, 10, 256, _SMALL_AVR_PORTS | _LARGE_AVR_PORTS),
        Chip("rp2040", "rp2040", 0x2000_0000, 264 * 1024, 12, 256, {}),
    )
}
