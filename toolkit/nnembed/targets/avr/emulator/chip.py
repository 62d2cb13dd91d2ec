"""Emulates an Arduino by driving the JavaScript in atmega/, which runs in V8."""

import json
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from nnembed.core.board import Board, Pin
from nnembed.core.errors import InputError
from nnembed.kits.pads import FLOATING, HIGH, Levels, Pad
from nnembed.kits.virtual.emulator import EMPTY_LOOP, Change, Conduct, Emulator
from nnembed.targets.avr import atmega_of
from nnembed.targets.avr.emulator.flash import flash_contents
from nnembed.targets.avr.emulator.v8 import Slot

_BOOTLOADER_SECONDS = 2.0  # No bootloader waits so long for a host.
_APPLICATION_SECONDS = 0.3  # This covers start-up, and storing a name in the EEPROM.
# `apply` runs about this many in one call, during which the chips that share the process wait.
_BATCH_CYCLES = 500_000


class _Report(msgspec.Struct):
    result: str
    cycles: int
    waiting: bool  # The chip is waiting in the bootloader, or for the watchdog.
    saving: bool  # The chip is writing to the EEPROM.
    restarts: int
    stopped: bool
    has_read: bool = msgspec.field(name="hasRead")
    unsent: int  # This many bytes are still on their way to the chip.
    received: list[int]
    changes: list[tuple[int, int, int]]
    ports: list[tuple[int, int]]  # These are each port's DDR and PORT.


class AvrEmulator(Emulator):
    """An emulated Arduino, with a program, a bootloader or both in its flash.

    A call into V8 costs as much as thousands of instructions, so settings wait for the next `run`.
    """

    prepare = staticmethod(Slot)

    def __init__(self, board: Board, program: bytes, bootloader: Path | None = None) -> None:
        super().__init__(board, program)
        # The slot comes first, so that its process starts while the image is read.
        self._slot: Slot | None = Slot()
        flash, chip = flash_contents(board, program, bootloader), atmega_of(board)
        self._ports = list(chip.ports)
        self._pins = {self._number(pin): pin for pin in map(board.pin, board.pins)}
        self._dtr = False
        self._received = bytearray()
        self._changes: list[Change] = []
        description = {
            "name": chip.name,
            "clockHz": board.clock_hz,
            "ramStart": chip.ram_start,
            "ramBytes": chip.ram_bytes,
            "ports": list(chip.ports.values()),
            "flash": flash,
        }
        self._pending = [self._slot.assignment(f"new atmega.Chip({json.dumps(description)})")]
        self._call("")

    @property
    def cycles(self) -> int:
        return self._report.cycles

    @property
    def busy_cycles(self) -> int:
        seconds = _BOOTLOADER_SECONDS if self._report.waiting else _APPLICATION_SECONDS
        is_at_work = self._report.unsent or self._report.saving
        return self.cycles + 1 if is_at_work else round(seconds * self.board.clock_hz)

    @property
    def conduct(self) -> Conduct:
        report = self._report
        return Conduct(report.restarts, EMPTY_LOOP if report.stopped else "", report.has_read)

    def hurry(self, is_on: bool) -> None:
        self._pending.append(f"chip.hurries = {json.dumps(is_on)}")

    def run(self, cycles: int) -> None:
        self._call(f"chip.run({cycles})")

    def reset(self) -> None:
        self._call("chip.reset()")

    def cut_power(self) -> None:
        self._call("chip.cutPower()")

    def wear(self) -> int:
        return int(self._call("String(chip.eeprom.wear)"))

    def set_line(self, baud: int, dtr: bool) -> None:
        self._pending.append(f"chip.uart.hostBaud = {baud}")
        if dtr and not self._dtr:
            self._pending.append("chip.uart.fromHost = []")
            self.reset()
        self._dtr = dtr

    def send(self, data: bytes) -> None:
        self._pending.append(f"chip.uart.send({list(data)})")

    def receive(self) -> bytes:
        data, self._received = bytes(self._received), bytearray()
        return data

    def drive(self, pin: Pin, level: int) -> None:
        self._pending.append(f"chip.ports.drive({self._number(pin)}, {level})")

    def wire_input(self, pin: Pin) -> None:
        if pin.bit == 0:  # The serial line arrives at bit 0 of its port.
            address = atmega_of(self.board).ports[pin.port]
            self._pending.append(f"if (chip.ports.receivePort === {address}) chip.ports.receivePort = null")

    def pad(self, pin: Pin) -> Pad:
        driven, high = (bits >> pin.bit & 1 for bits in self._report.ports[self._ports.index(pin.port)])
        return Pad(high, FLOATING) if driven else Pad(FLOATING, HIGH if high else FLOATING)

    def set_analog(self, channel: int, counts: int) -> None:
        self._pending.append(f"chip.setAnalog({channel}, {counts})")

    def record(self) -> None:
        self._pending.append("chip.ports.recording = true")

    def changes(self) -> list[Change]:
        changes, self._changes = self._changes, []
        return changes

    def apply(self, inputs: Sequence[Pin], levels: Levels, outputs: Sequence[Pin], cycles: int) -> Levels:
        driven, watched = [*map(self._number, inputs)], [*map(self._number, outputs)]
        batch_rows, sampled = max(1, _BATCH_CYCLES // max(1, cycles)), bytearray()
        for start in range(0, len(levels), batch_rows):
            batch = levels[start : start + batch_rows]
            digits = (batch + ord("0")).astype(np.uint8).tobytes().decode()
            arguments = driven, digits, len(batch), watched, cycles
            sampled += self._call(f"chip.apply(...{json.dumps(arguments)})").encode()
        return (np.frombuffer(sampled, np.int8) - ord("0")).reshape(len(levels), len(outputs))

    def flash(self) -> bytes:
        """Returns all of the flash, as a programmer would read it."""
        return bytes.fromhex(self._call("chip.flash.dump()"))

    def eeprom(self) -> bytes:
        """Returns all of the EEPROM, as a programmer would read it."""
        return bytes(json.loads(self._call("JSON.stringify([...chip.eeprom.memory])")))

    def load_eeprom(self, content: bytes) -> None:
        """Fills the EEPROM from its start, as a programmer would."""
        self._call(f"void chip.eeprom.memory.set({list(content)})")

    def close(self) -> None:
        self._slot = None

    def _number(self, pin: Pin) -> int:
        return 8 * self._ports.index(pin.port) + pin.bit

    def _call(self, expression: str) -> str:
        """Sends the pending settings, takes in the chip's report, and returns an expression's value."""
        if self._slot is None:
            raise InputError("this emulator has been closed.")
        script, self._pending = ";".join([*self._pending, f"chip.report({expression})"]), []
        self._report = report = msgspec.json.decode(self._slot.evaluate(script), type=_Report)
        self._received.extend(report.received)
        self._changes += [
            Change(cycle, self._pins[pad], drive) for cycle, pad, drive in report.changes if pad in self._pins
        ]
        return report.result
