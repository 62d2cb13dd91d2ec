"""Finds the traps in a data set that the accuracy alone does not show."""

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import DataSet, Floats, Integers

_LEAST_ROWS = 30  # fewer may rise, or crowd together, by chance
_SAMPLED_ROWS = 20_000  # enough to see a trend, and quick to sort
_RISING_SHARE = 0.95  # not all, since a clock starts again with each recording
_CROWDED_SHARE = 0.25  # of the rows, in one value of a byte
_MOST_NAMES = 4


def cautions(data: DataSet, model: Model) -> list[str]:
    if len(data.labels) < _LEAST_ROWS:
        return []
    stride = len(data.labels) // _SAMPLED_ROWS + 1
    readings, labels = data.readings[::stride], data.labels[::stride]
    features = model.features(readings).astype(np.int64)
    chosen = model.scores(features).argmax(axis=1)

    rising = (np.diff(data.readings[:_SAMPLED_ROWS], axis=0) > 0).mean(axis=0) >= _RISING_SHARE
    clocks = np.flatnonzero(rising & (len(data.features) > 1))  # a lone feature is just sorted
    crowded = [at for at, column in enumerate(readings.T) if _is_crowded(column, features[:, at], labels)]
    found = {
        "The readings of {} rise from row to row, as a clock's do. A clock tells the classes apart only in "
        "this recording, so name it after --ignore.": [data.features[at] for at in clocks],
        "The range of {} is so wide that many rows of different classes round to the same byte. "
        "A logarithm of the readings may do better.": [data.features[at] for at in crowded],
        "The model never chooses {}, even on the training rows. Add rows of it, or try --hidden 8.": [
            data.classes[at] for at in np.setdiff1d(labels, chosen)
        ],
    }
    return [text.format(_listed(names)) for text, names in found.items() if names]


def _is_crowded(readings: Floats, features: Integers, labels: Integers) -> bool:
    """Equal readings do not count, since no finer step would part them."""
    alike = features == np.bincount(features).argmax()
    return len(np.unique(readings[alike])) > _CROWDED_SHARE * len(readings) and bool(np.ptp(labels[alike]))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(map(repr, names[:_MOST_NAMES])) + more
