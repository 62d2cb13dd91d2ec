"""Chooses each byte's offset and scale, so that its range of readings spreads over it."""

import math
from itertools import pairwise

import numpy as np

from nnembed.core.problem import MAX_READING, Floats
from nnembed.core.scaling import Scaling
from nnembed.learn.mlp.network import Reals
from nnembed.programs.classifier.quantize.ranges import Edges

# Each byte has its feature's number and its scaling. The first bytes of all features come before the rest.
Scalings = list[tuple[int, Scaling]]

FEATURE_STEP = 1 / 256  # A real network reads a byte times this, so that its inputs lie from 0 to 1.


def scalings_of(ranges: list[Edges], adc_bits: int | None) -> Scalings:
    """Returns a scaling for each range of each feature, which spreads that range over a byte."""
    firsts, further = [], []
    for at, edges in enumerate(ranges):
        if adc_bits:
            parts = [_for_counts(*ends) for ends in pairwise(np.clip(edges, 0, 2**adc_bits - 1).tolist())]
        elif len(edges) == 2:
            parts = [_for_numbers(*edges)]
        else:  # Each byte must saturate just where the next begins.
            parts = [Scaling(low, 255 / max(high - low, 1 / MAX_READING)) for low, high in pairwise(edges)]
        firsts.append((at, parts[0]))
        further += [(at, part) for part in parts[1:]]
    return firsts + further


def scalings_to_try(readings: Floats, adc_bits: int | None) -> list[Scalings]:
    """Returns two ways to scale each feature to one byte, in which none of these readings saturates.

    They are for weights that were learned from the unscaled readings. The first leaves room for a new pattern
    well outside the old ones, and the second is finer.
    """
    lows, highs = readings.min(axis=0), readings.max(axis=0)
    # A pixel that is the same in every letter may still differ in a noisy one.
    reach, is_constant = np.abs(lows).clip(1), highs - lows < 1 / MAX_READING
    ranges = np.where(is_constant, [-reach, reach], [lows, highs]).T.tolist()
    roomy = [_for_counts(0, 2**adc_bits - 1) if adc_bits else _with_room(*ends) for ends in ranges]
    return [list(enumerate(roomy)), scalings_of(ranges, adc_bits)]


def positions(scalings: Scalings, readings: Floats) -> Reals:
    """Returns the readings scaled to the range of a byte but not yet rounded down, as rows × scalings."""
    return np.column_stack([scaling.position(readings[:, at]) for at, scaling in scalings])


def _with_room(low: float, high: float) -> Scaling:
    """Scales a range to the middle quarter of a byte at most. An added half step rounds to the nearest."""
    scale = 2.0 ** math.floor(math.log2(64 / (high - low)))
    return Scaling((round((low + high) / 2 * scale) - 128.5) / scale, scale)


def _for_counts(low: float, high: float) -> Scaling:
    """Scales a range of ADC counts, with a whole offset and a scale in 256ths."""
    offset = math.floor(low)
    return Scaling(offset, 0xFFFF // max(math.ceil(high) - offset, 1) / 256)


def _for_numbers(low: float, high: float) -> Scaling:
    """Scales a range by numbers of few binary digits, which single precision holds exactly."""
    if high - low < 1 / MAX_READING:
        return Scaling(float(np.float32(low)), 1)
    # Sixteen digits fit three bytes of a table, and are worth a little of the range.
    grain = 2.0 ** math.floor(math.log2(max((high - low) / 256, min(abs(low) / 2**14, (high - low) / 8))))
    offset = math.floor(low / grain) * grain
    fraction, exponent = math.frexp(255.5 / (high - offset))
    digits = math.floor(fraction * 256)
    # With a factor of five, decimals such as 4.6 would land just on a step, and their rounding would decide.
    return Scaling(offset, math.ldexp(digits - (digits % 5 == 0), exponent - 8))
