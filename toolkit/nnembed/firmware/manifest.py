"""A finished build, and the manifest.json that describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from nnembed.core.board import Board
from nnembed.core.model import Level, Model, Pull
from nnembed.core.spec import Spec

_UNCOUNTED_SECONDS = 0.005  # generous for a pin loop whose cycles cannot be counted


class Wire(msgspec.Struct, frozen=True, omit_defaults=True):
    """A signal on its pin."""

    name: str
    pin: str
    active: Level
    pull: Pull | None = None  # inputs only
    debounce_ms: int = 0
    is_analog: bool = False  # The input is a sensor, which the ADC reads.


class Manifest(msgspec.Struct, frozen=True):
    format: int
    board: str
    build_id: str
    engine: str
    flash_bytes: int
    ram_bytes: int
    latency_cycles: int  # at most, from a change of inputs until every output is right. 0 if not counted
    inference_cycles: int  # at most, for one evaluation of the network
    model_bytes: int  # the network's code and constants
    inputs: tuple[Wire, ...]
    outputs: tuple[Wire, ...]
    controls: tuple[Wire, ...] = ()  # buttons that work the kit itself, and that the model does not read
    clock: Wire | None = None  # the one among them whose edge to active is a tick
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
        return self.folder / self.board.chip.image_name

    @property
    def image_bytes(self) -> bytes:
        return self.files[self.image.name]

    @cached_property
    def flash(self) -> bytes:
        """What the image puts in flash, from its start."""
        return self.board.chip.decode_image(self.image_bytes)


@dataclass(frozen=True, kw_only=True)
class Build(Firmware):
    model: Model
    spec: Spec = field(repr=False, compare=False)

    @property
    def pin_to_pin_cycles(self) -> int:
        """At most, on silicon: the code's longest path, and the input synchroniser before it."""
        return self.manifest.latency_cycles + self.board.chip.synchroniser_cycles

    @property
    def settle_seconds(self) -> float:
        return (
            self.pin_to_pin_cycles / self.board.clock_hz
            if self.manifest.latency_cycles
            else _UNCOUNTED_SECONDS
        )

    @property
    def latency_text(self) -> str:
        return (
            f"{self.at_most(self.pin_to_pin_cycles)} from pin to pin" if self.manifest.latency_cycles else ""
        )

    def at_most(self, cycles: int) -> str:
        seconds = cycles / self.board.clock_hz
        scale, unit = next(((s, u) for s, u in ((1e3, "ms"), (1e6, "µs")) if seconds * s >= 1), (1e9, "ns"))
        return f"at most {cycles:,} cycles ({seconds * scale:.3g} {unit})"
