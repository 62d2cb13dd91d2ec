"""Reads and presses a kit's controls: the buttons, such as a clock, that are not inputs of its network."""

from collections.abc import Sequence

import numpy as np

from nnembed.firmware.manifest import Build
from nnembed.firmware.wiring import TICK_SECONDS
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import Pads, input_levels

_SPARE_SECONDS = 0.005  # This allows for a tick that runs slow, and for the kit to act.


def read_controls(link: Link) -> list[int]:
    """Asks the kit for the debounced value of each control, in the order of its manifest."""
    count = len(link.identity.controls)
    return [int(bit) for bit in link.request_bits("B", b"", count)] if count else []


def hold_buttons(pads: Pads, build: Build, row: Sequence[int], controls: Sequence[int]) -> None:
    """Sets the input and control pins to these logical values, and waits for the kit to take them in."""
    wires = [*build.manifest.inputs, *build.manifest.controls]
    levels = input_levels(wires, np.array([[*row, *controls]], np.bool_))
    seconds = TICK_SECONDS * max(wire.debounce_ms for wire in wires) + build.settle_seconds + _SPARE_SECONDS
    pads.apply([wire.pin for wire in wires], levels, [], seconds)
