"""Sends a kit the requests that a classifier answers. docs/protocol.md describes them."""

from collections.abc import Iterator

import numpy as np

from nnembed.core.problem import Bits, Floats, Integers
from nnembed.kits.link.protocol import Link

_MOST_REPLY_DIGITS = 512  # With one byte in a thousand damaged, most such replies still arrive whole.


def shape_of(link: Link) -> tuple[int, int]:
    """Returns how many features and classes the kit's handshake gives, or (0, 0) if it does not say."""
    features, classes = (link.identity.fields.get(key, "") for key in ("features", "classes"))
    return (int(features), int(classes)) if features.isdigit() and classes.isdigit() else (0, 0)


def verdicts(link: Link, rows: Integers, are_counts: bool = False) -> Iterator[tuple[Integers, Integers]]:
    """Has the kit classify the rows, and yields its chosen classes and its scores, a block at a time.

    The rows hold scaled features or, with `are_counts`, raw ADC counts, which the kit scales itself.
    """
    verdict = np.dtype([("chosen", "u1"), ("scores", ">i4", (shape_of(link)[1],))])
    letter, packed = ("R", rows.astype(">u2")) if are_counts else ("C", rows.astype("u1"))
    row_bytes = packed.shape[1] * packed.itemsize
    at_once = max(1, min(link.max_payload // row_bytes, _MOST_REPLY_DIGITS // (2 * verdict.itemsize)))
    for first in range(0, len(rows), at_once):
        block = packed[first : first + at_once]
        body = link.request(letter, block.tobytes(), digits=2 * verdict.itemsize * len(block))
        reply = np.frombuffer(bytes.fromhex(body), verdict)
        yield reply["chosen"].astype(np.int64), reply["scores"].astype(np.int64)


def scale_probes(link: Link, features: Integers, readings: Floats, are_counts: bool) -> Integers:
    """Has an exported sketch scale single readings, and returns the byte that it makes of each.

    For each reading, `features` has the index of the byte whose scaling is to be applied.
    """
    probes = np.empty(len(features), [("feature", ">u2"), ("reading", ">u4" if are_counts else ">f4")])
    probes["feature"], probes["reading"] = features, readings
    at_once = link.max_payload // probes.itemsize
    blocks = (probes[first : first + at_once] for first in range(0, len(probes), at_once))
    bodies = (link.request("V", block.tobytes(), digits=2 * len(block)) for block in blocks)
    return np.frombuffer(bytes.fromhex("".join(bodies)), np.uint8).astype(np.int64)


def read_sensors(link: Link) -> Integers:
    """Has the kit read its analog pins, and returns the ADC's count for each."""
    body = link.request("A", digits=4 * len(link.identity.inputs))
    return np.frombuffer(bytes.fromhex(body), ">u2").astype(np.int64)


def show_class(link: Link, features: Integers | None) -> Bits:
    """Has the kit light the pin of the class of these scaled features, or no pin if they are None.

    Returns the values that the kit then reads back from its class pins.
    """
    payload = b"" if features is None else features.astype("u1").tobytes()
    return link.request_bits("D", payload, len(link.identity.outputs))
