"""A finished build, and the manifest.json that describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from nnembed.firmware.board import Board
from nnembed.firmware.image import flash_of
from nnembed.model import Model
from nnembed.settings import Level, Pull


class Wire(msgspec.Struct, frozen=True, omit_defaults=True):
    """A signal on its pin."""

    name: str
    pin: str
    active: Level
    pull: Pull | None = None  # inputs only
    debounce_ms: int = 0


class Manifest(msgspec.Struct, frozen=True):
    format: int
    board: str
    build_id: str
    engine: str
    flash_bytes: int
    ram_bytes: int
    latency_cycles: int  # at most, from a change of inputs until every output is right, with serial idle
    inference_cycles: int  # at most, for one evaluation of the network
    model_bytes: int  # the network's code and constants
    inputs: tuple[Wire, ...]
    outputs: tuple[Wire, ...]
    files: dict[str, str] = {}  # a digest of each, to tell a current folder from a stale one


@dataclass(frozen=True, kw_only=True)
class Firmware:
    """A compiled program, held in memory: what is flashed or emulated cannot change with its folder."""

    board: Board
    manifest: Manifest
    files: Mapping[str, bytes] = field(repr=False)  # by their names in the folder
    folder: Path
    notes: tuple[str, ...] = ()  # what the build did that a user might not expect
    unsaved: str = ""  # why the folder does not hold these files, if it does not

    @property
    def image(self) -> Path:
        """firmware.uf2 or firmware.hex."""
        (name,) = self.files.keys() & {"firmware.hex", "firmware.uf2"}
        return self.folder / name

    @property
    def image_bytes(self) -> bytes:
        return self.files[self.image.name]

    @cached_property
    def flash(self) -> bytes:
        """What the image puts in flash, from its start."""
        return flash_of(self.image_bytes, self.board.chip)


@dataclass(frozen=True, kw_only=True)
class Build(Firmware):
    model: Model

    @property
    def pin_to_pin_cycles(self) -> int:
        """At most, on silicon: the code's longest path, and the input synchroniser before it."""
        return self.manifest.latency_cycles + self.board.chip.synchroniser_cycles
