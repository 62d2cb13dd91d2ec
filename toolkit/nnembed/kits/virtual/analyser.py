"""A logic analyser on the pins of a virtual board."""

from collections.abc import Collection, Mapping

from nnembed.core.errors import InputError
from nnembed.kits.capture import Capture
from nnembed.kits.pads import FLOATING
from nnembed.kits.virtual.emulator import Emulator
from nnembed.kits.virtual.wires import Wires


class Analyser:
    """Feeds the open `captures` with what their pins show, beyond any faults in the wires.

    A pin shows the level at which it is `held` from outside, and otherwise what the chip drives.
    """

    def __init__(self, emulator: Emulator, wires: Wires, held: Mapping[str, int]) -> None:
        self.captures: list[Capture] = []
        self._emulator, self._wires, self._held = emulator, wires, held
        self._drives: dict[str, int] = {}  # The chip drives each recorded pin like this.

    def open(self, pins: Collection[str]) -> Capture:
        """Starts a capture of these pins."""
        self.collect()
        self._record({*pins, *self._drives})
        shown = self._shown()
        self.captures.append(Capture(self._seconds, {pin: shown[pin] for pin in pins}))
        return self.captures[-1]

    def close(self, capture: Capture) -> None:
        """Ends a capture, unless it has been refused already."""
        if capture in self.captures:
            self.collect()
            self.captures.remove(capture)
            self._record_for_captures()

    def collect(self) -> None:
        """Brings the captures up to the present. Call it before a pin is held or let go, and after.

        A capture that has overflowed is ended, and raises InputError.
        """
        emulator, drives, clock_hz = self._emulator, self._drives, self._emulator.board.clock_hz
        held = {pin for pin, level in self._held.items() if level != FLOATING}
        is_faulty = bool(self._wires.faulty_outputs)
        for cycle, pin, drive in emulator.changes():
            drives[pin.name] = drive
            if is_faulty:
                self._note_all(cycle / clock_hz)
            elif pin.name not in held:
                for capture in self.captures:
                    capture.add(cycle / clock_hz, pin.name, drive)
        self._drives = {pin: emulator.pad(emulator.board.pin(pin)).drive for pin in drives}
        self._note_all(self._seconds)
        for capture in self.captures:
            if capture.refusal:
                self.captures.remove(capture)
                self._record_for_captures()
                raise InputError(capture.refusal)

    @property
    def _seconds(self) -> float:
        return self._emulator.cycles / self._emulator.board.clock_hz

    def _record_for_captures(self) -> None:
        self._record({pin for capture in self.captures for pin in capture.levels})

    def _record(self, names: set[str]) -> None:
        pins = [*map(self._emulator.board.pin, names and names.union(self._wires.faulty_outputs))]
        self._emulator.record(pins)
        self._drives = {pin.name: self._emulator.pad(pin).drive for pin in pins}

    def _shown(self) -> dict[str, int]:
        held = {pin: level for pin, level in self._held.items() if level != FLOATING}
        return self._wires.shown(self._drives) | held

    def _note_all(self, seconds: float) -> None:
        for capture in self.captures:
            capture.end = seconds
            for pin, level in self._shown().items():
                capture.add(seconds, pin, level)
