"""The chip of the Raspberry Pi Pico."""

import math
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from nnembed.core.chip import TEMPLATES, Chip
from nnembed.core.errors import InputError
from nnembed.targets.rp2040 import uf2

if TYPE_CHECKING:
    from nnembed.core.board import Board
    from nnembed.firmware.banks import Banks
    from nnembed.firmware.table import Table
    from nnembed.firmware.timing import Edge
    from nnembed.kits.batch.flasher import Flasher
    from nnembed.kits.virtual.emulator import Emulator


class Rp2040(Chip):
    name = "rp2040"
    port = TEMPLATES / "rp2040"
    compiler_flags = "-target thumbv6m-none-eabi -mcpu=cortex-m0plus -fasynchronous-unwind-tables"
    image_name = "firmware.uf2"
    ram_address = 0x2000_0000
    ram_bytes = 264 * 1024
    runs_from_ram = True
    pads = MappingProxyType({f"GPIO{bit}": ("GPIO", bit) for bit in range(30)})
    taken_pads = MappingProxyType(
        {
            "GPIO0": "the serial port",
            "GPIO1": "the serial port",
            "GPIO15": "the workaround for USB erratum E5",
        }
    )
    forces_inputs = True
    pio_pins = 5  # a state machine's program counter has five bits, and so has its side-set
    led_amperes = 0.04  # the chip's limit is 0.05
    adc_bits = 12
    adc_channels = range(4)
    clocks_hz = range(63_000_000, 133_000_001, 1_000_000)
    flash_sizes = range(uf2.SECTOR_BYTES, uf2.LARGEST_FLASH, uf2.SECTOR_BYTES)  # less one for the kit's name
    bootloaders = ("uf2",)
    usb_vendor = "2E8A:"
    drive_usb_id = "2E8A:0003"
    arduino_macros = ("ARDUINO_ARCH_RP2040",)

    encode_image = staticmethod(uf2.uf2_image)
    decode_image = staticmethod(uf2.flash_image)
    bootable = staticmethod(uf2.seal_boot2)

    def flasher(self) -> "type[Flasher]":
        from nnembed.targets.rp2040.flasher import PicoFlasher

        return PicoFlasher

    def emulator(self, board: "Board", flash: bytes, bootloader: Path | None = None) -> "Emulator":
        from nnembed.targets.rp2040.emulator.chip import Rp2040Emulator

        if bootloader or not flash:
            raise InputError(
                f"the {board.title} boots from its ROM, and takes no --bootloader. Give a SPEC alone."
            )
        return Rp2040Emulator(board, flash)

    def edges(self, address: int, code: bytes, is_pin_access: bool) -> "list[Edge]":
        from nnembed.targets.rp2040.instructions import thumb_edges

        return thumb_edges(address, code, is_pin_access)

    def lay_out_table(self, board: "Board", banks: "Banks") -> "Table | None":
        from nnembed.targets.rp2040.table import lay_out

        return lay_out(banks)

    def conversion_cycles(self, clock_hz: int) -> int:
        return (
            math.ceil(clock_hz * 97 / 48e6) + 100
        )  # 96 periods of the ADC's clock, one to start, and the code

    def arduino_pin(self, board: "Board", pin: str) -> str | None:
        return str(board.pin(pin).bit) if pin in board.pins else super().arduino_pin(board, pin)


PROVIDES = (Rp2040(),)
