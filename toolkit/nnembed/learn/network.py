"""A layered network of real weights, and the gradient of its error."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nnembed.activation import ActivationName
from nnembed.learn.curves import CURVES
from nnembed.problem import Floats


class Network:
    """It reads −1 and +1. The hidden units share one activation, and the outputs are sigmoids."""

    def __init__(self, sizes: Sequence[int], activation: ActivationName) -> None:
        self.sizes, self.activation = tuple(sizes), activation
        shapes = [(units, sources + 1) for sources, units in pairwise(sizes)]
        ends = np.cumsum([units * weights for units, weights in shapes])
        self.weights: Floats = np.zeros(ends[-1])
        # Views into `weights`, with a row for each unit and its bias last.
        self.layers: list[Floats] = list(map(np.reshape, np.split(self.weights, ends[:-1]), shapes))

    def randomize(self, random: np.random.Generator) -> None:
        for layer in self.layers:
            layer[:] = random.normal(0, layer.shape[1] ** -0.5, layer.shape)
        # Small first weights make the network nearly linear, and a table with no linear part then gives it
        # no slope to follow. So each first unit starts as a vote of the inputs, with its own threshold.
        first, steepness = self.layers[0], 2 if self.activation == "sigmoid" else 1
        first[:, :-1] = steepness * np.sign(first[:, :-1])
        first[:, -1] *= steepness * 0.7 * first.shape[1]

    def forward(self, inputs: Floats) -> list[Floats]:
        """The inputs, each hidden layer's values, and last the outputs' sums: rows × units."""
        values = [inputs]
        for layer in self.layers:
            sums = values[-1] @ layer[:, :-1].T + layer[:, -1]
            values.append(sums if layer is self.layers[-1] else CURVES[self.activation].value(sums))
        return values

    def gradient(self, inputs: Floats, targets: Floats) -> Floats:
        """Of `cross_entropy`, by each of `weights`."""
        *values, sums = self.forward(inputs)
        # The blame is the error's slope by each unit's sum.
        blame = -targets * CURVES["sigmoid"].value(-targets * sums) / len(inputs)
        parts: list[Floats] = []
        for layer, sources in zip(self.layers[::-1], values[::-1], strict=True):
            parts.append(np.column_stack([blame.T @ sources, blame.sum(axis=0)]).ravel())
            if layer is not self.layers[0]:
                blame = blame @ layer[:, :-1] * CURVES[self.activation].slope(sources)
        return np.concatenate(parts[::-1])


def cross_entropy(sums: Floats, targets: Floats) -> float:
    """The mean error of a row. A target is −1 or +1, or 0 for a don't-care, which costs nothing."""
    return float(np.logaddexp(0, -targets * sums)[targets != 0].sum() / len(sums))
