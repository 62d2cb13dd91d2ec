"""Backpropagation as it is worked by hand: gradient descent on half the squared error, a row at a time."""

from dataclasses import dataclass

import numpy as np

from nnembed.core.activation import ON_PAPER
from nnembed.core.options import ActivationName
from nnembed.core.problem import Floats, Integers
from nnembed.learn.mlp.network import Network
from nnembed.learn.patterns import Patterns


@dataclass(frozen=True, eq=False)
class RowStep:
    """What one row did. The lists have an entry for each layer."""

    row: int  # its place among the patterns
    error: float
    sums: list[Floats]
    outputs: list[Floats]
    deltas: list[Floats]  # minus the error's slope by each sum, so that Δw = rate × δ × x
    units: list[Floats]  # after the change: each unit's weights, and then its bias


def output_activation(hidden: ActivationName) -> ActivationName:
    """A ReLU output that once fell below 0 would never learn again."""
    return "linear" if hidden == "relu" else hidden


def middle_sum(hidden: ActivationName, patterns: Patterns) -> float:
    """The sum at which an output is halfway between false and true."""
    if hidden == "sigmoid":
        return 0.0
    return float(np.arctanh(patterns.middle)) if hidden == "tanh" else patterns.middle


class PlainDescent:
    def __init__(self, start: Network, patterns: Patterns, rate: float) -> None:
        self.parameters, self.network = start.packed()
        self._slopes, self._downhill = start.packed()
        self._curve, self._rate = ON_PAPER[output_activation(start.activation)], rate
        self._patterns, self._rows = patterns, np.flatnonzero(patterns.care.any(axis=1)).tolist()

    def error(self, sums: Floats, rows: Integers | int) -> float:
        misses = (self._patterns.targets[rows] - self._curve.value(sums)) * self._patterns.care[rows]
        return float(np.square(misses).sum() / 2)

    def epoch(self) -> None:
        for row in self._rows:
            self._learn(row)

    def traced_epoch(self) -> list[RowStep]:
        steps = []
        for row in self._rows:
            before = self.network.packed()[1]
            values = self._learn(row)
            layers = zip(values, before.weights, before.biases, strict=False)
            sums = [(sources @ weights + biases)[0] for sources, weights, biases in layers]
            outputs = [*(layer[0] for layer in values[1:-1]), self._curve.value(values[-1][0])]
            deltas = [biases.copy() for biases in self._downhill.biases]  # A bias's input is 1.
            steps.append(RowStep(row, self.error(sums[-1], row), sums, outputs, deltas, self.network.units()))
        return steps

    def _learn(self, row: int) -> list[Floats]:
        """Every delta is found before any weight moves. Returns what the forward pass gave."""
        patterns = self._patterns
        values = self.network.forward(patterns.inputs[row : row + 1, :-1])
        outputs = self._curve.value(values[-1])
        deltas = (patterns.targets[row] - outputs) * self._curve.slope(outputs) * patterns.care[row]
        self.network.backward(values, deltas, self._downhill)
        self.parameters += self._rate * self._slopes
        return values
