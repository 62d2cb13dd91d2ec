"""Names faults from the pattern of wrong rows: each single fault is tried on paper, and kept if it fits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from nnembed.firmware.manifest import Manifest, Wire
from nnembed.kits.pads import FLOATING, HIGH, LOW, Levels, input_levels, output_values
from nnembed.problem import Bits, row_numbers

_SIEVE_ROWS = 64  # so few already rule out nearly every fault, which makes wide tables as quick as narrow


@dataclass(frozen=True)
class Observation:
    """What was tried and what came of it, a line for each row."""

    rows: Bits
    outputs: Levels  # logical values, or FLOATING
    inputs_seen: Bits | None = None  # by the kit itself

    def __getitem__(self, lines: np.ndarray) -> "Observation":
        seen = None if self.inputs_seen is None else self.inputs_seen[lines]
        return Observation(self.rows[lines], self.outputs[lines], seen)


@dataclass(frozen=True)
class _Fault:
    sentence: str
    side: str  # "input" or "output"
    distort: Callable[[Levels], None]  # changes that side's levels in place


_NO_FAULT = _Fault("", "", lambda levels: None)


def diagnose(manifest: Manifest, table: Bits, observed: Observation) -> list[str]:
    """Every single fault that makes a kit whose logic is `table` behave exactly as observed."""
    wrong = _misfits(_NO_FAULT, manifest, table, observed)
    if not wrong.any():
        return []
    spread = np.random.default_rng(0).integers(len(wrong), size=_SIEVE_ROWS)
    sieve = observed[np.concatenate([np.flatnonzero(wrong)[:_SIEVE_ROWS], spread])]
    fitting = (
        fault.sentence
        for fault in (*_faults("input", manifest.inputs), *_faults("output", manifest.outputs))
        if not any(_misfits(fault, manifest, table, rows).any() for rows in (sieve, observed))
    )
    return list(dict.fromkeys(fitting))


def _misfits(fault: _Fault, manifest: Manifest, table: Bits, observed: Observation) -> Bits:
    """The rows on which a kit with this fault would not have done what was observed."""
    pads = input_levels(manifest.inputs, observed.rows)
    if fault.side == "input":
        fault.distort(pads)
    high = np.where(pads == FLOATING, [_resting(wire) for wire in manifest.inputs], pads) == HIGH
    seen = high == _active_high(manifest.inputs)
    pads = (table[row_numbers(seen)] == _active_high(manifest.outputs)).astype(np.int8)
    if fault.side == "output":
        fault.distort(pads)
    misfits: Bits = (observed.outputs != output_values(manifest.outputs, pads)).any(axis=1)
    return misfits if observed.inputs_seen is None else misfits | (observed.inputs_seen != seen).any(axis=1)


def _faults(side: str, wires: Sequence[Wire]) -> Iterator[_Fault]:
    for at, wire in enumerate(wires):
        for value in (0, 1):
            level = HIGH if value == (wire.active == "high") else LOW
            sentence = f"{side} {wire.name} ({wire.pin}) is stuck at {value}"
            if wire.pull in ("up", "down") and level == _resting(wire):
                sentence += ", as when its wire is loose"
            yield _Fault(sentence, side, partial(_hold, at, level))
        yield _Fault(
            f"{side} {wire.name} is inverted ({wire.pin})", side, partial(_invert, at, _resting(wire))
        )
        if side == "output":
            yield _Fault(f"output {wire.name} ({wire.pin}) is not driven", side, partial(_hold, at, FLOATING))
    for (first, one), (second, other) in combinations(enumerate(wires), 2):
        pair, pins = f"{side}s {one.name} and {other.name}", f"({one.pin}, {other.pin})"
        yield _Fault(f"{pair} are swapped {pins}", side, partial(_swap, [first, second]))
        for winner in (LOW, HIGH):
            yield _Fault(
                f"{pair} are shorted together {pins}", side, partial(_short, [first, second], winner)
            )


def _active_high(wires: Sequence[Wire]) -> Bits:
    return np.array([wire.active == "high" for wire in wires])


def _resting(wire: Wire) -> int:
    return LOW if wire.pull == "down" else HIGH


def _hold(at: int, level: int, levels: Levels) -> None:
    levels[:, at] = level


def _invert(at: int, resting: int, levels: Levels) -> None:
    levels[:, at] = np.where(levels[:, at] == FLOATING, resting, levels[:, at]) ^ 1


def _swap(pair: list[int], levels: Levels) -> None:
    levels[:, pair] = levels[:, pair[::-1]]


def _short(pair: list[int], winner: int, levels: Levels) -> None:
    """A driven pin overrules a pulled one, and `winner` settles a fight between two driven pins."""
    before = levels[:, pair]
    for level in (winner ^ 1, winner):
        levels[np.ix_((before == level).any(axis=1), pair)] = level
