"""Finds the rows of a data set that are copies of each other: exact ones, or near ones with some jitter.

A model can be right on a copy by rote, so a row and its copies must never be on both sides of a test.
Rows that are alike by chance, as those of a few coarse features are, do not count: new rows would be too.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from nnembed.core.problem import Bits, DataSet, Floats, Integers

_LEAST_ROWS = 20  # A class with fewer rows may have close ones by chance.
_SAMPLED_ROWS, _PROBES, _NEIGHBOURS = 5000, 128, 100  # Samples of these sizes show how close rows lie.
_FEW_LEVELS = 16  # A feature with no more values than this is discrete.
# A gap follows a row's last copy if that is nearer than this share of the distance to the next row.
_GAP, _WIDE_GAP = 0.6, 0.15
_SURPRISE = 16  # Chance gives a gap of so many times the median width about once in 2**16.
_LEAST_COPIED = 0.04  # Near copies count only if this share of the rows have them.
_LEAST_ORIGINALS, _LEAST_TIGHT_ORIGINALS = 10, 4  # Fewer clumps than this are the shape of the class itself.
_MANY_FEATURES = 8
# `_filled_share` ranks at most this many cells, since it needs few rows if they are wide.
_CELLS_RANKED = 2**17
# The first limit is for each class, and the second for memory.
_MOST_DISTANCES, _DISTANCES_AT_ONCE = 10**8, 2**20


def originals(data: DataSet) -> Integers:
    """Returns for each row the index of the first row of its class that it copies, or else its own index."""
    found, spread = np.arange(len(data.labels)), _spread(data.readings)
    overall_fill = cache(partial(_filled_share, data.readings))
    for label in range(len(data.classes)):
        rows = np.flatnonzero(data.labels == label)
        readings = data.readings[rows]
        same = first_identical(readings)
        distinct, places = np.unique(same, return_inverse=True)
        is_chance = _repeats_by_chance(readings, same, overall_fill)
        if is_chance.all() and len(distinct) < (1 - _LEAST_COPIED) * len(rows):
            continue  # Where chance repeats rows, it also gives near ones.
        groups = None if data.groups is None else data.groups[rows[distinct]]
        near = _first_near(readings[distinct] / spread, groups)
        has_near_copy = np.bincount(near)[near] > 1
        found[rows] = np.where(is_chance & ~has_near_copy[places], rows, rows[distinct[near[places]]])
    return found


def copied_rows(data: DataSet, readings: Floats, labels: Integers) -> Bits:
    """Returns a mask of the rows in `readings` that are exact or near copies of a row of the data set.

    Only rows of the same class are compared, so `labels` must number the classes as the data set does.
    """
    is_exact, is_near = np.zeros((2, len(labels)), bool)
    spread, clump_sizes = _spread(data.readings), []
    overall_fill = cache(partial(_filled_share, data.readings))
    for label in np.intersect1d(labels, data.labels):
        rows, own = np.flatnonzero(labels == label), data.readings[data.labels == label]
        both = np.concatenate([own, readings[rows]])
        same = first_identical(both)
        is_repeat = same[len(own) :] < len(own)
        if is_repeat.any():
            is_exact[rows] = is_repeat & ~_repeats_by_chance(both, same, overall_fill)[len(own) :]
        rows, own = rows[~is_repeat], own[np.unique(same[: len(own)])] / spread
        others = readings[rows] / spread
        if len(rows) and len(own) >= _LEAST_ROWS:
            sample = own[sample_of(len(own))]
            squares = square_distances(others[sample_of(len(others), _PROBES)], sample)
            if (reach := _reach(squares, sample)) is not None:
                anchors, is_within = _anchors_of(others, own, reach)
                is_near[rows] = is_within & (is_within.mean() >= _LEAST_COPIED)
                clumps = _anchors_of(own, own, reach)[0]
                clump_sizes += np.bincount(clumps)[clumps[anchors[is_near[rows]]]].tolist()
    # If every row falls into a well-filled clump, the clumps are what new rows look like.
    if clump_sizes and np.mean(is_near | is_exact) > 0.9 and np.median(clump_sizes) >= _LEAST_ORIGINALS:
        return np.asarray(is_exact)
    return np.asarray(is_exact | is_near)


def first_identical(readings: Floats) -> Integers:
    """Returns for each row the index of the first row with the same readings, which may be its own.

    Rows are compared by their hashes.
    """
    bits = np.add(readings, 0.0, dtype=np.float64).view(np.uint64)  # Adding 0.0 turns -0.0 into 0.0.
    factors = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64) * 2 + 1
    bits ^= bits >> 32
    _, firsts, places = np.unique(bits @ factors, return_index=True, return_inverse=True)
    return np.asarray(firsts[places])


def sample_of(count: int, most: int = _SAMPLED_ROWS) -> Integers:
    """Returns the sorted indices of `most` random rows out of `count`, or of all if there are no more.

    The seed is fixed, so every call picks the same rows.
    """
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def _spread(readings: Floats) -> Floats:
    """Returns each feature's standard deviation, or 1 for a constant feature."""
    spread = readings[sample_of(len(readings))].std(axis=0)
    return np.where(spread > 0, spread, 1)


def _repeats_by_chance(readings: Floats, same: Integers, overall_fill: Callable[[], float]) -> Bits:
    """Tells which rows of a class are no copies, though they repeat. `same` is from `first_identical`."""
    counts = np.bincount(same)
    repeats = 1 - np.count_nonzero(counts) / len(same)
    if repeats and (repeats <= 2 * overall_fill() or repeats <= 2 * _filled_share(readings)):
        return np.ones(len(same), bool)
    # One row that is far commoner than the others is a resting value, such as all zeros.
    return np.asarray(counts[same] >= max(_LEAST_ROWS, len(same) / 10, 10 * np.median(counts[counts > 0])))


def _filled_share(readings: Floats) -> float:
    """Returns the share of rows for which a row one step away, in one feature, occurs too.

    That is about how often chance would give the very same row again.
    """
    distinct = readings[np.unique(first_identical(readings))]
    sample = distinct[sample_of(len(distinct), min(_SAMPLED_ROWS, _CELLS_RANKED // readings.shape[1]))]
    columns = [np.unique(column, return_inverse=True) for column in _without_one_hot(sample)]
    if not (columns := [(levels, ranks) for levels, ranks in columns if len(levels) > 1]):
        return 1.0
    points, shares = np.column_stack([ranks for _, ranks in columns]).astype(np.float64), []
    for at in sample_of(len(columns), _MANY_FEATURES):
        levels, stepped = columns[at][0], points.copy()
        stepped[:, at] = (stepped[:, at] + 1) % len(levels)
        share = np.mean(first_identical(np.concatenate([points, stepped]))[len(points) :] < len(points))
        if len(levels) > _FEW_LEVELS:  # The values between its levels are possible too.
            share *= np.diff(levels).min() / np.median(np.diff(levels))
        shares.append(share)
    return float(np.mean(shares) * len(distinct) / len(sample))


def _without_one_hot(readings: Floats) -> list[Floats]:
    """Returns the columns, with each run of one-hot flags joined into a single column."""
    columns: list[Floats] = []
    was_flag = False
    for column in readings.T:
        is_flag = bool(((column == 0) | (column == 1)).all())
        if is_flag and was_flag and not (columns[-1] * column).any():
            columns[-1] = columns[-1] + column * (columns[-1].max() + 1)
        else:
            columns.append(column)
        was_flag = is_flag
    return columns


def _first_near(points: Floats, groups: Integers | None) -> Integers:
    """Returns for each of a class's distinct rows the first of its near copies.

    With several groups, a copy in another group must be nearer than any row of the row's own. Otherwise
    it is only a sensor that stood still from one file to the next.
    """
    if len(points) < _LEAST_ROWS:
        return np.arange(len(points))
    sampled = sample_of(len(points))
    probes = sample_of(len(sampled), _PROBES)
    squares = square_distances(points[sampled[probes]], points[sampled])
    squares[np.arange(len(probes)), probes] = np.inf
    limits: Floats | float = np.inf
    if groups is not None and np.ptp(groups):
        is_own = groups[sampled[probes], None] == groups[sampled]
        limits = np.where(is_own, squares, np.inf).min(axis=1, keepdims=True)
    if (reach := _reach(squares, points[sampled], limits)) is None:
        return np.arange(len(points))
    links = _anchors_of(points, points, reach)[0]
    while (links != links[links]).any():
        links = links[links]
    _, firsts, places = np.unique(links, return_index=True, return_inverse=True)
    return np.asarray(firsts[places])


def _reach(squares: Floats, sample: Floats, limits: Floats | float = np.inf) -> float | None:
    """Returns how far apart near copies lie, or None if there are none.

    `squares` has the square distances from some probes to the sample. A copy's is below its probe's limit.

    A row's copies are its nearest neighbours, and a gap parts them from the rest. Among unrelated rows,
    k × log(distance to neighbour k + 1 / distance to neighbour k) has the same exponential distribution
    for every k, so a gap that is many times the median is no accident.
    """
    features = np.count_nonzero(np.ptp(sample, axis=0))
    last = min(len(sample) // _LEAST_TIGHT_ORIGINALS, _NEIGHBOURS) + 1
    squares = np.sort(np.partition(squares, last)[:, :last])
    distances = np.sqrt(squares.clip(1e-12))
    ratios, ranks = distances[:, :-1] / distances[:, 1:], np.arange(1, last)
    widths = -ranks * np.log(ratios)
    is_gap = (ratios < _GAP) & (widths > _SURPRISE * np.median(widths)) & (squares[:, :-1] < limits)
    is_small = ranks < len(sample) / _LEAST_ORIGINALS
    if features < 3:  # Along one or two features, only a very tight clump is a copy.
        is_gap &= is_small & (ratios < _WIDE_GAP / 10)
    else:
        is_gap &= is_small | ((ratios < _WIDE_GAP) & (features >= _MANY_FEATURES))
    copied = np.flatnonzero(is_gap.any(axis=1))
    if len(copied) < max(3, _LEAST_COPIED * len(squares)):
        return None
    outermost = (is_gap[copied] * ranks).max(axis=1)
    return float(np.median(distances[copied, outermost - 1] + distances[copied, outermost]) / 2)


def _anchors_of(points: Floats, anchors: Floats, reach: float) -> tuple[Integers, Bits]:
    """Returns each point's first anchor within reach, or else its nearest, and whether that is within reach.

    Of very many anchors only some are tried. A point's copies are still likely to find the same one.
    """
    tried = np.arange(0, len(anchors), len(points) * len(anchors) // _MOST_DISTANCES + 1)
    anchors, block = anchors[tried], _DISTANCES_AT_ONCE // len(tried) + 1
    found, is_within = [], []
    for start in range(0, len(points), block):
        squares = square_distances(points[start : start + block], anchors).clip(reach**2)
        found.append(squares.argmin(axis=1))
        is_within.append(squares.min(axis=1) <= reach**2)
    return tried[np.concatenate(found)], np.concatenate(is_within)


def square_distances(points: Floats, others: Floats) -> Floats:
    """Returns the squared Euclidean distance from each point to each of the others, as points × others."""
    # A large offset would cost the distances their precision.
    points, others = points - others[0], others - others[0]
    squares = points @ (-2 * others.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return np.asarray(squares)
