"""How a test reaches a kit's pins and its time: in the emulator, through a tester board, or not at all."""

import time
from array import array
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import BenchError, CheckError
from nnembed.kits.capture import Capture
from nnembed.kits.pads import FLOATING
from nnembed.kits.tester.lines import Tester
from nnembed.kits.tester.watching import EdgeWatch
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.kit import VirtualKit

_NO_ROW = np.empty((1, 0), np.int8)
_NAP_SECONDS = 0.02  # A serial port's buffer holds all that can come in this time.


class _Mark(NamedTuple):
    """The levels that a real kit's pins had at the last point of which a test can know."""

    moment: object
    seconds: float
    levels: Mapping[str, int]


class Harness:
    """The harness of a real kit with no tester, which has only time. Its subclasses reach the pins too."""

    virtual: VirtualBoard | None = None
    tester: Tester | None = None

    def __init__(self) -> None:
        self.while_waiting: Callable[[], object] = lambda: None  # A real kit calls this often.
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        """The kit's time."""
        return time.monotonic() - self._started

    @property
    def moment(self) -> object:
        """A value that stays the same until the test lets time pass."""
        return self.seconds

    def start_clock(self) -> None:
        """Notes that a real kit's program starts now."""
        self._started = time.monotonic()

    def wait(self, seconds: float) -> None:
        """Lets so many seconds pass."""
        end = self.seconds + seconds
        while (left := end - self.seconds) > 0:
            time.sleep(min(left, _NAP_SECONDS))
            self.while_waiting()

    def pads(self, action: str) -> VirtualBoard | Tester:
        """Returns whatever works the kit's pins, or raises a BenchError that names the `action`."""
        if pads := self.virtual or self.tester:
            return pads
        raise _no_tester(action)

    def board(self, action: str) -> VirtualBoard:
        """Returns the virtual board, or raises a BenchError that names the `action`."""
        if not self.virtual:
            raise BenchError(f"the kit is real, and only with a virtual one can a test {action}.")
        return self.virtual

    def hold(self, levels: Mapping[str, int]) -> None:
        """Holds these pins at these levels, or lets them go."""
        self.pads("hold its pins").apply(list(levels), np.array([list(levels.values())], np.int8), [], 0)

    def read(self, pins: Sequence[str], inputs: Collection[str]) -> list[int]:
        """Returns the pins' levels. On those among `inputs`, that includes any hold or pull."""
        return list(self.pads("read its pins").apply([], _NO_ROW, pins, 0)[0].tolist())

    def capture(self, pins: Collection[str]) -> AbstractContextManager[Capture]:
        """Captures the changes of these pins for the length of a `with` block."""
        raise _no_tester("record its pins")

    def await_changes(self, pin: str) -> AbstractContextManager[Capture]:
        """Captures a pin from where the test left off, so that what a `hold` has just caused is included."""
        return self.capture([pin])

    def reporting_a_halt(self) -> AbstractContextManager[None]:
        """Ends a `with` block with HaltError if the kit is virtual, and has halted."""
        return self.virtual.reporting_a_halt() if self.virtual else nullcontext()


class VirtualHarness(Harness):
    """Works the pads of an emulated board, whose time passes only when a test lets it."""

    virtual: VirtualBoard

    def __init__(self, board: VirtualBoard) -> None:
        super().__init__()
        self.virtual = board

    @property
    def seconds(self) -> float:
        return self.virtual.seconds

    def wait(self, seconds: float) -> None:
        self._pause()
        self.virtual.apply([], _NO_ROW, [], seconds)
        if self.virtual.is_closed:
            raise CheckError("the virtual kit has been closed, so no time passes on it.")

    def hold(self, levels: Mapping[str, int]) -> None:
        self._pause()
        super().hold(levels)

    def read(self, pins: Sequence[str], inputs: Collection[str]) -> list[int]:
        levels, pads = super().read(pins, inputs), self.virtual.survey()
        for at, pin in enumerate(pins):
            if pin in inputs:
                held = self.virtual.held.get(pin, FLOATING)
                levels[at] = pads[pin].pull if held == FLOATING else held
        return levels

    @contextmanager
    def capture(self, pins: Collection[str]) -> Iterator[Capture]:
        self.wait(0)
        with self.virtual.lock:
            capture = self.virtual.analyser.open(pins)
        try:
            yield capture
        finally:
            with self.virtual.lock:
                self.virtual.analyser.close(capture)

    def _pause(self) -> None:
        """Keeps a served kit from running by itself, so that no edge slips by between a test's calls."""
        if isinstance(self.virtual, VirtualKit):
            with self.virtual.lock:
                self.virtual.is_paused = True


class TesterHarness(Harness):
    """Works a real kit's pins through a tester board."""

    tester: Tester

    def __init__(self, tester: Tester) -> None:
        super().__init__()
        self.tester, self._watch = tester, EdgeWatch(tester)
        self._waits, self._mark = 0, _Mark(None, 0.0, {})

    @property
    def moment(self) -> object:
        return self._waits, self.tester.applied

    def wait(self, seconds: float) -> None:
        """Lets time pass. While pins are recorded, it goes by the tester's clock, as their edges do."""
        self._waits += 1
        if not self._watch.captures:
            return super().wait(seconds)
        end = self._watch.collect() + seconds
        while self._watch.collect() < end:
            self.while_waiting()
        return None

    def hold(self, levels: Mapping[str, int]) -> None:
        """Holds the pins, and raises CheckError if one does not follow."""
        mark, pins = self._mark, self.tester.pins
        if mark.moment != self.moment or len(mark.levels) < len(pins):
            before = dict(zip(pins, self.read(pins, ()), strict=True))
            mark = _Mark(None, self._watch.collect() if self._watch.captures else self.seconds, before)
        super().hold(levels)
        for (pin, level), found in zip(levels.items(), self.read(list(levels), ()), strict=True):
            if level not in (FLOATING, found):
                super().hold({pin: FLOATING})
                raise CheckError(
                    f"the tester cannot hold {pin} {('low', 'high')[level]}: the kit or a resistor "
                    "overpowers it. A tester holds a pin high only through a pull-up."
                )
        self._mark = mark._replace(moment=self.moment)

    @contextmanager
    def await_changes(self, pin: str) -> Iterator[Capture]:
        """Puts in front of a new capture what the pin has done since the mark, since a real kit runs on.

        A recording that is open has those edges. Otherwise a change shows only at the capture's start.
        """
        mark = self._mark
        with self.capture([pin]) as capture:
            if mark.moment == self.moment and pin in mark.levels:
                times, levels = array("d", [mark.seconds]), array("b", [mark.levels[pin]])
                earliest = next(each for each in self._watch.captures if pin in each.levels)
                if earliest is not capture:
                    first = max(1, bisect_right(earliest.times[pin], mark.seconds))
                    times, levels = times + earliest.times[pin][first:], levels + earliest.levels[pin][first:]
                now = capture.levels[pin][0]
                capture.times[pin], capture.levels[pin] = times, levels
                capture.add(capture.start, pin, now)
            yield capture
            self._mark = _Mark(self.moment, capture.end, {pin: capture.levels[pin][-1]})

    @contextmanager
    def capture(self, pins: Collection[str]) -> Iterator[Capture]:
        capture = self._watch.open(pins, self.seconds)
        try:
            yield capture
        finally:
            self._watch.close(capture)


def real_harness(tester: Tester | None) -> Harness:
    """Returns the harness of a real kit, which may have a tester."""
    return TesterHarness(tester) if tester else Harness()


def _no_tester(action: str) -> BenchError:
    return BenchError(
        f"the kit is real, so a test needs a tester board to {action}. Give --nnembed-tester, or tester=."
    )
