"""The ways to put rows through a gate kit. Each yields blocks of answers, in row order, as they come."""

import struct
import time
from collections.abc import Iterator

import numpy as np

from nnembed.firmware.manifest import Build
from nnembed.kits.link import Link
from nnembed.kits.pads import Levels, Pads, input_levels, output_values
from nnembed.problem import Bits, row_bits

# At most 512 digits a reply: with one byte in a thousand damaged, most replies still arrive whole.
_MOST_REPLY_BITS = 2048
_FIRST_BLOCK_ROWS = 64
_MOST_PAD_ROWS = 4096
_BRISK_SECONDS = 0.25  # blocks grow only while they take less, so a slow kit is never asked for too much


def ask(link: Link, first: int, count: int, letter: str = "S") -> Bits:
    """The kit's outputs for consecutive rows: from its engine (S), or read back from its pads (F)."""
    width = len(link.identity.outputs)
    return link.request_bits(letter, struct.pack(">HH", first, count - 1), count * width).reshape(
        count, width
    )


def sweep(link: Link, letter: str = "S") -> Iterator[Bits]:
    """Every row, over the serial line."""
    total, most = 1 << len(link.identity.inputs), _MOST_REPLY_BITS // len(link.identity.outputs)
    first, size, quickest = 0, min(_FIRST_BLOCK_ROWS, most), link.round_trip
    while first < total:
        count, repeats, started = min(size, total - first), link.repeats, time.monotonic()
        block = ask(link, first, count, letter)
        seconds = time.monotonic() - started
        quickest = min(quickest or seconds, seconds)  # what the network takes, however little is asked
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


def drive(pads: Pads, build: Build, rows: Bits) -> Levels:
    """Works the input pins from outside, and gives the logical values of the output pins."""
    inputs, outputs = build.manifest.inputs, build.manifest.outputs
    # Twice the promised latency, and twice the debounce time, which a kit counts in rough milliseconds.
    debounce_ms = max(wire.debounce_ms for wire in inputs)
    settle = (
        2 * build.manifest.latency_cycles / build.board.clock_hz + (debounce_ms and debounce_ms + 2) / 500
    )
    levels = input_levels(inputs, rows)
    sampled = pads.apply([wire.pin for wire in inputs], levels, [wire.pin for wire in outputs], settle)
    return output_values(outputs, sampled)


def drive_all(pads: Pads, build: Build) -> Iterator[Levels]:
    """Every row, through the pins. The inputs are let go afterwards."""
    inputs = build.manifest.inputs
    total = 1 << len(inputs)
    first, size = 0, _FIRST_BLOCK_ROWS
    while first < total:
        started = time.monotonic()
        block = drive(pads, build, row_bits(np.arange(first, min(first + size, total)), len(inputs)))
        if time.monotonic() - started < _BRISK_SECONDS:
            size = min(2 * size, _MOST_PAD_ROWS)
        first += len(block)
        yield block
    drive(pads, build, resting_row(build)[None])


def resting_row(build: Build) -> Bits:
    """The inputs while nothing is pressed. An input that the kit does not pull counts as 0."""
    inputs = build.manifest.inputs
    return np.array([(wire.pull, wire.active) in (("up", "high"), ("down", "low")) for wire in inputs])
