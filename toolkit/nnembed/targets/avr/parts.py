"""Lists the AVRs that turn up on Arduinos and their clones, and how bootloaders name them."""

from dataclasses import dataclass

from nnembed.targets.avr import ATMEGA328P, ATMEGA2560, Atmega


@dataclass(frozen=True)
class Part:
    """One model of AVR, which a bootloader names by its signature or by urboot's id."""

    title: str
    signature: str
    urboot_id: int
    flash_bytes: int
    chip: Atmega | None = None  # It runs the code of this chip. With None, nnembed has no firmware for it.


PARTS = (
    Part("ATmega328P", "1E950F", 119, 0x8000, ATMEGA328P),
    Part("ATmega328", "1E9514", 118, 0x8000, ATMEGA328P),
    Part("ATmega328PB", "1E9516", 120, 0x8000, ATMEGA328P),
    Part("ATmega2560", "1E9801", 143, 0x40000, ATMEGA2560),
    Part("ATmega8", "1E9307", 45, 0x2000),
    Part("ATmega88", "1E930A", 79, 0x2000),
    Part("ATmega88P", "1E930F", 81, 0x2000),
    Part("ATmega168", "1E9406", 99, 0x4000),
    Part("ATmega168P", "1E940B", 101, 0x4000),
    Part("ATmega168PB", "1E9415", 103, 0x4000),
    Part("ATmega644P", "1E960A", 129, 0x10000),
    Part("ATmega1280", "1E9703", 138, 0x20000),
    Part("ATmega1284P", "1E9705", 141, 0x20000),
)
