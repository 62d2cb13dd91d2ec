"""The requests that a kit with memory answers (docs/protocol.md). Each is safe to repeat."""

import struct
from collections.abc import Callable, Sequence

import numpy as np

from nnembed.core.errors import CheckError, InputError
from nnembed.core.machine import Machine
from nnembed.kits.link.protocol import Link
from nnembed.programs.logic.requests import MOST_REPLY_BITS
from nnembed.programs.machine.behaviour import Transitions, explore

_MOST_ROWS = 128  # in one request, which the slowest network still answers in good time
_TICKS, _HOLDS = 1, 2


def start_state(link: Link) -> bytes:
    return bytes.fromhex(link.identity.fields.get("start", ""))


def present_state(link: Link) -> bytes:
    return bytes.fromhex(link.request("Q", digits=2 * len(start_state(link))))


def set_state(link: Link, state: bytes, *, ticks: bool = False, holds: bool = False) -> bytes:
    """With `ticks`, to the one after, for the inputs on the pins. `holds` stops its own clock for 2 s."""
    flags = (_TICKS if ticks else 0) | (_HOLDS if holds else 0)
    return bytes.fromhex(link.request("Z", bytes([flags]) + state, digits=2 * len(state)))


def transitions(link: Link, state: bytes, rows: range, letter: str = "T") -> Transitions:
    """Returns the next states and the outputs, from the kit's engine (T), pads (F) or network (E)."""
    width = len(link.identity.outputs)
    row_bits = width + 8 * len(state)
    at_once, blocks = max(1, min(_MOST_ROWS, MOST_REPLY_BITS // row_bits)), []
    for first in rows[::at_once]:
        count = min(at_once, rows.stop - first)
        payload = struct.pack(">HH", first, count - 1) + state
        blocks.append(link.request_bits(letter, payload, count * row_bits).reshape(count, row_bits))
    bits = np.concatenate(blocks)
    return np.packbits(bits[:, width:], axis=1), bits[:, :width]


def explore_kit(
    link: Link, like: Machine, letter: str = "T", progress: Callable[[int], None] = lambda _: None
) -> tuple[Machine, list[bytes]]:
    """All that the kit would do after a reset. `progress` is told how many states have been asked."""
    rows, asked = range(1 << len(like.inputs)), 0

    def step(states: Sequence[bytes]) -> Transitions:
        nonlocal asked
        answers = []
        for state in states:
            answers.append(transitions(link, state, rows, letter))
            progress(asked := asked + 1)
        following, outputs = zip(*answers, strict=True)
        return np.array(following), np.array(outputs)

    # The network's state is its memory, while a table numbers the states in its own way.
    start = bytes.fromhex(link.identity.fields["memory"]) if letter == "E" else start_state(link)
    try:
        return explore(like.inputs, like.outputs, start, step)
    except InputError:
        raise CheckError("the kit reaches more states than any machine may have. Flash it.") from None
