"""The six activations: over real numbers, and in the integer form that host and chip share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnembed.core.options import ActivationName
from nnembed.core.problem import Floats, Integers


@dataclass(frozen=True)
class OnPaper:
    """An activation over real numbers, as training and textbooks use it."""

    title: str
    value: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]  # The derivative is given in terms of the value, not the sum.
    slope_formula: str


ON_PAPER: dict[ActivationName, OnPaper] = {
    "step": OnPaper("Hard limit", lambda x: np.heaviside(x, 1), np.zeros_like, "0, none at 0"),
    "signum": OnPaper("Signum", np.sign, np.zeros_like, "0, none at 0"),
    "linear": OnPaper("Linear", lambda x: x, np.ones_like, "1"),
    # The sigmoid below equals 1 / (1 + e^−x), but it cannot overflow.
    "sigmoid": OnPaper("Sigmoid", lambda x: 0.5 + 0.5 * np.tanh(0.5 * x), lambda f: f * (1 - f), "f (1 − f)"),
    "tanh": OnPaper("Tanh", np.tanh, lambda f: 1 - f * f, "1 − f²"),
    "relu": OnPaper("ReLU", lambda x: np.maximum(x, 0), np.sign, "0, then 1"),
}

# The two curves are tables of 256 bytes. An argument beyond the table takes the nearer end.
CURVE_ARGUMENTS = np.arange(-128, 128)
SIGMOID_STEPS = 16  # The table has this many entries for each 1.0 of the real argument.
TANH_STEPS = 32
# Each curve has so many entries for 1.0 of its argument, and this integer stands for a value of 1.0.
CURVE_SCALES = {"sigmoid": (SIGMOID_STEPS, 255), "tanh": (TANH_STEPS, 127)}
CURVES: dict[ActivationName, Integers] = {
    "sigmoid": np.rint(255 / (1 + np.exp(-CURVE_ARGUMENTS / SIGMOID_STEPS))).astype(np.int64),
    "tanh": np.rint(127 * np.tanh(CURVE_ARGUMENTS / TANH_STEPS)).astype(np.int64),
}


@dataclass(frozen=True)
class Activation:
    """An activation in integers, exactly as a chip computes it."""

    apply: Callable[[Integers], Integers]  # It never decreases, so a range's ends map to the new ends.
    true_from: int = 1  # A gate's output is 1 when the unit's value is at least this.


def _curve(name: ActivationName) -> Callable[[Integers], Integers]:
    return lambda x: CURVES[name][np.clip(x, -128, 127) + 128]


ACTIVATIONS: dict[ActivationName, Activation] = {
    "step": Activation(lambda x: (x >= 0).astype(np.int64)),
    "signum": Activation(np.sign),
    "linear": Activation(lambda x: x),
    "relu": Activation(lambda x: np.clip(x, 0, 255)),
    "sigmoid": Activation(_curve("sigmoid"), true_from=128),
    "tanh": Activation(_curve("tanh")),
}
