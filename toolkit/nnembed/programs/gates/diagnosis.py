"""Names a fault from the pattern of wrong rows, by simulating each single fault to see whether it fits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np

from nnembed.core.problem import Bits, Integers, row_numbers
from nnembed.firmware.manifest import Wire
from nnembed.kits.pads import FLOATING, HIGH, LOW, Levels, Pinout, input_levels, output_values

# Each fault is first tried on a few rows. They rule out nearly all, so a wide table is as quick as a narrow
# one.
_SIEVE_ROWS = 64
_ALL = slice(None)  # As an index, it chooses every wire.


@dataclass(frozen=True)
class Observation:
    """Holds the rows of inputs that were tried, and what came of each. Each array has a line for each row."""

    rows: Bits
    outputs: Levels  # Each is a logical value, or FLOATING.
    inputs_seen: Bits | None = None  # The kit itself read these values on its input pins.
    # `telling` marks the outputs that count as evidence, such as the LEDs that a person looked at. With None,
    # all count.
    telling: Bits | None = None

    def __getitem__(self, lines: Integers) -> "Observation":
        extras = (None if array is None else array[lines] for array in (self.inputs_seen, self.telling))
        return Observation(self.rows[lines], self.outputs[lines], *extras)


# A distortion changes the levels of the inputs, or of the outputs, in place.
_Distortion = Callable[[Levels], None]
# A fault's misfits are the rows on which it would not have done what was observed.
_Misfits = Callable[[Observation], Bits]


def diagnose(pinout: Pinout, table: Bits, observed: Observation, in_program: bool = False) -> list[str]:
    """Returns a sentence for each single fault that makes a kit with the logic `table` behave as observed.

    The faults are those of wires or, with `in_program`, the mistakes of whoever wrote the firmware. The list
    is empty if nothing is wrong, or if no single fault fits.
    """
    circuit = _Circuit(pinout.inputs, pinout.outputs, table)
    wrong = circuit.misfits(observed)
    if not wrong.any():
        return []
    spread = np.linspace(0, len(wrong) - 1, _SIEVE_ROWS - 1).astype(int)
    sieve = observed[np.concatenate([np.flatnonzero(wrong)[:_SIEVE_ROWS], spread])]
    fitting = (
        sentence
        for sentence, misfits in circuit.faults(in_program)
        if not misfits(sieve).any() and not misfits(observed).any()
    )
    return list(dict.fromkeys(fitting))


@dataclass(frozen=True)
class _Circuit:
    """Simulates a kit from pin to pin, with or without a fault."""

    inputs: Sequence[Wire]
    outputs: Sequence[Wire]
    table: Bits

    def faults(self, in_program: bool) -> Iterator[tuple[str, _Misfits]]:
        """Yields each single fault of the wires, or of the program, with the test of whether it fits."""
        faults_of = _program_faults if in_program else _wiring_faults
        for sentence, distort in faults_of("input", self.inputs):
            yield sentence, partial(self.misfits, on_inputs=distort)
        for sentence, distort in faults_of("output", self.outputs):
            yield sentence, partial(self.misfits, on_outputs=distort)
        if in_program:
            sentence = "the logic is inverted on every input and every output"
            on_inputs, on_outputs = (partial(_invert, side, _ALL) for side in (self.inputs, self.outputs))
            yield sentence, partial(self.misfits, on_inputs=on_inputs, on_outputs=on_outputs)
        else:
            for (source, one), (output, other) in product(enumerate(self.inputs), enumerate(self.outputs)):
                pair, pins = f"input {one.name} and output {other.name}", f"({one.pin}, {other.pin})"
                yield f"{pair} are shorted together {pins}", partial(self._bridge_misfits, source, output)

    def misfits(
        self,
        observed: Observation,
        on_inputs: _Distortion | None = None,
        on_outputs: _Distortion | None = None,
    ) -> Bits:
        """Marks the rows on which a kit with these distortions would not have done what was observed."""
        pads = input_levels(self.inputs, observed.rows)
        if on_inputs:
            on_inputs(pads)
        # A fault may leave a pin with nothing to hold it, and that pin may then read either way.
        loose = (pads == FLOATING) & [wire.pull == "external" for wire in self.inputs]
        misfits = np.ones(len(pads), np.bool_)
        for level in (HIGH, LOW) if loose.any() else (HIGH,):
            pads[loose] = level
            seen, driven = self._respond(pads)
            if on_outputs:
                on_outputs(driven)
            misfits &= self._differs(observed, seen, driven)
        return misfits

    def _bridge_misfits(self, source: int, output: int, observed: Observation) -> Bits:
        """Marks the rows that do not fit a short from an output to the input `source`.

        The output feeds back into the input, so a row may have two steady states, or none. A low level wins.
        """
        pads = input_levels(self.inputs, observed.rows)
        held_low = pads[:, source] == LOW
        steady, fits = [], []
        for level in (LOW, HIGH):
            pads[:, source] = level
            seen, driven = self._respond(pads)
            driven[held_low, output] = LOW
            steady.append(driven[:, output] == level)
            fits.append(~self._differs(observed, seen, driven))
        possible = np.array(steady) | ~np.any(steady, axis=0)
        return np.asarray(~np.any(possible & fits, axis=0))

    def _respond(self, pads: Levels) -> tuple[Bits, Levels]:
        """Returns the values that the chip sees on these input pads, and the levels that it then drives."""
        seen = (_pulled(self.inputs, pads) == HIGH) == _active_high(self.inputs)
        return seen, (self.table[row_numbers(seen)] == _active_high(self.outputs)).astype(np.int8)

    def _differs(self, observed: Observation, seen: Bits, driven: Levels) -> Bits:
        differs = observed.outputs != output_values(self.outputs, driven)
        if observed.telling is not None:
            differs &= observed.telling
        if observed.inputs_seen is not None:
            differs = np.hstack([differs, observed.inputs_seen != seen])
        return np.asarray(differs.any(axis=1))


def _wiring_faults(side: str, wires: Sequence[Wire]) -> Iterator[tuple[str, _Distortion]]:
    """Yields the faults that the wires of the inputs, or of the outputs, can have, each with its sentence."""
    for at, wire in enumerate(wires):
        for value in (0, 1):
            level = HIGH if value == (wire.active == "high") else LOW
            may_be_loose = wire.pull in ("up", "down") and level == _resting(wire)
            loose = ", as when its wire is loose" if may_be_loose else ""
            yield f"{side} {wire.name} ({wire.pin}) is stuck at {value}{loose}", partial(_hold, at, level)
        yield f"{side} {wire.name} is inverted ({wire.pin})", partial(_invert, wires, at)
        if side == "output":
            yield f"output {wire.name} ({wire.pin}) is not driven", partial(_hold, at, FLOATING)
    for (first, one), (second, other) in combinations(enumerate(wires), 2):
        pair, pins = f"{side}s {one.name} and {other.name}", f"({one.pin}, {other.pin})"
        yield f"{pair} are swapped {pins}", partial(_swap, [first, second])
        for winner in (LOW, HIGH):
            yield f"{pair} are shorted together {pins}", partial(_short, [first, second], winner)


def _program_faults(side: str, wires: Sequence[Wire]) -> Iterator[tuple[str, _Distortion]]:
    """Yields the mistakes that a program can make with its inputs or its outputs, each with its sentence."""

    def polarity(wire: Wire) -> str:
        return f"{'a pressed button reads' if side == 'input' else 'a 1 is'} {wire.active.upper()}"

    if len(wires) > 1:
        hint = f": {polarity(wires[0])}" if len({wire.active for wire in wires}) == 1 else ""
        yield f"every {side} is inverted{hint}", partial(_invert, wires, _ALL)
    for at, wire in enumerate(wires):
        signal = f"{side} {wire.name} ({wire.pin})"
        yield f"{signal} is inverted: {polarity(wire)}", partial(_invert, wires, at)
        for level in (LOW, HIGH):
            fate = "is ignored" if side == "input" else "never changes"
            yield f"{signal} {fate}: check the pin's number", partial(_hold, at, level)
    for (first, one), (second, other) in combinations(enumerate(wires), 2):
        remedy = f"{one.name} belongs on {one.pin}, and {other.name} on {other.pin}"
        yield f"{side}s {one.name} and {other.name} are swapped: {remedy}", partial(_swap, [first, second])


def _active_high(wires: Sequence[Wire]) -> Bits:
    return np.array([wire.active == "high" for wire in wires])


def _resting(wire: Wire) -> int:
    return LOW if wire.pull == "down" else HIGH


def _hold(at: int, level: int, levels: Levels) -> None:
    levels[:, at] = level


def _pulled(wires: Sequence[Wire], levels: Levels) -> Levels:
    """Returns the levels, with each floating pin at the level at which it rests."""
    return np.where(levels == FLOATING, [_resting(wire) for wire in wires], levels)


def _invert(wires: Sequence[Wire], chosen: int | slice, levels: Levels) -> None:
    levels[:, chosen] = _pulled(wires, levels)[:, chosen] ^ 1


def _swap(pair: list[int], levels: Levels) -> None:
    levels[:, pair] = levels[:, pair[::-1]]


def _short(pair: list[int], winner: int, levels: Levels) -> None:
    """Joins two pins. A driven pin overrules a pulled one. If both are driven, the level `winner` wins."""
    before = levels[:, pair]
    for level in (winner ^ 1, winner):
        levels[np.ix_((before == level).any(axis=1), pair)] = level
