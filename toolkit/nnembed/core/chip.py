"""All that the rest of nnembed may know about a chip. Each folder in targets/ fills it in."""

import re
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from nnembed.core.errors import blaming
from nnembed.core.files import read_bytes
from nnembed.core.registry import Registry

if TYPE_CHECKING:
    from nnembed.core.board import Board

TEMPLATES = Path(str(files("nnembed_templates")))
MAX_IMAGE_BYTES = 64 * 2**20


class Chip:
    """Holds the facts about one chip, and reads and writes its image files.

    The tools that later stages use on a chip are further attributes: `flasher`, `emulator`, `edges`,
    `lay_out_table` and `measure_stack`. Each stage declares the type of the one that it uses. Every command
    loads the chips, so these are best named with `InModule`.
    """

    name: str
    port: tuple[Path, ...]
    compiler_flags: str  # clang's
    needs_assembler_check = False  # The compiler may write instructions that the chip does not have.
    image_name: str
    elf_machine = ""  # as pyelftools names it
    flash_address = 0  # as an ELF or HEX file has it

    ram_address: int  # as the linker has it
    ram_bytes: int
    runs_from_ram = False
    eeprom_bytes = 0  # A kit keeps its name at the end of the EEPROM, and its lessons in the upper half.
    constant_bytes = 2**32  # the most that its code can reach
    frame_bytes = 2**32  # One function may keep at most this much on the stack.
    float_routine_bytes = 700  # what a user's compiler adds to subtract, multiply and compare floats

    pads: Mapping[str, tuple[str, int]]  # each one's port and bit, by the name that board files use
    taken_pads: Mapping[str, str] = {}  # by the runtime, and what for
    bank_bits = 32  # of a port
    has_pull_downs = True
    writes_whole_ports = False  # so that the pin loop sets the pull-ups and the LED of an output's port too
    forces_inputs = False  # it can override what it sees of a pad, and so test its own input pins
    pio_pins = 0  # how many consecutive pins a state machine can follow by itself
    synchroniser_cycles = 2  # on silicon, from a pad to the processor
    led_amperes = 0.04  # what all the outputs together may safely give
    adc_bits = 0
    adc_channels = range(0)

    # What a board file may give.
    clocks_hz: range
    flash_sizes: range
    bootloaders: tuple[str, ...]

    usb_vendor = ""  # set if the chip is itself the USB device, with no serial chip in front of it
    drive_usb_id = ""  # set if its bootloader shows as a drive
    arduino_macros: tuple[str, ...] = ()  # defined when a sketch is compiled for a board with its pins
    arduino_board = ""  # as Arduino's tools name the usual board with this chip

    encode_image: Callable[[bytes], bytes]  # the file that its bootloader wants
    decode_image: Callable[[bytes], bytes]  # what such a file puts in flash, from its start

    def has_template(self, name: str) -> bool:
        return any((folder / name).exists() for folder in self.port)

    def runtime_files(self) -> list[str]:
        return sorted({path.name for folder in self.port for path in folder.glob("*.[ch]")})

    def read_image(self, path: Path) -> bytes:
        with blaming(path):
            return self.decode_image(read_bytes(path, MAX_IMAGE_BYTES))

    def encode_backup(self, flash: bytes, eeprom: Mapping[int, int]) -> bytes:
        """Returns the content of a backup file, which holds a flash and any bytes of the EEPROM."""
        return self.encode_image(flash)

    def read_backup(self, path: Path) -> tuple[bytes, dict[int, int] | None]:
        """Reads a backup's flash and EEPROM. The EEPROM is empty if blank, and None if it was not saved."""
        return self.read_image(path), None

    def check_program(self, flash: bytes) -> None:
        """Raises InputError if someone else's program shows that it cannot be for this chip."""

    def bootable(self, flash: bytes) -> bytes:
        """What was linked, with any checksum that the chip demands."""
        return flash

    def conversion_cycles(self, clock_hz: int) -> int:
        """At most, for one call of port_read_adc()."""
        return 0

    def arduino_pin(self, board: "Board", pin: str) -> str | None:
        """As Arduino's API knows the pin."""
        match = re.fullmatch(r"D?(A?\d+)", pin)
        return match[1] if match else None


CHIPS: Registry[Chip] = Registry("chip", "nnembed.targets")
