"""An emulated board, whose pads can be worked from outside. Its time passes only when it is asked to."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self

import numpy as np

from nnembed.core.errors import HaltError, InputError, choices
from nnembed.kits.pads import FLOATING, Levels, Pad, Pinout
from nnembed.kits.virtual.analyser import Analyser
from nnembed.kits.virtual.emulator import REFERENCE, emulator_of
from nnembed.kits.virtual.faults import Fault
from nnembed.kits.virtual.i2c import I2cDevice
from nnembed.kits.virtual.wires import Wires, locate_faults

_RECORDED_CYCLES = 400_000  # While pins are recorded, their changes are collected at least so often.


class VirtualBoard:
    """An emulated board that runs this `flash`. It satisfies `Pads`, and is a context manager.

    Any `faults` lie in the wires of the pinout's signals. Once its emulator has halted, the board raises
    HaltError whenever it is used, and no reset mends that.
    """

    stops_at_halt = True  # Without this, a halted board is merely dead until it is reset.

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
        self.held: dict[str, int] = {}  # Each pin that has been set from outside is now at this level.
        self.analyser = Analyser(self.emulator, self._wiring, self.held)  # Hold the lock to use this too.
        self._closed = False
        self._halt = ""
        self._attached: set[tuple[int, str]] = set()  # Each I²C device has an address, and a pin for SDA.

    @property
    def seconds(self) -> float:
        """The chip's time since power came on."""
        return self.emulator.cycles / self.board.clock_hz

    @property
    def is_closed(self) -> bool:
        """Whether the board is off for good, so that its time stands still."""
        return self._closed

    @property
    def halt(self) -> str:
        """A sentence on why the emulator cannot go on with the program, or "" while it can."""
        cause = self._halt or self.emulator.halted
        if cause and self.stops_at_halt:
            self._halt = cause
        return cause and f"the virtual {self.board.title} has halted, and can test no more: {cause}."

    def require_running(self) -> None:
        """Raises HaltError if the emulator has halted, and the board `stops_at_halt`."""
        if self.stops_at_halt and (halt := self.halt):
            raise HaltError(halt) from None

    @contextmanager
    def reporting_a_halt(self) -> Iterator[None]:
        """Ends a `with` block with HaltError if the board has halted, in place of any error that follows."""
        try:
            yield
        except Exception:
            self.require_running()
            raise
        self.require_running()

    def apply(
        self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], settle_seconds: float
    ) -> Levels:
        """Sets the inputs and samples the outputs as `Pads.apply` says, through any faults in the wires."""
        with self._checked_lock():
            self.require_running()
            if self._closed:  # A board with no power drives nothing.
                return np.full((len(levels), len(outputs)), FLOATING, np.int8)
            self._await_start()
            levels, cycles = np.asarray(levels, np.int8), round(settle_seconds * self.board.clock_hz)
            apply = self._apply_recorded if self.analyser.captures else self._apply
            sampled = apply(inputs, levels, outputs, cycles)
            self.require_running()
            return sampled

    def survey(self) -> dict[str, Pad]:
        """Returns how the chip drives and pulls each of the board's pins, by name."""
        with self._checked_lock():
            self.require_running()
            return {name: self.emulator.pad(self.board.pin(name)) for name in self.board.pins}

    @property
    def analog_channels(self) -> dict[str, int]:
        """The ADC channel of each analog pin. If the chip has an AREF pin, that maps to `REFERENCE`."""
        return {**self.board.analog, **({"AREF": REFERENCE} if self.board.chip.has_reference_pin else {})}

    def set_analog(self, volts: Mapping[str, float | None]) -> None:
        """Holds analog pins, or AREF, at these voltages until they are set again. None lets a pin go."""
        channels = self.analog_channels
        with self._checked_lock():
            for pin, voltage in volts.items():
                if pin not in channels:
                    raise InputError(f"{pin!r} is not an analog pin. {choices(pin, channels)}")
                if voltage is not None and not math.isfinite(voltage):
                    raise InputError(f"cannot hold {pin} at {voltage} volts.")
                self.emulator.set_analog(channels[pin], None if voltage is None else float(voltage))

    def attach(self, device: I2cDevice, sda: str | None = None, scl: str | None = None) -> None:
        """Wires an I²C device to two pins, by default the board's usual ones. Its address must be free."""
        usual = self.board.usual_i2c_pins or (None, None)
        sda, scl = sda or usual[0], scl or usual[1]
        if not (sda and scl):
            raise InputError(f"the {self.board.title} has no usual I²C pins. Give sda= and scl=.")
        if sda == scl:
            raise InputError(f"SDA and SCL cannot both be on {sda}.")
        if not isinstance(device, I2cDevice):
            raise InputError(f"{device!r} is not a device. Give an I2cDevice, as in I2cDevice(0x48).")
        if (device.address, sda) in self._attached:
            raise InputError(f"there is a device at the address {device.address:#04x} on {sda} already.")
        with self._checked_lock():
            self.emulator.attach(device, self.board.pin(sda), self.board.pin(scl))
        self._attached.add((device.address, sda))

    def detach_all(self) -> None:
        """Takes every I²C device off."""
        with self._checked_lock():
            self.emulator.detach_all()
        self._attached.clear()

    def let_go(self) -> None:
        """Releases every pin, and takes every voltage off."""
        self.apply(list(self.held), np.full((1, len(self.held)), FLOATING, np.int8), [], 0)
        self.set_analog(dict.fromkeys(self.analog_channels))

    def reset(self) -> None:
        """Presses the reset button."""
        with self._checked_lock():
            self.require_running()
            self.emulator.reset()

    def cut_power(self) -> None:
        """Turns the board off and on again, whatever it is doing."""
        with self._checked_lock():
            self.require_running()
            self.emulator.cut_power()

    @contextmanager
    def hurrying(self) -> Iterator[None]:
        """Lets time jump ahead whenever the program only waits, for the length of a `with` block."""
        with self.lock:
            self.emulator.hurry(not self.analyser.captures)  # Recorded edges must keep their times.
        try:
            yield
        finally:
            with self.lock:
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

    def _apply(self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], cycles: int) -> Levels:
        sampled = self._wiring.apply(inputs, levels, outputs, cycles)
        if len(levels):
            self.held.update(zip(inputs, levels[-1].tolist(), strict=True))
        return sampled

    def _apply_recorded(
        self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], cycles: int
    ) -> Levels:
        """Applies one row at a time, in short spells, so that the analyser sees each and can keep up."""
        sampled = np.empty((len(levels), len(outputs)), np.int8)
        for at, row in enumerate(levels[:, None]):
            self.analyser.collect()
            end, spell = self.emulator.cycles + cycles, 0
            while True:
                sampled[at] = self._apply(inputs, row, outputs, spell)
                self.analyser.collect()
                if (spell := min(end - self.emulator.cycles, _RECORDED_CYCLES)) <= 0:
                    break
        return sampled

    def _checked_lock(self) -> AbstractContextManager[bool]:
        """Returns the lock. A subclass may first refuse a caller that must not use the board."""
        return self.lock

    def _await_start(self) -> None:
        """Does nothing here. A subclass that knows its firmware waits until that has started."""
