"""Has a tester board note the edges on some of its lines, and fetches them."""

import struct
from collections.abc import Collection

from nnembed.core.errors import InputError
from nnembed.firmware.wiring import TICK_SECONDS
from nnembed.kits.capture import Capture
from nnembed.kits.tester.lines import Tester

KEPT_EDGES = 64  # The tester's firmware keeps so many of the latest edges.
_REQUEST = struct.Struct(">IH")  # It has the lines to watch, and the number of the first edge to send.
_STATE = struct.Struct(">II")  # It has the tester's time in ticks, and the watched lines that are then high.
_COUNTS = 1 << 16  # The edges' numbers wrap round here.


class EdgeWatch:
    """Feeds the open `captures` from a tester, which watches without a break and times edges to a tick."""

    def __init__(self, tester: Tester) -> None:
        self.captures: list[Capture] = []
        self._tester = tester
        self._next = 0
        self._origin = 0.0  # The tester's clock started at this time of the kit's.

    def open(self, pins: Collection[str], seconds: float) -> Capture:
        """Starts a capture of these pins. `seconds` is the kit's time."""
        ticks, high = self._fetch(pins)
        if not self.captures:
            self._origin = seconds - ticks * TICK_SECONDS
        levels = {pin: int(bool(high & self._tester.bit_of(pin))) for pin in pins}
        self.captures.append(Capture(self._origin + ticks * TICK_SECONDS, levels, TICK_SECONDS))
        return self.captures[-1]

    def close(self, capture: Capture) -> None:
        """Ends a capture, unless it has been refused already."""
        if capture in self.captures:
            self.collect()
            self.captures.remove(capture)
            self._fetch()

    def collect(self) -> float:
        """Brings the captures up to the present, and returns the time.

        A capture that the tester cannot resolve is ended, and raises InputError.
        """
        ticks, _ = self._fetch()
        if refused := [capture for capture in self.captures if capture.refusal]:
            self.captures = [capture for capture in self.captures if not capture.refusal]
            self._fetch()
            raise InputError(refused[0].refusal)
        return self._origin + ticks * TICK_SECONDS

    def _fetch(self, more: Collection[str] = ()) -> tuple[int, int]:
        """Watches the captures' pins and `more`, passes on the new edges, and returns the tester's state."""
        bits = {
            pin: self._tester.bit_of(pin)
            for pins in (more, *(c.levels for c in self.captures))
            for pin in pins
        }
        reply = self._tester.request("E", _REQUEST.pack(sum(bits.values()), self._next))
        states = list(_STATE.iter_unpack(reply[2:-2]))
        is_overrun = (int.from_bytes(reply[-2:]) - self._next) % _COUNTS > KEPT_EDGES
        self._next = int.from_bytes(reply[:2])
        for capture in self.captures:
            if is_overrun:
                capture.refusal = (
                    f"the pins changed more than {KEPT_EDGES} times before their edges could be fetched, "
                    "which a tester cannot resolve. Record a slower signal, and wait only with kit.wait."
                )
            for ticks, high in states:
                capture.end = self._origin + ticks * TICK_SECONDS
                for pin in capture.levels:
                    capture.add(capture.end, pin, int(bool(high & bits[pin])))
        return states[-1]
