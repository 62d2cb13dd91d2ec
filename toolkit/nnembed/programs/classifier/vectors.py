"""Makes the rows that are likeliest to expose a difference between a classifier and its firmware."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.problem import Floats, Integers
from nnembed.core.scaling import FEATURE_RANGE

Scorer = Callable[[Integers], Integers]  # It takes rows, and returns each row's scores.

_MOST_CORNERS = 32
_NEIGHBOURS = 200


def extreme_features(model: ClassifierModel, rng: np.random.Generator) -> Integers:
    """Returns rows of scaled features that push the units' sums to their limits.

    Some have one value throughout, such as 127 and 128, where a byte's sign would change. The others are
    corners: those where a unit's sum is least or most, and a few at random.
    """
    (low, high), sources = FEATURE_RANGE, model.sources
    weights = np.array([[unit.weights.get(name, 0) for name in sources] for unit in model.units])
    readers = rng.permutation(weights[weights.any(axis=1)])[:_MOST_CORNERS]
    uniform = np.repeat([[low], [1], [127], [128], [high]], len(sources), axis=1)
    corners = rng.choice(FEATURE_RANGE, (8, len(sources)))
    most, least = np.where(readers > 0, high, low), np.where(readers < 0, high, low)
    return np.vstack([uniform, most, least, corners], dtype=np.int64)


def extreme_counts(model: ClassifierModel, adc_bits: int) -> Integers:
    """Returns rows of counts at the ends of the ADC's range, and around where each byte saturates."""
    assert model.adc_bits is not None
    ends = readings_at(model, np.array([[0], [255], [256]]))
    near = (ends * 2.0 ** (adc_bits - model.adc_bits)).astype(np.int64)
    rows: list[Integers] = [near - 1, near, near + 1, np.repeat([[0], [2**adc_bits]], near.shape[1], axis=1)]
    return np.clip(np.concatenate(rows), 0, 2**adc_bits - 1)


def scaling_probes(model: ClassifierModel) -> Floats:
    """Returns test rows of raw readings that would expose a wrong offset or scale in any feature's scaling.

    Some lie beyond each end of the range, and some lie just either side of a step, where a small error shows.
    """
    readings = readings_at(model, np.array([-2, 0.98, 1.02, 127.5, 253.98, 254.02, 258])[:, None])
    if model.adc_bits:
        return np.asarray(readings.round().clip(0, 2**model.adc_bits - 1))
    return np.asarray(readings.astype(np.float32), np.float64)  # Some chips have no wider numbers.


def readings_at(model: ClassifierModel, positions: ArrayLike) -> Floats:
    """Undoes the scaling: returns rows of readings that scale to these values, before they are rounded.

    A reading can suit only one of its feature's bytes, so the rows are repeated for each further byte.
    """
    features = np.array([at for at, _ in model.scalings()])
    offsets, scales = np.array([(each.offset, each.scale) for _, each in model.scalings()]).T
    own = [np.flatnonzero(features == at) for at in range(len(model.inputs))]
    turns = ([numbers[turn % len(numbers)] for numbers in own] for turn in range(max(map(len, own))))
    return np.concatenate([(offsets + np.divide(positions, scales))[:, numbers] for numbers in turns])


def boundary_rows(scores: Scorer, rows: Integers, top: int, count: int, rng: np.random.Generator) -> Integers:
    """Returns up to `count` rows that lie at a boundary between classes, with values from 0 to `top`.

    Bisecting between two of `rows` that differ in class gives a row on either side. The last third are the
    neighbours of those that come nearest to a tie.
    """
    one, other = (rows[rng.integers(len(rows), size=8 * count)] for _ in range(2))
    side = scores(one).argmax(axis=1)
    apart = np.flatnonzero(side != scores(other).argmax(axis=1))[: count // 3]
    one, other, side = one[apart], other[apart], side[apart]
    if not len(apart):
        return one
    for _ in range(top.bit_length()):
        middle = (one + other) // 2
        same = (scores(middle).argmax(axis=1) == side)[:, None]
        one, other = np.where(same, middle, one), np.where(same, other, middle)
    around = np.repeat(one, _NEIGHBOURS, axis=0)
    around = np.clip(around + rng.integers(-3, 4, around.shape), 0, top)
    best_two = np.sort(scores(around), axis=1)[:, -2:]
    closest = np.argsort(best_two[:, 1] - best_two[:, 0], kind="stable")[: len(one)]
    return np.concatenate([one, other, around[closest]])


def rows_of_each_class(scores: Scorer, rows: Integers, each: int) -> Integers:
    """Returns the first `each` of the rows that fall into each class, class by class."""
    chosen = scores(rows).argmax(axis=1)
    return np.concatenate([rows[chosen == number][:each] for number in np.unique(chosen)])
