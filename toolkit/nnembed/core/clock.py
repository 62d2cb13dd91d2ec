"""Reads the setting that says what makes a network with memory tick."""

import re

from nnembed.core.errors import InputError

CLOCK = "clock"  # The clock's wire has this name.
BUTTON, EDGE = "button", "edge"
LEAST_HERTZ, MOST_HERTZ = 0.001, 400.0  # The firmware counts in milliseconds.


def hertz_of(clock: str) -> float | None:
    """Returns the rate of a clock such as "2Hz", or None for one on a pin. Any other raises InputError."""
    if clock in (BUTTON, EDGE):
        return None
    if (hertz := _written_hertz(clock)) is None:
        raise InputError(f"the clock cannot be {clock!r}. Choose button, edge, or a rate such as 2Hz.")
    if not LEAST_HERTZ <= hertz <= MOST_HERTZ:
        raise InputError(
            f"the chip's own clock runs at {LEAST_HERTZ:g} to {MOST_HERTZ:g} Hz. For more, use --clock edge."
        )
    return hertz


def plain_clock(text: str) -> str:
    """Returns a clock's usual spelling, as in "button" and "2Hz". Raises InputError if it is no clock."""
    word = text.strip().lower()
    return word if (hertz := hertz_of(word)) is None else f"{hertz:g}Hz"


def step_hertz(clock: str) -> float:
    """Returns the rate of a spiking network's clock, or raises InputError. Only its board limits the rate."""
    if (hertz := _written_hertz(clock)) is None or hertz < LEAST_HERTZ:
        raise InputError(
            f"a spiking network's clock cannot be {clock!r}. "
            f"Give a rate of {LEAST_HERTZ:g} Hz or more, such as 200Hz or 1kHz."
        )
    return hertz


def _written_hertz(clock: str) -> float | None:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9}) ?(k?)hz", clock, re.IGNORECASE)
    return float(found[1]) * (1000 if found[2] else 1) if found else None
