"""The wires between a chip and its buttons and LEDs, with any faults that are planted in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.errors import InputError, choices
from nnembed.firmware.manifest import Wire
from nnembed.kits.pads import FLOATING, HIGH, LOW, Levels, Pinout
from nnembed.kits.virtual.emulator import Emulator
from nnembed.kits.virtual.faults import WIRING_KINDS, Fault

_Columns = dict[str, Levels]  # This holds each pin's level, row by row.


@dataclass(frozen=True)
class WiringFault:
    """A stuck, inverted, swapped or shorted signal, with the wires that the fault lies in."""

    kind: str
    inputs: tuple[Wire, ...]
    outputs: tuple[Wire, ...]
    stuck_level: int  # If the signal is stuck, its pin stays at this level.

    def distort(self, wires: Sequence[Wire], columns: _Columns) -> None:
        """Changes the levels of these wires' pins in `columns`, as the fault would."""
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
    """Finds the wires of each wiring fault, or raises InputError. Faults of the serial line are left out."""
    return [_locate(fault, pinout) for fault in faults if fault.kind in WIRING_KINDS]


def _locate(fault: Fault, pinout: Pinout) -> WiringFault:
    if not (pinout.worked or pinout.outputs):
        raise InputError(
            f"the kit has no signals on pins for the fault {fault.kind!r}. Give a SPEC that has some."
        )
    inputs = {wire.name: wire for wire in pinout.worked}
    outputs = {wire.name: wire for wire in pinout.outputs}
    names = fault.arguments[:1] if fault.kind == "stuck" else fault.arguments
    for name in names:
        if name not in inputs | outputs:
            raise InputError(f"no digital signal is named {name!r}. {choices(name, inputs | outputs)}")
    if len(set(names)) < len(names):
        raise InputError(f"the fault {fault.kind!r} needs two different signals.")
    of_inputs = tuple(inputs[name] for name in names if name in inputs)
    of_outputs = tuple(outputs[name] for name in names if name not in inputs)
    if fault.kind == "swap" and of_inputs and of_outputs:
        raise InputError("the fault 'swap' takes two inputs or two outputs.")
    is_high = (fault.arguments[-1] == "1") == ((of_inputs + of_outputs)[0].active == "high")
    return WiringFault(fault.kind, of_inputs, of_outputs, HIGH if is_high else LOW)


def _joined(one: Levels, other: Levels) -> Levels:
    """Returns the level of two shorted wires. Low overrules high, and either overrules FLOATING."""
    return np.minimum(one, other)


class Wires:
    """Stands between an emulator's pads and whatever works them, and applies the wiring faults."""

    def __init__(self, emulator: Emulator, faults: Sequence[WiringFault]) -> None:
        self._emulator = emulator
        self._faults = [fault for fault in faults if not (fault.inputs and fault.outputs)]
        self._bridges = [(f.inputs[0].pin, f.outputs[0].pin) for f in faults if f.inputs and f.outputs]
        # A fault works on its pins whether or not a call names them.
        self._held = {wire.pin: FLOATING for fault in faults for wire in fault.inputs}
        self.faulty_outputs = [wire.pin for fault in faults for wire in fault.outputs]
        for fault in faults:
            if fault.kind == "stuck" and fault.outputs:  # The chip's own read-back sees a short to a rail.
                emulator.drive(emulator.board.pin(fault.outputs[0].pin), fault.stuck_level)
        if faults:
            self.apply([], np.empty((1, 0), np.int8), [], 0)

    def apply(self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], cycles: int) -> Levels:
        """Does as `Emulator.apply` does, but takes pins by name, and passes the levels through the faults."""
        rows = len(levels)
        columns = {pin: np.full(rows, level, np.int8) for pin, level in self._held.items()}
        columns |= zip(inputs, levels.T, strict=True)
        if rows:
            self._held = {pin: int(columns[pin][-1]) for pin in self._held}
        for fault in self._faults:
            if fault.inputs:
                fault.distort(fault.inputs, columns)
        watched = list(dict.fromkeys([*outputs, *self.faulty_outputs]))
        sample = self._sample_bridged if self._bridges else self._sample
        sampled = dict(zip(watched, sample(columns, rows, watched, cycles).T, strict=True))
        self._distort_outputs(sampled, columns)
        return _matrix([sampled[pin] for pin in outputs], rows)

    def shown(self, drives: Mapping[str, int]) -> dict[str, int]:
        """Returns the levels at the far ends of the wires, if the chip drives their pins like this.

        `drives` must include the `faulty_outputs`.
        """
        if not self.faulty_outputs:
            return dict(drives)
        sampled, held = (
            {pin: np.array([level], np.int8) for pin, level in levels.items()}
            for levels in (drives, self._held)
        )
        self._distort_outputs(sampled, held)
        return {pin: int(column[0]) for pin, column in sampled.items()}

    def _distort_outputs(self, sampled: _Columns, inputs: _Columns) -> None:
        for source, output in self._bridges:
            sampled[output] = _joined(sampled[output], inputs[source])
        for fault in self._faults:
            if fault.outputs:
                fault.distort(fault.outputs, sampled)

    def _sample(self, columns: _Columns, rows: int, watched: Sequence[str], cycles: int) -> Levels:
        pin, levels = self._emulator.board.pin, _matrix(list(columns.values()), rows)
        return self._emulator.apply([*map(pin, columns)], levels, [*map(pin, watched)], cycles)

    def _sample_bridged(self, columns: _Columns, rows: int, watched: Sequence[str], cycles: int) -> Levels:
        """Samples while an input follows an output that it is shorted to. Each row goes round twice."""
        sampled = np.empty((rows, len(watched)), np.int8)
        for at in np.arange(rows).repeat(2):
            row = {pin: column[at : at + 1] for pin, column in columns.items()}
            for source, output in self._bridges:
                driven = self._emulator.pad(self._emulator.board.pin(output)).drive
                row[source] = _joined(row[source], np.array(driven, np.int8))
            sampled[at] = self._sample(row, 1, watched, cycles)
        return sampled


def _matrix(columns: Sequence[Levels], rows: int) -> Levels:
    return np.array(columns, np.int8).reshape(len(columns), rows).T
