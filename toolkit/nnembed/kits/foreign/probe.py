"""Works a kit by its pins alone, and waits for it as a person would: its firmware has promised nothing.

Every limit here is counted in the chip's own time, so that no result depends on the computer.
"""

import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnembed.core.problem import Bits, Integers
from nnembed.kits.foreign.set_up import set_up_slips, unpulled
from nnembed.kits.pads import FLOATING, Levels, Pads, Pinout, input_levels, output_values, resting_row
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.emulator import Conduct

START_SECONDS = 6.0  # The outputs must follow the inputs within this time after power comes on.
REPLY_SECONDS = 2.5  # The outputs must follow a change of the inputs within this time.
FLASH_SECONDS = 0.03  # A machine's output must not show a wrong value for so long, even once.
PATIENCE = f"It was given {START_SECONDS:g} s to start, and {REPLY_SECONDS:g} s to answer a change."

_SAMPLES = 8  # The outputs are sampled so often while one row is held.
_FIRST_HOLD_CYCLES = 400_000  # Each row is held so long, unless there are very many.
_LEAST_HOLD_CYCLES = 6400
_WALK_CYCLES = 40_000_000  # Many rows share this time between them.
_CALL_CYCLES = 8_000_000  # The emulator reports progress at least so often.

# The seconds between samples vary in this range, so that they keep step with no loop.
_WATCH_STEPS = (0.0025, 0.0031)
_WATCH_SAMPLES = 10  # So many samples are taken before the step changes.
_FLASH_STEP = 0.0077  # These seconds between samples keep step with no usual delay.
_TIMED_SAMPLES = 2  # A request to a tester takes so few samples when their times matter.
_VISIBLE_SHARE = 0.1  # An output that is wrong for more than this share of the time flickers or is dim.

# After 32.8 s, millis() no longer fits an Arduino's int. A fast chip has a wider int, and costs more to
# emulate, so the wait is limited in cycles too.
_IDLE_SECONDS, _MOST_IDLE_CYCLES = 33, 700_000_000
_MOST_SECONDS = 3600.0  # All of the judging must fit in this time.
# Cycles in which the emulator cannot jump ahead are costly. Long waits end first, and then all work does.
_WAITING_BUSY_CYCLES, _MOST_BUSY_CYCLES = 400_000_000, 600_000_000
_ANSWER_BUSY_CYCLES = 25_000_000  # All of the waiting that `answer` does must fit in these.
_LONG_WAIT_SECONDS = 0.1


class CutShortError(Exception):
    """The probe has reached a limit. The message says which, as a clause that can follow "since"."""


class Sightings(NamedTuple):
    """Records what the outputs did while some rows were held in turn. Each array has a line for each."""

    values: Levels  # These are the outputs' logical values at the end, or FLOATING.
    changes: Integers  # Each output changed so many times.


class Lapse(NamedTuple):
    """Records that an output left its value while the inputs stayed as they were."""

    output: int
    came_back: bool


class Probe:
    """Holds rows on a kit's input pins, and samples its outputs, without any help from its firmware.

    `method` tells a report how the pins were reached. `least_step` is the shortest time between samples, in
    seconds. `virtual` is the board, if it is emulated and so can be reset.
    """

    def __init__(
        self,
        pads: Pads,
        pinout: Pinout,
        method: str,
        least_step: float = 0.0,
        virtual: VirtualBoard | None = None,
    ) -> None:
        self.pinout, self.method, self.least_step, self.virtual = pinout, method, least_step, virtual
        self.progress: Callable[[], None] = lambda: (
            None
        )  # It is called often, and may raise to stop the work.
        # A tester cannot tell the kit's time, so this clock stands for it.
        self.clock: Callable[[], float] = time.perf_counter
        self.slips: list[str] = []  # Each is a mistake in how the program sets up its pins.
        self.notes: list[str] = []  # A judge adds these to the result.
        self.seconds = 0.0  # So much of the kit's time has passed since it started.
        self.has_moved = np.zeros(len(pinout.outputs), np.bool_)  # These outputs changed during a `hold`.
        self._pads, self._wires = pads, pinout.worked
        self._row = resting_row(pinout.worked)
        self._values: Levels = np.full(len(pinout.outputs), FLOATING, np.int8)
        self._rng = np.random.default_rng(0)
        self._total_seconds = self._busy_cycles = 0.0

    @property
    def conduct(self) -> Conduct:
        """What the emulator saw the program do, such as restart or stop. A real kit gives a blank record."""
        return self.virtual.emulator.conduct if self.virtual else Conduct()

    @property
    def drives_nothing(self) -> bool:
        """Whether every output was floating when it was last sampled."""
        return bool((self._values == FLOATING).all())

    @property
    def idle_seconds(self) -> int:
        """How long to let the program idle, to reveal a timer that overflows. It is 0 for a real kit."""
        return min(_IDLE_SECONDS, _MOST_IDLE_CYCLES // self.pinout.board.clock_hz) if self.virtual else 0

    def shortest_hold(self, row_count: int = 1) -> float:
        """Returns the seconds for which each of so many rows is held, unless the program proves slow."""
        cycles = min(max(_WALK_CYCLES / row_count, _LEAST_HOLD_CYCLES), _FIRST_HOLD_CYCLES)
        return max(cycles / self.pinout.board.clock_hz, _SAMPLES * self.least_step)

    def reset(self, row: Bits) -> None:
        """Restarts a virtual board, with the inputs held at `row` from outside."""
        assert self.virtual
        self._wires = unpulled(self.pinout.worked)
        self._apply(row[None], 0.0)
        self.virtual.reset()
        self.seconds = 0.0

    def start(self) -> None:
        """Waits until the program has set up its pins, or should have, and lists any mistakes in `slips`.

        If there are any, the inputs are then driven both high and low from outside, in case a pull is
        missing.
        """
        self._wires = unpulled(self.pinout.worked)
        known, self.slips = self.slips, []
        for _ in self._wait(START_SECONDS):
            self.slips = set_up_slips(self.pinout, self._pads.survey())
            if self.slips in ([], known):  # Slips that outlasted an earlier start will stay.
                break
        if not self.slips:
            self._wires = self.pinout.worked

    def wait_until(self, seconds: float) -> None:
        """Lets time pass until the program has run for so long."""
        for _ in self._wait(seconds - self.seconds):
            pass

    def hold(self, rows: Bits, seconds: float) -> Sightings:
        """Holds each row on the inputs for `seconds`, and returns the outputs' final values and changes."""
        before = self._values
        samples = self.sample(rows.repeat(_SAMPLES, axis=0), seconds / _SAMPLES, seconds > _LONG_WAIT_SECONDS)
        changes = (samples != np.vstack([before, samples[:-1]])).reshape(len(rows), _SAMPLES, -1)
        self.has_moved |= changes.any(axis=(0, 1))
        # The median passes over a glitch, as from a loop that clears its outputs and at once sets them again.
        last_three = samples.reshape(len(rows), _SAMPLES, -1)[:, -3:]
        return Sightings(np.sort(last_three, axis=1)[:, 1], changes.sum(axis=1))

    def watch(self, values: Levels, care: Bits, seconds: float) -> Lapse | None:
        """Keeps the inputs as they are for `seconds`, and checks that the outputs in `care` stay at `values`.

        Returns a `Lapse` for the first output that leaves its value for long enough to be seen, or else None.
        """
        rows, began = self._row[None].repeat(_WATCH_SAMPLES, axis=0), self.seconds
        blocks = [np.zeros((0, len(values)), np.bool_)]
        while self.seconds - began < seconds:
            step = max(self._rng.uniform(*_WATCH_STEPS), self.least_step)
            blocks.append((self.sample(rows, step, is_waiting=True) != values) & care)
            if (blocks[-1].all(axis=0) & blocks[-2].all(axis=0)).any() and len(blocks) > 2:
                break
        for output, is_off in enumerate(np.concatenate(blocks).T):
            starts, ends = np.flatnonzero(np.diff(is_off, prepend=False, append=False)).reshape(-1, 2).T
            if _is_visible(ends - starts, len(is_off)):
                return Lapse(output, came_back=bool(ends[0] < len(is_off)))
        return None

    def flashing(self, row: Bits, seconds: float) -> Bits:
        """Holds a row, and returns a mask of the outputs that change visibly and then change back."""
        before, step = self._values, max(_FLASH_STEP, self.least_step)
        length = max(math.ceil(FLASH_SECONDS / step), 3)
        is_off = self.sample(row[None].repeat(length + int(seconds / step), axis=0), step) != before
        has_left = sliding_window_view(is_off, length, axis=0).all(axis=2).any(axis=0)
        return np.asarray(has_left & ~is_off[-1])

    def answer(self, row: Bits) -> Levels:
        """Holds a row, and returns the outputs once they have changed, or have had their time to change."""
        before, rows = self._values, row[None].repeat(_SAMPLES, axis=0)
        step = self.shortest_hold() / _SAMPLES
        deadline = max(self.seconds + REPLY_SECONDS, START_SECONDS)
        while (self._apply(rows, step) == before).all():
            if self.seconds >= deadline or self._busy_cycles > _ANSWER_BUSY_CYCLES:
                break
        self._apply(rows, step)  # This lets the other outputs follow.
        return self._values

    def let_go(self) -> None:
        """Releases all the buttons, and gives the program a moment to follow."""
        self._wires = self.pinout.worked
        self._apply(resting_row(self._wires)[None], self.shortest_hold())

    def sample(self, rows: Bits, step_seconds: float, is_waiting: bool = False) -> Levels:
        """Sets the inputs to each of the rows in turn, and returns the outputs' logical values a step later.

        Raises CutShortError at a limit, which comes sooner for a long wait than for other work.
        """
        parts, at_once = 1, len(rows)
        if self.virtual:
            cycles = step_seconds * self.pinout.board.clock_hz
            parts = math.ceil(cycles / _CALL_CYCLES)
            at_once = max(1, int(_CALL_CYCLES * parts / cycles))
        rows, samples = rows.repeat(parts, axis=0), []
        for first in range(0, len(rows), at_once):
            self._check_limits(_WAITING_BUSY_CYCLES if is_waiting else _MOST_BUSY_CYCLES)
            samples.append(self._apply(rows[first : first + at_once], step_seconds / parts))
        return np.concatenate(samples)[parts - 1 :: parts]

    def sample_evenly(self, count: int, step_seconds: float, leeway: float) -> Levels:
        """Returns `count` samples of the outputs, `step_seconds` apart by `clock`, with the inputs unchanged.

        A tester pauses between requests. Raises CutShortError if a pause is longer than `leeway` seconds.
        """
        rows = self._row[None].repeat(_TIMED_SAMPLES, axis=0)
        self.sample(rows, step_seconds)  # The first request may be slow.
        ends, samples = [self.clock()], []
        while ends[-1] - ends[0] < count * step_seconds:
            samples.append(self.sample(rows, step_seconds))
            ends.append(self.clock())
            if ends[-1] - ends[-2] > _TIMED_SAMPLES * step_seconds + leeway:
                raise CutShortError("the computer was too busy to time the kit through the tester. Try again")
        requests = np.arange(1, len(samples) * _TIMED_SAMPLES + 1) / _TIMED_SAMPLES
        times = np.interp(requests, range(len(ends)), ends)
        return np.concatenate(samples)[np.searchsorted(times, ends[0] + np.arange(count) * step_seconds)]

    def check_time_for(self, seconds: float) -> None:
        """Raises CutShortError now if running `seconds` more, as busily as so far, would pass the limits."""
        self._check_limits(_MOST_BUSY_CYCLES, self._busy_cycles * seconds / self._total_seconds)

    def _check_limits(self, most_busy_cycles: int, coming_cycles: float = 0.0) -> None:
        if self._busy_cycles + coming_cycles > most_busy_cycles:
            seconds = most_busy_cycles / self.pinout.board.clock_hz
            raise CutShortError(
                f"the program never rests, and the emulator runs such a program for {seconds:.2g} s of the "
                "chip's time. Let it sleep, or wait with a timer and not by counting"
            )
        if self._total_seconds > _MOST_SECONDS:
            raise CutShortError(
                f"it would take more than {_MOST_SECONDS:,g} s of the chip's time. Make the loop quicker"
            )

    def _wait(self, seconds: float) -> Iterator[None]:
        """Lets time pass in growing steps, and yields after each."""
        waited, least = 0.0, self.shortest_hold()
        while waited < seconds:
            step = min(max(waited / 4, least), 20 * least)
            self.sample(self._row[None], step, is_waiting=waited > _LONG_WAIT_SECONDS)
            waited += step
            yield

    def _apply(self, rows: Bits, step_seconds: float) -> Levels:
        self.progress()
        inputs, outputs = ([wire.pin for wire in side] for side in (self._wires, self.pinout.outputs))
        worked = self._worked_cycles
        levels = self._pads.apply(inputs, input_levels(self._wires, rows), outputs, step_seconds)
        samples, seconds = output_values(self.pinout.outputs, levels), len(rows) * step_seconds
        self._row, self._values = rows[-1], samples[-1]
        self.seconds += seconds
        self._total_seconds += seconds
        self._busy_cycles += self._worked_cycles - worked
        return samples

    @property
    def _worked_cycles(self) -> int:
        return self.virtual.emulator.worked_cycles if self.virtual else 0


def _is_visible(lapses: Integers, sample_count: int) -> bool:
    """Tells whether an eye would see an output's lapses, each of which lasted for so many samples.

    A loop that rewrites its outputs makes glitches of microseconds. A few samples in a row may hit those by
    chance, but then single samples hit them too.
    """
    if not len(lapses):
        return False
    is_flash = lapses.max() > _WATCH_SAMPLES or (lapses.min() > 1 and lapses.max() > 2)
    return bool(is_flash or lapses.sum() > _VISIBLE_SHARE * sample_count)
