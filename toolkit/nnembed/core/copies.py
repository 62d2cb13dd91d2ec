"""Finds the rows of a data set that are copies of each other: exact ones, or near ones with some jitter.

A model can be right on a copy by rote, so a row and its copies must never be on both sides of a test.
Rows that are alike by chance, as those of a few coarse features are, do not count: new rows would be too.
"""

import numpy as np

from nnembed.core.problem import Bits, DataSet, Floats, Integers

_LEAST_ROWS = 20  # of a class. Fewer may lie close by chance
_SAMPLED_ROWS, _PROBES, _NEIGHBOURS = 5000, 128, 100  # enough to see how close rows lie
_FEW_LEVELS = 16  # a feature with no more values than this is discrete
_GAP, _WIDE_GAP = 0.6, 0.15  # the distance to a row's last copy, as a share of that to the next row
_SURPRISE = 16  # chance gives a gap of so many times the median width about once in 2**16
_LEAST_COPIED = 0.04  # the share of the probes that must have near copies
_LEAST_ORIGINALS, _LEAST_TIGHT_ORIGINALS = 10, 4  # fewer clumps than this are the shape of the class itself
_MANY_FEATURES = 8
_MOST_DISTANCES, _DISTANCES_AT_ONCE = 10**8, 2**20  # for each class, and in memory


def originals(data: DataSet) -> Integers:
    """For each row, the first row of its class of which it is a copy, or else its own number."""
    found, spread = np.arange(len(data.labels)), _spread(data.readings)
    for label in range(len(data.classes)):
        rows = np.flatnonzero(data.labels == label)
        readings = data.readings[rows]
        same = first_identical(readings)
        distinct, places = np.unique(same, return_inverse=True)
        is_chance = _repeats_by_chance(readings, same, data.readings)
        near = _first_near(readings[distinct] / spread)
        has_near_copy = np.bincount(near)[near] > 1
        found[rows] = np.where(is_chance & ~has_near_copy[places], rows, rows[distinct[near[places]]])
    return found


def copied_rows(data: DataSet, readings: Floats, labels: Integers) -> Bits:
    """Which of some other rows are copies of rows of the data set. Their classes are numbered alike."""
    is_exact, is_near = np.zeros((2, len(labels)), bool)
    spread, clump_sizes = _spread(data.readings), []
    for label in np.intersect1d(labels, data.labels):
        rows, own = np.flatnonzero(labels == label), data.readings[data.labels == label]
        both = np.concatenate([own, readings[rows]])
        same = first_identical(both)
        is_repeat = same[len(own) :] < len(own)
        is_exact[rows] = is_repeat & ~_repeats_by_chance(both, same, data.readings)[len(own) :]
        rows, own = rows[~is_repeat], own[np.unique(same[: len(own)])] / spread
        others = readings[rows] / spread
        if len(rows) and (reach := _reach(np.concatenate([others, own]), len(rows))) is not None:
            anchors, is_near[rows] = _anchors_of(others, own, reach)
            clumps = _anchors_of(own, own, reach)[0]
            clump_sizes += np.bincount(clumps, minlength=len(own))[anchors[is_near[rows]]].tolist()
    # If every row falls into a well-filled clump, the clumps are what new rows look like.
    if clump_sizes and np.mean(is_near | is_exact) > 0.9 and np.median(clump_sizes) >= _LEAST_ORIGINALS:
        return np.asarray(is_exact)
    return np.asarray(is_exact | is_near)


def first_identical(readings: Floats) -> Integers:
    """For each row, the first that has the same readings. A hash of each row spares comparing them."""
    bits = np.add(readings, 0.0, dtype=np.float64).view(np.uint64)  # the sum makes -0.0 into 0.0
    factors = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64) * 2 + 1
    bits ^= bits >> 32
    _, firsts, places = np.unique(bits @ factors, return_index=True, return_inverse=True)
    return np.asarray(firsts[places])


def _sample(points: Floats, most: int = _SAMPLED_ROWS) -> Floats:
    if len(points) <= most:
        return points
    return points[np.sort(np.random.default_rng(0).choice(len(points), most, replace=False))]


def _spread(readings: Floats) -> Floats:
    spread = _sample(readings).std(axis=0)
    return np.where(spread > 0, spread, 1)


def _repeats_by_chance(readings: Floats, same: Integers, all_classes: Floats) -> Bits:
    """Which rows of a class are no copies, however often they occur. `same` is from `first_identical`."""
    counts = np.bincount(same)
    repeats = 1 - np.count_nonzero(counts) / len(same)
    if not repeats or repeats <= 2 * max(_filled_share(readings), _filled_share(all_classes)):
        return np.ones(len(same), bool)
    # One row that is far commoner than the others is a resting value, such as all zeros.
    return np.asarray(counts[same] >= max(_LEAST_ROWS, len(same) / 10, 10 * np.median(counts[counts > 0])))


def _filled_share(readings: Floats) -> float:
    """The share of all possible rows that occur, which is the chance that a new row repeats one."""
    sample = _sample(readings)
    distinct = sample[np.unique(first_identical(sample))]
    share = len(distinct) * (len(readings) / len(sample) if 2 * len(distinct) > len(sample) else 1)
    for column in _without_one_hot(distinct):
        levels, counts = np.unique(column, return_counts=True)
        share *= np.square(counts / len(column)).sum()
        if len(levels) > _FEW_LEVELS:  # the values between its levels are possible too
            share *= np.diff(levels).min() / np.median(np.diff(levels))
        if share < 1e-9:
            break
    return float(share)


def _without_one_hot(readings: Floats) -> list[Floats]:
    """The columns, with each run of flags of which only one is ever set joined into one."""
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


def _first_near(points: Floats) -> Integers:
    """For each of a class's distinct rows, the first of its near copies."""
    if (reach := _reach(points, len(points))) is None:
        return np.arange(len(points))
    links = _anchors_of(points, points, reach)[0]
    while (links != links[links]).any():
        links = links[links]
    _, firsts, places = np.unique(links, return_index=True, return_inverse=True)
    return np.asarray(firsts[places])


def _reach(points: Floats, probed: int) -> float | None:
    """How far apart near copies lie, as seen from the first `probed` points. None if there are none.

    A row's copies are its nearest neighbours, and a gap parts them from the rest. Among unrelated rows,
    k × log(distance to neighbour k + 1 / distance to neighbour k) has the same exponential distribution
    for every k, so a gap that is many times the median is no accident.
    """
    if len(points) < _LEAST_ROWS:
        return None
    sample = _sample(points)
    features = np.count_nonzero(np.ptp(sample, axis=0))
    probes = _sample(sample if probed == len(points) else points[:probed], _PROBES)
    last = min(len(sample) // _LEAST_TIGHT_ORIGINALS, _NEIGHBOURS) + 1
    squares = np.partition(_square_distances(probes, sample), last)[:, : last + 1]
    distances = np.sqrt(np.sort(squares)[:, 1:].clip(1e-12))
    ratios, ranks = distances[:, :-1] / distances[:, 1:], np.arange(1, last)
    widths = -ranks * np.log(ratios)
    is_gap = (ratios < _GAP) & (widths > _SURPRISE * np.median(widths))
    is_small = ranks < len(sample) / _LEAST_ORIGINALS
    if features < 3:  # along one or two features, only a very tight clump is a copy
        is_gap &= is_small & (ratios < _WIDE_GAP / 10)
    else:
        is_gap &= is_small | ((ratios < _WIDE_GAP) & (features >= _MANY_FEATURES))
    copied = np.flatnonzero(is_gap.any(axis=1))
    if len(copied) < max(3, _LEAST_COPIED * len(probes)):
        return None
    outermost = (is_gap[copied] * ranks).max(axis=1)
    return float(np.median(distances[copied, outermost - 1] + distances[copied, outermost]) / 2)


def _anchors_of(points: Floats, anchors: Floats, reach: float) -> tuple[Integers, Bits]:
    """For each point, the first anchor within reach or else the nearest; and whether it is within reach.

    Of very many anchors only some are tried. A point's copies are still likely to find the same one.
    """
    tried = np.arange(0, len(anchors), len(points) * len(anchors) // _MOST_DISTANCES + 1)
    anchors, block = anchors[tried], _DISTANCES_AT_ONCE // len(tried) + 1
    found, is_within = [], []
    for start in range(0, len(points), block):
        squares = _square_distances(points[start : start + block], anchors).clip(reach**2)
        found.append(squares.argmin(axis=1))
        is_within.append(squares.min(axis=1) <= reach**2)
    return tried[np.concatenate(found)], np.concatenate(is_within)


def _square_distances(points: Floats, others: Floats) -> Floats:
    points, others = points - others[0], others - others[0]  # a large offset would swallow the digits
    squares = points @ (-2 * others.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return np.asarray(squares)
