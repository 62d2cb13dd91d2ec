"""The interface for working a kit's pins from outside its chip. Virtual kits and tester boards have it."""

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
FROM_OUTSIDE = "pads driven and read from outside the chip"  # A result names its method so.
BUSY_KIT_SECONDS = 0.005  # In this time a kit finishes a few short replies, and returns to its pins.
Levels = NDArray[np.int8]  # These are rows × pins, and each is LOW, HIGH or FLOATING.


class Pad(NamedTuple):
    """Says how the chip drives a pad and how it pulls it: LOW, HIGH, or FLOATING for not at all."""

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
        """The wires that are set from outside: the inputs, and then the controls, such as a clock."""
        return (*self.inputs, *self.controls)

    @staticmethod
    def of(firmware: Firmware) -> "Pinout":
        """Returns the board and the pins of firmware that has been built."""
        manifest = firmware.manifest
        return Pinout(firmware.board, manifest.inputs, manifest.outputs, manifest.controls)

    @staticmethod
    def planned(board: Board, wiring: Wiring) -> "Pinout":
        """Returns the board and the pins of a wiring plan, for which nothing need be built."""
        return Pinout(board, wiring.inputs, wiring.outputs, wiring.controls)


class Pads(Protocol):
    """Anything that can set a kit's input pins and watch its output pins from outside the chip."""

    def survey(self) -> dict[str, Pad]:
        """Returns how the kit drives and pulls its pins, by name. Pins that cannot be seen are left out."""

    def apply(
        self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], settle_seconds: float
    ) -> Levels:
        """Sets the input pins to each row of `levels` in turn, waits, and returns what the outputs showed.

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
    """Returns the levels that buttons would put on the input pins, for these rows of logical values.

    A pin whose own pull gives the right level is left FLOATING, so that the pull is tested.
    """
    high = rows == np.array([wire.active == "high" for wire in wires])
    for_high = [FLOATING if wire.pull == "up" else HIGH for wire in wires]
    for_low = [FLOATING if wire.pull == "down" else LOW for wire in wires]
    return np.where(high, for_high, for_low).astype(np.int8)


def resting_row(inputs: Sequence[Wire]) -> Bits:
    """Returns the inputs' logical values while nothing is pressed. One that the kit does not pull is 0."""
    return np.array([(wire.pull, wire.active) in (("up", "high"), ("down", "low")) for wire in inputs], bool)


def output_values(wires: Sequence[Wire], levels: Levels) -> Levels:
    """Turns the levels of output pins into logical values, 0 or 1. FLOATING stays, and so equals neither."""
    active_low = np.array([wire.active == "low" for wire in wires], bool)
    return np.where(levels == FLOATING, FLOATING, levels ^ active_low).astype(np.int8)
