"""The requests that a classifier answers (docs/protocol.md)."""

from collections.abc import Iterator

import numpy as np

from nnembed.core.problem import Bits, Floats, Integers
from nnembed.kits.link.protocol import Link

_MOST_REPLY_DIGITS = 512  # with one byte in a thousand damaged, most replies still arrive whole


def shape_of(link: Link) -> tuple[int, int]:
    """How many features and classes the kit's model has."""
    features, classes = (link.identity.fields.get(key, "") for key in ("features", "classes"))
    return (int(features), int(classes)) if features.isdigit() and classes.isdigit() else (0, 0)


def row_bytes_of(link: Link) -> str | None:
    """How many bytes the kit's model has for its features, as it says it."""
    return link.identity.fields.get("bytes", link.identity.fields.get("features"))


def verdicts(link: Link, rows: Integers, are_counts: bool = False) -> Iterator[tuple[Integers, Integers]]:
    """Blocks of the kit's chosen classes and its scores, for rows of features or of its ADC's counts."""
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
    """What an exported sketch makes of each reading, as the byte of that number."""
    probes = np.empty(len(features), [("feature", ">u2"), ("reading", ">u4" if are_counts else ">f4")])
    probes["feature"], probes["reading"] = features, readings
    at_once = link.max_payload // probes.itemsize
    blocks = (probes[first : first + at_once] for first in range(0, len(probes), at_once))
    bodies = (link.request("V", block.tobytes(), digits=2 * len(block)) for block in blocks)
    return np.frombuffer(bytes.fromhex("".join(bodies)), np.uint8).astype(np.int64)


def read_sensors(link: Link) -> Integers:
    """One conversion of each of the kit's analog pins."""
    body = link.request("A", digits=4 * len(link.identity.inputs))
    return np.frombuffer(bytes.fromhex(body), ">u2").astype(np.int64)


def show_class(link: Link, features: Integers | None) -> Bits:
    """Has the kit put that row's class, or none, on its pins. Returns what its pads then show."""
    payload = b"" if features is None else features.astype("u1").tobytes()
    return link.request_bits("D", payload, len(link.identity.outputs))
