"""Trains a softmax network by Adam on the cross-entropy, with real weights or with quantized ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnembed.core.options import ActivationName
from nnembed.core.problem import Integers
from nnembed.learn.mlp.adam import Adam
from nnembed.learn.mlp.network import Network, Reals
from nnembed.programs.classifier.quantize.rounding import WeightGrid

BATCH = 256  # A batch is large enough that numpy's work outweighs Python's.
# A feature that hardly varies must not earn large weights, which would coarsen the grid for all.
_LEAST_SPREAD = 0.1
_RIDGE = 1e-4  # This keeps the whitening finite where features repeat each other.
# Each is the precision of a normal prior on standardised weights. Its pull fades as rows are added.
# A sigmoid is a tanh of half the height and twice the width, so it needs larger weights for the same job.
_PRIORS = {"linear": 0.5, "relu": 0.25, "tanh": 0.25, "sigmoid": 0.03}
# These are enough to pick a good rounded network, and cost little beside the training.
_JUDGED_ROWS, _JUDGEMENTS = 4096, 40
_PLOTTED_ROWS = 512  # This many rows give a smooth curve.
# These set the dropout of inputs, the smoothing of labels, and the weight decay per unit of rate.
_DROPPED, _SMOOTHING, _DECAY = 0.1, 0.1, 0.05
_MANY_FEATURES = 48
# These are the variances of a few steps of a byte, and of one step of a second byte.
_THIN, _THINNEST = (4 / 256) ** 2, (1 / 256**2) ** 2
# Dropout masks are drawn once, since drawing them for each batch would take as long as learning from it.
_MASKS = 4096


class Recipe(NamedTuple):
    """The settings for training a network. It gets `epochs` passes, or `least_updates` if that is more."""

    epochs: int
    least_updates: int
    rate: float
    # Against overfitting, this turns on dropout, label smoothing and weight decay.
    drops_inputs: bool = False


class SoftmaxTrainer:
    """Trains networks to classify one set of rows, by Adam on random batches.

    It subtracts the inputs' mean, which leaves the biases independent of the weights. The networks that it
    takes and returns read the inputs as they were given.
    """

    def __init__(self, inputs: Reals, labels: Integers, recipe: Recipe, rng: np.random.Generator) -> None:
        self.mean = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.inputs, self.labels, self.rng = inputs - self.mean, labels, rng
        # This maps some updates of the last run to the cross-entropy before them.
        self.errors: dict[int, float] = {}
        covariance = (self.inputs.T @ self.inputs / len(inputs)).astype(np.float64)
        self.spread = np.sqrt(covariance.diagonal()).clip(_LEAST_SPREAD).astype(np.float32)[:, None]
        self.whitening = self.masks = None
        if recipe.drops_inputs:
            is_kept = rng.random((_MASKS + BATCH, inputs.shape[1])) >= _DROPPED
            self.masks = is_kept / np.float32(1 - _DROPPED)
        else:
            # Steps are taken as if the features were uncorrelated. Two sensors that differ only slightly,
            # with the class in their difference, would otherwise take very long to learn.
            variances, axes = np.linalg.eigh(covariance)
            ridge = _RIDGE + 1 / len(inputs)
            self.whitening = (axes / np.sqrt(variances + ridge) @ axes.T).astype(np.float32)

    def start(self, sizes: Sequence[int], activation: ActivationName) -> Network:
        """Returns a starting network with layers of these sizes. Its hidden weights are random.

        The last layer's weights are zero. So are those of a constant feature, and they stay so.
        """
        shapes = list(pairwise([self.inputs.shape[1], *sizes]))
        weights = [self.rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in shapes]
        weights[0] *= self.inputs.any(axis=0)[:, None] / self.spread * (4 if activation == "sigmoid" else 1)
        weights[-1] *= 0
        biases = tuple(np.zeros(size, np.float32) for size in sizes)
        return Network(tuple(weights), biases, activation).shifted(-self.mean)

    # A hopeless class's probability underflows, and some libraries make that an error.
    @np.errstate(under="ignore")
    def run(
        self,
        start: Network,
        updates: int,
        rate: float,
        on_update: Callable[[], None],
        grid: WeightGrid | None = None,
        is_relative: bool = False,
    ) -> Network:
        """Trains a copy of `start` for this many updates, at a rate that falls toward zero, and returns it.

        With a grid, the result is the best network seen whose weights lie on it. With `is_relative`, the
        first score stays at zero. The attribute `errors` gets the training curve.
        """
        adam = Adam(start.shifted(self.mean), epsilon=1e-6)
        network, gradient = adam.network, adam.gradient
        targets = np.eye(start.sizes[-1], dtype=np.float32)  # Each class has a row of target probabilities.
        if self.masks is not None:
            targets += _SMOOTHING * (1 / len(targets) - targets)
        judged = self._rows(_JUDGED_ROWS)
        best, least_error, self.errors = network, np.inf, {}
        for update in range(1, updates + 1):
            on_update()
            used = grid.snap(network) if grid else network
            is_due = update == 1 or (updates - update) % (updates // _JUDGEMENTS + 1) == 0
            if grid and is_due and (error := self._error(used, judged)) < least_error:
                best, least_error = replace(used, biases=tuple(map(np.copy, used.biases))), error
            if is_due:
                self.errors[update] = self._error(used, judged[:_PLOTTED_ROWS])
            self._differentiate(used, self._rows(BATCH), targets, gradient)
            if is_relative:
                gradient.weights[-1][:, 0] = gradient.biases[-1][0] = 0
            step = rate * (1 - (update - 1) / updates)
            adam.step(step, self.whitening)
            if self.masks is not None:
                for weights in network.weights:
                    weights *= 1 - min(step * _DECAY, 1)
            if grid:
                for weights, steps in zip(network.weights, grid.steps, strict=True):
                    np.clip(weights, -(grid.largest + 0.5) * steps, (grid.largest + 0.5) * steps, out=weights)
        return best.shifted(-self.mean)

    def _rows(self, count: int) -> Integers:
        total = len(self.inputs)
        return np.arange(total) if total <= count else self.rng.integers(total, size=count)

    def _error(self, network: Network, rows: Integers) -> float:
        scores = network.forward(self.inputs[rows])[-1]
        right = scores[np.arange(len(rows)), self.labels[rows]]
        return float((np.logaddexp.reduce(scores, axis=1) - right).mean())

    def _differentiate(self, network: Network, rows: Integers, targets: Reals, gradient: Network) -> None:
        """Fills in the gradient of the cross-entropy and of the prior. Rounding counts as the identity."""
        inputs = self.inputs.take(rows, axis=0)
        if self.masks is not None:
            inputs *= self.masks[self.rng.integers(_MASKS) :][: len(rows)]
        values = network.forward(inputs)
        highest = values[-1].T.copy().max(axis=0)  # NumPy is several times slower along a short last axis.
        deltas = np.exp(values[-1] - highest[:, None])
        deltas /= deltas.sum(axis=1, keepdims=True)
        deltas -= targets.take(self.labels.take(rows), axis=0)
        network.backward(values, deltas / len(rows), gradient)
        prior = _PRIORS[network.activation if len(network.weights) > 1 else "linear"]
        for depth, (slopes, weights) in enumerate(zip(gradient.weights, network.weights, strict=True)):
            slopes += prior * (self.spread**2 if depth == 0 else 1) / len(self.inputs) * weights


def recipe_for(features: int, hidden: Sequence[int]) -> Recipe:
    """Returns the training settings for this many features and these hidden layers.

    Dropout needs many features, such as pixels, among which others can stand in for one that is dropped.
    """
    if not hidden:
        return Recipe(8, 800, 0.1)
    return Recipe(20, 2000, 0.02) if features < _MANY_FEATURES else Recipe(30, 2000, 0.01, drops_inputs=True)


def real_network(
    inputs: Reals,
    labels: Integers,
    sizes: Sequence[int],
    recipe: Recipe,
    updates: int,
    rng: np.random.Generator,
    activation: ActivationName = "relu",
    on_update: Callable[[], None] = lambda: None,
) -> tuple[Network, dict[int, float]]:
    """Trains a new network with nothing rounded. Returns it, and the cross-entropy at some of the updates.

    `sizes` has the hidden layers' sizes, and then the number of classes.
    """
    stretch = _stretch(inputs, labels)
    trainer = SoftmaxTrainer(inputs if stretch is None else inputs @ stretch, labels, recipe, rng)
    network = trainer.run(trainer.start(sizes, activation), updates, recipe.rate, on_update)
    if stretch is not None:
        network = network.with_first(stretch @ network.weights[0])
    return network, trainer.errors


def _stretch(inputs: Reals, labels: Integers) -> Reals | None:
    """Returns a matrix that widens each direction in which rows hardly differ but classes do, or None.

    Two barometers may follow the weather together, with the class in their last digits. The prior would
    never let the weights grow large enough to see that.
    """
    rows = slice(None, None, len(inputs) // _JUDGED_ROWS + 1)
    centred, labels = inputs[rows] - inputs[rows].mean(axis=0, dtype=np.float64), labels[rows]
    classes = np.unique(labels)
    # A few rows are thin in some direction by chance.
    if len(labels) < 10 * max(inputs.shape[1], len(classes)):
        return None
    variances, axes = np.linalg.eigh(centred.T @ centred / len(labels))
    between = sum(np.mean(labels == at) * (centred[labels == at].mean(axis=0) @ axes) ** 2 for at in classes)
    telling = (variances > _THINNEST) & (variances < _THIN) & (between > variances / 3)
    if not telling.any():
        return None
    gains = 2 * _LEAST_SPREAD / np.sqrt(variances[telling]) - 1
    return np.asarray(np.eye(len(axes)) + axes[:, telling] * gains @ axes[:, telling].T, np.float32)
