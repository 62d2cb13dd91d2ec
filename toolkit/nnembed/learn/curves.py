"""The six activations over real numbers, with their derivatives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnembed.activation import ActivationName
from nnembed.problem import Floats


@dataclass(frozen=True)
class Curve:
    title: str
    value: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]  # in terms of the value, which the forward pass has at hand
    slope_formula: str


def sigmoid(sums: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * sums)  # equal to 1 / (1 + e^−x), but cannot overflow


CURVES: dict[ActivationName, Curve] = {
    "step": Curve("Hard limit", lambda x: np.heaviside(x, 1), np.zeros_like, "0, none at 0"),
    "signum": Curve("Signum", np.sign, np.zeros_like, "0, none at 0"),
    "linear": Curve("Linear", lambda x: x, np.ones_like, "1"),
    "sigmoid": Curve("Sigmoid", sigmoid, lambda f: f * (1 - f), "f (1 − f)"),
    "tanh": Curve("Tanh", np.tanh, lambda f: 1 - f * f, "1 − f²"),
    "relu": Curve("ReLU", lambda x: np.maximum(x, 0), np.sign, "0, then 1"),
}
