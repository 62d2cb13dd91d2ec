"""Decides whether rows of real numbers are linearly separable."""

import highspy
import numpy as np

from nnembed.core.problem import Bits, Floats
from nnembed.learn.one_unit.response import Response
from nnembed.learn.synth.fitting import add_constraints, quiet_solver, spread

_ROWS_AT_ONCE = 64  # A few dozen rows decide, so the linear program takes in only those that it gets wrong.
_TOLERANCE = 1e-5  # This is looser than the solver's own tolerance.


def can_separate(inputs: Floats, is_true: Bits, response: Response) -> bool:
    """Tells, by linear programming, whether any weights make a unit with this response right on all rows.

    The weights and the threshold are both multiplied by an unknown of at least 1, so that "beyond the
    threshold" can be written as "beyond it by 1".
    """
    if inputs[:, -1].any():  # With a bias, centring changes nothing, and it spares the solver large offsets.
        inputs = np.column_stack([inputs[:, :-1] - inputs[:, :-1].mean(axis=0), inputs[:, -1]])
    signs, reach = np.where(is_true, 1.0, -1.0), np.abs(inputs).max(axis=0, initial=0)
    edges = response.threshold + signs * (response.dead_band or 0)
    matrix = signs[:, None] * np.column_stack([inputs / np.where(reach, reach, 1), -edges])
    is_false_strict = response.activation == "signum" or not response.is_strict
    is_strict = np.where(is_true, response.is_strict, is_false_strict)
    count, solver = matrix.shape[1], quiet_solver()
    infinite = np.full(count, highspy.kHighsInf)
    solver.addVars(count, np.append(-infinite[1:], 1), infinite)
    wrong, is_taken = np.arange(len(matrix)), np.zeros(len(matrix), bool)
    while len(wrong):
        rows = spread(wrong, _ROWS_AT_ONCE + count)
        is_taken[rows] = True
        add_constraints(solver, matrix[rows], 1.0 * is_strict[rows], np.full(len(rows), highspy.kHighsInf))
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return False
        wrong = np.flatnonzero((matrix @ solver.getSolution().col_value < is_strict - _TOLERANCE) & ~is_taken)
    return True
