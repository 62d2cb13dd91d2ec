"""Finds takes, which are runs of rows between blank lines, and makes each one example, such as a gesture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_FEATURES, Integers
from nnembed.formats.data.classes import NO_LABEL
from nnembed.formats.data.readings import Readings

# A take needs this many rows, and a class this many takes. Fewer are more likely a sheet's layout.
_LEAST_ROWS, _LEAST_TAKES = 4, 3
_USUAL_SHARE = 2 / 3  # This share of the takes must be equally long. The rest were cut short.


def take_starts(readings: Readings) -> Integers:
    """Returns the index of each take's first row. A take ends at a blank line or with its file.

    If a blank follows every line, as in some files, only a longer gap counts.
    """
    gaps, is_same_file = np.diff(readings.lines), np.diff(readings.files) == 0
    usual = gaps[is_same_file].min() if is_same_file.any() else 1
    return np.flatnonzero(np.append(True, (gaps > usual) | ~is_same_file))


def looks_like_takes(readings: Readings, starts: Integers) -> bool:
    """Tells whether the runs at `starts` seem to be takes: many, of several rows and one class each."""
    lengths, classes = np.diff(starts, append=len(readings.lines)), np.unique(readings.labels)
    is_many = len(starts) >= max(_LEAST_TAKES * len(set(classes) - {NO_LABEL}), 2 * len(readings.paths))
    return is_many and np.median(lengths) >= _LEAST_ROWS and not _mixed(readings, starts).size


def usual_length(readings: Readings, starts: Integers) -> int | None:
    """Returns the number of rows that at least two thirds of the takes have, or None if they vary more."""
    counts = np.bincount(np.diff(starts, append=len(readings.lines)))
    return int(counts.argmax()) if counts.max() >= _USUAL_SHARE * len(starts) else None


def as_takes(readings: Readings, length: int | None = None) -> Readings:
    """Returns one row for each take, which holds all of its readings, in columns such as x@1 and x@2.

    A take gets only missing values unless it has `length` rows, which by default is the usual number. Raises
    InputError if no length is usual, or a take has several classes.
    """
    starts = take_starts(readings)
    lengths = np.diff(starts, append=len(readings.lines))
    length = length or usual_length(readings, starts)
    if length is None or length not in lengths:
        due = length or int(np.bincount(lengths).argmax())
        odd = int((lengths != due).argmax())
        raise InputError(
            f"this take has {lengths[odd]:,} rows, not {due:,}. Takes must be equally long, with a blank "
            "line after each.",
            *readings.place(starts[odd]),
        )
    if length * len(readings.names) > MAX_FEATURES:
        raise InputError(
            f"a take of {length:,} rows of {len(readings.names):,} readings has more than the limit of "
            f"{MAX_FEATURES:,} features. Keep fewer rows, or fewer columns with --inputs."
        )
    labels, names = one_label_each(readings, starts), _take_features(readings.names, length)
    values = np.full((len(starts), length * len(readings.names)), np.nan)
    is_whole = lengths == length
    values[is_whole] = readings.values[np.repeat(is_whole, lengths)].reshape(-1, values.shape[1])
    codes = {name: np.fmax.reduceat(own, starts) for name, own in readings.codes.items()}
    return replace(readings.only(starts), names=names, values=values, labels=labels, codes=codes)


def one_label_each(readings: Readings, starts: Integers) -> Integers:
    """Returns each take's class, which any of its rows may give. Raises InputError if a take has several."""
    if len(mixed := _mixed(readings, starts)):
        raise InputError("this take has rows of several classes. Part them.", *readings.place(mixed[0]))
    return np.maximum.reduceat(readings.labels, starts)


def take_shape(features: Sequence[str]) -> tuple[list[str], int] | None:
    """Returns the column names and the rows per take, if the features are named x@1, x@2 and so on.

    For any other features it returns None.
    """
    columns = [name.removesuffix("@1") for name in features if name.endswith("@1")]
    length = len(features) // max(len(columns), 1)
    return (columns, length) if _take_features(columns, length) == list(features) else None


def _take_features(columns: Sequence[str], length: int) -> list[str]:
    return [f"{name}@{row + 1}" for row in range(length) for name in columns]


def _mixed(readings: Readings, starts: Integers) -> Integers:
    """Returns the starts of the takes that have several classes. One row may give a whole take's class."""
    highest = np.maximum.reduceat(readings.labels, starts)
    known = np.where(readings.labels == NO_LABEL, highest.max(), readings.labels)
    return starts[(np.minimum.reduceat(known, starts) < highest)]
