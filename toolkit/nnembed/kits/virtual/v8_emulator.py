"""Drives an emulated chip that is written in JavaScript. javascript/emulated_chip.js is the other side."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np

from nnembed.core.board import Board, Pin
from nnembed.core.errors import InputError
from nnembed.kits.pads import FLOATING, HIGH, LOW, Levels, Pad
from nnembed.kits.virtual.emulator import EMPTY_LOOP, Change, Conduct, Emulator
from nnembed.kits.virtual.i2c import I2cDevice
from nnembed.kits.virtual.v8 import Slot

# `apply` runs for about so much of the chip's time in one call, while the chips that share the process wait.
_BATCH_SECONDS = 0.03


class ChipReport(msgspec.Struct, rename="camel"):
    """Holds what a chip says after each call: the call's result, its own state, and what has happened."""

    result: Any
    cycles: int
    halted: str
    changes: list[tuple[int, int, int]]
    i2c_events: list[tuple[int, str, int]]
    received: str  # These bytes have come from the serial port, in hexadecimal.
    # Each port has four masks: the pads that are driven, driven high, pulled up and pulled down.
    ports: list[tuple[int, int, int, int]]
    busy_cycles: int
    restarts: int
    is_in_empty_loop: bool
    has_read_pins: bool
    worked_cycles: int = 0
    is_drive: bool = False


class V8Emulator(Emulator):
    """An emulator that runs in V8. A subclass names its `bundle`, and describes the board to it.

    A call into V8 costs as much as thousands of instructions, so settings wait for the next call.
    """

    bundle: ClassVar[Path]
    port_bits: ClassVar[int]  # A pad's number is its port's position times this, plus its bit.

    def __init__(self, board: Board, flash: bytes, bootloader: Path | None = None) -> None:
        super().__init__(board, flash)
        # The slot comes first, so that its process starts while the image is read.
        self._slot: Slot | None = Slot(self.bundle)
        self._pins = {self._number(pin): pin for pin in map(board.pin, board.pins)}
        self._received = bytearray()
        self._changes: list[Change] = []
        self._devices: list[I2cDevice] = []
        description = json.dumps(self._description(flash, bootloader))
        self._pending = [self._slot.assignment(f"new emulator.Chip({description})")]
        self.evaluate("")

    @abstractmethod
    def _description(self, flash: bytes, bootloader: Path | None) -> dict[str, Any]:
        """Returns the argument for the constructor of the bundle's `Chip`."""

    @abstractmethod
    def _number(self, pin: Pin) -> int:
        """Returns the number by which the JavaScript knows a pin's pad."""

    @classmethod
    def prepare(cls) -> object:
        return Slot(cls.bundle)

    @property
    def cycles(self) -> int:
        return self._report.cycles

    @property
    def busy_cycles(self) -> int:
        return self._report.busy_cycles

    @property
    def worked_cycles(self) -> int:
        return self._report.worked_cycles

    @property
    def is_drive(self) -> bool:
        return self._report.is_drive

    @property
    def halted(self) -> str:
        return self._report.halted

    @property
    def conduct(self) -> Conduct:
        report = self._report
        return Conduct(report.restarts, EMPTY_LOOP if report.is_in_empty_loop else "", report.has_read_pins)

    def mark_foreign(self) -> None:
        super().mark_foreign()
        self._pending.append("chip.isForeign = true")

    def hurry(self, is_on: bool) -> None:
        self._pending.append(f"chip.hurries = {json.dumps(is_on)}")

    def run(self, cycles: int) -> None:
        end = self.cycles + cycles
        self.evaluate(f"chip.runUntil({end})")
        while self.cycles < end:  # The chip has paused for an I²C device's byte.
            self.evaluate(f"chip.runUntil({end})")

    def run_to_line_end(self, cycles: int) -> None:
        self.evaluate(f"chip.runToLineEnd({self.cycles + cycles})")

    def reset(self) -> None:
        self.evaluate("chip.reset()")

    def cut_power(self) -> None:
        self.evaluate("chip.cutPower()")

    def wear(self) -> int:
        return int(self.evaluate("chip.wear"))

    def set_line(self, baud: int, dtr: bool) -> None:
        self.evaluate(f"chip.setLine({baud}, {json.dumps(bool(dtr))})")

    def send(self, data: bytes) -> None:
        self._pending.append(f"chip.send(Uint8Array.fromHex('{data.hex()}'))")

    def receive(self) -> bytes:
        data, self._received = bytes(self._received), bytearray()
        return data

    def drive(self, pin: Pin, level: int) -> None:
        self._pending.append(f"chip.drive({self._number(pin)}, {level})")

    def pad(self, pin: Pin) -> Pad:
        port, bit = divmod(self._number(pin), self.port_bits)
        driven, high, up, down = (mask >> bit & 1 for mask in self._report.ports[port])
        return Pad(high if driven else FLOATING, FLOATING if up == down else HIGH if up else LOW)

    def set_analog(self, channel: int, volts: float | None) -> None:
        self._pending.append(f"chip.setAnalog({channel}, {json.dumps(volts)})")

    def conversions(self, goes_on: bool = True) -> list[int]:
        return self._noted_cycles("conversions", goes_on)

    def pin_reads(self, goes_on: bool = True) -> list[int]:
        return self._noted_cycles("pinReads", goes_on)

    def _noted_cycles(self, name: str, goes_on: bool) -> list[int]:
        noted, _ = self.evaluate(f"[chip.{name}, chip.{name} = {'[]' if goes_on else 'null'}]")
        return list(noted or ())

    def attach(self, device: I2cDevice, sda: Pin, scl: Pin) -> None:
        arguments = len(self._devices), device.address, self._number(sda), self._number(scl)
        self._devices.append(device)
        self._pending.append(f"chip.i2c.attach{arguments}")

    def detach_all(self) -> None:
        self._devices = []
        self._pending.append("chip.i2c.detachAll()")

    def record(self, pins: Iterable[Pin] | None = None) -> None:
        self._pending.append(f"chip.record({[*(self._pins if pins is None else map(self._number, pins))]})")

    def changes(self) -> list[Change]:
        changes, self._changes = self._changes, []
        return changes

    def apply(self, inputs: Sequence[Pin], levels: Levels, outputs: Sequence[Pin], cycles: int) -> Levels:
        if self._devices:  # A batch of rows cannot pause for a device's byte.
            return super().apply(inputs, levels, outputs, cycles)
        driven, watched = [*map(self._number, inputs)], [*map(self._number, outputs)]
        batch_rows, sampled = max(1, int(_BATCH_SECONDS * self.board.clock_hz / max(1, cycles))), bytearray()
        for start in range(0, len(levels), batch_rows):
            batch = levels[start : start + batch_rows]
            digits = (batch + ord("0")).astype(np.uint8).tobytes().decode()
            arguments = driven, digits, len(batch), watched, cycles
            sampled += self.evaluate(f"chip.apply(...{json.dumps(arguments)})").encode()
        return (np.frombuffer(sampled, np.int8) - ord("0")).reshape(len(levels), len(outputs))

    def flash(self) -> bytes:
        """Returns all of the flash, as a programmer would read it."""
        return bytes.fromhex(self.evaluate("chip.flash.bytes.toHex()"))

    def close(self) -> None:
        self._slot = None

    def evaluate(self, expression: str) -> Any:
        """Returns the value of a line of JavaScript, in which `chip` is the emulated chip.

        It first sends the settings that are pending, and afterwards takes in the chip's report.
        """
        if self._slot is None:
            raise InputError("this emulator has been closed.")
        script, self._pending = ";".join([*self._pending, f"chip.report({expression})"]), []
        self._report = report = msgspec.json.decode(self._slot.evaluate(script), type=ChipReport)
        self._received += bytes.fromhex(report.received)
        self._changes += [Change(cycle, self._pins[pad], drive) for cycle, pad, drive in report.changes]
        for number, event, byte in report.i2c_events:
            self._pass_on(self._devices[number], event, byte)
        return report.result

    def _pass_on(self, device: I2cDevice, event: str, byte: int) -> None:
        """Tells a device what the chip has done on its wires, and gets the byte for a read."""
        if event == "write":
            device.write(byte)
        elif event != "read":
            device.start(event == "start_read")
        else:
            answer = 0xFF  # If the device raises, the chip reads an idle wire, and need not wait for ever.
            try:
                answer = bytes([device.read()])[0]
            finally:
                self._pending.append(f"chip.i2c.answer({answer})")
