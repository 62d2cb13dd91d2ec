"""Tells a clock or a row index, whatever its name, from a measurement by which a sheet is sorted.

Both follow the rows' order. But a clock moves evenly, and sorted measurements lie as unevenly as chance
has scattered them.
"""

import math

import numpy as np

from nnembed.core.problem import Floats, Integers

_LEAST_ROWS, _LEAST_LEVELS = 20, 10  # fewer are as likely a textbook's patterns, or a discrete feature
_FORWARD_SHARE = 0.8  # of a clock's steps. The others start it again
_WINDOW_ROWS = (1, 8)  # single steps show an exact clock, and longer windows one that ticks in bursts
_LEAST_WINDOWS = 8
_HEAD_ROWS = 64  # enough to see that a column goes up and down
_LEAST_BLOCK = 5  # rows of one class, one after the other, that are a recording
_PARTS = 4  # into which a column's range is cut, to see whether it tells the class


def clock_columns(values: Floats, labels: Integers, columns: list[int], has_takes: bool) -> list[int]:
    """Those of the columns that only follow the rows' order."""
    if len(values) < _LEAST_ROWS:
        return []
    head = np.diff(values[:_HEAD_ROWS, columns], axis=0)
    is_one_way = np.minimum((head > 0).sum(axis=0), (head < 0).sum(axis=0)) <= len(head) // 5
    is_whole = (head % 1 == 0).all(axis=0) & (head != 0).all(axis=0)
    followers, clocks = [], []
    for at, could_tick, could_count in zip(columns, is_one_way, is_whole, strict=True):
        if not (could_tick or could_count):
            continue
        is_known = ~np.isnan(values[:, at])
        column, classes = values[is_known, at], labels[is_known]
        if could_tick and _follows_rows(column, classes, has_takes):
            followers.append(at)
            if not _tells_the_class(column, classes):
                clocks.append(at)
        elif could_count and _is_shuffled_index(column):
            clocks.append(at)
    if len(followers) == len(columns) or _is_grid(values[:, followers], labels):
        return []
    return clocks


def _follows_rows(column: Floats, labels: Integers, has_takes: bool) -> bool:
    steps = np.diff(column)
    if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        column, steps = -column, -steps
    if len(column) < _LEAST_ROWS or len(np.unique(column)) < _LEAST_LEVELS:
        return False
    if _is_even(column, has_takes):
        return True
    if not (steps < 0).any():
        return _is_unix_time(column) or _spans_many_recordings(labels)
    # Oversampling adds its copies at the end, with their old times.
    own = int((steps < 0).argmax()) + 1
    is_most = own >= max(_LEAST_ROWS, len(column) / 4) and set(labels[:own]) == set(labels)
    return is_most and _follows_rows(column[:own], labels[:own], has_takes)


def _is_even(column: Floats, has_one_rate: bool) -> bool:
    """Whether the column rises far more steadily than a sorted sample would.

    Over n rows of such a sample the rate is off by 1/√n, which makes each deviation below about normal.
    A clock may have another rate in each recording. In takes, that is a feature such as a steeper ramp.
    """
    changes = np.flatnonzero(np.diff(column))
    steps, runs = (column[changes + 1] - column[changes]), np.diff(changes, prepend=-1)
    is_forward = steps > 0
    if is_forward.mean() < _FORWARD_SHARE:
        return False
    steps, runs = steps[is_forward], runs[is_forward]
    if runs[runs <= 3 * np.median(runs)].sum() < len(column) / 2:  # it mostly stands still
        return False
    for window in _WINDOW_ROWS:
        starts = np.arange(0, len(steps), math.ceil(window / runs.mean()))
        if len(starts) <= _LEAST_WINDOWS:
            break
        rows = np.add.reduceat(runs, starts)
        rates = np.log(np.add.reduceat(steps, starts) / rows)
        if has_one_rate:
            deviations = (rates - np.median(rates)) * np.sqrt(rows)
        else:
            deviations = np.diff(rates) / np.sqrt(1 / rows[1:] + 1 / rows[:-1])
        # Three quarters of a normal sample lie within 1.15. Few windows may come closer by chance.
        if np.quantile(np.abs(deviations), 0.75) < 1.15 * min(0.7, math.exp(-4.5 / math.sqrt(len(rows)))):
            return True
    return False


def _is_unix_time(column: Floats) -> bool:
    """Whether it counts seconds since 1970, or thousandths of them and so on, over a year at most."""
    seconds = np.abs(column) / 1000 ** np.arange(4)[:, None]
    return bool(
        ((seconds.min(axis=1) > 1e9) & (seconds.max(axis=1) < 3e9) & (np.ptp(seconds, 1) < 3e7)).any()
    )


def _spans_many_recordings(labels: Integers) -> bool:
    """Whether the classes come back in clean blocks, more often than a measurement's bands would."""
    starts = np.flatnonzero(np.diff(labels, prepend=labels[0] - 1))
    lengths = np.diff(starts, append=len(labels))
    return len(starts) >= 2 * len(np.unique(labels)) + 2 and lengths.min() >= _LEAST_BLOCK


def _is_shuffled_index(column: Floats) -> bool:
    levels = np.unique(column)
    is_count = levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    return bool(is_count and len(levels) >= max(_LEAST_ROWS, 0.8 * len(column)))


def _tells_the_class(column: Floats, labels: Integers) -> bool:
    """Whether the classes depend on the column, as on a swept voltage or on the hour of the day.

    This is a chi-squared test, in which a whole block of rows of one class counts as one observation.
    """
    parts = np.searchsorted(np.quantile(column, np.arange(1, _PARTS) / _PARTS), column)
    classes = np.unique(labels, return_inverse=True)[1]
    shares = np.bincount(classes * _PARTS + parts, minlength=(classes.max() + 1) * _PARTS) / len(column)
    shares = shares.reshape(-1, _PARTS)
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    if not (freedom := classes.max() * (_PARTS - 1)):
        return False
    blocks = np.count_nonzero(np.diff(classes)) / (1 - np.square(shares.sum(axis=1)).sum())
    statistic = blocks * (np.square(shares - expected) / np.where(expected, expected, 1)).sum()
    return bool(statistic > freedom + 5 * math.sqrt(2 * freedom))


def _is_grid(followers: Floats, labels: Integers) -> bool:
    """Whether the columns run through all their combinations, with the class changing on each lap."""
    if followers.shape[1] < 2:
        return False
    levels = [len(np.unique(column)) for column in followers.T]
    return math.prod(levels) <= len(labels) and 2 * np.count_nonzero(np.diff(labels)) >= min(levels)
