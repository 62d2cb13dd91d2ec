"""What replaces the program of one kit. Each chip names its own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from nnembed.core.board import Board
from nnembed.core.chip import Chip
from nnembed.kits.batch.job import Job
from nnembed.kits.link.protocol import Link
from nnembed.kits.link.serial_port import SerialPort


class Flasher(ABC):
    """`port` is open, or None for a kit that is a drive. `likely` is the board, if that is known."""

    def __init__(self, job: Job, port: SerialPort | None, likely: Board | None) -> None:
        self.job, self.port, self.likely = job, port, likely

    def greet(self) -> Link | None:
        """A link to the kit's present firmware, if that is nnembed's."""
        return self.job.greet(self.port) if self.port else None

    @abstractmethod
    def inspect(self) -> Chip:
        """Finds out which chip the kit has, with no help from its firmware."""

    @abstractmethod
    def write(self, flash: bytes, outputs: Sequence[str], board: Board) -> SerialPort:
        """Saves what is not nnembed's, replaces it, and gives the port that the kit is then on.

        It refuses, with the kit unchanged, if an input of the present program is among `outputs`.
        """

    def restore(self, flash: bytes, outputs: Sequence[str], board: Board) -> None:
        """As `write`, for a program that may be anybody's."""
        self.write(flash, outputs, board)
