"""Says what is wrong with the sequence or the timing of a program that has no inputs and keeps its own time.

A phase is a run of states with the same outputs, such as the seconds for which a traffic light is green.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits
from nnembed.kits.foreign.probe import FLASH_SECONDS
from nnembed.kits.pads import FLOATING, Levels
from nnembed.programs.machine.judge.answers import shows
from nnembed.programs.machine.judge.schedules import RATE_TOLERANCE, PinSamples
from nnembed.programs.machine.paths import states_on

_SHOWN_FAULTS = 2  # A diagnosis names at most so many faults.


class OutputFlash(NamedTuple):
    """A value that an output kept for long enough to be seen, but for less than half a tick."""

    at: float  # The value appeared so many seconds after the reset.
    seconds: float
    output: int
    value: int


def flashes_in(machine: Machine, samples: Levels, step: float, period: float) -> Iterator[OutputFlash]:
    """Yields the flashes of the outputs that may change only at a tick.

    The samples are `step` seconds apart, and the ticks are `period` seconds apart.
    """
    for output in np.flatnonzero(machine.moore_outputs & machine.care.all(axis=(0, 1))).tolist():
        # Single samples are left out, since they may have hit a glitch of microseconds.
        line = samples[:, output]
        settled = np.flatnonzero(line[:-1] == line[1:])
        changes = settled[1:][np.diff(line[settled]) != 0]
        for start, end in pairwise(changes.tolist()):
            if end - start > 2 and FLASH_SECONDS <= (end - start) * step < period / 2:
                yield OutputFlash(start * step, (end - start) * step, output, int(line[start]))


def phases_of(machine: Machine) -> list[list[int]]:
    """Returns the states of each phase, in order. In a cycle, the first phase is listed again at the end."""
    *orbit, again = states_on(machine, (0,) * (len(machine.states) + 1))
    states = (state for state in dict.fromkeys(orbit) if state != UNSPECIFIED)
    phases = [list(run) for _, run in groupby(states, lambda state: machine.values[state].tobytes())]
    if again != 0:
        return phases
    if len(phases) > 1 and (machine.values[0] == machine.values[phases[-1][0]]).all():
        phases[0] += phases.pop()
    return [*phases, phases[0]]


def sequence_faults(machine: Machine, recording: PinSamples, step: float, period: float) -> tuple[Bits, str]:
    """Compares a wrong program's recording with the phases, and returns its wrong transitions and the reason.

    The samples are `step` seconds apart, and the ticks `period`. A phase that comes in the right order, but
    lasts too long or too short, earns half of its transitions.
    """
    starts = np.append(recording.ready, recording.changes[recording.changes > recording.ready])
    if len(starts) < 2:
        return machine.specified, f"its outputs never change, and should do so at {machine.clock}"
    shown, durations = recording.values[starts], np.diff(starts) * step
    order_faults, time_faults, mistimed = [], [], []
    wrong = np.zeros_like(machine.specified)
    for phase, following in pairwise(phases_of(machine)):
        name, wanted = machine.states[phase[0]], len(phase) * period
        visits = np.flatnonzero(shows(machine, phase[0], 0, shown[:-1]))
        # Two phases may look alike, so a visit is known by the phase after it too.
        in_order = visits[shows(machine, following[0], 0, shown[visits + 1])]
        wrong[phase] = not len(in_order)
        if not len(visits):
            asked = _spelled(machine, machine.values[phase[0], 0])
            order_faults.append(f"it never passes through the state {name!r}, with {asked}")
        elif not len(in_order):
            seen = _spelled(machine, shown[visits[-1] + 1])
            asked = _spelled(machine, machine.values[following[0], 0])
            order_faults.append(f"after the state {name!r} comes {seen}, and not {asked}")
        else:
            # The very first phase may include the program's start.
            times = durations[in_order[in_order > 0] if in_order.any() else in_order]
            if abs((lasted := times[np.abs(times - wanted).argmax()]) - wanted) > RATE_TOLERANCE * wanted:
                mistimed += phase
                time_faults.append(f"{name!r} lasts {lasted:.2g} s and should last {wanted:.3g} s")
    wrong[mistimed[::2]] = True
    if order_faults:
        return wrong, f"the sequence is wrong: {'; '.join(order_faults[:_SHOWN_FAULTS])}"
    if time_faults:
        faults = "; ".join(time_faults[:_SHOWN_FAULTS])
        return wrong, f"the sequence is right, which earns half, but the timing is not: {faults}"
    is_known = np.any([shows(machine, phase[0], 0, shown) for phase in phases_of(machine)], axis=0)
    if not is_known.all():
        at = np.flatnonzero(~is_known)[-1]
        seen = _spelled(machine, shown[at])
        return wrong, f"{starts[at] * step:.3g} s after reset it shows {seen}, which no state does"
    return wrong, f"it does not keep to the sequence at {machine.clock} on every lap"


def _spelled(machine: Machine, values: Levels | Bits) -> str:
    pairs = zip(machine.outputs, values.tolist(), strict=True)
    return " ".join(f"{name}={'none' if value == FLOATING else int(value)}" for name, value in pairs)
