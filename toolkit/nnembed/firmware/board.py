"""Board files: which chip a board carries, and what its pins are called and good for."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from nnembed.errors import InputError, choices
from nnembed.files import read_text
from nnembed.firmware.chips import CHIPS, Chip

# These travel in the handshake and stand in C, so they are kept plain.
Name = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,24}\Z")]
UsbId = Annotated[str, msgspec.Meta(pattern=r"^[0-9A-Fa-f]{4}:[0-9A-Fa-f]{4}\Z")]
Millimetres = Annotated[float, msgspec.Meta(ge=0, le=1000)]


@dataclass(frozen=True)
class _Limits:
    clocks_hz: range  # an AVR's ticks and baud rate are made from 16 MHz
    flash_bytes: range  # what the smallest bootloader, or the sector for the kit's name, leaves
    adc_channels: range
    taken_pads: dict[str, str]  # by the runtime


_SERIAL = "the serial port"
_AVR_CLOCK = range(16_000_000, 16_000_001)
_LIMITS = {
    "atmega328p": _Limits(_AVR_CLOCK, range(1, 32_257), range(8), {"PD0": _SERIAL, "PD1": _SERIAL}),
    "atmega2560": _Limits(_AVR_CLOCK, range(1, 261_121), range(16), {"PE0": _SERIAL, "PE1": _SERIAL}),
    "rp2040": _Limits(
        range(63_000_000, 133_000_001, 1_000_000),
        range(4096, 16 * 2**20, 4096),
        range(4),
        {"GPIO0": _SERIAL, "GPIO1": _SERIAL, "GPIO15": "the workaround for USB erratum E5"},
    ),
}


@dataclass(frozen=True)
class Pin:
    name: str  # as printed on the board
    port: str  # a letter on an AVR, "GPIO" on the RP2040
    bit: int


class Bootloader(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    protocol: Literal["stk500v1", "stk500v2", "urboot", "uf2"]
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
    usb_ids: tuple[UsbId, ...] = ()  # an RP2040's firmware announces the first
    aliases: tuple[str, ...] = ()
    analog: dict[Name, int] = {}  # each analog pin's ADC channel
    reserved: dict[str, str] = {}  # pins that no signal may take, and why
    output_only: dict[str, str] = {}  # pins that no input may take, and why
    led: str | None = None
    layout: Layout | None = None

    def __post_init__(self) -> None:
        if self.chip_name not in CHIPS:
            raise InputError(f"unknown chip {self.chip_name!r}. {choices(self.chip_name, CHIPS)}")
        self._check_pins()
        self._check_against_chip(_LIMITS[self.chip_name])

    @property
    def chip(self) -> Chip:
        return CHIPS[self.chip_name]

    @property
    def program_room(self) -> tuple[int, str]:
        """The most bytes of code and constants, and the memory that sets the limit. An RP2040 runs in RAM."""
        flash = (self.flash_bytes, "flash")
        return flash if self.chip.family == "avr" else min(flash, (self.chip.ram_bytes, "RAM"))

    def pin(self, name: str) -> Pin:
        if name not in self.pins:
            raise InputError(f"the {self.title} has no digital pin {name!r}. {choices(name, self.pins)}")
        pad = self.pins[name]
        if (match := re.fullmatch(r"P([A-L])([0-7])", pad)) and match[1] in self.chip.ports:
            return Pin(name, match[1], int(match[2]))
        if (match := re.fullmatch(r"GPIO([12]?[0-9])", pad)) and self.chip.family == "rp2040":
            return Pin(name, "GPIO", int(match[1]))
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

    def _check_against_chip(self, limits: _Limits) -> None:
        for key, value, allowed in (
            ("clock_hz", self.clock_hz, limits.clocks_hz),
            ("flash_bytes", self.flash_bytes, limits.flash_bytes),
            *(
                (f"the channel of {pin}", channel, limits.adc_channels)
                for pin, channel in self.analog.items()
            ),
        ):
            if value not in allowed:
                span = f"from {allowed[0]:,} to {allowed[-1]:,}" if len(allowed) > 1 else f"{allowed[0]:,}"
                steps = f", in steps of {allowed.step:,}" * (allowed.step > 1)
                raise InputError(f"on the {self.chip_name}, {key} must be {span}{steps}, not {value:,}.")
        for name, pad in self.pins.items():
            if pad in limits.taken_pads and (name not in self.reserved or name == self.led):
                raise InputError(
                    f"pin {name} is taken by {limits.taken_pads[pad]}. List it only under [reserved]."
                )
        is_pico = self.chip.family == "rp2040"
        if any((bootloader.protocol == "uf2") != is_pico for bootloader in self.bootloaders):
            raise InputError("an RP2040's bootloader is uf2, and an AVR's is stk500v1, stk500v2 or urboot.")
        if is_pico and not self.usb_ids:
            raise InputError('an RP2040 needs a USB id to announce. Add usb_ids = ["2E8A:000A"].')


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
