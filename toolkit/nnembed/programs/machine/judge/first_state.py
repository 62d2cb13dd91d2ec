"""Finds the state in which a program that keeps its own time starts, from a recording with steady inputs.

Outputs that are all dark or all lit prove nothing, since the program may be starting or testing its lamps.
So the start is judged from the first sample in which some outputs are lit and others are dark.
"""

from itertools import islice

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits
from nnembed.kits.pads import FLOATING, Levels
from nnembed.programs.machine.judge.answers import MOST_OTHER_STARTS, shows
from nnembed.programs.machine.judge.schedules import PinSamples, Schedules, fit
from nnembed.programs.machine.paths import states_on


def wrong_first_state(machine: Machine, steady: PinSamples, period: float, jitter: float) -> int | None:
    """Returns the state that the program starts in by mistake, or None if its start is not wrong.

    `period` is counted in samples, and `jitter` is a share of it. A start that fits no state's sequence is
    taken for a lamp test, which is no mistake.
    """
    row, margin = int(steady.rows[0]), jitter * period
    mixed = [at for at in (steady.ready, *steady.changes.tolist()) if _is_mixed(steady.values[at])]
    if not mixed:
        return None
    first = mixed[0]
    next_change = int(next(iter(steady.changes[steady.changes > first]), first))

    def is_shown(state: int, sample: int) -> bool:
        return bool(shows(machine, state, row, steady.values[sample]))

    def runs_from(state: int, earliest: float) -> bool:
        """Tells whether the state begins between `earliest` and the next change, and the rest follows."""
        schedules = Schedules.between(earliest, next_change + margin, period, jitter, False)
        values = np.where(np.arange(len(steady.values))[:, None] < first, FLOATING, steady.values)
        recording = PinSamples(steady.rows, values.astype(np.int8))
        return bool(fit(machine.reachable(state), schedules, recording).survivors.any())

    # A right program passes through the states that may look all dark or all lit, and then shows the next.
    before = None
    for state in dict.fromkeys(states_on(machine, (row,) * len(machine.states))):
        if state == UNSPECIFIED:
            return None
        is_in_turn = before is None or (first > steady.ready and is_shown(before, first - 1))
        if is_in_turn and is_shown(state, first) and runs_from(state, first - period - margin):
            return None
        if _is_mixed(machine.values[state, row][machine.care[state, row]]):
            break
        before = state
    others = (state for state in range(1, len(machine.states)) if is_shown(state, first))
    starts = (state for state in islice(others, MOST_OTHER_STARTS) if runs_from(state, first - period / 2))
    return next(starts, None)


def _is_mixed(values: Levels | Bits) -> bool:
    """Tells whether all of the outputs are driven, and some are lit while others are dark."""
    return set(values.tolist()) == {0, 1}
