"""The one interface to an emulated board: its clock, its serial port and its pads, all seen from outside."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnembed.core.board import Board, Pin
from nnembed.core.chip import Chip
from nnembed.core.errors import InputError
from nnembed.kits.pads import FLOATING, Levels, Pad
from nnembed.kits.virtual.i2c import I2cDevice

EMPTY_LOOP = "it is caught in an empty endless loop, or main has returned"
REFERENCE = -1  # This stands for the AREF pin among the analog channels.


class Conduct(NamedTuple):
    """What an emulator knows of a program, beyond its pads. It explains a failure, but decides none."""

    restarts: int = 0  # The program, or its watchdog, has restarted the chip so often.
    stopped: str = ""  # This says why the program will do no more, if it has stopped.
    has_read_pins: bool = True


class Change(NamedTuple):
    """Records that the chip began to drive a pad to a level, or let it go (FLOATING)."""

    cycle: int
    pin: Pin
    drive: int


class Emulator(ABC):
    """Emulates a board from the moment that power comes on. Time passes only in `run` and `apply`.

    Only one thread may use it at a time.

    A pad reads as it is held from outside, which overpowers the chip as a short to a rail would. Otherwise it
    reads as the chip drives or pulls it. Left to float, it flickers.
    """

    is_foreign = False  # `mark_foreign` sets this.

    def __init__(self, board: Board, flash: bytes, bootloader: Path | None = None) -> None:
        """Powers a board whose flash memory starts with the bytes in `flash`."""
        self.board = board

    @classmethod
    def prepare(cls) -> object:
        """Starts in the background any slow set-up that creating an emulator would have to wait for."""
        return None

    @property
    @abstractmethod
    def cycles(self) -> int:
        """The number of clock cycles since power came on. A reset does not restart the count."""

    @property
    @abstractmethod
    def busy_cycles(self) -> int:
        """The number of cycles after its last serial traffic in which the chip may yet act by itself."""

    @property
    def worked_cycles(self) -> int:
        """The number of cycles that were costly to emulate, because they could not be skipped.

        It stays 0 on a chip that is emulated faster than it runs.
        """
        return 0

    @property
    def halted(self) -> str:
        """Why the emulator cannot go on with the program, as a clause, or "" while it can.

        The program has used a part that is not emulated, or has made the chip halt. A reset clears it.
        """
        return ""

    @property
    def is_drive(self) -> bool:
        """Whether its line now leads to a bootloader's USB drive, and not to a serial port."""
        return False

    @property
    def conduct(self) -> Conduct:
        """What the emulator has noticed of the program so far, such as restarts."""
        return Conduct()

    def hurry(self, is_on: bool) -> None:  # noqa: B027
        """Lets time jump ahead while the program only waits. Its waits may then end up to 1 ms late."""

    def mark_foreign(self) -> None:
        """Notes that nnembed did not write the firmware, so that nothing is assumed about it."""
        self.is_foreign = True

    @abstractmethod
    def run(self, cycles: int) -> None:
        """Runs whole instructions until at least so many cycles have passed."""

    def run_to_line_end(self, cycles: int) -> None:
        """Runs for so many cycles, or may stop once the chip has sent the end of a line. It may `hurry`."""
        self.run(cycles)

    @abstractmethod
    def reset(self) -> None:
        """Pulses the reset pin. Flash, EEPROM and whatever is driven from outside stay as they are."""

    def cut_power(self) -> None:
        """Turns the power off and on. RAM is lost, and a write to EEPROM or flash is left half done."""
        self.reset()

    def wear(self) -> int:
        """Returns the most times that the program has erased any one cell of the memory for its data."""
        return 0

    @abstractmethod
    def set_line(self, baud: int, dtr: bool) -> None:
        """Sets the host's side of the serial port, which starts at 115200 baud with DTR off.

        An Arduino resets when DTR comes on. A Pico sends nothing while it is off. A `baud` of 0 stands for
        the chip's own rate. DTR comes on for a new client, so bytes that are still queued are dropped.
        """

    @abstractmethod
    def send(self, data: bytes) -> None:
        """Queues bytes for the chip, which arrive as fast as the line carries them."""

    @abstractmethod
    def receive(self) -> bytes:
        """Returns the bytes that the chip has sent since the last call."""

    @abstractmethod
    def drive(self, pin: Pin, level: int) -> None:
        """Holds a pad LOW or HIGH from outside, or lets it go (FLOATING)."""

    @abstractmethod
    def pad(self, pin: Pin) -> Pad:
        """Returns how the chip is driving and pulling this pin."""

    @abstractmethod
    def set_analog(self, channel: int, volts: float | None) -> None:
        """Holds the pin of an ADC channel, or REFERENCE, at a voltage. None lets it go."""

    def conversions(self, goes_on: bool = True) -> list[int]:
        """Returns the cycle of each of the ADC's conversions since the last call, if that had `goes_on`."""
        raise InputError(f"the emulator of the {self.board.chip.name} does not time its ADC.")

    def pin_reads(self, goes_on: bool = True) -> list[int]:
        """Returns the cycle of each reading of a port of pins since the last call, if that had `goes_on`."""
        raise InputError(f"the emulator of the {self.board.chip.name} does not time the reading of pins.")

    def attach(self, device: I2cDevice, sda: Pin, scl: Pin) -> None:
        """Wires an I²C device, with its pull-up resistors, to two pins."""
        raise InputError(f"the emulator of the {self.board.chip.name} takes no I²C devices.")

    def detach_all(self) -> None:  # noqa: B027
        """Takes every I²C device off."""

    @abstractmethod
    def record(self, pins: Iterable[Pin] | None = None) -> None:
        """Notes every `Change` of these pins from now on, and of no others. By default it takes all pins."""

    @abstractmethod
    def changes(self) -> list[Change]:
        """Returns the changes noted since the last call, oldest first. Each `cycle` is when the pad moved."""

    def apply(self, inputs: Sequence[Pin], levels: Levels, outputs: Sequence[Pin], cycles: int) -> Levels:
        """Drives the inputs with each row of `levels` for `cycles`, and returns the outputs after each."""
        sampled = np.full((len(levels), len(outputs)), FLOATING, np.int8)
        for at, row in enumerate(levels.tolist()):
            for pin, level in zip(inputs, row, strict=True):
                self.drive(pin, level)
            self.run(cycles)
            sampled[at] = [self.pad(pin).drive for pin in outputs]
        return sampled

    def close(self) -> None:  # noqa: B027
        """Frees whatever the garbage collector would not."""


def emulator_of(chip: Chip) -> type[Emulator]:
    """Returns the class that emulates this chip, or raises InputError if the chip has none."""
    emulator: type[Emulator] | None = getattr(chip, "emulator", None)
    if not emulator:
        raise InputError(f"nnembed has no emulator for the {chip.name}. Use a real kit.")
    return emulator
