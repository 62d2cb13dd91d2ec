"""Hebb's rule: Δw = rate × t × x. It never looks at its own output."""

from functools import partial

import numpy as np

from nnembed.core.options import MAX_EPOCHS, Training
from nnembed.core.problem import Floats
from nnembed.learn.one_unit.examples import Examples
from nnembed.learn.one_unit.layer import given_rate, one_unit_rule
from nnembed.learn.one_unit.run import Run, RunProgress


def hebb(examples: Examples, training: Training, _: RunProgress) -> Run:
    """Trains one unit by Hebb's rule, for --epochs or else for one epoch."""
    rate = given_rate(examples, training)
    corrections = rate * examples.targets
    each_epoch = corrections @ examples.inputs
    epochs = np.arange((training.epochs or 1) + 1)
    history = examples.starting_weights(training) + np.outer(epochs, each_epoch)
    advice = partial(_advice, examples, history[-1], each_epoch)
    return Run("hebb", examples, rate, "t × x", lambda _: corrections, history, advice)


def _advice(examples: Examples, weights: Floats, each_epoch: Floats) -> str:
    """Says whether more epochs can help. Each moves a row's sum alike, so the last to come right decides."""
    signs = np.where(examples.is_true, 1, -1)
    shortfalls = signs * (examples.response.firing_sum - examples.inputs @ weights)
    gains = signs * (examples.inputs @ each_epoch)
    more = min((shortfalls[gains > 0] / gains[gains > 0]).max(initial=0) // 1, MAX_EPOCHS)
    if not all(examples.wrong(weights + epochs * each_epoch).any() for epochs in (more, more + 1, more + 2)):
        return "More epochs can help: each moves the wrong rows toward their own side. Raise --epochs."
    if not examples.are_separable:
        return examples.inseparable_advice()
    patterns = examples.patterns
    has_zeros = not patterns.lows.target or not (patterns.lows.input or patterns.stored_low is None)
    zeros = " It learns nothing from a 0, so try --values bipolar." if has_zeros else ""
    return (
        f"More epochs cannot help: Hebb's rule adds the same amounts in each.{zeros} "
        "One unit is enough, though, and --rule perceptron finds it."
    )


PROVIDES = (one_unit_rule("hebb", "Hebb's rule", hebb),)
