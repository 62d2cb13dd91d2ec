"""Chooses the range of readings that each of a feature's bytes is to cover."""

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_READING, Floats, Integers

Edges = list[float]  # These rising readings bound one feature's ranges. Each range gets a byte.

_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)  # A class's usual readings lie between the outer two.
_FENCE = 2  # A reading is an outlier if it lies this many widths outside the usual range.
_MOST_SKEW = 32  # If the middle half of the readings gets less than 1 step in 32, long tails saturate too.
# Classes that lie within the first share of a byte's range are hard to tell apart, and are then given the
# second.
_CLOSE, _AMPLE = 12 / 256, 32 / 256
_MOST_PARTS = 6  # One feature's range is split into at most this many parts.
_MOST_PARTED = 16  # At most this many features are split.
_MARGIN = 0.25  # This share of a range is left free on either side, for readings that are yet to come.
_LEAST_ROOM, _ROOM_ROWS = 1 / 8, 32  # An import's n rows get 32 / n of a range on either side, or an eighth.


def check_magnitudes(readings: Floats) -> None:
    """Raises InputError if any reading is too large to be scaled in single precision."""
    if max(-readings.min(), readings.max()) > MAX_READING:
        raise InputError(f"readings must lie within ±{MAX_READING:g}. Use a larger unit.")


def usual_ranges(readings: Floats, labels: Integers) -> list[Edges]:
    """Returns each feature's range without its outliers, split where one byte would be too coarse.

    Outliers are left to saturate, since one glitch must not squeeze all other readings into a few values.
    What is usual is judged class by class, because a rare class may consist of nothing but outliers. A range
    is split where classes would crowd into a few steps, as dusk and dark do beside sunlight.
    """
    check_magnitudes(readings)
    least, most = readings.min(axis=0), readings.max(axis=0)
    by_class = (readings[labels == label] for label in np.unique(labels))
    quantiles = np.stack([np.quantile(rows, _QUANTILES, axis=0, method="nearest") for rows in by_class], 1)
    low, high = quantiles[0].min(axis=0), quantiles[-1].max(axis=0)
    margin = np.where(high > low, _FENCE * (high - low), np.inf)
    lows, highs = np.maximum(least, low - margin), np.minimum(most, high + margin)
    middle = np.ptp(np.quantile(readings, (0.25, 0.75), axis=0), axis=0)
    is_skewed = (middle > 0) & (highs - lows > _MOST_SKEW * middle)
    ends = np.where(is_skewed, [low, high], [lows, highs])

    ranges: list[Edges] = ends.T.tolist()
    crowded = _crowded(quantiles, np.ptp(ends, axis=0))
    counts = crowded.sum(axis=(0, 1))
    for at in np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_PARTED)]:
        # No finer step can help a feature that has none, such as a pixel.
        if np.diff(np.unique(readings[:, at])).min() < np.ptp(ends[:, at]) / 256:
            ranges[at] = _parted(ranges[at], quantiles[..., at], np.argwhere(np.triu(crowded[..., at])))
    return ranges


def whole_ranges(ranges: list[Edges], readings: Floats) -> list[Edges]:
    """Returns the ranges widened to hold every reading. A long tail gets a range of its own."""
    wholes = []
    for edges, least, most in zip(ranges, readings.min(axis=0), readings.max(axis=0), strict=True):
        low, high = least - _MARGIN * (edges[1] - least), most + _MARGIN * (most - edges[-2])
        has_low_tail = edges[0] - least > edges[1] - edges[0]
        has_high_tail = most - edges[-1] > edges[-1] - edges[-2]
        inner = edges[0 if has_low_tail else 1 : None if has_high_tail else -1]
        wholes.append([float(low), *inner, float(high)])
    return wholes


def with_room(ranges: list[Edges], rows: int, reaches: Floats) -> list[Edges]:
    """Returns the ranges widened for new readings. The fewer the rows, the more room is added.

    Each feature's entry in `reaches` is added on either side first.
    """
    room, roomy = max(_LEAST_ROOM, _ROOM_ROWS / rows), []
    for edges, reach in zip(ranges, reaches.tolist(), strict=True):
        low = edges[0] - reach - room * (edges[1] - edges[0] + reach)
        high = edges[-1] + reach + room * (edges[-1] - edges[-2] + reach)
        roomy.append([low, *edges[1:-1], high])
    return roomy


def _crowded(quantiles: Floats, widths: Floats) -> Integers:
    """Marks, as classes × classes × features, where a feature tells two classes apart but no byte does."""
    low, first_quarter, median, last_quarter, high = quantiles
    spread, gaps = last_quarter - first_quarter, np.abs(median[:, None] - median)
    is_close = gaps < _CLOSE * widths
    is_told_apart = (~is_close & ((low[:, None] > high) | (high[:, None] < low))).any(axis=2, keepdims=True)
    return np.asarray(is_close & ~is_told_apart & (2 * gaps > spread[:, None] + spread))


def _parted(edges: Edges, quantiles: Floats, pairs: Integers) -> Edges:
    """Gives each pair of classes, the widest first, a byte for just their own readings if they need one."""
    lows, highs, medians = quantiles[0][pairs].min(axis=1), quantiles[-1][pairs].max(axis=1), quantiles[2]
    for at in np.argsort(lows - highs, kind="stable"):
        one, other = medians[pairs[at]]
        place = int(np.clip(np.searchsorted(edges, (one + other) / 2), 1, len(edges) - 1))
        start, end, width = edges[place - 1], edges[place], highs[at] - lows[at]
        if abs(one - other) < _AMPLE * (end - start) and len(edges) < _MOST_PARTS:
            wanted = (lows[at] - _MARGIN * width, highs[at] + _MARGIN * width)
            edges[place:place] = [float(edge) for edge in wanted if start + width < edge < end - width]
    return edges
