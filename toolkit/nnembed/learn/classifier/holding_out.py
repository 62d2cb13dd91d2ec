"""Chooses rows to keep from training, so that none of them has a near copy among the rest."""

from typing import Literal, NamedTuple

import numpy as np

from nnembed.core.problem import Bits, DataSet, Floats, Integers

Together = Literal["rows", "groups", "stretches", "copies"]

_LEAST_ROWS = 20  # of a class. Fewer may lie close by chance
_SAMPLED_ROWS, _PROBES = 5000, 64  # enough to see how close rows lie
_STRETCHES = 10  # into which a slowly changing recording is cut
_NEIGHBOURS_SHARE = 0.25  # of the distance between any two rows, within which consecutive ones are alike
_COPIES_SHARE = 0.08  # of the distance to a row's tenth or so of its class, within which another is a copy
_FEW_GROUPS, _MOST_CLUSTERS = 3, 100
_FEW_LEVELS = 16  # rows of features that have no more values than this are bound to repeat


class Lots(NamedTuple):
    """Rows that belong together have drawn the same number from 0 to 1. A class's numbers spread evenly."""

    numbers: Floats
    together: Together  # the first that applies to any class: groups, stretches, copies

    def between(self, low: float, high: float, labels: Integers) -> Bits:
        """Those rows, except of a class that would have none left."""
        held = (low <= self.numbers) & (self.numbers < high)
        return np.asarray(held & np.isin(labels, labels[~held]))


def draw_lots(data: DataSet, random: np.random.Generator) -> Lots:
    groups, kinds = np.empty(len(data.labels), np.int64), set()
    spread = data.readings[:: len(data.labels) // _SAMPLED_ROWS + 1].std(axis=0)
    for label in range(len(data.classes)):
        rows = np.flatnonzero(data.labels == label)
        if data.groups is not None and np.ptp(data.groups[rows]):
            kind, groups[rows] = "groups", -1 - data.groups[rows]  # these may span classes
        else:
            kind, alike = _alike(data.readings[rows] / np.where(spread > 0, spread, 1), random)
            groups[rows] = rows[alike]
        kinds.add(kind)
    groups = np.unique(groups, return_inverse=True)[1]
    # A group counts toward its rarest class, which has the fewest others to draw on.
    by_size = np.argsort(-np.bincount(data.labels), kind="stable")
    owners, numbers = np.empty(groups.max() + 1, np.int64), np.empty(groups.max() + 1)
    for label in by_size:
        owners[groups[data.labels == label]] = label
    for label in by_size:
        owned = random.permutation(np.flatnonzero(owners == label))
        if len(owned) <= _FEW_GROUPS:  # just the first will be held out, so let it not be most of the rows
            owned = owned[np.argsort(np.bincount(groups)[owned], kind="stable")]
        numbers[owned] = (np.arange(len(owned)) + 0.5) / max(len(owned), 1)
    order: tuple[Together, ...] = ("groups", "stretches", "copies", "rows")
    return Lots(numbers[groups], next(kind for kind in order if kind in kinds))


def _alike(points: Floats, random: np.random.Generator) -> tuple[Together, Integers]:
    """How one class's rows belong together, and a number for each that those which do have in common."""
    count = len(points)
    if count >= _LEAST_ROWS:
        one, other = random.integers(count - 1, size=(2, min(count, _SAMPLED_ROWS)))
        to_next, to_any = (np.linalg.norm(points[one] - points[rows], axis=1) for rows in (one + 1, other))
        if np.median(to_next) < _NEIGHBOURS_SHARE * np.median(to_any):
            return "stretches", np.arange(count) * _STRETCHES // count
        if (reach := _reach_of_copies(points[random.permutation(count)[:_SAMPLED_ROWS]])) is not None:
            return "copies", _clusters(points, reach)
    return "rows", np.arange(count)


def _reach_of_copies(points: Floats) -> float | None:
    """How far apart copies may lie. None unless most rows have one."""
    points = points - points.mean(axis=0)
    lengths = np.square(points).sum(axis=1)
    squares = lengths[:_PROBES, None] + lengths - 2 * points[:_PROBES] @ points.T
    ranks = [1, min(len(points) // 10 + 1, 100)]
    nearest, further = np.median(np.sqrt(np.partition(squares, ranks)[:, ranks].clip(0)), axis=0)
    # Along one or two features, any row has a close neighbour.
    if nearest >= _COPIES_SHARE * further or (np.ptp(points, axis=0) > 0).sum() < 3:
        return None
    has_many_levels = any(len(np.unique(column)) > _FEW_LEVELS for column in points.T)
    return 3 * _COPIES_SHARE * float(further) if has_many_levels else None


def _clusters(points: Floats, reach: float) -> Integers:
    """Each row joins the nearest of some rows that lie as far apart as can be."""
    distances, clusters = np.full(len(points), np.inf), np.zeros(len(points), np.int64)
    for number in range(_MOST_CLUSTERS):
        if distances.max() <= reach:
            break
        to_new = np.linalg.norm(points - points[distances.argmax()], axis=1)
        clusters[to_new < distances] = number
        distances = np.minimum(distances, to_new)
    return clusters
