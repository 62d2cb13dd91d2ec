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

DEFAULT_BOARD = "uno"  # A test or a sketch that names no board gets this one.

# Names and USB ids travel in the handshake and stand in C, so they are kept plain.
Name = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,24}\Z")]
UsbId = Annotated[str, msgspec.Meta(pattern=r"^[0-9A-Fa-f]{4}:[0-9A-Fa-f]{4}\Z")]
Expression = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_ ()=?:]{1,60}\Z")]
Millimetres = Annotated[float, msgspec.Meta(ge=0, le=1000)]


@dataclass(frozen=True)
class Pin:
    """One pin of a board, and the port and bit of the chip that it leads to."""

    name: str  # The board has this name printed on it.
    port: str
    bit: int


class Bootloader(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A bootloader that a board may have: the protocol that it speaks, and at what speed."""

    protocol: str
    baud: Annotated[int, msgspec.Meta(ge=2400, le=2_000_000)] = 115200


class Header(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A straight row of pins, seen from above with the USB socket at the top."""

    x: Millimetres  # The first pin lies this far from the board's top left corner.
    y: Millimetres
    labels: tuple[str, ...]  # The pins are 2.54 mm apart.
    runs: Literal["down", "right"] = "down"


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The size of a board and the places of its headers, from which its wiring is drawn."""

    width: Millimetres
    height: Millimetres
    headers: tuple[Header, ...]


class Board(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The content of a board file. Making one raises InputError if it does not suit its chip."""

    format: Literal[1]
    name: Name
    title: str
    chip_name: str = msgspec.field(name="chip")
    clock_hz: int
    flash_bytes: int  # The bootloader leaves this much for a program.
    volts: Annotated[float, msgspec.Meta(ge=1.8, le=5.5)]
    pins: dict[Name, str]  # This gives the chip's pad for each printed name, such as PD2 for D2.
    input_pool: tuple[str, ...]
    output_pool: tuple[str, ...]
    bootloaders: tuple[Bootloader, ...]
    usb_ids: tuple[UsbId, ...] = ()  # The board's serial port has one of these.
    aliases: tuple[str, ...] = ()
    analog: dict[Name, int] = {}  # This gives each analog pin's ADC channel.
    reserved: dict[str, str] = {}  # No signal may take these pins, each for the reason given.
    output_only: dict[str, str] = {}  # No input may take these pins, each for the reason given.
    i2c_pins: tuple[str, str] | None = None  # These are SDA and SCL, if they are not the chip's usual pads.
    sensor_pins: tuple[str, str] | None = None  # A kit takes these for its sensor, in place of those two.
    pulled_up: tuple[str, ...] = ()  # The board has a resistor from each of these pins to its supply.
    led: str | None = None
    led_active: Literal["high", "low"] = "high"  # This level lights the LED.
    layout: Layout | None = None
    never_guessed: bool = False  # Its pins are not those of the usual board with its chip.
    arduino_board: str = ""  # Arduino's tools have this name for it, if it is not its chip's usual board.
    arduino_pins: dict[
        Name, Expression
    ] = {}  # A sketch calls these pins so, and the rest as the chip has it.

    def __post_init__(self) -> None:
        self._check_against_chip(self.chip)
        self._check_pins()

    @property
    def chip(self) -> Chip:
        """The chip that the board carries."""
        return CHIPS[self.chip_name]

    @property
    def program_room(self) -> tuple[int, str]:
        """The most bytes of code and constants, and "flash" or "RAM", whichever sets that limit."""
        flash = (self.flash_bytes, "flash")
        return min(flash, (self.chip.ram_bytes, "RAM")) if self.chip.runs_from_ram else flash

    @property
    def announced_usb_id(self) -> str:
        """The USB id of nnembed's firmware: the first of `usb_ids` that is not the boot drive's.

        If there is no other, it is that of the usual board with this chip.
        """
        own = [usb_id for usb_id in map(str.upper, self.usb_ids) if usb_id != self.chip.drive_usb_id]
        if own or not self.usb_ids:
            return own[0] if own else ""
        return next((board.usb_ids[0] for board in guessable_boards() if board.chip is self.chip), "")

    @property
    def usual_i2c_pins(self) -> tuple[str, ...]:
        """The pins that programs usually take for SDA and SCL, or none if the board lacks them."""
        names = {pad: name for name, pad in self.pins.items() if name not in self.reserved}
        usual = tuple(names[pad] for pad in self.chip.i2c_pads if pad in names)
        return self.i2c_pins or (usual if len(usual) == 2 else ())

    def pin(self, name: str) -> Pin:
        """Returns the digital pin that has this printed name, or raises InputError if there is none."""
        if name not in self.pins:
            raise InputError(f"the {self.title} has no digital pin {name!r}. {choices(name, self.pins)}")
        pad = self.pins[name]
        if pad in self.chip.pads:
            return Pin(name, *self.chip.pads[pad])
        raise InputError(f"pin {name} names the pad {pad!r}, which the {self.chip_name} does not have.")

    def _check_pins(self) -> None:
        pooled = [*self.input_pool, *self.output_pool]
        for name in [*self.pins, *pooled, *self.output_only, *self.arduino_pins, *filter(None, [self.led])]:
            self.pin(name)
        for name in (*(self.i2c_pins or ()), *(self.sensor_pins or ()), *self.pulled_up):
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
    """Returns the boards that come with nnembed, in the order of their files' names."""
    return [_parse(path.read_text("utf-8"), path) for path in _built_in_files()]


def guessable_boards() -> list[Board]:
    """Returns the built-in boards that a kit or a program may be taken for when only its chip is known.

    Those that share a chip have the same default pins.
    """
    return [board for board in built_in_boards() if not board.never_guessed]


def find_board(name: str) -> Board:
    """Returns a built-in board by its name or alias, or reads a board file by its path.

    Raises InputError if the name is unknown or the file is faulty.
    """
    if name.lower().endswith(".toml") or Path(name).is_file():
        return _parse(read_text(Path(name)), Path(name))
    for path in _built_in_files():
        if path.stem == name.lower():  # The other boards, and their chips, then need not be loaded.
            return _parse(path.read_text("utf-8"), path)
    known = {alias: board for board in built_in_boards() for alias in (board.name, *board.aliases)}
    if name.lower() not in known:
        raise InputError(
            f"unknown board {name!r}. {choices(name.lower(), known)} Or give a board file's path."
        )
    return known[name.lower()]


def _built_in_files() -> list[Path]:
    return sorted(Path(str(files("nnembed_boards"))).glob("*.toml"))


@cache  # Every stage of a command looks its board up.
def _parse(text: str, path: Path) -> Board:
    try:
        return msgspec.toml.decode(text, type=Board)
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(str(error), path) from None
