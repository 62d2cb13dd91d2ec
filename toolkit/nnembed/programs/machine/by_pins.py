"""Judges firmware that nnembed did not write against a machine, at its pins alone."""

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.kits.pads import Levels
from nnembed.kits.probe import REPLY_SECONDS, RESTLESS_AFTER, Probe
from nnembed.kits.result import Findings
from nnembed.programs.machine.tally import Tally
from nnembed.programs.machine.tour import Leg, arrows, pin_rows, run, tour

# A slow loop misses a whole press, so there is nothing to time.
_HOLDS_SECONDS = (0.03, 0.15, 0.75, REPLY_SECONDS)
_FEW_TRANSITIONS = 128  # beyond this, one of each arrow will do
_LEAST_STEPS = (
    100  # the tour is repeated in another order, since a wrong next state shows only in what follows
)
_MOST_RUNS, _RUN_TICKS = 8, 18  # with steady inputs, to catch a count that wraps round
_BLOCK_STEPS = 4


def judge_machine(probe: Probe, machine: Machine) -> Findings:
    if not (probe.pinout.controls and probe.reset):
        raise InputError(
            "other firmware with memory is judged only with --sim and no --tester, and with a clock on a "
            "pin: it has to be reset, and made to tick."
        )
    wanted = machine.specified if machine.specified.sum() <= _FEW_TRANSITIONS else arrows(machine)
    legs = list(tour(machine, wanted))
    for row in np.flatnonzero(arrows(machine).any(axis=0))[:_MOST_RUNS].tolist():
        legs.append(run(machine, row, min(len(machine.states), _RUN_TICKS) + _RUN_TICKS))
    if times := _LEAST_STEPS // int(wanted.sum()):
        legs += tour(machine, wanted, np.random.default_rng(0), times)
    for seconds in _HOLDS_SECONDS:
        probe.hold_seconds, tally = seconds, Tally(machine, wanted)
        is_patient = seconds > _HOLDS_SECONDS[0]
        failed = next(
            (leg for leg in legs if not tally.add(leg, _walk(probe, machine, leg, is_patient))), None
        )
        if not failed or probe.drives_nothing:
            break
        legs.sort(key=lambda leg: leg is not failed)  # a true fault need not be waited for again
    method = f"tours of the transitions: {probe.method}, each half of a tick for {seconds * 1000:g} ms"
    return tally.findings("pins", method)


def _walk(probe: Probe, machine: Machine, leg: Leg, is_patient: bool) -> Levels:
    """The outputs for the lines of `pin_rows`, up to the block in which one is wrong."""
    assert probe.reset
    probe.let_go()
    probe.reset()
    probe.start()
    if is_patient:
        probe.finish_starting()
    (rows, values, care), seen = pin_rows(machine, leg), []
    for first in range(0, len(rows), 2 * _BLOCK_STEPS):
        lines = slice(first, first + 2 * _BLOCK_STEPS)
        block = probe.hold(rows[lines])
        seen.append(np.where(block.changes > RESTLESS_AFTER, ~values[lines], block.values))
        if (care[lines] & (seen[-1] != values[lines])).any():
            break
    return np.concatenate(seen).astype(np.int8)
