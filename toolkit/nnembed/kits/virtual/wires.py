"""The wires between a chip and its buttons and LEDs, with any faults that are planted in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.errors import InputError, choices
from nnembed.firmware.manifest import Wire
from nnembed.kits.pads import FLOATING, HIGH, LOW, Levels, Pinout
from nnembed.kits.virtual.emulator import Emulator
from nnembed.kits.virtual.faults import WIRING_KINDS, Fault

_Columns = dict[str, Levels]  # each pin's level, row by row


@dataclass(frozen=True)
class WiringFault:
    kind: str
    inputs: tuple[Wire, ...]
    outputs: tuple[Wire, ...]
    value: bool  # logical, of a signal that is stuck

    @property
    def stuck_level(self) -> int:
        (wire,) = (*self.inputs, *self.outputs)
        return HIGH if self.value == (wire.active == "high") else LOW

    def distort(self, wires: Sequence[Wire], columns: _Columns) -> None:
        first, last = wires[0].pin, wires[-1].pin
        if self.kind == "stuck":
            columns[first] = np.full_like(columns[first], self.stuck_level)
        elif self.kind == "invert":
            resting = {"down": HIGH, None: FLOATING}.get(wires[0].pull, LOW)
            columns[first] = np.array([HIGH, LOW, resting], np.int8)[columns[first]]
        elif self.kind == "swap":
            columns[first], columns[last] = columns[last], columns[first]
        else:
            columns[first] = columns[last] = _joined(columns[first], columns[last])


def locate_faults(faults: Sequence[Fault], pinout: Pinout) -> list[WiringFault]:
    return [_locate(fault, pinout) for fault in faults if fault.kind in WIRING_KINDS]


def _locate(fault: Fault, pinout: Pinout) -> WiringFault:
    if not (pinout.worked or pinout.outputs):
        raise InputError(f"a blank kit has no signals for the fault {fault.kind!r}. Give a SPEC.")
    inputs = {wire.name: wire for wire in pinout.worked}
    outputs = {wire.name: wire for wire in pinout.outputs}
    names = fault.arguments[:1] if fault.kind == "stuck" else fault.arguments
    for name in names:
        if name not in inputs | outputs:
            raise InputError(f"no digital signal is named {name!r}. {choices(name, inputs | outputs)}")
    if len(set(names)) < len(names):
        raise InputError(f"the fault {fault.kind!r} needs two different signals.")
    located = WiringFault(
        fault.kind,
        tuple(inputs[name] for name in names if name in inputs),
        tuple(outputs[name] for name in names if name not in inputs),
        fault.arguments[-1] == "1",
    )
    if fault.kind == "swap" and located.inputs and located.outputs:
        raise InputError("the fault 'swap' takes two inputs or two outputs.")
    return located


def _joined(one: Levels, other: Levels) -> Levels:
    """A driven wire overrules one that is let go, and low overrules high."""
    return np.minimum(one, other)


class Wires:
    def __init__(self, emulator: Emulator, faults: Sequence[WiringFault]) -> None:
        self._emulator = emulator
        self._faults = [fault for fault in faults if not (fault.inputs and fault.outputs)]
        self._bridges = [(f.inputs[0].pin, f.outputs[0].pin) for f in faults if f.inputs and f.outputs]
        # A fault works on its pins whether or not a call names them.
        self._held = {wire.pin: FLOATING for fault in faults for wire in fault.inputs}
        self._watched = [wire.pin for fault in faults for wire in fault.outputs]
        for fault in faults:
            if fault.kind == "stuck" and fault.outputs:  # the chip's own read-back sees a short to a rail
                emulator.drive(emulator.board.pin(fault.outputs[0].pin), fault.stuck_level)
        if faults:
            self.apply([], np.empty((1, 0), np.int8), [], 0)

    def apply(self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], cycles: int) -> Levels:
        rows = len(levels)
        columns = {pin: np.full(rows, level, np.int8) for pin, level in self._held.items()}
        columns |= zip(inputs, levels.T, strict=True)
        if rows:
            self._held = {pin: int(columns[pin][-1]) for pin in self._held}
        for fault in self._faults:
            if fault.inputs:
                fault.distort(fault.inputs, columns)
        watched = list(dict.fromkeys([*outputs, *self._watched]))
        sample = self._sample_with_feedback if self._bridges else self._sample
        sampled = dict(zip(watched, sample(columns, rows, watched, cycles).T, strict=True))
        for source, output in self._bridges:
            sampled[output] = _joined(sampled[output], columns[source])
        for fault in self._faults:
            if fault.outputs:
                fault.distort(fault.outputs, sampled)
        return _matrix([sampled[pin] for pin in outputs], rows)

    def _sample(self, columns: _Columns, rows: int, watched: Sequence[str], cycles: int) -> Levels:
        pin, levels = self._emulator.board.pin, _matrix(list(columns.values()), rows)
        return self._emulator.apply([*map(pin, columns)], levels, [*map(pin, watched)], cycles)

    def _sample_with_feedback(
        self, columns: _Columns, rows: int, watched: Sequence[str], cycles: int
    ) -> Levels:
        """An input that is shorted to an output follows it. The signal goes round twice for each row."""
        sampled = np.empty((rows, len(watched)), np.int8)
        for at in np.arange(rows).repeat(2):
            row = {pin: column[at : at + 1] for pin, column in columns.items()}
            for source, output in self._bridges:
                row[source] = _joined(
                    row[source], np.array(self._emulator.pad(self._emulator.board.pin(output)).drive, np.int8)
                )
            sampled[at] = self._sample(row, 1, watched, cycles)
        return sampled


def _matrix(columns: Sequence[Levels], rows: int) -> Levels:
    return np.array(columns, np.int8).reshape(len(columns), rows).T
