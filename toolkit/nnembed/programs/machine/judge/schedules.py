"""Works out when a program that keeps its own time ticks, from samples of its pins.

A tick that changes no output cannot be seen. So every schedule that the spec allows is simulated, and those
that disagree with the samples are ruled out. Times are counted in samples, unless a name says seconds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, Integers
from nnembed.kits.pads import FLOATING, Levels
from nnembed.programs.machine.judge.conformance import Test

RATE_TOLERANCE = 0.06  # The mean time between ticks may be off by this share.

_JITTER, _MOST_JITTER = 0.09, 0.3  # A single tick may come early or late by this share of a period.
# A tick gets so much more leeway, since Arduino's millis() moves in steps of up to 2 ms.
_COUNTING_SECONDS = 0.002
_PERIODS = 25  # So many periods are tried within the tolerance.
# Each tick since the last visible one adds this share of a period to the leeway, to cover the gaps between
# the periods that are tried.
_DRIFT = 0.003
_POINTS = 12  # The outputs are checked so many times between two ticks.

Times = NDArray[np.float64]


def jitter_of(period_seconds: float) -> float:
    """Returns the share of a period by which a single tick may come early or late."""
    return min(_JITTER + _COUNTING_SECONDS / period_seconds, _MOST_JITTER)


class PinSamples(NamedTuple):
    """A recording of the pins, with the input row's number and the outputs for each sample since a reset."""

    rows: Integers
    values: Levels

    @property
    def ready(self) -> int:
        """The index of the first sample at which all of the outputs are driven, or 0 if they never are."""
        return int((self.values != FLOATING).all(axis=1).argmax())

    @property
    def changes(self) -> Integers:
        """The indices of the samples at which the outputs differ from the sample before."""
        return np.flatnonzero(np.diff(self.values, axis=0).any(axis=1)) + 1


@dataclass(frozen=True)
class Schedules:
    """Holds many schedules, which are guesses at when a program ticks. Each array has an item for each."""

    nominal_period: float
    jitter: float  # A tick may be early or late by this share of the nominal period.
    begins: Times  # The first state begins then. Whatever comes before is the program's start.
    periods: Times
    reads_early: Bits  # The program reads its inputs, waits for a period, and only then takes its step.

    @staticmethod
    def between(
        earliest: float, latest: float, period: float, jitter: float, has_inputs: bool
    ) -> "Schedules":
        """Returns every schedule that begins from `earliest` to `latest`, at a rate within the tolerance.

        If the machine has inputs, each comes twice: once reading them at the tick, and once a period earlier.
        """
        begins, periods, reads_early = np.meshgrid(
            np.arange(earliest, latest + 1, dtype=np.float64),
            period * np.linspace(1 - RATE_TOLERANCE, 1 + RATE_TOLERANCE, _PERIODS),
            [False, True] if has_inputs else [False],
        )
        return Schedules(period, jitter, begins.ravel(), periods.ravel(), reads_early.ravel())

    def __len__(self) -> int:
        return len(self.begins)

    def only(self, chosen: Integers | Bits | list[int]) -> "Schedules":
        """Returns the schedules that are chosen, by their indices or by a mask."""
        arrays = self.begins[chosen], self.periods[chosen], self.reads_early[chosen]
        return Schedules(self.nominal_period, self.jitter, *arrays)


class ScheduleFit:
    """Records how well each of `count` schedules fits one recording. Each array has an item for each."""

    def __init__(self, count: int) -> None:
        self.fault_at = np.full(count, -1)  # The schedule is ruled out at this sample, unless it is -1.
        # The spec is in this state at that sample or at the end, if that can be known.
        self.states = np.zeros(count, np.int64)
        self.took_test = np.zeros(count, np.bool_)  # The ticks have read exactly the rows of the test.
        self.visible_ticks = np.zeros(count, np.int64)  # So many ticks came with a change of the outputs.
        self.error = np.zeros(count)  # The distances between the ticks and those changes are summed here.
        # For each tick, `read` has the rows that the remaining schedules have read.
        self.read: list[Integers] = []

    @property
    def survivors(self) -> Bits:
        """A flag for each schedule, which is set if the recording has not ruled it out."""
        return self.fault_at < 0


def fit(machine: Machine, schedules: Schedules, recording: PinSamples, test: Test = ()) -> ScheduleFit:
    """Follows every schedule through the recording, tick by tick, and returns how well each fits the machine.

    A tick that changes an output corrects the schedule's timing. The result also says which schedules read
    exactly the rows of `test`.
    """
    count, nominal, end = len(schedules), schedules.nominal_period, len(recording.rows) - 1
    found = ScheduleFit(count)
    changes, ready = np.append(recording.changes, [np.inf]), recording.ready
    last_tick, hidden, is_on_course = schedules.begins.copy(), np.zeros(count), np.ones(count, np.bool_)
    tick_counts, going = np.zeros(count, np.int64), np.arange(count)

    def rows_at(times: Times) -> Integers:
        return recording.rows[np.clip(np.round(times), 0, end).astype(np.int64)]

    while len(going):
        tick, before, reads_early = len(found.read), last_tick[going], schedules.reads_early[going]
        margin = np.minimum(schedules.jitter + _DRIFT * hidden[going], 1 / 3) * nominal
        due = before + schedules.periods[going]
        change = changes[np.searchsorted(changes, due - margin)]
        is_visible = change <= due + margin
        after, states = np.where(is_visible, change, due), found.states[going]

        for share in np.linspace(1, 0, _POINTS):  # Going backward keeps the earliest fault.
            at = np.ceil(before + margin + share * (after - before - 2 * margin - 1))
            seen = recording.values[np.clip(at, 0, end).astype(np.int64)]
            wrong = ((states != UNSPECIFIED) & (ready < at) & (at <= end))[:, None]
            # An output that depends on the inputs has a quarter of a period to follow them.
            lagging = (at - nominal / 4, np.where(reads_early, before, at)) if machine.inputs else ()
            for times in (at, *lagging):
                place = states, rows_at(times)
                wrong = wrong & machine.care[place] & (seen != machine.values[place])
            found.fault_at[going[wrong.any(axis=1)]] = at[wrong.any(axis=1)]

        if tick == len(test) - 1:
            found.took_test[going] = is_on_course[going] & (after - margin <= end) & (states != UNSPECIFIED)
        reading = np.where(reads_early, before, after)
        rows, is_clear = rows_at(reading), rows_at(reading - margin) == rows_at(reading + margin)
        if tick < len(test):
            is_on_course[going] &= rows == test[tick]
        goes_on = (found.fault_at[going] < 0) & (after < end) & (states != UNSPECIFIED)
        found.read.append(rows[goes_on])
        going = going[goes_on]
        found.states[going] = np.where(is_clear, machine.successors[states, rows], UNSPECIFIED)[goes_on]
        found.visible_ticks[going] += is_visible[goes_on]
        found.error[going] += np.abs(after - due)[goes_on]
        last_tick[going], hidden[going] = after[goes_on], np.where(is_visible[goes_on], 0, hidden[going] + 1)
        tick_counts[going] += 1

    # Ticks that are each a little late must not add up to another rate.
    lateness = np.abs(last_tick - schedules.begins - tick_counts * nominal)
    is_off = lateness > (RATE_TOLERANCE * tick_counts + schedules.jitter) * nominal
    found.fault_at[is_off & found.survivors] = end
    return found
