"""A second board that works a kit's real wires. It pulls a line low or lets it go, and nothing else."""

import math
import struct
from collections.abc import Sequence

import numpy as np

from nnembed.core.errors import InputError
from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.kits.pads import LOW, Levels

_HEAD = struct.Struct(">IH")  # the lines to pull up, and the wait in milliseconds
_LINES = np.dtype(">u4")
_MOST_WAIT_MS = 1000  # in one request


def plan_cable(build: Build, board: str, volts: float, lines: Sequence[str]) -> dict[str, str]:
    """The tester's pin for each of the kit's: the one of the same name, wherever there is one."""
    if volts != build.board.volts:
        raise InputError(
            f"the kit ({build.board.name}) works at {build.board.volts:g} V and the tester ({board}) at "
            f"{volts:g} V. Do not wire them together: it can destroy one. "
            f"Use a {build.board.volts:g} V board as the tester."
        )
    for wire in build.manifest.inputs:
        if wire.pull == "down":
            raise InputError(
                f"input {wire.name} is pulled down, and a tester only ever pulls low. Use --guided instead."
            )
    pins = [wire.pin for wire in (*build.manifest.inputs, *build.manifest.outputs)]
    if len(pins) > len(lines):
        raise InputError(
            f"the kit has {len(pins)} signals, and the tester ({board}) only {len(lines)} lines. "
            "Use a larger board as the tester."
        )
    spare = (line for line in lines if line not in pins)
    return {pin: pin if pin in lines else next(spare) for pin in pins}


class Tester:
    """Satisfies `Pads`. `cable` has the tester's pin for each of the kit's. `notes` are from flashing."""

    def __init__(self, link: Link, build: Build, notes: Sequence[str] = ()) -> None:
        identity = link.identity
        lines = [wire.pin for wire in identity.inputs]
        self.cable = plan_cable(build, identity.board, float(identity.fields["volts"]), lines)
        self.build, self.notes, self._link = build, tuple(notes), link
        self._bits = {pin: 1 << lines.index(line) for pin, line in self.cable.items()}
        # Every line is pulled up but those that the kit should pull up itself, so that its pulls are tested.
        self._pulled_up = (1 << len(lines)) - 1
        self._pulled_up -= sum(self._bits[wire.pin] for wire in build.manifest.inputs if wire.pull == "up")

    def apply(
        self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], settle_seconds: float
    ) -> Levels:
        low = ((levels == LOW) @ np.array([self._bits[pin] for pin in inputs], np.int64)).astype(_LINES)
        wait = max(1, math.ceil(1000 * settle_seconds))
        fit = (self._link.max_payload - _HEAD.size) // _LINES.itemsize
        at_once = max(1, min(fit, _MOST_WAIT_MS // wait))
        replies = []
        for first in range(0, len(low), at_once):
            rows = low[first : first + at_once].tobytes()
            try:
                replies.append(
                    self._link.request("W", _HEAD.pack(self._pulled_up, wait) + rows, 2 * len(rows))
                )
            except LinkError as error:
                raise LinkError(f"the tester on {self._link.url}: {error}") from None
        high = np.frombuffer(bytes.fromhex("".join(replies)), _LINES)
        sampled: Levels = (high[:, None] & [self._bits[pin] for pin in outputs] != 0).astype(np.int8)
        return sampled
