"""Hebb's rule: Δw = rate × t × x, over −1 and +1. It never looks at its own output."""

import numpy as np

from nnembed.learn.one_unit.run import INSEPARABLE, Examples, Run
from nnembed.learn.options import activation_of
from nnembed.problem import Floats, TruthTable
from nnembed.settings import Training


def hebb(table: TruthTable, column: int, training: Training) -> Run:
    examples = Examples.of(table, column, activation_of("hebb", training), bipolar=True)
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
