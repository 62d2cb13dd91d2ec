"""Rosenblatt's rule: Δw = rate × (t − y) × x, until an epoch passes without a mistake.

The values are 0 and 1 with the hard limit, and −1 and +1 with signum.
"""

from functools import partial

import numpy as np

from nnembed.core.options import Training
from nnembed.core.problem import MAX_INPUTS, Floats, TruthTable
from nnembed.learn.one_unit.layer import one_unit_rule
from nnembed.learn.one_unit.run import INSEPARABLE, Examples, Run, RunProgress, as_on_paper
from nnembed.learn.rule import activation_of

# Without --epochs: the most epochs, and the most rows presented.
_LIMITS_IF_SEPARABLE = (10_000, 2**27)
_LIMITS_IF_HOPELESS = (10, 2**MAX_INPUTS)  # enough to watch the weights go round in a circle
_LOOK_AHEAD = 128  # rows; a product of this size costs numpy no more than one of a single row


def perceptron(table: TruthTable, column: int, training: Training, progress: RunProgress = None) -> Run:
    activation = activation_of(training, "the rule perceptron", ("step", "signum"))
    examples = Examples.of(table, column, activation, bipolar=activation == "signum")
    rate, separable = training.rate or 1.0, examples.are_separable()
    corrections = partial(_corrections, examples, rate)
    history = [examples.starting_weights(training)]
    most_epochs, most_rows = _LIMITS_IF_SEPARABLE if separable else _LIMITS_IF_HOPELESS
    epochs = training.epochs or min(most_epochs, most_rows // len(table.values))
    for epoch in range(epochs):
        if progress:
            progress(epoch / epochs)
        made = corrections(history[-1])
        history.append(as_on_paper(history[-1] + made @ examples.inputs))
        if not made.any():
            break
    advice = "More epochs will help: one unit is enough, so this rule is sure to find it. Raise --epochs."
    return Run(
        "perceptron", examples, rate, corrections, np.array(history), advice if separable else INSEPARABLE
    )


def _corrections(examples: Examples, rate: float, weights: Floats) -> Floats:
    """A row that is right changes nothing, so this looks far ahead and jumps to the first mistake."""
    corrections, row, reach = np.zeros(len(examples.rows)), 0, _LOOK_AHEAD
    while row < len(corrections):
        ahead = slice(row, row + reach)
        errors = examples.targets[ahead] - examples.respond(examples.inputs[ahead] @ weights)
        mistakes = errors.nonzero()[0]
        if len(mistakes):
            row += mistakes[0]
            corrections[row] = rate * errors[mistakes[0]]
            weights = weights + corrections[row] * examples.inputs[row]
            row, reach = row + 1, _LOOK_AHEAD
        else:
            row, reach = row + reach, 2 * reach
    return corrections


PROVIDES = (one_unit_rule("perceptron", "The perceptron rule", perceptron),)
