"""An emulated board, whose pads can be worked from outside. Its time passes only when it is asked to."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self

import numpy as np

from nnembed.core.errors import InputError, choices
from nnembed.kits.pads import FLOATING, Levels, Pad, Pinout
from nnembed.kits.virtual.emulator import REFERENCE, emulator_of
from nnembed.kits.virtual.faults import Fault
from nnembed.kits.virtual.wires import Wires, locate_faults


class VirtualBoard:
    """An emulated board that runs this `flash`. It satisfies `Pads`, and is a context manager.

    Any `faults` lie in the wires of the pinout's signals.
    """

    def __init__(
        self, pinout: Pinout, flash: bytes, faults: Sequence[Fault] = (), bootloader: Path | None = None
    ) -> None:
        self.pinout, self.board = pinout, pinout.board
        wiring_faults = locate_faults(faults, pinout)
        self.emulator = emulator_of(self.board.chip)(self.board, flash, bootloader)
        self.lock = threading.RLock()  # Hold this lock to use `emulator`.
        # A cable replaces this function with its own, to keep two boards in step.
        self.run: Callable[[int], None] = self.emulator.run
        self._wiring = Wires(self.emulator, wiring_faults)
        self._closed = False

    @property
    def seconds(self) -> float:
        """The chip's time since power came on."""
        return self.emulator.cycles / self.board.clock_hz

    def apply(
        self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], settle_seconds: float
    ) -> Levels:
        """Sets the inputs and samples the outputs as `Pads.apply` says, through any faults in the wires."""
        with self._checked_lock():
            if self._closed:  # A board with no power drives nothing.
                return np.full((len(levels), len(outputs)), FLOATING, np.int8)
            self._await_start()
            cycles = round(settle_seconds * self.board.clock_hz)
            return self._wiring.apply(inputs, np.asarray(levels, np.int8), outputs, cycles)

    def survey(self) -> dict[str, Pad]:
        """Returns how the chip drives and pulls each of the board's pins, by name."""
        with self._checked_lock():
            return {name: self.emulator.pad(self.board.pin(name)) for name in self.board.pins}

    def set_analog(self, volts: Mapping[str, float | None]) -> None:
        """Holds analog pins, or AREF, at these voltages until they are set again. None lets a pin go."""
        channels = {**self.board.analog, "AREF": REFERENCE}
        with self._checked_lock():
            for pin, voltage in volts.items():
                if pin not in channels:
                    raise InputError(f"{pin!r} is not an analog pin. {choices(pin, channels)}")
                if voltage is not None and not math.isfinite(voltage):
                    raise InputError(f"cannot hold {pin} at {voltage} volts.")
                self.emulator.set_analog(channels[pin], None if voltage is None else float(voltage))

    def reset(self) -> None:
        """Presses the reset button."""
        with self._checked_lock():
            self.emulator.reset()

    def cut_power(self) -> None:
        """Turns the board off and on again, whatever it is doing."""
        with self._checked_lock():
            self.emulator.cut_power()

    @contextmanager
    def hurrying(self) -> Iterator[None]:
        """Lets time jump ahead whenever the program only waits, for the length of a `with` block."""
        self.emulator.hurry(True)
        try:
            yield
        finally:
            self.emulator.hurry(False)

    def close(self) -> None:
        """Turns the board off for good, and frees its emulator."""
        with self.lock:
            self._closed = True
            self.emulator.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked_lock(self) -> AbstractContextManager[bool]:
        """Returns the lock. A subclass may first refuse a caller that must not use the board."""
        return self.lock

    def _await_start(self) -> None:
        """Does nothing here. A subclass that knows its firmware waits until that has started."""
