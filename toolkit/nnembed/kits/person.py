"""The person who works a real kit's buttons in the guided wiring check."""

from dataclasses import dataclass
from typing import Protocol

from nnembed.firmware.manifest import Wire


@dataclass(frozen=True)
class Prompt:
    number: int  # from 1
    count: int
    inputs: tuple[Wire, ...]
    asked: tuple[bool, ...]
    pressed: tuple[str, ...]  # the buttons that make the asked row
    seen: tuple[bool, ...] | None = None


class GaveUpError(Exception):
    """The person has stopped. The rows that are left count as not answered."""


class Person(Protocol):
    def insists(self, step: Prompt, wait_seconds: float) -> bool:
        """Shows the step, waits a moment, and tells whether the person claims to be holding the asked row."""

    def sees_lit(self, output: Wire) -> bool:
        """Asks whether this output's LED is lit."""

    def tick_off(self, step: Prompt) -> None:
        """Shows that the step is over."""
