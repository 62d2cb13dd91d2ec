"""A second board that works a kit's real wires. It pulls a line low or lets it go, and nothing else."""

import math
import struct
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from nnembed.core.errors import BenchError, InputError, choices
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.kits.pads import FLOATING, HIGH, LOW, Levels, Pad, Pinout

_HEAD = struct.Struct(">IH")  # A request starts with the lines to pull up, and the wait in milliseconds.
_LINES = np.dtype(">u4")
_MOST_WAIT_MS = 1000  # The waits of one request add up to at most this, unless it has a single row.
# A survey lets each line go so many times, and takes it as pulled up only if it reads high every time.
# A floating line that reads high or low at random does that in one survey out of 16 million.
_RELEASES = 24
STEP_SECONDS = 0.001  # A tester cannot wait for less than this.


def plan_cable(
    pinout: Pinout, board: str, volts: float, lines: Sequence[str], wires: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Returns the tester's pin for each of the kit's, which has the same name wherever that is possible.

    `board`, `volts` and `lines` describe the tester. `wires` gives its pin for any of the kit's that the user
    has chosen. Raises InputError if its voltage is not the kit's, if it has too few lines, or if an input is
    pulled down.
    """
    if volts != pinout.board.volts:
        raise InputError(
            f"the kit ({pinout.board.name}) works at {pinout.board.volts:g} V and the tester ({board}) at "
            f"{volts:g} V. Do not wire them together: it can destroy one. "
            f"Use a {pinout.board.volts:g} V board as the tester."
        )
    for wire in pinout.worked:
        if wire.pull == "down":
            raise InputError(
                f"input {wire.name} is pulled down, and a tester only ever pulls low. Use --guided instead."
            )
    chosen = dict(wires or {})
    for pin, line in chosen.items():
        pinout.board.pin(pin)
        if line not in lines:
            raise InputError(
                f"the tester ({board}) has no free line {line!r} for {pin}. {choices(line, lines)}"
            )
        lines = [other for other in lines if other != line]
    pins = [wire.pin for wire in (*pinout.worked, *pinout.outputs) if wire.pin not in chosen]
    if len(pins) > len(lines):
        raise InputError(
            f"the kit has {len(pins)} signals, and the tester ({board}) only {len(lines)} lines. "
            "Use a larger board as the tester."
        )
    spare = (line for line in lines if line not in pins)
    return {pin: pin if pin in lines else next(spare) for pin in pins} | chosen


class Tester:
    """Works a kit's pins through a tester board on `link`. It satisfies `Pads`.

    `cable` has the tester's pin for each of the kit's signals and `wires`. Any other pin of the kit is taken
    to be on the line of the same name. `notes` are those from flashing the tester.
    """

    def __init__(
        self, link: Link, pinout: Pinout, notes: Sequence[str] = (), wires: Mapping[str, str] | None = None
    ) -> None:
        identity = link.identity
        lines = [wire.pin for wire in identity.inputs]
        self.cable = plan_cable(pinout, identity.board, float(identity.fields["volts"]), lines, wires)
        self.pinout, self.notes, self._link = pinout, tuple(notes), link
        self.held: dict[str, int] = {}  # Each pin that has been set is now at this level.
        self.applied = 0  # This counts the calls of `apply`.
        spare = {line: line for line in lines if line not in self.cable.values()}
        self._bits = {pin: 1 << lines.index(line) for pin, line in (spare | self.cable).items()}
        # Every line is pulled up but those that the kit should pull up itself, so that its pulls are tested.
        self._pulled_up = (1 << len(lines)) - 1
        self._pulled_up -= sum(self._bits[wire.pin] for wire in pinout.worked if wire.pull == "up")

    @property
    def pins(self) -> list[str]:
        """The kit's pins that a line leads to."""
        return list(self._bits)

    def bit_of(self, pin: str) -> int:
        """Returns the one-bit mask of the line to this pin of the kit. Raises BenchError if it has none."""
        if pin not in self._bits:
            raise BenchError(
                f"the tester has no line for {pin}. Wire it to a spare one, and say so with "
                f"--nnembed-wire {pin}=LINE, or wires=."
            )
        return self._bits[pin]

    def request(self, letter: str, payload: bytes, digits: int | None = None) -> bytes:
        """Sends the tester a command, and returns the bytes of its reply."""
        try:
            return bytes.fromhex(self._link.request(letter, payload, digits))
        except LinkError as error:
            raise LinkError(f"the tester on {self._link.url}: {error}") from None

    def let_go(self) -> None:
        """Puts every line back as it is before any pin has been set."""
        self.held.clear()
        self.apply([], np.empty((1, 0), np.int8), [], 0)

    def survey(self) -> dict[str, Pad]:
        """Returns how the kit drives and pulls its inputs and controls.

        To find out, it pulls them all low and lets them go several times, which may tick a state machine.
        The outputs are left out, since one that is not driven reads high, as a driven one may.
        """
        pins = [wire.pin for wire in self.pinout.worked]

        def read(*levels: int) -> Levels:
            return self.apply(pins, np.array([[level] * len(pins) for level in levels], np.int8), pins, 0)

        (held_up,), (held_down,) = read(HIGH), read(LOW)
        # With no pull, a line that is let go keeps its charge, or picks up noise.
        let_go = read(*[LOW, FLOATING] * _RELEASES)[1::2].min(axis=0)
        return {
            pin: Pad(LOW if up == LOW else HIGH if down == HIGH else FLOATING, HIGH if rises else FLOATING)
            for pin, up, down, rises in zip(pins, held_up, held_down, let_go, strict=True)
        }

    def apply(
        self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], settle_seconds: float
    ) -> Levels:
        """Sets the input pins to each row of `levels` in turn, waits, and returns what the outputs showed.

        The last row stays applied. Only a pull-up makes a pin HIGH, and no output reads FLOATING.
        """
        driven, watched = (np.array([*map(self.bit_of, pins)], np.int64) for pins in (inputs, outputs))
        kept = {pin: level for pin, level in self.held.items() if pin not in inputs}
        low = ((levels == LOW) @ driven | self._mask(pin for pin in kept if kept[pin] == LOW)).astype(_LINES)
        held_up = [pin for pin in kept if kept[pin] == HIGH]
        held_up += (pin for pin, column in zip(inputs, levels.T, strict=True) if HIGH in column)
        # A pin that is set but is no signal is left to the kit's own pull too.
        plain = {*inputs, *kept}.difference(wire.pin for wire in (*self.pinout.worked, *self.pinout.outputs))
        pulled_up = self._pulled_up & ~self._mask(plain) | self._mask(held_up)
        wait = max(1, math.ceil(1000 * settle_seconds))
        fit = (self._link.max_payload - _HEAD.size) // _LINES.itemsize
        at_once = max(1, min(fit, _MOST_WAIT_MS // wait))
        replies = []
        for first in range(0, len(low), at_once):
            rows = low[first : first + at_once].tobytes()
            replies.append(self.request("W", _HEAD.pack(pulled_up, wait) + rows, 2 * len(rows)))
        self.applied += 1
        if len(levels):
            self.held.update(zip(inputs, levels[-1].tolist(), strict=True))
        high = np.frombuffer(b"".join(replies), _LINES)
        return np.asarray(high[:, None] & watched != 0, np.int8)

    def _mask(self, pins: Iterable[str]) -> int:
        return sum(map(self.bit_of, pins))
