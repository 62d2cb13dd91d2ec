"""The rows that are likeliest to expose a difference between a classifier and its firmware."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.problem import Floats, Integers
from nnembed.core.scaling import FEATURE_RANGE

Scorer = Callable[[Integers], Integers]

_MOST_CORNERS = 32
_NEIGHBOURS = 200


def extreme_features(model: ClassifierModel, random: np.random.Generator) -> Integers:
    """Uniform rows, a byte's sign boundary among them, and the corners where a sum is least or most."""
    (low, high), sources = FEATURE_RANGE, model.sources
    weights = np.array([[unit.weights.get(name, 0) for name in sources] for unit in model.units])
    readers = random.permutation(weights[weights.any(axis=1)])[:_MOST_CORNERS]
    uniform = np.repeat([[low], [1], [127], [128], [high]], len(sources), axis=1)
    corners = random.choice(FEATURE_RANGE, (8, len(sources)))
    rows: list[Integers] = [
        uniform,
        np.where(readers > 0, high, low),
        np.where(readers < 0, high, low),
        corners,
    ]
    return np.vstack(rows)


def extreme_counts(model: ClassifierModel, adc_bits: int) -> Integers:
    """The ends of the ADC's range, and the counts around where each byte begins to saturate."""
    assert model.adc_bits is not None
    ends = readings_at(model, np.array([[0], [255], [256]]))
    near = (ends * 2.0 ** (adc_bits - model.adc_bits)).astype(np.int64)
    rows: list[Integers] = [near - 1, near, near + 1, np.repeat([[0], [2**adc_bits]], near.shape[1], axis=1)]
    return np.clip(np.concatenate(rows), 0, 2**adc_bits - 1)


def scaling_probes(model: ClassifierModel) -> Floats:
    """Rows of readings that pin down each byte's offset and scale, and pass both ends of its range.

    Those just either side of a step show an offset that is out by a small part of one.
    """
    readings = readings_at(model, np.array([-2, 0.98, 1.02, 127.5, 253.98, 254.02, 258])[:, None])
    if model.adc_bits:
        return np.asarray(readings.round().clip(0, 2**model.adc_bits - 1))
    return np.asarray(readings.astype(np.float32), np.float64)  # an AVR has no wider numbers


def readings_at(model: ClassifierModel, positions: ArrayLike) -> Floats:
    """Rows of readings that bring the bytes to these positions. A feature's bytes take turns."""
    features = np.array([at for at, _ in model.scalings()])
    offsets, scales = np.array([(each.offset, each.scale) for _, each in model.scalings()]).T
    own = [np.flatnonzero(features == at) for at in range(len(model.inputs))]
    turns = ([numbers[turn % len(numbers)] for numbers in own] for turn in range(max(map(len, own))))
    return np.concatenate([(offsets + np.divide(positions, scales))[:, numbers] for numbers in turns])


def boundary_rows(
    scores: Scorer, rows: Integers, top: int, count: int, random: np.random.Generator
) -> Integers:
    """Rows on either side of a boundary between classes, then the nearest to a tie that lie around them.

    They are found by halving the way between two of `rows` that differ in class. Values run up to `top`.
    """
    one, other = (rows[random.integers(len(rows), size=8 * count)] for _ in range(2))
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
    around = np.clip(around + random.integers(-3, 4, around.shape), 0, top)
    best_two = np.sort(scores(around), axis=1)[:, -2:]
    closest = np.argsort(best_two[:, 1] - best_two[:, 0], kind="stable")[: len(one)]
    return np.concatenate([one, other, around[closest]])


def rows_of_each_class(scores: Scorer, rows: Integers, each: int) -> Integers:
    chosen = scores(rows).argmax(axis=1)
    return np.concatenate([rows[chosen == number][:each] for number in np.unique(chosen)])
