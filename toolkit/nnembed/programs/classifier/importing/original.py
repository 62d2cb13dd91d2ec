"""Describes a classifier that was trained elsewhere, and measures the weights of its affine parts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnembed.core.options import ActivationName
from nnembed.core.problem import Floats, Integers
from nnembed.learn.mlp.network import Network

NO_CLASS = -1


@dataclass(frozen=True, eq=False)
class Original:
    """Holds nnembed's reading of a classifier as `network`, and its own answers as `classify`."""

    network: Network  # It reads raw readings, and has a score for each class.
    classify: Callable[[Floats], Integers]  # This runs the source's own evaluator, and may give NO_CLASS.
    classes: tuple[str, ...]  # This is empty if the source does not name them.
    why_misread: str  # This gives the likely cause and its remedy, should `network` and `classify` disagree.
    raw_outputs: Callable[[Floats], Floats] | None = None  # This is None if it is known to be a classifier.
    last_curve: ActivationName | None = None  # The raw outputs may come from a sigmoid or a tanh.
    reads_integers: bool = False


def affine_map(function: Callable[[Floats], Floats], centre: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """Returns the weights and biases of an affine function of rows, so that it is rows @ weights + biases.

    They are measured by moving one input at a time from `centre`, by its entry in `steps`.
    """
    values = function(centre + np.vstack([np.zeros_like(steps), np.diag(steps)]))
    weights = (values[1:] - values[0]) / steps[:, None]
    return weights, values[0] - centre @ weights
