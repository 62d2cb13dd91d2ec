"""A classifier in real numbers, before it is rounded."""

from dataclasses import dataclass, replace
from typing import Any, Self

from numpy.typing import NDArray

from nnembed.activation import ActivationName
from nnembed.learn.curves import CURVES

Reals = NDArray[Any]  # in single precision during training, which is twice as fast
FEATURE_STEP = 1 / 256  # the network reads a feature as this fraction, so that its inputs lie in 0 to 1


@dataclass(frozen=True, eq=False)
class RealNetwork:
    """Layers in evaluation order. The last gives the classes' scores and has no activation."""

    weights: tuple[Reals, ...]  # each sources × units
    biases: tuple[Reals, ...]
    activation: ActivationName = "relu"

    def forward(self, inputs: Reals) -> list[Reals]:
        """The inputs, each hidden layer's values, and last the scores: rows × units."""
        values = [inputs]
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            values.append(CURVES[self.activation].value(values[-1] @ weights + biases))
        return [*values, values[-1] @ self.weights[-1] + self.biases[-1]]

    def shifted(self, offsets: Reals) -> Self:
        """The same function, for inputs from which `offsets` have been taken."""
        return replace(self, biases=(self.biases[0] + offsets @ self.weights[0], *self.biases[1:]))

    def scaled(self, gains: Reals) -> Self:
        """The same function, for inputs that have been divided by `gains`."""
        return replace(self, weights=(self.weights[0] * gains[:, None], *self.weights[1:]))

    def relative(self) -> Self:
        """The same classes, with the first one's score taken from all: one dot product fewer."""
        weights, biases = self.weights[-1], self.biases[-1]
        return replace(
            self,
            weights=(*self.weights[:-1], weights - weights[:, :1]),
            biases=(*self.biases[:-1], biases - biases[0]),
        )
