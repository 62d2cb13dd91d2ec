"""A finished build, and the manifest.json that describes it."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from nnembed.firmware.board import Board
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


@dataclass(frozen=True)
class Build:
    board: Board
    model: Model
    manifest: Manifest
    image: Path  # firmware.uf2 or firmware.hex
    notes: tuple[str, ...] = ()  # what the planner did that a user might not expect

    @property
    def folder(self) -> Path:
        return self.image.parent
