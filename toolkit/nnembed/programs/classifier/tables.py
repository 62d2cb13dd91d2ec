"""Weights as the chip stores them: a row for each unit, at as few bits each as the largest needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnembed.core.problem import Integers


class WeightPlace(NamedTuple):
    """Where a weight lies in a run of bytes or words, which it may straddle."""

    at: int  # its source's number
    start: int  # how many bits come before it in the chunk where it starts
    fetches: bool  # it is the first to need the chunk where it ends


@dataclass(frozen=True, eq=False)
class WeightTable:
    """Some units' weights on one array of bytes. Each row is a run of bits, highest first."""

    name: str
    array: str
    weights: Integers  # units × sources, each within a signed byte
    gain: int  # what they are to be multiplied by: larger weights have a table for each of their bytes

    @property
    def count(self) -> int:
        return int(self.weights.shape[1])

    @cached_property
    def bits(self) -> int:
        return max(int(max(self.weights.max(), ~self.weights.min())).bit_length() + 1, 2)

    @property
    def shape(self) -> str:
        """Tables of one shape share the function that adds up a row."""
        return f"{self.count}_weights_of_{self.bits}_bits" + f"_times_{self.gain}" * (self.gain > 1)

    @property
    def row_bytes(self) -> int:
        return -(-self.count * self.bits // 8)

    @property
    def rows(self) -> list[list[int]]:
        bits = self.weights[..., None] >> np.arange(self.bits)[::-1] & 1
        return list(np.packbits(bits.reshape(len(bits), -1), axis=1).tolist())

    def sum_bytes(self, shift: int) -> int:
        """The bytes that hold any row's sum of products, with its weights shifted up so far."""
        low, high = (255 * side(self.weights << shift, 0).sum(axis=1) for side in (np.minimum, np.maximum))
        return bytes_for(int(low.min()), int(high.max()))

    def places(self, count: int, chunk_bits: int) -> list[WeightPlace]:
        """Of so many weights, from the start of a chunk."""
        starts = (at * self.bits % chunk_bits for at in range(count))
        return [
            WeightPlace(at, start, not 0 < start <= chunk_bits - self.bits) for at, start in enumerate(starts)
        ]


def bytes_for(low: int, high: int) -> int:
    """Of a signed number. No sum has fewer than two."""
    return max(max(~low, high).bit_length() // 8 + 1, 2)


def byte_planes(weights: Integers) -> Iterator[tuple[int, Integers]]:
    """Signed bytes, each with its gain, that add up to the weights."""
    gain = 1
    while weights.any():
        plane = (weights + 128) % 256 - 128
        if plane.any():
            yield gain, plane
        weights, gain = (weights - plane) >> 8, gain << 8
