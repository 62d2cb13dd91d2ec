"""The person who works a real kit's buttons in the guided wiring check."""

from dataclasses import dataclass
from typing import Protocol

from nnembed.firmware.manifest import Wire


@dataclass(frozen=True)
class Prompt:
    """One step of the guided check, which asks the person to hold a row of inputs."""

    number: int  # The first step is 1, and the last is `count`.
    count: int
    inputs: tuple[Wire, ...]
    asked: tuple[bool, ...]  # The inputs are to have these logical values.
    pressed: tuple[str, ...]  # Pressing the buttons of these names makes the asked row.
    seen: tuple[bool, ...] | None = None  # The kit last read these values on its inputs.


class GaveUpError(Exception):
    """The person has stopped. The rows that are left count as not answered."""


class Person(Protocol):
    """The user interface through which the guided check asks someone to press buttons and look at LEDs."""

    def insists(self, step: Prompt, wait_seconds: float) -> bool:
        """Shows the step, waits a moment, and tells whether the person claims to be holding the asked row."""

    def sees_lit(self, output: Wire) -> bool:
        """Asks whether this output's LED is lit."""

    def tick_off(self, step: Prompt) -> None:
        """Shows that the step is over, and whether the kit saw the row that was asked for."""
