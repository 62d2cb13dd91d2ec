"""Board files: which chip a board carries, and what its pins are called and good for."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from nnembed.core.chip import CHIPS, Chip
from nnembed.core.errors import InputError, choices
from nnembed.core.files import read_text

DEFAULT_BOARD = "uno"  # for a test or a sketch that names none

# These travel in the handshake and stand in C, so they are kept plain.
Name = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,24}\Z")]
UsbId = Annotated[str, msgspec.Meta(pattern=r"^[0-9A-Fa-f]{4}:[0-9A-Fa-f]{4}\Z")]
Millimetres = Annotated[float, msgspec.Meta(ge=0, le=1000)]


@dataclass(frozen=True)
class Pin:
    name: str  # as printed on the board
    port: str
    bit: int


class Bootloader(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    protocol: str
    baud: Annotated[int, msgspec.Meta(ge=2400, le=2_000_000)] = 115200


class Header(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A straight row of pins, seen from above with the USB socket at the top."""

    x: Millimetres  # of the first pin, in millimetres from the board's top left corner
    y: Millimetres
    labels: tuple[str, ...]  # 2.54 mm apart
    runs: Literal["down", "right"] = "down"


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    width: Millimetres
    height: Millimetres
    headers: tuple[Header, ...]


class Board(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: Literal[1]
    name: Name
    title: str
    chip_name: str = msgspec.field(name="chip")
    clock_hz: int
    flash_bytes: int  # what the bootloader leaves
    volts: Annotated[float, msgspec.Meta(ge=1.8, le=5.5)]
    pins: dict[Name, str]  # each printed name's pad, such as PD2 or GPIO2
    input_pool: tuple[str, ...]
    output_pool: tuple[str, ...]
    bootloaders: tuple[Bootloader, ...]
    usb_ids: tuple[UsbId, ...] = ()  # a chip that is a USB device announces the first
    aliases: tuple[str, ...] = ()
    analog: dict[Name, int] = {}  # each analog pin's ADC channel
    reserved: dict[str, str] = {}  # pins that no signal may take, and why
    output_only: dict[str, str] = {}  # pins that no input may take, and why
    led: str | None = None
    layout: Layout | None = None

    def __post_init__(self) -> None:
        self._check_against_chip(self.chip)
        self._check_pins()

    @property
    def chip(self) -> Chip:
        return CHIPS[self.chip_name]

    @property
    def program_room(self) -> tuple[int, str]:
        """The most bytes of code and constants, and the memory that sets the limit."""
        flash = (self.flash_bytes, "flash")
        return min(flash, (self.chip.ram_bytes, "RAM")) if self.chip.runs_from_ram else flash

    def pin(self, name: str) -> Pin:
        if name not in self.pins:
            raise InputError(f"the {self.title} has no digital pin {name!r}. {choices(name, self.pins)}")
        pad = self.pins[name]
        if pad in self.chip.pads:
            return Pin(name, *self.chip.pads[pad])
        raise InputError(f"pin {name} names the pad {pad!r}, which the {self.chip_name} does not have.")

    def _check_pins(self) -> None:
        pooled = [*self.input_pool, *self.output_pool]
        for name in [*self.pins, *pooled, *self.output_only, *filter(None, [self.led])]:
            self.pin(name)
        for name in self.reserved:
            if name not in self.analog:
                self.pin(name)
        if len(set(self.pins.values())) < len(self.pins):
            raise InputError("two pins under [pins] name the same pad.")
        for name in pooled:
            if pooled.count(name) > 1 or name in self.reserved:
                raise InputError(f"pin {name} is in a pool, but is also reserved or listed twice.")
            if name in self.input_pool and (name in self.output_only or name == self.led):
                raise InputError(f"pin {name} is in input_pool, but is output only or is the LED.")

    def _check_against_chip(self, chip: Chip) -> None:
        for key, value, allowed in (
            ("clock_hz", self.clock_hz, chip.clocks_hz),
            ("flash_bytes", self.flash_bytes, chip.flash_sizes),
            *((f"the channel of {pin}", channel, chip.adc_channels) for pin, channel in self.analog.items()),
        ):
            if value not in allowed:
                span = f"from {allowed[0]:,} to {allowed[-1]:,}" if len(allowed) > 1 else f"{allowed[0]:,}"
                steps = f", in steps of {allowed.step:,}" if allowed.step > 1 else ""
                raise InputError(f"on the {self.chip_name}, {key} must be {span}{steps}, not {value:,}.")
        for name, pad in self.pins.items():
            if pad in chip.taken_pads and (name not in self.reserved or name == self.led):
                raise InputError(
                    f"pin {name} is taken by {chip.taken_pads[pad]}. List it only under [reserved]."
                )
        if any(bootloader.protocol not in chip.bootloaders for bootloader in self.bootloaders):
            raise InputError(f"the {chip.name}'s bootloader is {' or '.join(chip.bootloaders)}.")
        if chip.usb_vendor and not self.usb_ids:
            raise InputError(f'the {chip.name} needs a USB id to announce. Add usb_ids = ["VID:PID"].')


def built_in_boards() -> list[Board]:
    paths = sorted(Path(str(files("nnembed_boards"))).glob("*.toml"))
    return [_parse(path.read_text("utf-8"), path) for path in paths]


def find_board(name: str) -> Board:
    """A built-in board by its name or alias, or a user's board file by its path."""
    if name.lower().endswith(".toml") or Path(name).is_file():
        return _parse(read_text(Path(name)), Path(name))
    known = {alias: board for board in built_in_boards() for alias in (board.name, *board.aliases)}
    if name.lower() not in known:
        raise InputError(
            f"unknown board {name!r}. {choices(name.lower(), known)} Or give a board file's path."
        )
    return known[name.lower()]


@cache  # every stage of a command looks its board up
def _parse(text: str, path: Path) -> Board:
    try:
        return msgspec.toml.decode(text, type=Board)
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(str(error), path) from None
