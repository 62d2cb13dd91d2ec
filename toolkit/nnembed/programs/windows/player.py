"""Plays rows to a virtual kit that samples on a timer, in the chip's time, and watches it from outside."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar

import numpy as np

from nnembed.core.errors import CheckError
from nnembed.core.problem import Integers
from nnembed.firmware.manifest import Build
from nnembed.kits.pads import FLOATING, Levels, output_values
from nnembed.kits.verify import Answers
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.windows.schedule import Schedule
from nnembed.programs.windows.sensing import Counts, Feed, Sensing, SensorFeed

_START_SECONDS = 3  # The slowest sensor has woken within this time of a reset.
_LEEWAY = 0.1  # A row may be read early or late by this share of the time between two.
_NO_ROW = np.empty((1, 0), np.int8)

Moments = Callable[[], list[int]]  # It returns the cycles at which the source was read since its last call.


@dataclass
class Player(ABC):
    """Plays rows to one virtual kit, whose `build` reads them at `hertz`. A subclass is their source."""

    board: VirtualBoard
    build: Build
    hertz: float
    measured_hertz: float = field(default=0, init=False)  # The kit was seen to read at this rate.

    source: ClassVar[str]  # Messages use these words for what the kit reads, and for the rows of one class.
    noun: ClassVar[str]

    def play(self, windows: Counts) -> Iterator[Levels]:
        """Restarts the kit, and yields what its class pins show after each window.

        Each is rows × classes, with the pins' values at every row from when the class must be lit until the
        next window ends. Raises CheckError unless each row is read once, on time. The last row stays.
        """
        count, length, axes = windows.shape
        grace = min(Schedule.of(self.build.board, self.hertz).queue_rows, length) - 1
        rows = windows.reshape(-1, axes)
        held = np.concatenate([rows, np.repeat(rows[-1:], grace, axis=0)])
        with self.board.lock, closing(self.pins_after_each(held)) as pins:
            before = list(islice(pins, length - 1 + grace))
            if np.any(np.equal(before[: length - 1], 1)):
                raise CheckError(f"a class pin is active before the first {self.noun} is full.")
            for _ in range(count):
                yield np.array(list(islice(pins, length))[: length - grace])

    def lit_classes(self, windows: Counts) -> list[str | None]:
        """Plays the windows, and returns the class whose pin was lit after each, or None where none was."""
        classes = list(self.build.model.outputs)
        lit = (np.flatnonzero(values[0] == 1) for values in self.play(windows))
        return [" and ".join(classes[at] for at in pins) or None for pins in lit]

    def answers(self, windows: Counts, expected: Integers) -> Iterator[Answers]:
        """Plays the windows, and yields the class pins' values after each: the first wrong ones, if any."""
        for wanted, values in zip(expected, self.play(windows), strict=True):
            yield np.ma.masked_equal(values[None, (values != wanted).any(axis=1).argmax()], FLOATING), False

    def pins_after_each(self, rows: Counts) -> Generator[Levels, None, None]:
        """Restarts the kit, holds each row for its time, and yields the class pins' values as that time ends.

        The caller holds the board's lock.
        """
        board, outputs, clock_hz = self.board, self.build.manifest.outputs, self.build.board.clock_hz
        period = clock_hz / self.hertz
        with self._wired() as (feed, moments):
            feed(rows[:1])
            board.reset()
            moments()
            deadline, reads = board.emulator.cycles + _START_SECONDS * clock_hz + 2 * period, list[int]()
            while not reads and board.emulator.cycles < deadline:
                board.run(round(period / 2))
                self._add_reads(reads, moments())
            board.require_running()
            if not reads:
                raise CheckError(f"the kit does not read {self.source}.")
            for at in range(len(rows)):
                seconds = (reads[0] + (at + 1 - _LEEWAY) * period - board.emulator.cycles) / clock_hz
                levels = board.apply([], _NO_ROW, [wire.pin for wire in outputs], max(seconds, 0))
                self._add_reads(reads, moments())
                self._check_time(reads, at)
                if at + 1 < len(rows):
                    feed(rows[at + 1 : at + 2])
                yield output_values(outputs, levels)[0] if outputs else levels[0]

    def _add_reads(self, reads: list[int], moments: list[int]) -> None:
        """Adds the moments at which a row's reading began. One row may take several conversions, or ports."""
        for moment in moments:
            if not reads or moment - reads[-1] > self._read_cycles:
                reads.append(int(moment))

    def _check_time(self, reads: list[int], row: int) -> None:
        """Raises CheckError unless the reads that began at these cycles end with this row's, on time."""
        clock_hz = self.build.board.clock_hz
        if len(reads) <= row:
            raise CheckError(f"the kit did not read row {row + 1:,} on time, at {self.hertz:g} Hz.")
        if len(reads) > 1:
            self.measured_hertz = (len(reads) - 1) * clock_hz / (reads[-1] - reads[0])
        if len(reads) > row + 1 or abs((reads[-1] - reads[0]) / clock_hz * self.hertz - row) > _LEEWAY:
            rates = f"{self.measured_hertz:.6g} Hz, not {self.hertz:g} Hz"
            raise CheckError(f"the kit reads {self.source} at {rates}. Flash it.")

    @abstractmethod
    def _wired(self) -> AbstractContextManager[tuple[Feed, Moments]]:
        """Wires the source up for a `with` block, and gives the functions that feed it and time its reads."""

    @property
    @abstractmethod
    def _read_cycles(self) -> int:
        """The most cycles that the kit takes to read one row."""


@dataclass
class SensorPlayer(Player):
    """Plays recordings to a kit that reads `sensing`."""

    sensing: Sensing

    source, noun = "its sensor", "window"

    @contextmanager
    def _wired(self) -> Iterator[tuple[Feed, Moments]]:
        emulator, moments = self.board.emulator, list[int]()
        self.board.detach_all()
        feed = self.sensing.attach(self.board)

        def bus_reads() -> list[int]:
            new, moments[:] = moments[:], []
            return new

        if isinstance(feed, SensorFeed):
            feed.device.on_row = lambda: moments.append(emulator.cycles)
        try:
            yield feed, bus_reads if isinstance(feed, SensorFeed) else emulator.conversions
        finally:
            if isinstance(feed, SensorFeed):
                feed.device.on_row = lambda: None
            else:
                emulator.conversions(goes_on=False)

    @property
    def _read_cycles(self) -> int:
        return self.sensing.most_cycles
