"""Sends a kit the requests that a classifier of windows answers. docs/protocol.md describes them."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnembed.core.problem import Integers
from nnembed.core.window_model import UNSURE, WindowModel
from nnembed.firmware.manifest import Wire
from nnembed.kits.link.protocol import Link, LinkError

_NO_CLASS = 0xFF
_TRIES = 3  # A window is sent so often to a kit that forgets it.


class SensorState(IntEnum):
    """What a kit knows of its sensor. The numbers are those of sensor.h."""

    OK, MISSING, OTHER_PART, BUS_STUCK, WAKING = range(5)


def bus_troubles(title: str, lines: Sequence[Wire]) -> dict[SensorState, str]:
    """Returns a sentence for each state in which the sensor of this title, on these lines, gives no rows."""
    sda, scl = (wire.pin for wire in lines)
    return {
        SensorState.MISSING: f"The {title} does not answer. Check its power, SDA on {sda} and SCL on {scl}.",
        SensorState.OTHER_PART: f"Another part answers in place of the {title}. Check --sensor.",
        SensorState.BUS_STUCK: f"The I2C bus is stuck: something holds SDA ({sda}) or SCL ({scl}) low.",
        SensorState.WAKING: f"The {title} is starting up.",
    }


class Status(NamedTuple):
    """What a kit says of its live rows. The three counts run from its start, and wrap at 16 bits."""

    sensor: SensorState
    lost: int
    rows: int
    windows: int
    last_row: Integers
    chosen: int | None  # This is the last window's class, or UNSURE. It is None until a window is full.
    scores: Integers


class WindowVerdict(NamedTuple):
    """What a kit has made of one window."""

    features: Integers  # These are the scaled bytes that its network reads.
    chosen: int
    scores: Integers


def class_of(number: int) -> int:
    """Turns the number that a kit sends for a class into an index, or UNSURE."""
    return UNSURE if number == _NO_CLASS else int(number)


def read_status(link: Link, model: WindowModel) -> Status:
    """Asks the kit about its sensor and its live windows."""
    counts = [("sensor", "u1"), ("counts", ">u2", (3,)), ("row", ">i2", (len(model.window.axes),))]
    reply = link.request_record("S", b"", np.dtype([*counts, ("is_full", "u1"), *_verdict_fields(model)]))
    lost, rows, windows = reply["counts"].tolist()
    chosen = class_of(reply["chosen"]) if reply["is_full"] else None
    row, scores = (reply[name].astype(np.int64) for name in ("row", "scores"))
    return Status(SensorState(reply["sensor"]), lost, rows, windows, row, chosen, scores)


def classify(link: Link, model: WindowModel, counts: NDArray[np.int16]) -> WindowVerdict:
    """Sends the kit one window of counts, as rows × axes, and returns its verdict. The pins are left alone.

    A kit that is reset on the way forgets the window, which is then sent again.
    """
    layout = np.dtype([("rows", ">u2"), ("features", "u1", (len(model.sources),)), *_verdict_fields(model)])
    for _ in range(_TRIES):
        if _send_rows(link, counts) and (reply := link.request_record("V", b"", layout))["rows"] == len(
            counts
        ):
            features, scores = (reply[name].astype(np.int64) for name in ("features", "scores"))
            return WindowVerdict(features, class_of(reply["chosen"]), scores)
    raise LinkError("the kit keeps losing the rows that it is sent. Check its power, and flash it.")


def _send_rows(link: Link, counts: NDArray[np.int16]) -> bool:
    """Sends a window in parts, and tells whether the kit has taken them all."""
    at_once = (link.max_payload - 2) // (2 * counts.shape[1])
    for first in range(0, len(counts), at_once):
        part = counts[first : first + at_once]
        held = link.request("W", first.to_bytes(2) + part.astype(">i2").tobytes(), digits=4)
        if int(held, 16) != first + len(part):
            return False
    return True


def _verdict_fields(model: WindowModel) -> list[tuple[str, str, tuple[int, ...]]]:
    return [("chosen", "u1", ()), ("scores", ">i4", (len(model.outputs),))]
