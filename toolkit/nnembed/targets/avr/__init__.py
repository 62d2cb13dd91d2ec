"""The AVRs of the Uno, the Nano and the Mega."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nnembed.core.chip import TEMPLATES, Chip

if TYPE_CHECKING:
    from nnembed.core.board import Board
    from nnembed.firmware.banks import Banks
    from nnembed.firmware.table import Table
    from nnembed.firmware.timing import Edge
    from nnembed.kits.batch.flasher import Flasher
    from nnembed.kits.virtual.emulator import Emulator


@dataclass(eq=False, kw_only=True)
class Atmega(Chip):
    name: str
    flash_bytes: int
    page_bytes: int
    boot_sections: tuple[int, ...]  # the sizes that the fuses can choose
    stock_boot_sections: tuple[int, int]  # the least and the most that boards are sold with
    ram_start: int
    ram_bytes: int
    ports: dict[str, int]  # the data address of each one's PIN register. DDR and PORT follow it
    serial_port: str  # its bits 0 and 1 are the UART's
    adc_channels: range
    arduino_macros: tuple[str, ...]

    port = TEMPLATES / "avr"
    image_name = "firmware.hex"
    constant_bytes = 63 * 1024  # LPM reaches the first 64 KB, which also hold the vectors and the texts
    bank_bits = 8
    has_pull_downs = False
    writes_whole_ports = True
    led_amperes = 0.1  # half of the chip's limit
    adc_bits = 10
    clocks_hz = range(16_000_000, 16_000_001)  # the ticks and the baud rate are made from it
    bootloaders = ("stk500v1", "stk500v2", "urboot")

    def __post_init__(self) -> None:
        self.compiler_flags = f"-target avr -mmcu={self.name} -Wno-avr-rtlib-linking-quirks"
        self.ram_address = 0x80_0000 + self.ram_start
        self.pads = {f"P{port}{bit}": (port, bit) for port in self.ports for bit in range(8)}
        self.taken_pads = {f"P{self.serial_port}{bit}": "the serial port" for bit in (0, 1)}
        self.flash_sizes = range(1, self.flash_bytes - self.boot_sections[0] + 1)

    def encode_image(self, flash: bytes) -> bytes:
        from nnembed.targets.avr.intel_hex import hex_image

        return hex_image(flash)

    def decode_image(self, image: bytes) -> bytes:
        from nnembed.targets.avr.intel_hex import flash_of

        return flash_of(image.decode())

    def read_image(self, path: Path) -> bytes:
        from nnembed.targets.avr.intel_hex import read_program

        return read_program(path)

    def flasher(self) -> "type[Flasher]":
        from nnembed.targets.avr.flasher import ArduinoFlasher

        return ArduinoFlasher

    def emulator(self, board: "Board", flash: bytes, bootloader: Path | None = None) -> "Emulator":
        from nnembed.targets.avr.emulator.chip import AvrEmulator

        return AvrEmulator(board, flash, bootloader)

    def prepare_emulator(self) -> None:
        from nnembed.targets.avr.emulator.v8 import Slot

        Slot()

    def edges(self, address: int, code: bytes, is_pin_access: bool) -> "list[Edge]":
        from nnembed.targets.avr.instructions import avr_edges

        return avr_edges(address, code, has_long_addresses=self.flash_bytes > 2**17)

    def lay_out_table(self, board: "Board", banks: "Banks") -> "Table | None":
        from nnembed.targets.avr.table import lay_out

        return lay_out(board, banks)

    def conversion_cycles(self, clock_hz: int) -> int:
        return 15 * 128  # in periods of the ADC's clock: up to one to start, 13 to convert, one for the code


def atmega_of(board: "Board") -> Atmega:
    assert isinstance(board.chip, Atmega)
    return board.chip


ATMEGA328P = Atmega(
    name="atmega328p",
    flash_bytes=32 * 1024,
    page_bytes=128,
    boot_sections=(512, 1024, 2048, 4096),
    stock_boot_sections=(512, 2048),
    ram_start=0x100,
    ram_bytes=2048,
    ports={"B": 0x23, "C": 0x26, "D": 0x29},
    serial_port="D",
    adc_channels=range(8),
    arduino_macros=("__AVR_ATmega328P__", "ARDUINO_UNOR4_MINIMA", "ARDUINO_UNOR4_WIFI"),
)
ATMEGA2560 = Atmega(
    name="atmega2560",
    flash_bytes=256 * 1024,
    page_bytes=256,
    boot_sections=(1024, 2048, 4096, 8192),
    stock_boot_sections=(8192, 8192),
    ram_start=0x200,
    ram_bytes=8192,
    ports=dict(zip("ABCDEFGHJKL", [*range(0x20, 0x33, 3), *range(0x100, 0x10A, 3)], strict=True)),
    serial_port="E",
    adc_channels=range(16),
    arduino_macros=("__AVR_ATmega2560__",),
)
PROVIDES = (ATMEGA328P, ATMEGA2560)
