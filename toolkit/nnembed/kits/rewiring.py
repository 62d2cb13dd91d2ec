"""Keeps last week's button from meeting this week's output, which would be a short circuit."""

import re
from collections.abc import Iterable, Sequence

from nnembed.errors import CheckError
from nnembed.firmware.board import Board
from nnembed.kits.identity import Identity

SPIN = b"\xff\xcf" * 4  # `rjmp .` at the reset vector, and at the next, where one build of Optiboot jumps
_UNFINISHED = SPIN + b"nnembed unfinished in="
UNKNOWN_PIN = "?"
_PLACEHOLDER_BYTES = 512  # the first two pages, on any chip


def guard_inputs(present_inputs: Iterable[str], new_outputs: Sequence[str], board: Board) -> None:
    """A pin that this board does not know by name may be any pin."""
    known = {*board.pins, *board.analog}
    at_risk = [pin for pin in present_inputs if pin in new_outputs or (new_outputs and pin not in known)]
    if at_risk:
        raise CheckError(
            f"an input would become an output: {', '.join(at_risk)}. A button or sensor there would "
            "short it, so nothing was written. Move the wires, then add --rewired."
        )


def input_pins(identity: Identity) -> list[str]:
    return [wire.pin for wire in identity.inputs]


def placeholder_page(inputs: Sequence[str], size: int, code: bytes = b"") -> bytes:
    """An Arduino's first page while the rest is being written: any `code`, and then an idle loop.

    A kit that is pulled out then runs no half-written code, and takes its wiring along to any computer.
    """
    pins = list(inputs)
    while len(page := code + _UNFINISHED + ",".join(pins).encode()) >= size:
        pins[-2:] = [UNKNOWN_PIN]
    return page.ljust(size, b"\0")


def unfinished_inputs(flash: bytes) -> list[str] | None:
    """What a placeholder says, or None if the flash does not begin with one."""
    match = re.search(re.escape(_UNFINISHED) + rb"([ -~]*)\0", flash[:_PLACEHOLDER_BYTES])
    return _pins(match[1]) if match else None


def stored_pins(flash: bytes) -> tuple[list[str], list[str]]:
    """The inputs and outputs in the identity of a program that is not running, if it has one."""
    match = re.search(rb" holds=\d+ in=([!-~]*) out=([!-~]*)", flash)
    return (_pins(match[1]), _pins(match[2])) if match else ([], [])


def _pins(field: bytes) -> list[str]:
    return [wire.partition("/")[0] for wire in field.decode().split(",") if wire]
