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
    """The working of backpropagation on one row. Each list has an entry for each layer."""

    row: int  # This is the row's place among the patterns.
    error: float
    sums: list[Floats]
    outputs: list[Floats]
    deltas: list[Floats]  # A delta is minus the error's slope by a unit's sum, so that Δw = rate × δ × x.
    units: list[Floats]  # These are each unit's weights and bias after the change.


def output_activation(hidden: ActivationName) -> ActivationName:
    """Returns the output layer's activation: that of the hidden layers, or linear if they are ReLUs.

    A ReLU output that once fell below 0 would never learn again.
    """
    return "linear" if hidden == "relu" else hidden


def middle_sum(hidden: ActivationName, patterns: Patterns) -> float:
    """Returns the sum at which an output unit's value is halfway between the false and the true target."""
    if hidden == "sigmoid":
        return 0.0
    return float(np.arctanh(patterns.middle)) if hidden == "tanh" else patterns.middle


class PlainDescent:
    """Trains a copy of a network, which it holds in `network`, by changing the weights after every row."""

    def __init__(self, start: Network, patterns: Patterns, rate: float) -> None:
        self.parameters, self.network = start.packed()
        self._slopes, self._downhill = start.packed()
        self._curve, self._rate = ON_PAPER[output_activation(start.activation)], rate
        self._patterns, self._rows = patterns, np.flatnonzero(patterns.care.any(axis=1)).tolist()

    def error(self, sums: Floats, rows: Integers | int) -> float:
        """Returns half the squared error of the outputs on these rows, given the output units' sums."""
        misses = (self._patterns.targets[rows] - self._curve.value(sums)) * self._patterns.care[rows]
        return float(np.square(misses).sum() / 2)

    def epoch(self) -> None:
        """Learns from each row once, in order."""
        for row in self._rows:
            self._learn(row)

    def traced_epoch(self) -> list[RowStep]:
        """Learns from each row once, as `epoch` does, and returns the working of each step."""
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
        """Learns from one row, and returns its forward pass. All deltas are found before any weight moves."""
        patterns = self._patterns
        values = self.network.forward(patterns.inputs[row : row + 1, :-1])
        outputs = self._curve.value(values[-1])
        deltas = (patterns.targets[row] - outputs) * self._curve.slope(outputs) * patterns.care[row]
        self.network.backward(values, deltas, self._downhill)
        self.parameters += self._rate * self._slopes
        return values
