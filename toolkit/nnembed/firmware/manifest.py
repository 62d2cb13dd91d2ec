"""A finished build, and the manifest.json that describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from nnembed.core.board import Board
from nnembed.core.model import Level, Model, Pull
from nnembed.core.spec import Spec

_UNCOUNTED_SECONDS = 0.005  # This is ample for a pin loop whose cycles cannot be counted.


class Wire(msgspec.Struct, frozen=True, omit_defaults=True):
    """One signal on its pin, with the level at which it is active."""

    name: str
    pin: str
    active: Level
    pull: Pull | None = None  # Only an input has a pull.
    debounce_ms: int = 0
    is_analog: bool = False  # The input is a sensor, which the ADC reads.
    device: str = ""  # The input is SDA or SCL of the I²C sensor of this name.

    @property
    def is_bus(self) -> bool:
        """Whether this is a line of an I²C bus, which the kit both reads and pulls low."""
        return bool(self.device)


class Manifest(msgspec.Struct, frozen=True):
    """The contents of manifest.json: which build a folder holds, its size, its speed and its wiring."""

    format: int
    board: str
    build_id: str
    engine: str
    flash_bytes: int
    ram_bytes: int
    # Every output is right within this many cycles of a change of inputs. It is 0 if no bound is known.
    latency_cycles: int
    inference_cycles: int  # One evaluation or step of the network takes at most this many cycles.
    model_bytes: int  # The network's code and constants take this much.
    inputs: tuple[Wire, ...]
    outputs: tuple[Wire, ...]
    controls: tuple[Wire, ...] = ()  # These buttons work the kit itself, and the model does not read them.
    clock: Wire | None = None  # Each edge of this control to its active level is a tick.
    allowed_cycles: int = 0  # Where no bound is known, checks give the outputs this long to follow.
    # One window takes at most this many cycles, for every row's features and the network. 0 means no bound.
    window_cycles: int = 0
    fastest_hertz: float = 0  # The board is sure to keep a spiking network's clock up to this rate.
    files: dict[str, str] = {}  # The digest of each file tells a current folder from a stale one.


@dataclass(frozen=True, kw_only=True)
class Firmware:
    """A compiled program, held in memory so that what is flashed cannot change with its folder."""

    board: Board
    manifest: Manifest
    files: Mapping[str, bytes] = field(repr=False)  # The keys are their names in the folder.
    folder: Path
    notes: tuple[str, ...] = ()  # These say what the build did that a user might not expect.
    unsaved: str = ""  # If the folder does not hold these files, this says why.

    @property
    def image(self) -> Path:
        """The path of the file to flash, such as firmware.hex, in the build folder."""
        return self.folder / self.board.chip.image_name

    @property
    def image_bytes(self) -> bytes:
        """The contents of the file to flash, in the chip's own format, such as Intel HEX or UF2."""
        return self.files[self.image.name]

    @cached_property
    def flash(self) -> bytes:
        """The raw bytes that the image puts in flash, from its start."""
        return self.board.chip.decode_image(self.image_bytes)


@dataclass(frozen=True, kw_only=True)
class Build(Firmware):
    """A firmware together with the model that it runs and the spec that it was built for."""

    model: Model
    spec: Spec = field(repr=False, compare=False)

    @property
    def pin_to_pin_cycles(self) -> int:
        """The most cycles from a change of an input pin until the outputs follow, on a real chip.

        It is the firmware's latency plus the delay of the chip's input synchroniser.
        """
        return self.manifest.latency_cycles + self.board.chip.synchroniser_cycles

    @property
    def settle_seconds(self) -> float:
        """The time after a change of inputs by which every output must be right."""
        if not (self.manifest.latency_cycles or self.manifest.allowed_cycles):
            return _UNCOUNTED_SECONDS
        return (self.pin_to_pin_cycles + self.manifest.allowed_cycles) / self.board.clock_hz

    @property
    def latency_text(self) -> str:
        """The longest delay from inputs to outputs in words, or "" if no bound is known."""
        if not self.manifest.latency_cycles:
            return ""
        return f"{self.at_most(self.pin_to_pin_cycles)} from pin to pin"

    def at_most(self, cycles: int) -> str:
        """Returns a phrase such as "at most 16 cycles (1 µs)", at this board's clock."""
        seconds = cycles / self.board.clock_hz
        scale, unit = next(((s, u) for s, u in ((1e3, "ms"), (1e6, "µs")) if seconds * s >= 1), (1e9, "ns"))
        return f"at most {cycles:,} cycles ({seconds * scale:.3g} {unit})"
