"""Finds the smallest single unit for an output, where one unit is enough."""

from nnembed.core.model import Unit
from nnembed.core.problem import TruthTable
from nnembed.learn.synth.budget import Budget
from nnembed.learn.synth.fitting import Fit, input_values, wanted_outputs


def smallest_unit(table: TruthTable, output: int) -> Unit | None:
    """Returns the unit with the least Σ|weight| that is right on every specified row, or None if none is.

    It is named after the output, and lists only the inputs whose weight is not zero.
    """
    if (gate := single_unit_fit(table, output).solve_exactly()) is None:
        return None
    weights = {table.inputs[source]: weight for source, weight in gate.weights.items()}
    return Unit(table.outputs[output], weights, gate.bias)


def single_unit_fit(table: TruthTable, output: int) -> Fit:
    """Returns the linear program for one unit that computes this output from the inputs alone."""
    return Fit(input_values(table), range(len(table.inputs)), wanted_outputs(table)[output], Budget())
