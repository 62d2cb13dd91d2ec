"""The delta rule (Widrow-Hoff, LMS, ADALINE): Δw = rate × (t − sum) × x, over −1 and +1.

It learns from the sum itself. The activation only reads the finished unit.
"""

import numpy as np

from nnembed.core.options import Training
from nnembed.core.problem import TruthTable
from nnembed.learn.one_unit.layer import one_unit_rule
from nnembed.learn.one_unit.run import INSEPARABLE, Corrections, Examples, Run, RunProgress
from nnembed.learn.rule import activation_of

# Row-by-row steps circle the least-squares weights, at a distance that grows with rate × rows.
_RATE_TIMES_ROWS = 0.04
_EPOCHS = 1000  # at the usual rate, the weights settle in under 200
_SETTLED = 1e-3  # roughly how far the weights have yet to go
_RUNAWAY = 1e6  # no sound step comes near it


@np.errstate(over="ignore", invalid="ignore")  # too high a rate overflows, and `_RUNAWAY` catches that
def delta(table: TruthTable, column: int, training: Training, _: RunProgress = None) -> Run:
    activation = activation_of(training, "the rule delta", ("step", "signum", "linear"))
    examples = Examples.of(table, column, activation, bipolar=True)
    row_count = max(len(examples.rows), 1)
    rate = training.rate or _RATE_TIMES_ROWS / row_count
    corrections = _corrections(examples, rate)
    history, settled = [examples.starting_weights(training)], False
    while not settled and len(history) <= (training.epochs or _EPOCHS):
        change = corrections(history[-1]) @ examples.inputs
        if not (np.abs(change) < _RUNAWAY).all():
            advice = f"More epochs cannot help: at rate {rate:g} the weights grow without end. Lower --rate."
            break
        history.append(history[-1] + change)
        settled = np.abs(change).max() < _SETTLED * min(rate * row_count, 1)
    else:
        advice = _advice(examples, rate, settled)
    return Run("delta", examples, rate, corrections, np.array(history), advice)


def _corrections(examples: Examples, rate: float) -> Corrections:
    """Every step is linear, so each correction is a fixed linear function of the epoch's first weights.

    One walk through the rows finds those functions, and after it an epoch is a single matrix product.
    """
    count = examples.inputs.shape[1]
    weights = np.eye(count, count + 1)  # as functions of the first weights and a constant 1
    functions = np.empty((len(examples.rows), count + 1))
    for row, (inputs, target) in enumerate(zip(examples.inputs, examples.targets, strict=True)):
        error = -inputs @ weights
        error[-1] += target
        functions[row] = rate * error
        weights += inputs[:, None] * functions[row]
    return lambda first: functions @ np.append(first, 1)


def _advice(examples: Examples, rate: float, settled: bool) -> str:
    if not examples.are_separable():
        return INSEPARABLE
    least_squares = np.linalg.lstsq(examples.inputs, examples.targets)[0]
    if not (examples.targets * (examples.inputs @ least_squares) > _SETTLED).all():
        return (
            "More epochs cannot help: the rule heads for the least squared error, and those weights do not "
            "separate the rows. One unit is enough, though, and --rule perceptron finds it."
        )
    if settled or rate * examples.inputs.shape[1] >= 2:
        return f"More epochs cannot help: at rate {rate:g} each step overshoots. Lower --rate."
    return "More epochs can help: the weights are still moving toward ones that are right. Raise --epochs."


PROVIDES = (one_unit_rule("delta", "The delta rule", delta),)
