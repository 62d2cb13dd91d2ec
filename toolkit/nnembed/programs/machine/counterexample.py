"""Tells a person which inputs lead a machine to a wrong output, so that they can try them by hand."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.formats.machines.transitions import row_text

_SHOWN_TICKS = 40  # The middle of a longer list of ticks is left out.


def counterexample_text(
    machine: Machine,
    start: str,
    steps: str,
    state: int,
    row: int,
    got: NDArray[np.int8],
    is_clock_down: bool = False,
) -> str:
    """Returns a message on how to reach `state`, and on which outputs in `got` are then wrong for `row`.

    `start` and `steps` are phrases, and `steps` may be empty. An example is "after reset, tick with x=1. That
    should lead to the state 'saw 1'. There, with x=0, y should be 0, not 1".
    """
    lead = f"{start}, {steps}. That should lead to" if steps else f"straight {start}, it should be in"
    held = [row_text(machine.inputs, row)] if machine.inputs else []
    if is_clock_down:
        held.append("the clock still down")
    there = f"There, with {' and '.join(held)}" if held else "There"
    wrong = " and ".join(
        f"{name} should be {value:d}, {f'not {answer}' if answer in (0, 1) else 'but has no value'}"
        for name, value, answer in zip(machine.outputs, machine.values[state, row], got, strict=True)
        if value != answer
    )
    return f"{lead} the state {machine.states[state]!r}. {there}, {wrong}"


def ticks_text(machine: Machine | MachineModel, rows: Sequence[int]) -> str:
    """Describes a tick for each row, as in "tick with x=1, then 3 times with x=0". No rows give ""."""
    steps = []
    for row, run in groupby(rows):
        count = len(list(run))
        words = [f"{count:,} times"] if count > 1 else []
        if machine.inputs:
            words.append(f"with {row_text(machine.inputs, row)}")
        steps.append(" ".join(words) or "once")
    if len(steps) > _SHOWN_TICKS:
        steps[_SHOWN_TICKS // 2 : -_SHOWN_TICKS // 2] = [f"({len(steps) - _SHOWN_TICKS:,} more)"]
    return f"tick {', then '.join(steps)}" if steps else ""
