"""The one interface to an emulated board: its clock, its serial port and its pads, all seen from outside."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnembed.core.board import Board, Pin
from nnembed.core.chip import Chip
from nnembed.core.errors import InputError
from nnembed.kits.pads import FLOATING, Levels, Pad

EMPTY_LOOP = "it is caught in an empty endless loop, or main has returned"


class Conduct(NamedTuple):
    """What an emulator knows of a program, beyond its pads. It explains a failure, but decides none."""

    restarts: int = 0  # by the program itself, or by its watchdog
    stopped: str = ""  # why it will do no more
    has_read_pins: bool = True


class Change(NamedTuple):
    """The chip began to drive a pad to a level, or let it go (FLOATING)."""

    cycle: int
    pin: Pin
    drive: int


class Emulator(ABC):
    """A board that has just been powered. Time passes only in `run` and `apply`. Not for two threads at once.

    A pad reads as it is held from outside, which overpowers the chip as a short to a rail would. Otherwise it
    reads as the chip drives or pulls it. Left to float, it flickers.
    """

    is_foreign = False  # set for firmware that nnembed did not write

    def __init__(self, board: Board, flash: bytes, bootloader: Path | None = None) -> None:
        """`flash` is what lies at the start of its flash."""
        self.board = board

    @staticmethod
    def prepare() -> object:
        """Begins in the background whatever making one would have to wait for."""
        return None

    @property
    @abstractmethod
    def cycles(self) -> int:
        """Of the board's clock, since power came on. A reset does not restart the count."""

    @property
    @abstractmethod
    def busy_cycles(self) -> int:
        """For how many cycles after its last traffic the chip may yet act by itself, as things stand."""

    @property
    def is_drive(self) -> bool:
        """Whether its line now leads to a bootloader's USB drive, and not to a serial port."""
        return False

    @property
    def conduct(self) -> Conduct:
        return Conduct()

    def hurry(self, is_on: bool) -> None:  # noqa: B027
        """Lets time jump ahead while the program only waits. Its waits may then end up to 1 ms late."""

    def is_busy(self) -> bool:
        """Tells whether the program is at work, on a chip that is emulated far slower than it runs.

        A program that only waits is not. Finding out may let a fraction of a millisecond pass.
        """
        return False

    @abstractmethod
    def run(self, cycles: int) -> None:
        """Runs whole instructions until at least so many cycles have passed."""

    @abstractmethod
    def reset(self) -> None:
        """Pulses the reset pin. Flash, EEPROM and whatever is driven from outside stay as they are."""

    def cut_power(self) -> None:
        """Turns the power off and on. RAM is lost, and a write to EEPROM or flash is left half done."""
        self.reset()

    def wear(self) -> int:
        """The most times that the program has erased any one cell of the memory that it keeps data in."""
        return 0

    @abstractmethod
    def set_line(self, baud: int, dtr: bool) -> None:
        """The host's side of the serial port, at first 115200 with DTR off.

        An Arduino resets when DTR comes on. A Pico sends nothing while it is off. A `baud` of 0 stands for
        the chip's own rate. DTR comes on for a new client, so bytes that are still queued are dropped.
        """

    @abstractmethod
    def send(self, data: bytes) -> None:
        """Queues bytes for the chip, which arrive as fast as the line carries them."""

    @abstractmethod
    def receive(self) -> bytes:
        """What the chip has sent since the last call."""

    @abstractmethod
    def drive(self, pin: Pin, level: int) -> None:
        """Holds a pad LOW or HIGH from outside, or lets it go (FLOATING)."""

    def wire_input(self, pin: Pin) -> None:  # noqa: B027
        """Lets a button on the pad overrule whatever else the board joins to it, such as its serial line."""

    @abstractmethod
    def pad(self, pin: Pin) -> Pad: ...

    @abstractmethod
    def set_analog(self, channel: int, counts: int) -> None:
        """Applies the voltage that the ADC converts to `counts`."""

    @abstractmethod
    def record(self) -> None:
        """Starts to note every `Change`, on all of the board's pins."""

    @abstractmethod
    def changes(self) -> list[Change]:
        """Those noted since the last call, oldest first. `cycle` is when the instruction's effect shows."""

    def apply(self, inputs: Sequence[Pin], levels: Levels, outputs: Sequence[Pin], cycles: int) -> Levels:
        """For each row of `levels`: drives the inputs, runs, and notes how the chip drives the outputs."""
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
