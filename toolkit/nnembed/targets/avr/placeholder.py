"""Makes and reads the placeholder, which stands at the start of an Arduino's flash during a write."""

import re
from collections.abc import Sequence

from nnembed.kits.batch.rewiring import pins_in

# This is `rjmp .` at the reset vector, and at the next, where one build of Optiboot jumps.
SPIN = b"\xff\xcf" * 4
_UNFINISHED = SPIN + b"nnembed unfinished in="
_LISTING = re.compile(re.escape(_UNFINISHED) + rb"([ -~]*)\0([0-9a-f]*)")
UNKNOWN_PIN = "?"
_PLACEHOLDER_BYTES = 512  # This covers the first two pages on any chip.


def placeholder_page(inputs: Sequence[str], size: int, code: bytes = b"", mark: str = "") -> bytes:
    """Returns a page of `size` bytes that runs any `code`, then idles, and lists the kit's input pins.

    A kit that is pulled out then runs no half-written code, and takes its wiring along to any computer. The
    `mark` leads the computer that was writing it to its record of the kit.
    """
    pins = list(inputs)
    while len(page := code + _UNFINISHED + f"{','.join(pins)}\0{mark}".encode()) > size:
        pins[-2:] = [UNKNOWN_PIN]
    return page.ljust(size, b"\xff")


def unfinished_inputs(flash: bytes) -> list[str] | None:
    """Returns the input pins that a placeholder lists, or None if the flash does not begin with one."""
    match = _LISTING.search(flash[:_PLACEHOLDER_BYTES])
    return pins_in(match[1]) if match else None


def unfinished_mark(flash: bytes) -> str:
    """Returns the mark in a placeholder, or "" if there is none, as in those of earlier releases."""
    match = _LISTING.search(flash[:_PLACEHOLDER_BYTES])
    return match[2].decode() if match else ""
