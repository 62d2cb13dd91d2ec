"""A layered network of real weights, with its forward and backward passes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nnembed.core.activation import ON_PAPER
from nnembed.core.options import ActivationName

Reals = NDArray[Any]  # Any precision is allowed, since a classifier trains twice as fast in single precision.


@dataclass(frozen=True, eq=False)
class Network:
    """Fully connected layers of real weights, in the order of evaluation. The last has no activation."""

    weights: tuple[Reals, ...]  # Each layer's shape is sources × units.
    biases: tuple[Reals, ...]
    activation: ActivationName = "relu"
    activations: tuple[ActivationName, ...] = ()  # If set, this gives each hidden layer its own activation.

    @classmethod
    def of_units(cls, layers: Sequence[Reals], activation: ActivationName) -> Self:
        """Makes a network from a matrix for each layer, whose rows have a unit's weights and its bias."""
        weights, biases = tuple(rows[:, :-1].T for rows in layers), tuple(rows[:, -1] for rows in layers)
        return cls(weights, biases, activation)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, and then the number of units in each layer."""
        return (len(self.weights[0]), *map(len, self.biases))

    def activation_at(self, depth: int) -> ActivationName:
        """Returns the activation of a hidden layer. The first is at depth 0."""
        return self.activations[depth] if self.activations else self.activation

    def units(self) -> list[Reals]:
        """Returns a matrix for each layer, in which a row has a unit's weights and then its bias."""
        return [np.column_stack([w.T, b]) for w, b in zip(self.weights, self.biases, strict=True)]

    def unit_names(self, inputs: Sequence[str], outputs: Sequence[str]) -> list[tuple[str, ...]]:
        """Returns the names in each layer: the inputs, then h1, h2... for hidden units, then the outputs."""
        free = (f"h{number}" for number in count(1) if f"h{number}" not in (*inputs, *outputs))
        return [tuple(inputs), *(tuple(islice(free, size)) for size in self.sizes[1:-1]), tuple(outputs)]

    def packed(self) -> tuple[Reals, Self]:
        """Copies all weights and biases into one vector, and returns it with a network that is a view of it.

        Changing the vector changes that new network, and leaves this one as it is.
        """
        arrays, depth = [*self.weights, *self.biases], len(self.weights)
        vector = np.concatenate([array.ravel() for array in arrays])
        pieces = np.split(vector, np.cumsum([array.size for array in arrays])[:-1])
        views = tuple(piece.reshape(array.shape) for piece, array in zip(pieces, arrays, strict=True))
        return vector, replace(self, weights=views[:depth], biases=views[depth:])

    def forward(self, inputs: Reals) -> list[Reals]:
        """Returns the inputs, each hidden layer's values and the outputs' sums, each as rows × units."""
        values = [inputs]
        for depth, (weights, biases) in enumerate(zip(self.weights[:-1], self.biases[:-1], strict=True)):
            values.append(ON_PAPER[self.activation_at(depth)].value(values[-1] @ weights + biases))
        return [*values, values[-1] @ self.weights[-1] + self.biases[-1]]

    def backward(self, values: Sequence[Reals], deltas: Reals, gradient: "Network") -> None:
        """Backpropagates `deltas`, the error's slope by each output's sum, into the arrays of `gradient`.

        `values` is what `forward` returned.
        """
        for depth in reversed(range(len(self.weights))):
            np.matmul(values[depth].T, deltas, out=gradient.weights[depth])
            deltas.sum(axis=0, out=gradient.biases[depth])
            if depth:
                slopes = ON_PAPER[self.activation_at(depth - 1)].slope(values[depth])
                deltas = deltas @ self.weights[depth].T * slopes

    def multiplied_out(self) -> Self:
        """Returns the single layer that the network amounts to if its activations are linear."""
        weights, biases = self.weights[0], self.biases[0]
        for layer, layer_biases in zip(self.weights[1:], self.biases[1:], strict=True):
            weights, biases = weights @ layer, biases @ layer + layer_biases
        return replace(self, weights=(weights,), biases=(biases,))

    def shifted(self, offsets: Reals) -> Self:
        """Returns the network that computes the same from inputs that have had `offsets` subtracted."""
        return replace(self, biases=(self.biases[0] + offsets @ self.weights[0], *self.biases[1:]))

    def scaled(self, gains: Reals) -> Self:
        """Returns the network that computes the same from inputs that have been divided by `gains`."""
        return self.with_first(self.weights[0] * gains[:, None])

    def with_first(self, weights: Reals) -> Self:
        """Returns the network with other weights in its first layer. The biases stay."""
        return replace(self, weights=(weights, *self.weights[1:]))

    def with_last(self, weights: Reals, biases: Reals) -> Self:
        """Returns the network with other weights and biases in its last layer."""
        return replace(self, weights=(*self.weights[:-1], weights), biases=(*self.biases[:-1], biases))

    def with_two_scores(self) -> Self:
        """Turns a network with one output into one with two class scores: a constant 0, and that output.

        The second class then wins when the output is above 0. A network with several outputs is returned as
        it is.
        """
        weights, biases = self.weights[-1], self.biases[-1]
        return self if len(biases) > 1 else self.with_last(weights * [0, 1], biases * [0, 1])

    def relative(self) -> Self:
        """Returns the network with its first output subtracted from every output.

        The outputs rank as before, and the first is always 0, which saves a chip one dot product.
        """
        weights, biases = self.weights[-1], self.biases[-1]
        return self.with_last(weights - weights[:, :1], biases - biases[0])
