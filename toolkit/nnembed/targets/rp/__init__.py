"""The chip of the Raspberry Pi Pico."""

import math
from types import MappingProxyType

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES, Chip
from nnembed.core.errors import InputError
from nnembed.core.registry import InModule
from nnembed.targets.rp import uf2


class Rp2040(Chip):
    name = "rp2040"
    port = (TEMPLATES / "rp2040", TEMPLATES / "rp")
    compiler_flags = "-target thumbv6m-none-eabi -mcpu=cortex-m0plus -fasynchronous-unwind-tables"
    image_name = "firmware.uf2"
    elf_machine, flash_address = "EM_ARM", uf2.FLASH_START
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
    float_routine_bytes = 2100  # libgcc's
    adc_channels = range(4)
    clocks_hz = range(63_000_000, 133_000_001, 1_000_000)
    flash_sizes = range(uf2.SECTOR_BYTES, uf2.LARGEST_FLASH, uf2.SECTOR_BYTES)  # less one for the kit's name
    bootloaders = ("uf2",)
    usb_vendor = "2E8A:"
    drive_usb_id = "2E8A:0003"
    arduino_macros = ("ARDUINO_ARCH_RP2040",)
    arduino_board = "rp2040:rp2040:rpipico"

    encode_image, decode_image = InModule("uf2:uf2_image"), InModule("uf2:flash_image")
    bootable = InModule("uf2:seal_boot2")
    flasher, emulator = InModule("flasher:PicoFlasher"), InModule("emulator.chip:Rp2040Emulator")
    lay_out_table, edges = InModule("table:lay_out"), InModule("instructions:thumb_edges")

    def check_program(self, flash: bytes) -> None:
        if uf2.seal_boot2(flash) != flash:
            raise InputError(
                "does not start with a second-stage bootloader and its checksum, so an RP2040 would "
                "not run it."
            )

    def conversion_cycles(self, clock_hz: int) -> int:
        return (
            math.ceil(clock_hz * 97 / 48e6) + 100
        )  # 96 periods of the ADC's clock, one to start, and the code

    def arduino_pin(self, board: Board, pin: str) -> str | None:
        return str(board.pin(pin).bit) if pin in board.pins else super().arduino_pin(board, pin)


PROVIDES = (Rp2040(),)
