"""Chooses each feature's offset and scale, so that its readings spread over a byte."""

import math

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.model import Scaling
from nnembed.core.problem import MAX_READING, Floats, Integers
from nnembed.learn.mlp.network import Reals

FEATURE_STEP = 1 / 256  # a real network reads a feature as this fraction, so that its inputs lie in 0 to 1
_USUAL = (0.05, 0.95)  # the quantiles between which a class's readings count as usual
_FENCE = 2  # a reading is an outlier if it lies this many widths outside the usual range
_MOST_SKEW = 32  # if the middle half of the readings gets less than 1 step in 32, long tails saturate too


def fit_scaling(readings: Floats, labels: Integers, adc_bits: int | None) -> list[Scaling]:
    """Outliers are left to saturate: one glitch must not squeeze all other readings into a few values.

    What is usual is judged class by class, because a rare class may consist of nothing but outliers.
    """
    least, most = readings.min(axis=0), readings.max(axis=0)
    if max(-least.min(), most.max()) > MAX_READING:
        raise InputError(f"readings must lie within ±{MAX_READING:g}. Use a larger unit.")
    by_class = (readings[labels == label] for label in np.unique(labels))
    usual = np.concatenate([np.quantile(rows, _USUAL, axis=0, method="nearest") for rows in by_class])
    width = np.ptp(usual, axis=0)
    margin = np.where(width > 0, _FENCE * width, np.inf)
    lows, highs = np.maximum(least, usual.min(axis=0) - margin), np.minimum(most, usual.max(axis=0) + margin)
    middle = np.ptp(np.quantile(readings, (0.25, 0.75), axis=0), axis=0)
    is_skewed = (middle > 0) & (highs - lows > _MOST_SKEW * middle)
    lows, highs = np.where(is_skewed, [usual.min(axis=0), usual.max(axis=0)], [lows, highs])
    ranges = zip(lows.tolist(), highs.tolist(), strict=True)
    return [_for_counts(*ends) if adc_bits else _for_numbers(*ends) for ends in ranges]


def scalings_to_try(readings: Floats, adc_bits: int | None) -> list[list[Scaling]]:
    """For weights that were learned from the readings as they stand, so that none of those may saturate.

    The first leaves room for a new pattern well outside the old ones. The second is finer.
    """
    lows, highs = readings.min(axis=0), readings.max(axis=0)
    # A pixel that is the same in every letter may still differ in a noisy one.
    reach, is_constant = np.abs(lows).clip(1), highs - lows < 1 / MAX_READING
    ranges = np.where(is_constant, [-reach, reach], [lows, highs]).T.tolist()
    if adc_bits:
        return [
            [_for_counts(0, 2**adc_bits - 1)] * len(ranges),
            [_for_counts(max(a, 0), b) for a, b in ranges],
        ]
    return [[scaling(*ends) for ends in ranges] for scaling in (_with_room, _for_numbers)]


def positions(scalings: list[Scaling], readings: Floats) -> Reals:
    """The features before they are rounded down: rows × features."""
    return np.column_stack(list(map(Scaling.position, scalings, readings.T)))


def _with_room(low: float, high: float) -> Scaling:
    """The range takes the middle quarter of the byte at most. Half a step more rounds to the nearest."""
    scale = 2.0 ** math.floor(math.log2(64 / (high - low)))
    return Scaling((round((low + high) / 2 * scale) - 128.5) / scale, scale)


def _for_counts(low: float, high: float) -> Scaling:
    offset = math.floor(low)
    return Scaling(offset, 0xFFFF // max(math.ceil(high) - offset, 1) / 256)


def _for_numbers(low: float, high: float) -> Scaling:
    """Both numbers get few binary digits, so that a chip with only single precision holds them exactly."""
    if high - low < 1 / MAX_READING:
        return Scaling(float(np.float32(low)), 1)
    grain = 2.0 ** math.floor(math.log2((high - low) / 256))
    offset = math.floor(low / grain) * grain
    fraction, exponent = math.frexp(255.5 / (high - offset))
    digits = math.floor(fraction * 256)
    # With a factor of five, decimals such as 4.6 would land just on a step, and their rounding would decide.
    return Scaling(offset, math.ldexp(digits - (digits % 5 == 0), exponent - 8))
