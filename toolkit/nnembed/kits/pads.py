"""Working a kit's pins from outside its chip, as a virtual kit and a tester board both can."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nnembed.core.board import Board
from nnembed.core.errors import InputError
from nnembed.core.problem import Bits
from nnembed.firmware.manifest import Firmware, Wire
from nnembed.firmware.wiring import Wiring

LOW, HIGH, FLOATING = 0, 1, 2
BUSY_KIT_SECONDS = 0.005  # enough for a kit to finish a few short replies and return to its pins
Levels = NDArray[np.int8]  # rows × pins, each LOW, HIGH or FLOATING


class Pad(NamedTuple):
    """What the chip does to a pad. Each is LOW, HIGH, or FLOATING for nothing."""

    drive: int
    pull: int


class Pinout(NamedTuple):
    """A kit as it is seen from outside: its board, and the pins that are worked and watched."""

    board: Board
    inputs: tuple[Wire, ...]
    outputs: tuple[Wire, ...]
    controls: tuple[Wire, ...] = ()

    @property
    def worked(self) -> tuple[Wire, ...]:
        return (*self.inputs, *self.controls)

    @staticmethod
    def of(firmware: Firmware) -> "Pinout":
        manifest = firmware.manifest
        return Pinout(firmware.board, manifest.inputs, manifest.outputs, manifest.controls)

    @staticmethod
    def planned(board: Board, wiring: Wiring) -> "Pinout":
        return Pinout(board, wiring.inputs, wiring.outputs, wiring.controls)


class Pads(Protocol):
    def survey(self) -> dict[str, Pad]:
        """What the kit does to each of its pins of which that can be told from here."""

    def apply(
        self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], settle_seconds: float
    ) -> Levels:
        """For each row of `levels` in turn: sets the input pins, waits, and samples the output pins.

        Pins go by the names printed on the kit's board. An input set FLOATING is let go, and follows the
        kit's own pull. An output reads FLOATING if the kit is seen not to drive it. The wait is in the
        kit's time. The last row stays applied.
        """


def as_row(inputs: Sequence[str], values: Sequence[float]) -> Bits:
    """Turns a caller's values for these inputs into bits, or raises InputError for one that is not 0 or 1."""
    for name, value in zip(inputs, values, strict=True):
        if value not in (0, 1):
            raise InputError(f"input {name} must be 0 or 1, not {value!r}.")
    return np.array(values, np.bool_)


def input_levels(wires: Sequence[Wire], rows: Bits) -> Levels:
    """What buttons would do for these rows of logical values: a pulled pin is let go, to test its pull."""
    high = rows == np.array([wire.active == "high" for wire in wires])
    for_high = [FLOATING if wire.pull == "up" else HIGH for wire in wires]
    for_low = [FLOATING if wire.pull == "down" else LOW for wire in wires]
    return np.where(high, for_high, for_low).astype(np.int8)


def resting_row(inputs: Sequence[Wire]) -> Bits:
    """The inputs while nothing is pressed. An input that the kit does not pull counts as 0."""
    return np.array([(wire.pull, wire.active) in (("up", "high"), ("down", "low")) for wire in inputs], bool)


def output_values(wires: Sequence[Wire], levels: Levels) -> Levels:
    """The logical values, 0 or 1, of sampled outputs. FLOATING stays, and so equals neither."""
    active_low = np.array([wire.active == "low" for wire in wires], bool)
    return np.where(levels == FLOATING, FLOATING, levels ^ active_low).astype(np.int8)
