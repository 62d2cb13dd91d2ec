"""Puts rows of inputs through a kit whose signals are bits, over serial or at its pins."""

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

# A reply has at most 512 hex digits. If one byte in a thousand is damaged, most replies still arrive whole.
MOST_REPLY_BITS = 2048
_FIRST_BLOCK_ROWS = 16  # The slowest network answers so many rows in good time.
_MOST_PAD_ROWS = 4096  # A larger block would keep progress from being shown.
# Blocks grow only while they take less than this, so a slow kit is never asked for too much.
_BRISK_SECONDS = 0.25


def ask(link: Link, first: int, count: int, letter: str = "S") -> Bits:
    """Asks the kit for its outputs on `count` rows, from row number `first` on, and returns rows × outputs.

    `letter` chooses what answers: the kit's engine (S), its output pads (F) or the network itself (E).
    """
    width = len(link.identity.outputs)
    bits = link.request_bits(letter, struct.pack(">HH", first, count - 1), count * width)
    return bits.reshape(count, width)


def sweep(link: Link, letter: str = "S") -> Iterator[Bits]:
    """Asks for every row over serial, as `ask` does, and yields the outputs in blocks, in the rows' order.

    The blocks grow while the kit answers quickly, and shrink if requests have to be repeated.
    """
    total, most = 1 << len(link.identity.inputs), MOST_REPLY_BITS // len(link.identity.outputs)
    first, size, quickest = 0, min(_FIRST_BLOCK_ROWS, most), math.inf
    while first < total:
        count, repeats, started = min(size, total - first), link.repeats, time.monotonic()
        block = ask(link, first, count, letter)
        seconds = time.monotonic() - started
        quickest = min(quickest, seconds)  # The network takes so long, however little is asked.
        if link.repeats - repeats > 2:
            size = max(1, size // 2)
        elif link.repeats == repeats and seconds - quickest < _BRISK_SECONDS:
            size = min(2 * size, most)
        first += count
        yield block


def read_pads(link: Link) -> tuple[Bits, Bits]:
    """Asks the kit for the logical values that are now on its input pins and on its output pins."""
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
    """Holds each row on a build's input pins, and returns the outputs' logical values for each.

    Each row is held for the build's settling time plus `extra_seconds`.
    """
    seconds = build.settle_seconds + extra_seconds
    return drive_wires(pads, build.manifest.inputs, build.manifest.outputs, rows, seconds)


def drive_all(link: Link, pads: Pads, build: Build) -> Iterator[Levels]:
    """Drives every row onto the input pins, and yields the outputs in blocks. The inputs are then let go."""
    input_count, rest = len(build.manifest.inputs), resting_row(build.manifest.inputs)[None]
    # The promised latency holds only while serial is idle. This reply follows those to any repeated requests.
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
        # A tester that was unplugged has let go anyway.
        with suppress(LinkError):
            drive(pads, build, rest)
