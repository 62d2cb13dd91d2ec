"""Gradient descent (Adam) on the cross-entropy, with the weights rounded in the loop if a grid is given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nnembed.activation import ActivationName
from nnembed.learn.classifier_network import RealNetwork, Reals
from nnembed.learn.classifier_rounding import Grid
from nnembed.learn.curves import CURVES
from nnembed.problem import Integers

BATCH = 256
_LEAST_SPREAD = 0.1  # a feature that hardly varies must not earn weights that coarsen everyone's grid
_RIDGE = 1e-4
# The precision of a normal prior on the weights of standardised features. Its pull fades as rows are added.
# A sigmoid is a tanh of half the height and twice the width, so it needs larger weights for the same job.
_PRIORS = {"linear": 0.5, "relu": 0.25, "tanh": 0.25, "sigmoid": 0.03}
_JUDGED_ROWS = 4096
_JUDGEMENTS = 40


class Descent:
    """It works on inputs less their mean, which leaves the biases independent of the weights."""

    def __init__(self, inputs: Reals, labels: Integers, random: np.random.Generator) -> None:
        self.mean = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.inputs, self.labels, self.random = inputs - self.mean, labels, random
        covariance = (self.inputs.T @ self.inputs / len(inputs)).astype(np.float64)
        self.spread = np.sqrt(covariance.diagonal()).clip(_LEAST_SPREAD).astype(np.float32)[:, None]
        # Steps are taken as if the features were uncorrelated. Two sensors that differ only slightly, with
        # the class in their difference, would otherwise take very long to learn.
        variances, axes = np.linalg.eigh(covariance)
        ridge = _RIDGE + 1 / len(inputs)
        self.whitening = (axes / np.sqrt(variances + ridge) @ axes.T).astype(np.float32)

    def start(self, sizes: Sequence[int], activation: ActivationName) -> RealNetwork:
        """Random hidden layers. The scores' weights start at zero, and stay there for a constant feature."""
        shapes = list(pairwise([self.inputs.shape[1], *sizes]))
        weights = [self.random.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in shapes]
        weights[0] *= self.inputs.any(axis=0)[:, None] / self.spread * (4 if activation == "sigmoid" else 1)
        weights[-1] *= 0
        biases = tuple(np.zeros(size, np.float32) for size in sizes)
        return RealNetwork(tuple(weights), biases, activation).shifted(-self.mean)

    def run(
        self,
        start: RealNetwork,
        updates: int,
        rate: float,
        on_update: Callable[[], None],
        grid: Grid | None = None,
        is_relative: bool = False,
    ) -> RealNetwork:
        """With a grid, the result lies on it: the best seen, since rounded weights flicker to the end.

        A relative network's first score stays at zero.
        """
        network, depth = start.shifted(self.mean), len(start.weights)
        parts = [part.astype(np.float32) for part in (*network.weights, *network.biases)]
        network = replace(network, weights=tuple(parts[:depth]), biases=tuple(parts[depth:]))
        means, squares = ([np.zeros_like(part) for part in parts] for _ in range(2))
        judged = self._rows(_JUDGED_ROWS)
        best, least_error = network, np.inf
        for update in range(1, updates + 1):
            on_update()
            used = grid.snap(network) if grid else network
            is_due = update == 1 or (updates - update) % (updates // _JUDGEMENTS + 1) == 0
            if grid and is_due and (error := self._error(used, judged)) < least_error:
                best, least_error = replace(used, biases=tuple(map(np.copy, used.biases))), error
            gradients = self._gradients(used, self._rows(BATCH))
            if is_relative:
                gradients[depth - 1][:, 0] = gradients[-1][0] = 0
            gradients[0] = self.whitening @ gradients[0]
            size = rate * (1 - (update - 1) / updates) * (1 - 0.99**update) ** 0.5 / (1 - 0.9**update)
            for part, gradient, mean, square in zip(parts, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                step = size * mean / (np.sqrt(square) + 1e-6)
                part -= self.whitening @ step if part is parts[0] else step
            if grid:
                for weights, steps in zip(network.weights, grid.steps, strict=True):
                    np.clip(weights, -(grid.largest + 0.5) * steps, (grid.largest + 0.5) * steps, out=weights)
        return best.shifted(-self.mean)

    def _rows(self, count: int) -> Integers:
        total = len(self.inputs)
        return np.arange(total) if total <= count else self.random.integers(total, size=count)

    def _error(self, network: RealNetwork, rows: Integers) -> float:
        scores = network.forward(self.inputs[rows])[-1]
        right = scores[np.arange(len(rows)), self.labels[rows]]
        return float((np.logaddexp.reduce(scores, axis=1) - right).mean())

    def _gradients(self, network: RealNetwork, rows: Integers) -> list[Reals]:
        """By each layer's weights, then by each layer's biases. Rounding counts as the identity."""
        *values, scores = network.forward(self.inputs[rows])
        blame = np.exp(scores - scores.max(axis=1, keepdims=True))
        blame /= blame.sum(axis=1, keepdims=True)
        blame[np.arange(len(rows)), self.labels[rows]] -= 1
        blame /= len(rows)
        prior = _PRIORS[network.activation if len(network.weights) > 1 else "linear"]
        by_weights, by_biases = [], []
        for depth, weights in reversed(list(enumerate(network.weights))):
            decay = prior * (self.spread**2 if depth == 0 else 1) / len(self.inputs)
            by_weights.append(values[depth].T @ blame + decay * weights)
            by_biases.append(blame.sum(axis=0))
            if depth:
                blame = blame @ weights.T * CURVES[network.activation].slope(values[depth])
        return [*by_weights[::-1], *by_biases[::-1]]
