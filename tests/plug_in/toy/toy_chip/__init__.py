"""A RISC-V chip with one port of pins and a UART. It has no flasher, and its cycles are not counted."""

from pathlib import Path

from nnembed.core.chip import BootDrive, Chip
from nnembed.core.registry import InModule


class Toy(Chip):
    name = "toy32"
    port = (Path(__file__).with_name("port"),)
    compiler_flags = "-target riscv32 -march=rv32i -mno-relax"
    image_name = "firmware.bin"
    ram_address, ram_bytes = 0x8000, 0x4000
    clocks_hz, flash_sizes, bootloaders = range(1, 10**7), range(1, 0x8001), ()
    encode_image = decode_image = staticmethod(bytes)
    boot_drive = BootDrive("1209:0001", "TOYBOOT", "ABOUT.TXT", b"Toy loader", "Toy", "LOAD")
    emulator = InModule("emulator:ToyEmulator")

    def __init__(self):
        self.pads = {f"IO{bit}": ("IO", bit) for bit in range(8)}


PROVIDES = (Toy(),)
