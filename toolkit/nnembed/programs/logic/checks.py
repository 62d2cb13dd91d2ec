"""Decides which checks of its pins a kit of gates or a machine gets, and in which order."""

from abc import ABC, abstractmethod
from typing import Generic

from nnembed.core.model import AnyModel
from nnembed.firmware.manifest import Build
from nnembed.kits.pads import FROM_OUTSIDE, Pads
from nnembed.kits.person import Person
from nnembed.kits.result import CheckName
from nnembed.kits.verify import Trial


class LogicChecks(ABC, Generic[AnyModel]):
    """Runs the checks of one kit. Each adds its result to the trial, even if the kit falls silent."""

    def __init__(self, trial: Trial[AnyModel]) -> None:
        self._trial, self._link = trial, trial.link

    def pins_and_wiring(self) -> None:
        """Runs the pins and wiring checks that the trial asks for, if the kit has the build's pins."""
        trial, build = self._trial, self._trial.build
        if not (build and trial.has_same_pins):
            return
        if trial.pads:
            self.from_outside(build, trial.pads, "pins", FROM_OUTSIDE)
        elif trial.pins:
            self.from_inside(build)
        if trial.tester:
            method = "wires worked by a tester board, to which a cut output wire reads high"
            self.from_outside(build, trial.tester, "wiring", method)
        if trial.person:
            self.by_hand(build, trial.person)

    @abstractmethod
    def from_outside(self, build: Build, pads: Pads, name: CheckName, method: str) -> None:
        """Adds a check in which `pads` drive the kit's input pins and read its output pins."""

    @abstractmethod
    def from_inside(self, build: Build) -> None:
        """Adds the pins check that the chip can do by itself, with nothing attached."""

    @abstractmethod
    def by_hand(self, build: Build, person: Person) -> None:
        """Adds the wiring check in which a person works the buttons and reads the LEDs."""
