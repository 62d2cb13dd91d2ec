"""The six activations over real numbers, with their derivatives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnembed.core.activation import ON_PAPER
from nnembed.core.options import ActivationName
from nnembed.core.problem import Floats


@dataclass(frozen=True)
class Curve:
    title: str
    value: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]  # in terms of the value, which the forward pass has at hand
    slope_formula: str


CURVES: dict[ActivationName, Curve] = {
    "step": Curve("Hard limit", ON_PAPER["step"], np.zeros_like, "0, none at 0"),
    "signum": Curve("Signum", ON_PAPER["signum"], np.zeros_like, "0, none at 0"),
    "linear": Curve("Linear", ON_PAPER["linear"], np.ones_like, "1"),
    "sigmoid": Curve("Sigmoid", ON_PAPER["sigmoid"], lambda f: f * (1 - f), "f (1 − f)"),
    "tanh": Curve("Tanh", ON_PAPER["tanh"], lambda f: 1 - f * f, "1 − f²"),
    "relu": Curve("ReLU", ON_PAPER["relu"], np.sign, "0, then 1"),
}
