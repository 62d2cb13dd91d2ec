"""Sends the requests that a kit with memory answers (docs/protocol.md). Each is safe to repeat."""

import struct
from collections.abc import Callable, Sequence

import numpy as np

from nnembed.core.errors import CheckError
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.kits.link.protocol import Link
from nnembed.programs.logic.requests import MOST_REPLY_BITS
from nnembed.programs.machine.behaviour import Listing, explore
from nnembed.programs.machine.stepper import Transitions

_MOST_ROWS = 128  # The slowest network still answers so many rows in good time.
_TICKS, _HOLDS = 1, 2  # These are the flags of the request Z.


def start_state(link: Link) -> bytes:
    """Returns the kit's state after a reset, as its handshake gives it."""
    return bytes.fromhex(link.identity.fields.get("start", ""))


def present_state(link: Link) -> bytes:
    """Asks the kit for the state that it is in now."""
    return bytes.fromhex(link.request("Q", digits=2 * len(start_state(link))))


def set_state(link: Link, state: bytes, *, ticks: bool = False, holds: bool = False) -> bytes:
    """Puts the kit in `state`, and returns the state that it is then in.

    With `ticks`, it also ticks once, with the inputs on its pins. `holds` stops its own clock for 2 s.
    """
    flags = (_TICKS if ticks else 0) | (_HOLDS if holds else 0)
    return bytes.fromhex(link.request("Z", bytes([flags]) + state, digits=2 * len(state)))


def transitions(link: Link, state: bytes, rows: range, letter: str = "T") -> Transitions:
    """Asks the kit for the next state and the outputs on each row in `state`. Its own state is left alone.

    `letter` chooses what answers: the kit's engine (T), its output pads (F) or the network itself (E).
    """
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
) -> Listing:
    """Asks for every transition that the kit can reach, and returns that machine and each state's bytes.

    The signals are named as in `like`, and `letter` is as for `transitions`. `progress` is told how many
    states have been asked. Raises CheckError if the kit has more states than a machine may have.
    """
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
    if not (listing := explore(like.inputs, like.outputs, start, step)):
        raise CheckError(
            "the kit reaches more states than can be listed, and so runs another machine. Flash it."
        )
    return listing


def holds_memory_of(link: Link, model: MachineModel) -> bool:
    """Tells whether the kit's state is a network's stored values, and as many as the model has."""
    return link.identity.fields.get("copies") != "2" and len(start_state(link)) == len(model.memory)
