"""The state in which a self-timed program starts is found from recordings that are written by hand."""

import numpy as np
import pytest

import nnembed
from nnembed.programs.machine.judge.first_state import wrong_first_state
from nnembed.programs.machine.judge.schedules import PinSamples

TICK = 32
CYCLES = {"traffic-light": ["100", "110", "001", "010"], "counter:2": ["00", "01", "10", "11"]}


@pytest.mark.parametrize(
    ("spec", "prelude", "start", "wrong_state"),
    [
        ("traffic-light", [], 0, None),
        ("traffic-light", [], 1, "ready"),
        ("traffic-light", [], 3, "slow"),
        ("traffic-light", [("000", 1)], 0, None),
        ("traffic-light", [("000", 1)], 1, "ready"),
        ("traffic-light", [("111", 2), ("000", 0.5)], 2, "go"),
        ("traffic-light", [("001", 2)], 2, "go"),
        ("traffic-light", [("100", 2)], 0, None),
        ("traffic-light", [("100", 0.3)], 1, None),
        ("traffic-light", [("100", 1), ("001", 1), ("010", 1)], 0, None),
        ("traffic-light", [("010", 0.2)], 0, None),
        ("counter:2", [], 0, None),
        ("counter:2", [], 1, "01"),
        ("counter:2", [("11", 1)], 0, None),
        ("counter:2", [("11", 1)], 1, "01"),
        ("counter:2", [("00", 3)], 2, "10"),
    ],
)
def test_a_wrong_start_is_told_from_a_lamp_test(spec, prelude, start, wrong_state):
    machine = nnembed.read(spec).problem
    phases = [*prelude, *((lamps, 1) for lamps in (CYCLES[spec] * 4)[start:])]
    values = np.array([list(lamps) for lamps, ticks in phases for _ in range(int(ticks * TICK))], np.int8)
    state = wrong_first_state(machine, PinSamples(np.zeros(len(values), np.int64), values), TICK, 0.09)
    assert (state and machine.states[state]) == wrong_state
