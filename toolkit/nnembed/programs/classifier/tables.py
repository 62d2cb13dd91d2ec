"""Packs weights for the chip: a row for each unit, with as few bits as the largest weight needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnembed.core.problem import Integers


class WeightPlace(NamedTuple):
    """Says where a weight lies in a row that is read in chunks (bytes or words). It may straddle two."""

    at: int  # This is the weight's index in the row.
    start: int  # So many bits come before it in the chunk where it starts.
    fetches: bool  # It is the first weight to need the chunk where it ends.


@dataclass(frozen=True, eq=False)
class WeightTable:
    """Holds some units' weights on one array of bytes, with a row for each unit."""

    array: str
    weights: Integers  # These are units × sources, and each fits a signed byte.
    gain: int  # The weights are to be multiplied by this. Larger weights have a table for each byte.

    @property
    def count(self) -> int:
        """The number of weights in a row."""
        return int(self.weights.shape[1])

    @cached_property
    def bits(self) -> int:
        """The fewest bits, from 2 up, that hold every weight in two's complement."""
        return max(int(max(self.weights.max(), ~self.weights.min())).bit_length() + 1, 2)

    @property
    def shape(self) -> str:
        """A name such as `8_weights_of_4_bits`. Tables of one shape share the function that adds up a row."""
        return f"{self.count}_weights_of_{self.bits}_bits" + (f"_times_{self.gain}" if self.gain > 1 else "")

    @property
    def row_bytes(self) -> int:
        """The size of one packed row."""
        return -(-self.count * self.bits // 8)

    @property
    def rows(self) -> list[list[int]]:
        """The bytes of each packed row. Its first weight starts at the highest bit of its first byte."""
        bits = self.weights[..., None] >> np.arange(self.bits)[::-1] & 1
        return list(np.packbits(bits.reshape(len(bits), -1), axis=1).tolist())

    def sum_bytes(self, shift: int) -> int:
        """Returns how many bytes any row's sum of products needs, with the weights times 2 ** `shift`."""
        low, high = (255 * side(self.weights << shift, 0).sum(axis=1) for side in (np.minimum, np.maximum))
        return bytes_for(int(low.min()), int(high.max()))

    def places(self, count: int, chunk_bits: int) -> list[WeightPlace]:
        """Returns where each of `count` packed weights lies, if the first begins a chunk of so many bits."""
        starts = {at: at * self.bits % chunk_bits for at in range(count)}
        return [WeightPlace(at, bit, not 0 < bit <= chunk_bits - self.bits) for at, bit in starts.items()]


def bytes_for(low: int, high: int) -> int:
    """Returns how many bytes, from 2 up, a signed number needs to hold `low` and `high`."""
    return max(max(~low, high).bit_length() // 8 + 1, 2)


def byte_planes(weights: Integers) -> Iterator[tuple[int, Integers]]:
    """Splits weights into signed bytes. Yields each power of 256 with the bytes that it multiplies.

    Those products add up to the weights. A plane of bytes that are all zero is left out.
    """
    gain = 1
    while weights.any():
        plane = (weights + 128) % 256 - 128
        if plane.any():
            yield gain, plane
        weights, gain = (weights - plane) >> 8, gain << 8
