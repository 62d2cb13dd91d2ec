"""All that the rest of nnembed may know about a chip. Each folder in targets/ fills it in."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from nnembed.core.errors import blaming
from nnembed.core.files import read_bytes

if TYPE_CHECKING:
    from nnembed.core.board import Board
    from nnembed.firmware.banks import Banks
    from nnembed.firmware.table import Table
    from nnembed.firmware.timing import Edge
    from nnembed.kits.batch.flasher import Flasher
    from nnembed.kits.virtual.emulator import Emulator

TEMPLATES = Path(str(files("nnembed_templates")))


class Chip(ABC):
    """Commands load this at start-up, so a method imports what it needs only when it is called."""

    name: str
    port: Path  # the folder of its C
    compiler_flags: str  # clang's
    image_name: str

    ram_address: int  # as the linker has it
    ram_bytes: int
    runs_from_ram = False
    constant_bytes = 2**32  # the most that its code can reach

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

    # Decodes the instruction at an address, from the code there and whether it reads or writes the pins.
    # Without this, no cycles are counted.
    edges: "Callable[[int, bytes, bool], list[Edge]] | None" = None

    @abstractmethod
    def encode_image(self, flash: bytes) -> bytes:
        """The file that its bootloader wants."""

    @abstractmethod
    def decode_image(self, image: bytes) -> bytes:
        """What such a file puts in flash, from its start. Gaps read as erased."""

    @abstractmethod
    def flasher(self) -> "type[Flasher]": ...

    @abstractmethod
    def emulator(self, board: "Board", flash: bytes, bootloader: Path | None = None) -> "Emulator":
        """The board, just powered, with this at the start of its flash."""

    def prepare_emulator(self) -> None:  # noqa: B027
        """Begins in the background whatever `emulator` would have to wait for."""

    def read_image(self, path: Path) -> bytes:
        """As `decode_image`, for a user's file."""
        with blaming(path):
            return self.decode_image(read_bytes(path, 4 * self.flash_sizes.stop))

    def bootable(self, flash: bytes) -> bytes:
        """What was linked, with any checksum that the chip demands."""
        return flash

    def lay_out_table(self, board: "Board", banks: "Banks") -> "Table | None":
        """For the table engine. None if there is no room, or if the port has no loop for it."""
        return None

    def conversion_cycles(self, clock_hz: int) -> int:
        """At most, for one call of port_read_adc()."""
        return 0

    def arduino_pin(self, board: "Board", pin: str) -> str | None:
        """As Arduino's API knows the pin."""
        match = re.fullmatch(r"D?(A?\d+)", pin)
        return match[1] if match else None
