"""A classifier that was trained elsewhere, and how the weights of its affine parts are measured."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnembed.core.options import ActivationName
from nnembed.core.problem import Floats, Integers
from nnembed.learn.mlp.network import Network

NO_CLASS = -1


@dataclass(frozen=True, eq=False)
class Original:
    """`network` is nnembed's reading of the classifier. Only `classify` speaks for the classifier itself."""

    network: Network  # reads raw readings, and has a score for each class
    classify: Callable[[Floats], Integers]  # by the source's own evaluator. It may give NO_CLASS
    classes: tuple[str, ...]  # empty if the source does not name them
    why_misread: str  # the likely cause and its remedy, should `network` and `classify` disagree
    raw_outputs: Callable[[Floats], Floats] | None = None  # This is None if it is known to be a classifier.
    last_curve: ActivationName | None = None  # The raw outputs may come from a sigmoid or a tanh.
    reads_integers: bool = False


def affine_map(function: Callable[[Floats], Floats], centre: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """The weights and biases of an affine function of rows, found by moving one input at a time."""
    values = function(centre + np.vstack([np.zeros_like(steps), np.diag(steps)]))
    weights = (values[1:] - values[0]) / steps[:, None]
    return weights, values[0] - centre @ weights
