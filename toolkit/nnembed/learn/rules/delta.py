"""The delta rule (Widrow-Hoff, LMS, ADALINE): Δw = rate × (t − sum) × x.

It learns from the sum itself. The activation only reads the finished unit.
"""

from functools import partial

import numpy as np

from nnembed.core.options import Training
from nnembed.learn.one_unit.examples import Examples
from nnembed.learn.one_unit.layer import one_unit_rule
from nnembed.learn.one_unit.run import Corrections, Run, RunProgress

# Row-by-row steps circle the least-squares weights, at a distance that grows with rate × rows.
_RATE_TIMES_ROWS = 0.04
_EPOCHS = 1000  # At the usual rate, the weights settle in under 200 epochs.
_SETTLED = 1e-3  # Weights have settled when they have roughly this far yet to go.
_RUNAWAY = 1e6  # A step of this size means that training has diverged.


@np.errstate(over="ignore", invalid="ignore")  # Too high a rate overflows, and `_RUNAWAY` catches that.
def delta(examples: Examples, training: Training, _: RunProgress) -> Run:
    """Trains one unit by the delta rule, for --epochs or else until the weights have settled.

    It stops early if the weights diverge.
    """
    row_count, rate = max(len(examples.rows), 1), _rate(examples, training)
    corrections = _corrections(examples, rate)
    history, settled, runs_away = [examples.starting_weights(training)], False, False
    while len(history) <= (training.epochs or _EPOCHS) and (training.epochs or not settled):
        change = corrections(history[-1]) @ examples.inputs
        if runs_away := not (np.abs(change) < _RUNAWAY).all():
            break
        history.append(history[-1] + change)
        settled = np.abs(change).max() < _SETTLED * min(rate * row_count, 1)
    advice = partial(_advice, examples, rate, settled, runs_away)
    formula = "(t - y) × x, where y is the sum"
    return Run("delta", examples, rate, formula, corrections, np.array(history), advice)


def _rate(examples: Examples, training: Training) -> float:
    usual = _RATE_TIMES_ROWS / max(len(examples.rows), 1)
    return training.rate or min(usual, float(f"{_safe_rate(examples):.1g}"))


def _safe_rate(examples: Examples) -> float:
    """Returns the highest rate at which no step overshoots its row's target.

    From twice this rate, a step can make its own row worse.
    """
    return float(1 / np.einsum("ri,ri->r", examples.inputs, examples.inputs).max(initial=1))


def _corrections(examples: Examples, rate: float) -> Corrections:
    """Returns the function from the weights at an epoch's start to each row's correction.

    Every step is linear, so that function is too. One pass through the rows finds it, and after that an epoch
    is a single matrix product.
    """
    count = examples.inputs.shape[1]
    # Each weight is a linear function of the first weights and a constant 1.
    weights = np.eye(count, count + 1)
    functions = np.empty((len(examples.rows), count + 1))
    for row, (inputs, target) in enumerate(zip(examples.inputs, examples.targets, strict=True)):
        error = -inputs @ weights
        error[-1] += target
        functions[row] = rate * error
        weights += inputs[:, None] * functions[row]
    return lambda first: functions @ np.append(first, 1)


def _advice(examples: Examples, rate: float, settled: bool, runs_away: bool) -> str:
    if runs_away:
        return f"More epochs cannot help: at rate {rate:g} the weights grow without end. Lower --rate."
    if not examples.are_separable:
        return examples.inseparable_advice()
    least_squares = np.linalg.lstsq(examples.inputs, examples.targets)[0].astype(np.float64)
    is_close = np.abs(examples.inputs @ least_squares - examples.response.threshold) <= _SETTLED
    if examples.wrong(least_squares).any() or is_close[examples.inputs.any(axis=1)].any():
        return (
            "More epochs cannot help: the rule heads for the least squared error, and those weights do not "
            "separate the rows. One unit is enough, though, and --rule perceptron finds it."
        )
    if settled or rate >= 2 * _safe_rate(examples):
        return f"More epochs cannot help: at rate {rate:g} each step overshoots. Lower --rate."
    return "More epochs can help: the weights are still moving toward ones that are right. Raise --epochs."


PROVIDES = (one_unit_rule("delta", "The delta rule", delta, fits_the_sum=True, rate=_rate),)
