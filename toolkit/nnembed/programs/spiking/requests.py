"""Sends a kit the requests that a spiking network answers. docs/protocol.md describes them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nnembed.core.problem import Bits, Integers
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import Take
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.programs.classifier.plan import FRAME_CHARS

NO_CLASS = 0xFF
_REPLY_BYTES = 160  # The kit keeps so many of spikes, to send again. Most such replies survive a poor line.
_REQUEST_CHARS = 250  # This fits the smallest receive buffer.
_TRIES = 3  # A take is sent so often to a kit that forgets it.
_PROGRESS = [("has_take", "u1"), ("steps", ">u4"), ("digest", ">u4")]

Result = TypeVar("Result")


class MessageSizes(NamedTuple):
    """The sizes in a model's requests and replies, on which the kit and the host must agree."""

    neurons: int
    row_bytes: int
    spike_bytes: int  # One step's spikes take so many.
    most_rows: int  # One request may bring so many.
    request_chars: int

    @staticmethod
    def of(model: SpikingModel) -> "MessageSizes":
        """Works the sizes out."""
        layers, row_bytes = [layer.neurons for layer in model.layers], -(-len(model.inputs) // 8)
        spike_bytes = sum(-(-len(neurons) // 8) for neurons in layers if neurons.threshold is not None)
        chars = max(_REQUEST_CHARS, FRAME_CHARS + 2 * (4 + row_bytes))
        most_rows = min(((chars - FRAME_CHARS) // 2 - 4) // row_bytes, _REPLY_BYTES // max(spike_bytes, 4))
        return MessageSizes(sum(map(len, layers)), row_bytes, spike_bytes, max(most_rows, 1), chars)


class LiveStatus(NamedTuple):
    """What a kit says of the takes on its pins. The counts run from its start, and wrap."""

    lost: int
    rows: int
    chosen: int  # This is the last take's class, or NO_CLASS.
    digest: int  # The neurons and the totals are folded into this, at each take's end and as they are now.


class _ForgottenError(Exception):
    """The kit has been reset, and has lost the host's take."""


class AskedTake:
    """The host's own take on one kit. Any reply may be lost, since every request is safe to repeat."""

    def __init__(self, link: Link, model: SpikingModel) -> None:
        self._link, self._model, self._sizes = link, model, MessageSizes.of(model)
        self._steps = 0

    def persisting(self, work: Callable[[], Result]) -> Result:
        """Returns what `work` does, which must start a take. It is run again if the kit is reset midway."""
        for _ in range(_TRIES):
            try:
                return work()
            except _ForgottenError:
                pass
        raise LinkError("the kit keeps losing the rows that it is sent. Check its power, and flash it.")

    def start(self, potentials: Integers | None = None) -> None:
        """Starts a take, with these potentials for all the neurons in place of the model's own."""
        self._link.request("R", digits=0)
        self._steps, at_once = 0, (self._link.max_payload - 2) // 4
        if potentials is not None:
            for first in range(0, len(potentials), at_once):
                part = potentials[first : first + at_once].astype(">i4")
                self._link.request("Z", first.to_bytes(2) + part.tobytes(), digits=0)

    def steps(self, rows: Take, at_once: int = 0) -> Iterator[tuple[Bits, int]]:
        """Steps with the rows. For each request, it yields the spikes' bits, as steps × bits, and a digest.

        Each layer's bits start a new byte. The digest is of the neurons at every step of the take so far.
        """
        at_once = at_once or self._sizes.most_rows
        for first in range(0, len(rows), at_once):
            part = np.packbits(rows[first : first + at_once], axis=1, bitorder="little")
            payload, self._steps = self._steps.to_bytes(4) + part.tobytes(), self._steps + len(part)
            reply = self._ask("W", payload, ("spikes", "u1", (len(part), self._sizes.spike_bytes)))
            yield np.unpackbits(reply["spikes"], axis=1, bitorder="little") == 1, int(reply["digest"])

    def verdict(self) -> tuple[int, Integers]:
        """Returns the class and the totals of the take so far."""
        reply = self._ask("V", b"", ("chosen", "u1"), ("totals", ">i8", (len(self._model.outputs),)))
        return int(reply["chosen"]), reply["totals"].astype(np.int64)

    def neurons(self) -> Integers:
        """Returns each neuron's current and potential, as neurons × 2."""
        parts = _parts(self._sizes.neurons, 8)
        replies = [self._ask("U", payload, ("numbers", ">i4", (count, 2))) for payload, count in parts]
        return np.concatenate([reply["numbers"] for reply in replies]).astype(np.int64)

    def weight_digests(self) -> list[int]:
        """Returns, for each input and neuron, the digest of a new take with only its weights added."""
        parts = _parts(len(self._model.inputs) + self._sizes.neurons, 4)
        bodies = "".join(self._link.request("X", payload, digits=8 * count) for payload, count in parts)
        return [int(digest) for digest in np.frombuffer(bytes.fromhex(bodies), ">u4")]

    def neurons_driven_by(self, source: int) -> Integers:
        """Starts a take with only that source's weights added, and returns `neurons`."""
        self._link.request("X", source.to_bytes(2) + b"\1", digits=8)
        self._steps = 0
        return self.neurons()

    def _ask(self, letter: str, payload: bytes, *fields: Any) -> np.void:
        reply = self._link.request_record(letter, payload, np.dtype([*fields, *_PROGRESS]))
        if not reply["has_take"] or reply["steps"] != self._steps:
            raise _ForgottenError
        return reply


def _parts(count: int, each_bytes: int) -> Iterator[tuple[bytes, int]]:
    """Splits so many numbered things into replies, and yields each one's request and its number of things."""
    at_once = _REPLY_BYTES // each_bytes
    for first in range(0, count, at_once):
        size = min(at_once, count - first)
        yield first.to_bytes(2) + size.to_bytes(1), size


def read_status(link: Link) -> LiveStatus:
    """Asks a kit that has a clock about its live takes."""
    return LiveStatus(*link.request_record("S", b"", np.dtype(">u2, >u4, u1, >u4")).item())


def read_inputs(link: Link) -> Bits:
    """Has a kit that has a clock read its input pins now, and returns their values."""
    return link.request_bits("A", b"", len(link.identity.inputs))
