"""Rosenblatt's rule: Δw = rate × (t − y) × x, until an epoch passes without a mistake.

With a dead band the unit can also give 0, and any mistake makes Δw = rate × t × x.
"""

from functools import partial

import numpy as np

from nnembed.core.options import ActivationName, Training, Values
from nnembed.core.problem import MAX_INPUTS, Floats
from nnembed.learn.one_unit.examples import Examples
from nnembed.learn.one_unit.layer import given_rate, one_unit_rule
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run, RunProgress

# Without --epochs, these pairs limit the epochs and the rows presented.
_LIMITS_IF_SEPARABLE = (10_000, 2**27)
_LIMITS_IF_HOPELESS = (10, 2**MAX_INPUTS)  # This is enough to watch the weights go round in a circle.
_LOOK_AHEAD = 128  # A product of this many rows costs numpy no more than that of a single row.


def perceptron(examples: Examples, training: Training, progress: RunProgress) -> Run:
    """Trains one unit by the perceptron rule, until an epoch has no mistake or the epochs run out.

    Without --epochs, it gives up early if the rows are not separable or the weights go round in a circle.
    """
    rate = given_rate(examples, training)
    corrections = partial(_corrections, examples, rate)
    history = [examples.starting_weights(training)]
    epochs, if_hopeless = (
        training.epochs or max(min(most_epochs, most_rows // max(len(examples.rows), 1)), 1)
        for most_epochs, most_rows in (_LIMITS_IF_SEPARABLE, _LIMITS_IF_HOPELESS)
    )
    # The proof that the rule converges needs a bias. With a fixed threshold, a step can be too long.
    seen, is_circling = set(), False
    for epoch in range(epochs):
        if epoch >= if_hopeless and (is_circling or not examples.are_separable):
            break
        if progress:
            progress(epoch / epochs)
        seen.add(history[-1].tobytes())
        made = corrections(history[-1])
        history.append(as_on_paper(history[-1] + made @ examples.inputs))
        if not made.any():
            break
        is_circling = history[-1].tobytes() in seen
    formula = "(t - y) × x" if examples.response.dead_band is None else "t × x on a mistake"
    advice = partial(_advice, examples, rate, is_circling)
    return Run("perceptron", examples, rate, formula, corrections, np.array(history), advice)


def _advice(examples: Examples, rate: float, is_circling: bool) -> str:
    if not examples.are_separable:
        return examples.inseparable_advice()
    if is_circling:
        return (
            f"More epochs cannot help: at rate {rate:g} the weights go round in a circle, stepping over "
            "those that are right. Lower --rate, or leave out --threshold."
        )
    if not examples.has_bias:
        return "More epochs can help: some weights are right with this threshold. Raise --epochs."
    return "More epochs will help: one unit is enough, so this rule is sure to find it. Raise --epochs."


def _corrections(examples: Examples, rate: float, weights: Floats) -> Floats:
    """Returns each row's correction in one epoch.

    A right row changes nothing, so it jumps to each mistake.
    """
    corrections, row, reach = np.zeros(len(examples.rows)), 0, _LOOK_AHEAD
    response = examples.response
    while row < len(corrections):
        ahead = slice(row, row + reach)
        errors = examples.targets[ahead] - response.outputs(examples.inputs[ahead] @ weights)
        mistakes = errors.nonzero()[0]
        if len(mistakes):
            row += mistakes[0]
            error = errors[mistakes[0]] if response.dead_band is None else examples.targets[row]
            corrections[row] = rate * error
            weights = weights + corrections[row] * examples.inputs[row]
            row, reach = row + 1, _LOOK_AHEAD
        else:
            row, reach = row + reach, 2 * reach
    return corrections


_USUAL_VALUES: dict[ActivationName, Values] = {"step": "binary", "signum": "bipolar"}
PROVIDES = (one_unit_rule("perceptron", "The perceptron rule", perceptron, _USUAL_VALUES, ["dead_band"]),)
