"""Keeps last week's button from meeting this week's output, which would be a short circuit."""

import re
from collections.abc import Iterable, Sequence

from nnembed.core.board import Board
from nnembed.core.errors import CheckError
from nnembed.kits.link.identity import Identity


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
    return [wire.pin for wire in (*identity.inputs, *identity.controls)]


def stored_pins(flash: bytes) -> tuple[list[str], list[str]]:
    """The inputs and outputs in the identity of a program that is not running, if it has one."""
    match = re.search(rb" holds=\d+ in=([!-~]*) out=([!-~]*)(?: controls=([!-~]*))?", flash)
    return (pins_in(match[1]) + pins_in(match[3] or b""), pins_in(match[2])) if match else ([], [])


def pins_in(field: bytes) -> list[str]:
    return [wire.partition("/")[0] for wire in field.decode().split(",") if wire]
