"""Judges firmware that nnembed did not write against a truth table, at its pins alone."""

from dataclasses import dataclass

import numpy as np

from nnembed.core.problem import Bits, Integers, TruthTable, row_bits
from nnembed.kits.pads import FLOATING, Levels
from nnembed.kits.probe import RESTLESS_AFTER, Probe
from nnembed.kits.result import Findings, compare_rows
from nnembed.programs.gates.diagnosis import Observation, diagnose

_FIRST_BLOCK_ROWS, _MOST_BLOCK_ROWS = 4, 1024
_ALL_PAIRS_ROWS = 8  # up to here, and if it takes no longer than this, each row comes after every other
_ALL_PAIRS_CYCLES = 64_000_000
_MOST_LONG_HOLDS = 16
_BOTH = "Write it in every case, both on and off"


@dataclass(frozen=True)
class _Walk:
    """A line for each visit of a row."""

    rows: Integers
    values: Levels
    changes: Integers  # of each output
    wrong: Bits

    @property
    def replies(self) -> int:
        return int(self.changes.any(axis=1).sum())

    @property
    def restless(self) -> Bits:
        return (self.changes > 1) & self.wrong

    @property
    def wrong_rows(self) -> list[int]:
        return list(dict.fromkeys(self.rows[self.wrong.any(axis=1)].tolist()))

    def wavering(self, care: Bits) -> Bits:
        """Where a row's answer differs from the one at its first visit."""
        _, firsts, places = np.unique(self.rows, return_index=True, return_inverse=True)
        return np.asarray((self.values != self.values[firsts][places]) & care[self.rows])


def judge_gates(probe: Probe, table: TruthTable) -> Findings:
    probe.plan_for(3 * len(table.values))
    probe.start()
    while True:
        walk = _walk(probe, table)
        if probe.drives_nothing and walk:
            break
        follows_inputs = walk and walk.replies > 2 and not walk.wavering(table.care).any()
        if walk and walk.wrong.any() and not follows_inputs and probe.finish_starting():
            probe.plan_for(3 * len(table.values))  # it may have been busy with a lamp test
        elif walk and (walk.restless.any() or not _proves_slow(probe, table, walk, bool(follows_inputs))):
            break
    probe.let_go()
    return _findings(probe, table, walk)


def _visits(row_count: int, hold_cycles: float) -> Integers:
    """Upward, downward and shuffled. An output that latches, or lags behind, is wrong in one of them."""
    upward, random = np.arange(row_count), np.random.default_rng(0)
    if row_count**2 * hold_cycles > _ALL_PAIRS_CYCLES or row_count > _ALL_PAIRS_ROWS:
        return np.concatenate([upward, upward[::-1], random.permutation(row_count)])
    pairs = [row for first in upward for second in upward[first + 1 :] for row in (first, second)]
    return np.concatenate([upward, pairs, [0]])


def _walk(probe: Probe, table: TruthTable) -> _Walk | None:
    """None if the firmware proves too slow for it. The probe has then slowed down."""
    visits = _visits(len(table.values), probe.hold_seconds * probe.pinout.board.clock_hz)
    blocks, done, size, is_restless = [], 0, _FIRST_BLOCK_ROWS, False
    probe.hold(row_bits(visits[:1], len(table.inputs)))  # a change before the first row says nothing of speed
    # Once an output is restless no wait would help, and it is enough to have seen each row.
    while done < (len(table.values) if is_restless else len(visits)):
        rows = visits[done : done + size]
        blocks.append(block := probe.hold(row_bits(rows, len(table.inputs))))
        done, size = done + size, min(2 * size, _MOST_BLOCK_ROWS)
        is_restless |= bool((block.changes > RESTLESS_AFTER)[table.care[rows]].any())
        if not is_restless and probe.slow_down(block.slowest):
            return None
    rows = visits[:done]
    values = np.concatenate([block.values for block in blocks])
    changes = np.concatenate([block.changes for block in blocks])
    restless = (changes > RESTLESS_AFTER) & table.care[rows]
    wrong = (values != table.values[rows]) & table.care[rows] | restless
    return _Walk(rows, values, changes, wrong)


def _proves_slow(probe: Probe, table: TruthTable, walk: _Walk, follows_inputs: bool) -> bool:
    """Holds a few rows for as long as a reply may take. More are needed if the outputs have hardly moved."""
    # What looks like a latch may be a delay on one row, which shows only after the same row as before.
    is_wavering = walk.wavering(table.care).any() and walk.replies > 2
    for visit in np.flatnonzero(walk.wrong[1:].any(axis=1))[:2] if is_wavering else ():
        before, row = row_bits(walk.rows[visit : visit + 2], len(table.inputs))
        probe.hold(before[None])
        if probe.slow_down(probe.late_reply(row)):
            return True
    rows = walk.wrong_rows[:2] or [int(table.values.sum(axis=1).argmax())]
    if walk.wrong.any() and not follows_inputs:
        conduct = probe.conduct()
        if not walk.replies and (conduct.stopped or not conduct.has_read_pins):
            return False
        unlike = int((table.values != table.values[rows[0]]).any(axis=1).argmax())
        others = range(len(table.values)) if walk.replies <= 2 else ()
        rows = [rows[0], unlike, rows[-1], *others][:_MOST_LONG_HOLDS]
    return any(probe.slow_down(probe.late_reply(row)) for row in row_bits(rows, len(table.inputs)))


def _findings(probe: Probe, table: TruthTable, walk: _Walk) -> Findings:
    rows = row_bits(np.arange(len(table.values)), len(table.inputs))
    got = table.values.astype(np.int8)
    for visit in np.flatnonzero(walk.wrong.any(axis=1))[::-1]:  # the first wrong visit stands for its row
        row, values = walk.rows[visit], walk.values[visit]
        got[row] = np.where(values == FLOATING, FLOATING, table.values[row] ^ walk.wrong[visit])
    method = f"{probe.method}, in several orders, each row for {round(probe.hold_seconds * 1000, 1):g} ms"
    check = compare_rows("pins", rows, table.values, np.ma.masked_equal(got, FLOATING), method)
    if not check.wrong_count or (got == FLOATING).any():
        return Findings(check)
    diagnoses = _unsteadiness(table, walk, probe.has_moved) or diagnose(
        probe.pinout, table.values, Observation(rows, got, telling=table.care), in_program=True
    )
    return Findings(check, tuple(diagnoses))


def _unsteadiness(table: TruthTable, walk: _Walk, has_moved: Bits) -> list[str]:
    def spelled(row: int) -> str:
        bits = row_bits(row, len(table.inputs))
        return " ".join(f"{name}={bit:d}" for name, bit in zip(table.inputs, bits, strict=True))

    for visit, output in np.argwhere(walk.restless)[:1]:
        return [
            f"output {table.outputs[output]} keeps changing while the inputs stay at "
            f"{spelled(walk.rows[visit])}: "
            "work out its value first, and then write it once"
        ]
    for output in np.flatnonzero(has_moved & walk.wrong.any(axis=0) & ~walk.changes.any(axis=0))[:1]:
        return [
            f"output {table.outputs[output]} latches: "
            f"once it is {walk.values[0, output]}, it stays so. {_BOTH}"
        ]
    wavering = walk.wavering(table.care)
    for visit, output in np.argwhere(wavering)[:1]:
        row = walk.rows[visit]
        visit = np.flatnonzero((walk.rows == row) & walk.wrong[:, output])[0]
        return [
            f"output {table.outputs[output]} latches: "
            f"at {spelled(row)} it is right at times, but wrong after "
            f"{spelled(walk.rows[max(visit - 1, 0)])}. {_BOTH}"
        ]
    return []
