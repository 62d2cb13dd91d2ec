"""What a test has recorded at a kit's pins: the edges, their frequency and duty, and a VCD file of them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from heapq import merge
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnembed.core.errors import InputError, choices
from nnembed.core.stamps import blank_stamp, check_replaceable, stamped
from nnembed.core.writing import write_whole
from nnembed.firmware.c_text import identifiers
from nnembed.kits.capture import Capture, too_fast
from nnembed.kits.pads import FLOATING, Levels

_LEAST_STEPS = 10  # A pulse is measured only if it lasts for so many steps of the capture's resolution.


class Channel(NamedTuple):
    """Says where a signal or a pin is recorded, and what each level there stands for."""

    pin: str
    values: tuple[int, int, int] = (0, 1, FLOATING)  # These are for LOW, HIGH and FLOATING.


class PinEdge(NamedTuple):
    """Records that a signal or a pin took a value, at the kit's time. None stands for not driven."""

    seconds: float
    name: str
    value: int | None


@dataclass(frozen=True)
class Measurement:
    """The frequency, the duty and the pulses of one signal or pin."""

    frequency: float  # This is the mean of the whole periods, in Hz. It is 0 if there was none.
    # This share of the whole periods was spent at 1 or, with none, this share of the time since the pin was
    # first driven. It is None if the pin was not driven throughout that time.
    duty: float | None
    periods: int
    high_widths: tuple[float, ...] = field(repr=False)  # Each whole pulse at 1 lasted for so many seconds.
    low_widths: tuple[float, ...] = field(repr=False)


class Waveform:
    """The values of some signals or pins over time. `kit.record` makes one, and fills it as time passes."""

    def __init__(self, capture: Capture, channels: Mapping[str, Channel]) -> None:
        self._capture, self._channels = capture, channels

    @property
    def start(self) -> float:
        """The kit's time when the recording began."""
        return self._capture.start

    @property
    def end(self) -> float:
        """The kit's time up to which the recording reaches."""
        return self._capture.end

    @property
    def edges(self) -> list[PinEdge]:
        """Every change, oldest first. The values at the start are not among them, but in `first_values`."""
        names = list(self._channels)
        return [PinEdge(seconds, names[at], _or_none(value)) for seconds, at, value in self._changes()]

    @property
    def first_values(self) -> dict[str, int | None]:
        """The value of each signal or pin when the recording began."""
        return {name: _or_none(int(self._steps(name)[1][0])) for name in self._channels}

    def measure(self, name: str) -> Measurement:
        """Measures one of the recorded signals or pins over the whole recording."""
        times, values = self._steps(name)
        widths, levels = np.diff(times)[1:], values[1:-1]  # The pulses at the two ends are cut off.
        if (widths < (least := _LEAST_STEPS * self._capture.resolution)).any():
            raise InputError(too_fast(name, least))
        if values[0] == FLOATING and len(values) > 1:  # The program had not yet set the pin up.
            times, values = times[1:], values[1:]
        # A period runs between edges of one kind: the commonest, or else the first.
        kinds = 3 * values[:-1] + values[1:]
        usual = [kind for kind, _ in Counter(kinds.tolist()).most_common(1)]
        marks = np.flatnonzero(np.isin(kinds, usual)) + 1
        if periods := max(len(marks) - 1, 0):
            times, values = times[marks[0] : marks[-1] + 1], values[marks[0] : marks[-1]]
        else:
            times = np.append(times, self.end)
        span = float(times[-1] - times[0])
        duty = float(np.diff(times)[values == 1].sum() / span if len(values) > 1 else values[0])
        highs, lows = (tuple(widths[levels == value].tolist()) for value in (1, 0))
        return Measurement(
            periods / span if periods else 0.0, None if FLOATING in values else duty, periods, highs, lows
        )

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes a value change dump (IEEE 1364), which GTKWave and PulseView read, and returns its path.

        It replaces only a file that it wrote itself, and that has not been edited.
        """
        path, first = Path(path), [int(self._steps(name)[1][0]) for name in self._channels]
        check_replaceable(path, "edges", "a recording of pins")
        lines = [f"$version {blank_stamp('edges')} $end", "$timescale 1 ns $end", "$scope module kit $end"]
        lines += (
            f"$var wire 1 s{at} {name} $end" for at, name in enumerate(identifiers(self._channels).values())
        )
        written = round(self.start * 1e9)
        lines += ["$upscope $end", "$enddefinitions $end", f"#{written}", "$dumpvars"]
        lines += [*(f"{'01z'[value]}s{at}" for at, value in enumerate(first)), "$end"]
        for seconds, at, value in self._changes():
            if (moment := round(seconds * 1e9)) > written:
                lines.append(f"#{(written := moment)}")
            lines.append(f"{'01z'[value]}s{at}")
        if (moment := round(self.end * 1e9)) > written:
            lines.append(f"#{moment}")
        write_whole(path, stamped("\n".join([*lines, ""]).encode()))
        return path

    def _changes(self) -> Iterator[tuple[float, int, int]]:
        """Yields the time, the channel's position and the value of each change, oldest first."""
        steps = enumerate(map(self._steps, self._channels))
        return merge(
            *(zip(times[1:].tolist(), repeat(at), values[1:].tolist()) for at, (times, values) in steps)
        )

    def _steps(self, name: str) -> tuple[NDArray[np.float64], Levels]:
        """Returns the times at which a channel took its values, and those values, from the start on."""
        if self._capture.refusal:
            raise InputError(self._capture.refusal)
        if name not in self._channels:
            raise InputError(f"{name!r} was not recorded. {choices(name, self._channels)}")
        pin, meanings = self._channels[name]
        values = np.array(meanings, np.int8)[np.array(self._capture.levels[pin])]
        is_new = np.append(True, values[1:] != values[:-1])
        return np.array(self._capture.times[pin])[is_new], values[is_new]


def _or_none(value: int) -> int | None:
    return None if value == FLOATING else value
