"""Emulates an Arduino by driving the chip in javascript/, which runs in V8."""

from pathlib import Path
from typing import Any

from nnembed.core.board import Pin
from nnembed.kits.virtual.v8_emulator import V8Emulator
from nnembed.targets.avr import atmega_of
from nnembed.targets.avr.emulator.flash import flash_contents


class AvrEmulator(V8Emulator):
    """An emulated Arduino, with a program, a bootloader or both in its flash."""

    bundle = Path(__file__).with_name("bundle") / "bundle.js"
    port_bits = 8

    def eeprom(self) -> bytes:
        """Returns all of the EEPROM, as a programmer would read it."""
        return bytes(self.evaluate("[...chip.eeprom.memory]"))

    def load_eeprom(self, content: bytes) -> None:
        """Fills the EEPROM from its start, as a programmer would."""
        self.evaluate(f"chip.eeprom.memory.set({list(content)})")

    def _description(self, flash: bytes, bootloader: Path | None) -> dict[str, Any]:
        chip = atmega_of(self.board)
        return {
            "name": chip.name,
            "clockHz": self.board.clock_hz,
            "volts": self.board.volts,
            "ramStart": chip.ram_start,
            "ramBytes": chip.ram_bytes,
            "ports": chip.ports,
            "flash": flash_contents(self.board, flash, bootloader),
        }

    def _number(self, pin: Pin) -> int:
        return self.port_bits * list(atmega_of(self.board).ports).index(pin.port) + pin.bit
