"""Tries, by cross-validation, whether a data set is better served by a hidden layer than by none."""

from typing import NamedTuple

import numpy as np

from nnembed.core.problem import Bits, DataSet, Integers
from nnembed.learn.mlp.network import Reals
from nnembed.programs.classifier.learn.descent import BATCH, real_network, recipe_for
from nnembed.programs.classifier.learn.holding_out import Lots

USUAL_HIDDEN = (16,)
# A hidden layer must be worth its cycles and bytes. Short runs on part of the rows understate it, so this
# comes to about three points in the end. A gain of fewer rows than the next may be luck.
_CLEAR_GAIN, _CLEAR_ROWS = 0.02, 4
_FOLDS, _MOST_ROUNDS = 5, 3
_ENOUGH_ROWS = 2000  # so many answers tell a gain to within a point
_MOST_TRAINED, _MOST_JUDGED = 8000, 4000
_LEAST_UPDATES = {(): 100, USUAL_HIDDEN: 300}
_HASTE = 2  # a short run takes larger steps


class Comparison(NamedTuple):
    """Accuracies on the same unseen rows."""

    linear: float
    hidden: float
    favours_hidden: bool
    may_be_luck: bool = False  # The gain is within what so few lots can give by chance.


def clear_gain(data: DataSet) -> float:
    return max(_CLEAR_GAIN, _CLEAR_ROWS / len(data.labels))


def compare(data: DataSet, inputs: Reals, lots: Lots, seed: int) -> Comparison | None:
    """`inputs` are the data set's rows as a network reads them. None if too little is left to gain.

    Few rows are dealt out again while the outcome is close.
    """
    random, needed = np.random.default_rng(seed), clear_gain(data)

    def are_right(hidden: tuple[int, ...], kept: Integers, held: Integers) -> list[bool]:
        recipe, sizes = recipe_for(inputs.shape[1], hidden), [*hidden, len(data.classes)]
        updates = max(_LEAST_UPDATES[hidden], 2 * recipe.epochs * len(kept) // BATCH)
        recipe = recipe._replace(rate=_HASTE * recipe.rate)
        network, _ = real_network(inputs[kept], data.labels[kept], sizes, recipe, updates, random)
        return list(network.forward(inputs[held])[-1].argmax(axis=1) == data.labels[held])

    linear: list[bool] = []
    hidden: list[bool] = []
    for _ in range(_MOST_ROUNDS):
        folds = _folds(lots, random)
        linear += [each for fold in folds for each in are_right((), *fold)]
        if not linear or np.mean(linear) > 1 - needed:
            return None
        hidden += [each for fold in folds for each in are_right(USUAL_HIDDEN, *fold)]
        gain = float(np.mean(hidden) - np.mean(linear))
        if len(linear) >= _ENOUGH_ROWS or not 0 < gain < 2 * needed:
            break
    # The last term is the largest standard error that a share can have.
    may_be_luck = gain < needed + 0.5 / np.sqrt(lots.numbers.max() + 1)
    return Comparison(float(np.mean(linear)), float(np.mean(hidden)), gain >= needed, bool(may_be_luck))


def _folds(lots: Lots, random: np.random.Generator) -> list[tuple[Integers, Integers]]:
    """The rows to train on, and those to judge on."""

    def some(rows: Bits, most: int) -> Integers:
        return random.permutation(np.flatnonzero(rows))[:most]

    places, folds = lots.draw(random), []
    for fold in range(_FOLDS):
        if (held := lots.between(places, fold / _FOLDS, (fold + 1) / _FOLDS)).any():
            folds.append((some(lots.trainable(held), _MOST_TRAINED), some(held, _MOST_JUDGED)))
        # Rows that belong together tell little more than one of them does, so they need every fold.
        if (
            lots.numbers.max() >= _ENOUGH_ROWS
            and lots.together in ("rows", "copies")
            and sum(len(judged) for _, judged in folds) >= _ENOUGH_ROWS
        ):
            break
    return folds
