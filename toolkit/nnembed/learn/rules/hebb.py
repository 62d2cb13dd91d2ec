"""Hebb's rule: Δw = rate × t × x, over −1 and +1. It never looks at its own output."""

import numpy as np

from nnembed.core.options import Training
from nnembed.core.problem import Floats, TruthTable
from nnembed.learn.one_unit.layer import one_unit_rule
from nnembed.learn.one_unit.run import INSEPARABLE, Examples, Run, RunProgress
from nnembed.learn.rule import activation_of


def hebb(table: TruthTable, column: int, training: Training, _: RunProgress = None) -> Run:
    activation = activation_of(training, "the rule hebb", ("step", "signum", "linear"))
    examples = Examples.of(table, column, activation, bipolar=True)
    rate = training.rate or 1.0
    corrections = rate * examples.targets
    each_epoch = corrections @ examples.inputs
    epochs = np.arange((training.epochs or 1) + 1)
    history = examples.starting_weights(training) + np.outer(epochs, each_epoch)
    return Run("hebb", examples, rate, lambda _: corrections, history, _advice(examples, each_epoch))


def _advice(examples: Examples, each_epoch: Floats) -> str:
    if (examples.targets * (examples.inputs @ each_epoch) > 0).all():
        return "More epochs can help: they will outweigh the starting weights. Raise --epochs."
    if not examples.are_separable():
        return INSEPARABLE
    return (
        "More epochs cannot help: Hebb's rule adds the same amounts in each. "
        "One unit is enough, though, and --rule perceptron finds it."
    )


PROVIDES = (one_unit_rule("hebb", "Hebb's rule", hebb),)
