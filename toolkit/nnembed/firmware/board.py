"""Board files: which chip a board carries, and what its pins are called and good for."""

import re
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Pin:
    name: str  # as printed on the board
    port: str  # a letter on an AVR, "GPIO" on the RP2040
    bit: int


class Bootloader(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    protocol: Literal["stk500v1", "stk500v2", "uf2"]
    baud: int = 115200


class Header(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A straight row of pins, seen from above with the USB socket at the top."""

    x: float  # of the first pin, in millimetres from the board's top left corner
    y: float
    labels: tuple[str, ...]  # 2.54 mm apart
    runs: Literal["down", "right"] = "down"


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    width: float
    height: float
    headers: tuple[Header, ...]


class Board(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: Literal[1]
    name: Name
    title: str
    chip_name: str = msgspec.field(name="chip")
    clock_hz: Annotated[int, msgspec.Meta(gt=0)]
    flash_bytes: Annotated[int, msgspec.Meta(gt=0)]  # what the bootloader leaves
    volts: float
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
        for name in [*self.pins, *self.input_pool, *self.output_pool, *filter(None, [self.led])]:
            self.pin(name)
        if len(set(self.pins.values())) < len(self.pins):
            raise InputError("two pins under [pins] name the same pad.")
        pooled = [*self.input_pool, *self.output_pool]
        for name in pooled:
            if pooled.count(name) > 1 or name in self.reserved:
                raise InputError(f"pin {name} is in a pool, but is also reserved or listed twice.")

    @property
    def chip(self) -> Chip:
        return CHIPS[self.chip_name]

    def pin(self, name: str) -> Pin:
        if name not in self.pins:
            raise InputError(f"the {self.title} has no digital pin {name!r}. {choices(name, self.pins)}")
        pad = self.pins[name]
        if (match := re.fullmatch(r"P([A-L])([0-7])", pad)) and match[1] in self.chip.ports:
            return Pin(name, match[1], int(match[2]))
        if (match := re.fullmatch(r"GPIO([12]?[0-9])", pad)) and self.chip.family == "rp2040":
            return Pin(name, "GPIO", int(match[1]))
        raise InputError(f"pin {name} names the pad {pad!r}, which the {self.chip_name} does not have.")


def built_in_boards() -> list[Board]:
    return [_parse(path.read_text("utf-8"), path) for path in sorted(_folder().glob("*.toml"))]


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


def _folder() -> Path:
    return Path(str(files("nnembed_boards")))


def _parse(text: str, path: Path) -> Board:
    try:
        return msgspec.toml.decode(text, type=Board)
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(str(error), path) from None
