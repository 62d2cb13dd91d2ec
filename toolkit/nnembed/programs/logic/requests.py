"""The ways to put rows through a gate kit. Each yields blocks of answers, in row order, as they come."""

import math
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from nnembed.core.problem import Bits, row_bits
from nnembed.firmware.manifest import Build, Wire
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.kits.pads import BUSY_KIT_SECONDS, Levels, Pads, input_levels, output_values, resting_row

# At most 512 digits a reply: with one byte in a thousand damaged, most replies still arrive whole.
MOST_REPLY_BITS = 2048
_FIRST_BLOCK_ROWS = 16  # few enough for the slowest network
_MOST_PAD_ROWS = 4096  # so that progress is still shown
_BRISK_SECONDS = 0.25  # blocks grow only while they take less, so a slow kit is never asked for too much


def ask(link: Link, first: int, count: int, letter: str = "S") -> Bits:
    """Asks for the outputs on consecutive rows, from the kit's engine (S), pads (F) or network itself (E)."""
    width = len(link.identity.outputs)
    bits = link.request_bits(letter, struct.pack(">HH", first, count - 1), count * width)
    return bits.reshape(count, width)


def sweep(link: Link, letter: str = "S") -> Iterator[Bits]:
    """Every row, over the serial line."""
    total, most = 1 << len(link.identity.inputs), MOST_REPLY_BITS // len(link.identity.outputs)
    first, size, quickest = 0, min(_FIRST_BLOCK_ROWS, most), math.inf
    while first < total:
        count, repeats, started = min(size, total - first), link.repeats, time.monotonic()
        block = ask(link, first, count, letter)
        seconds = time.monotonic() - started
        quickest = min(quickest, seconds)  # what the network takes, however little is asked
        if link.repeats - repeats > 2:
            size = max(1, size // 2)
        elif link.repeats == repeats and seconds - quickest < _BRISK_SECONDS:
            size = min(2 * size, most)
        first += count
        yield block


def read_pads(link: Link) -> tuple[Bits, Bits]:
    """The logical values of the inputs and the outputs, now."""
    inputs, outputs = len(link.identity.inputs), len(link.identity.outputs)
    values = link.request_bits("P", b"", inputs + outputs)
    return values[:inputs], values[inputs:]


def drive_wires(
    pads: Pads, inputs: Sequence[Wire], outputs: Sequence[Wire], rows: Bits, seconds: float
) -> Levels:
    """Holds each row on the input wires for `seconds`, and returns the outputs' logical values for each."""
    input_pins, output_pins = [wire.pin for wire in inputs], [wire.pin for wire in outputs]
    return output_values(outputs, pads.apply(input_pins, input_levels(inputs, rows), output_pins, seconds))


def drive(pads: Pads, build: Build, rows: Bits, extra_seconds: float = 0.0) -> Levels:
    """Does `drive_wires` on a build's inputs and outputs. Each row gets the settling time, plus any extra."""
    seconds = build.settle_seconds + extra_seconds
    return drive_wires(pads, build.manifest.inputs, build.manifest.outputs, rows, seconds)


def drive_all(link: Link, pads: Pads, build: Build) -> Iterator[Levels]:
    """Every row, through the pins. The inputs are let go afterwards."""
    input_count, rest = len(build.manifest.inputs), resting_row(build.manifest.inputs)[None]
    # The promised latency holds with serial idle. This reply comes after those to any repeated requests.
    read_pads(link)
    # Counting upward never lets the first input go, and a short from it to an output can latch it.
    drive(pads, build, ~rest, BUSY_KIT_SECONDS)
    # Another build of the same function has made no promise, and gets as long as a few seconds in all allow.
    is_promised = link.identity.build_id == build.manifest.build_id
    extra = 0.0 if is_promised else min(BUSY_KIT_SECONDS, 5 / 2**input_count)
    first, size = 0, _FIRST_BLOCK_ROWS
    try:
        while first < 1 << input_count:
            started = time.monotonic()
            rows = np.arange(first, min(first + size, 1 << input_count))
            block = drive(pads, build, row_bits(rows, input_count), extra)
            if time.monotonic() - started < _BRISK_SECONDS:
                size = min(2 * size, _MOST_PAD_ROWS)
            first += len(block)
            yield block
    finally:
        with suppress(LinkError):  # a tester that has gone has let go anyway
            drive(pads, build, rest)
