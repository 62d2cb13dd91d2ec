"""Works a kit by its pins alone, and waits for it as a person would: its firmware has promised nothing."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from nnembed.core.problem import Bits, Integers
from nnembed.kits.pads import FLOATING, Levels, Pads, Pinout, input_levels, output_values, resting_row
from nnembed.kits.set_up import set_up_slips, unpulled
from nnembed.kits.virtual.emulator import Conduct

START_SECONDS = 6.0  # from power-on, until the outputs follow the inputs
REPLY_SECONDS = 2.5  # from a change of inputs, until the outputs follow
PATIENCE = f"It was given {START_SECONDS:g} s to start, and {REPLY_SECONDS:g} s to answer a change."

RESTLESS_AFTER = 2  # changes while one row is held. A slow reply to the row before may make one of them

_SAMPLES = 8  # of the outputs, while one row is held
_FIRST_HOLD_CYCLES = 400_000  # for each row, unless there are very many
_LEAST_HOLD_CYCLES = 6400
_WALK_CYCLES = 40_000_000  # for all rows together, if they are many
_MOST_LAG_SECONDS = 5.0  # by which an emulator may fall behind in waiting for a program that never rests


@dataclass(frozen=True)
class Sightings:
    """What the outputs did while some rows were held, one after another. Each has a line for each."""

    values: Levels  # logical, or FLOATING, at the end
    changes: Integers  # how many each output made
    slowest: float  # seconds, until the latest change of an output that then came to rest


class Probe:
    """`hold_seconds` is how long each row is held. Its user raises that when the firmware proves slow."""

    def __init__(
        self,
        pads: Pads,
        pinout: Pinout,
        method: str,
        conduct: Callable[[], Conduct] = Conduct,
        least_step: float = 0.0,
        reset: Callable[[], None] | None = None,
    ) -> None:
        self.pinout, self.method, self.conduct, self.reset = pinout, method, conduct, reset
        self.progress: Callable[[], None] = lambda: None  # is called often, and may raise to stop the work
        self.slips: list[str] = []  # in how the pins are set up
        self.is_cut_short = False  # a wait ended early, so that a failure proves nothing
        self.seconds = 0.0  # of the kit's time, since it started
        self.has_moved = np.zeros(len(pinout.outputs), np.bool_)  # each output, while rows were held
        self._pads, self._least_step, self._lag = pads, least_step, 0.0
        self._wires = pinout.worked
        self._row = resting_row(pinout.worked)
        self._values: Levels = np.full(len(pinout.outputs), FLOATING, np.int8)
        self._random = np.random.default_rng(0)
        self.plan_for(1)

    @property
    def drives_nothing(self) -> bool:
        return bool((self._values == FLOATING).all())

    def plan_for(self, rows: int) -> None:
        """Starts again from the shortest hold that suits so many rows."""
        cycles = min(max(_WALK_CYCLES / rows, _LEAST_HOLD_CYCLES), _FIRST_HOLD_CYCLES)
        self.hold_seconds = max(cycles / self.pinout.board.clock_hz, _SAMPLES * self._least_step)

    def slow_down(self, reply_seconds: float) -> bool:
        """Holds each row twice as long as that from now on. False if it did already, or can no longer."""
        wanted = 2 * min(reply_seconds, REPLY_SECONDS)
        if wanted <= self.hold_seconds:
            return False
        self.hold_seconds = min(max(wanted, 1.5 * self.hold_seconds), 2 * REPLY_SECONDS)
        return True

    def start(self) -> None:
        """Waits until the pins are set up, or should have been. A missing pull is then supplied."""
        self.seconds, self._row = 0.0, resting_row(self.pinout.worked)
        self._wires = unpulled(self.pinout.worked)
        for _ in self._wait(START_SECONDS):
            if not set_up_slips(self.pinout, self._pads.survey()):
                break
        self.slips = set_up_slips(self.pinout, self._pads.survey())
        self._wires = self._wires if self.slips else self.pinout.worked

    def finish_starting(self) -> bool:
        """Lets the rest of the time for starting pass. False if there was none."""
        is_young = self.seconds < START_SECONDS
        for _ in self._wait(START_SECONDS - self.seconds):
            pass
        self.seconds = max(self.seconds, START_SECONDS)
        return is_young

    def hold(self, rows: Bits) -> Sightings:
        """Holds each of the rows in turn."""
        before, step = self._values, self.hold_seconds / _SAMPLES
        samples = self._sample(rows.repeat(_SAMPLES, axis=0), step)
        changes = (samples != np.vstack([before, samples[:-1]])).reshape(len(rows), _SAMPLES, -1)
        self.has_moved |= changes.any(axis=(0, 1))
        restless = changes.sum(axis=1) > RESTLESS_AFTER
        settled = np.flatnonzero((changes & ~restless[:, None]).any(axis=(0, 2)))
        slowest = step * (settled.max(initial=-1) + 1)
        return Sightings(samples[_SAMPLES - 1 :: _SAMPLES], changes.sum(axis=1), slowest)

    def late_reply(self, row: Bits) -> float:
        """Holds a row for as long as a reply may take. The time of a change that `hold` would miss, or 0."""
        self.hold(row[None])
        before, started = self._values, self.seconds - self.hold_seconds
        # The length varies, so that a slow loop is met at another point each time.
        for samples in self._wait(REPLY_SECONDS + self._random.uniform(0, 0.3) - self.hold_seconds):
            if (samples != before).any():
                return self.seconds - started
        return 0.0

    def answer(self, row: Bits) -> Levels:
        """The outputs for one row, once they have changed or have had their time to."""
        if not self.hold(row[None]).changes.any():
            if not self.late_reply(row):
                self.finish_starting()
            self.hold(row[None])  # for the other outputs
        return self._values

    def let_go(self) -> None:
        self._wires = self.pinout.worked
        self._sample(resting_row(self._wires)[None], self.hold_seconds)

    def _wait(self, seconds: float) -> Iterator[Levels]:
        """Lets time pass in growing steps, and yields the samples of each."""
        waited, clock_hz = 0.0, self.pinout.board.clock_hz
        while waited < seconds:
            if self._lag > _MOST_LAG_SECONDS:
                self.is_cut_short = True
                return
            least = max(_FIRST_HOLD_CYCLES / clock_hz, _SAMPLES * self._least_step)
            step, started = min(max(waited / 4, least), 20 * least), time.perf_counter()
            samples = self._sample(self._row[None].repeat(_SAMPLES, axis=0), step / _SAMPLES)
            if not self._least_step:  # real wires keep real time
                self._lag += max(0.0, time.perf_counter() - started - 2 * step)
            waited += step
            yield samples

    def _sample(self, rows: Bits, step_seconds: float) -> Levels:
        self.progress()
        inputs, outputs = self._wires, self.pinout.outputs
        levels = self._pads.apply(
            [wire.pin for wire in inputs],
            input_levels(inputs, rows),
            [wire.pin for wire in outputs],
            step_seconds,
        )
        samples = output_values(outputs, levels)
        self._row, self._values = rows[-1], samples[-1]
        self.seconds += len(rows) * step_seconds
        return samples
