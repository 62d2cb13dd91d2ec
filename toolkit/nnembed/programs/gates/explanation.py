"""Answers two questions about each output. Is one unit enough? Are these weights optimal?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.model import Model, Unit
from nnembed.core.problem import Floats, TruthTable, all_rows
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run
from nnembed.learn.synth.proof import Proof, inseparability_proof
from nnembed.learn.synth.single_unit import smallest_unit


@dataclass(frozen=True, eq=False)
class Weights:
    """Holds the numbers of one unit that reads only the inputs, and its margin on a truth table."""

    values: Floats  # Each input has a weight, and the bias comes last.
    bipolar: bool  # The weights are for inputs of −1 and +1, rather than 0 and 1.
    # The margin is the nearest row's distance from the boundary. It is below 0 on the wrong side, and None if
    # there is no boundary.
    margin: float | None

    @property
    def size(self) -> float:
        """The sum of the weights' absolute values. The bias does not count."""
        return float(np.abs(self.values[:-1]).sum())


@dataclass(frozen=True, eq=False)
class Verdict:
    """Says whether one unit is enough for an output, and compares the model's weights with the smallest."""

    output: str
    proof: Proof | None  # A proof shows that one unit is not enough.
    is_right: bool
    learned: Weights | None  # A one-unit rule learned these, in its own values.
    in_model: Weights | None  # This is None if the output's unit reads other units.
    smallest: Weights | None  # This is None if one unit is not enough.
    smallest_bipolar: Weights | None  # A rule that works in −1 and +1 is shown the smallest unit in those.

    @property
    def compared(self) -> Weights | None:
        """The weights to compare with the smallest: the learned ones if whole, or else the model's.

        Fractions can be scaled down at will, so their size says nothing.
        """
        whole = self.learned and (self.learned.values == np.rint(self.learned.values)).all()
        return self.learned if whole else self.in_model

    @property
    def is_optimal(self) -> bool | None:
        """Whether the weights are right, and no right whole weights have a smaller Σ|weight|.

        It is None if one unit is not enough, or if the model uses several for this output.
        """
        if self.smallest is None or self.compared is None:
            return None
        return self.is_right and self.compared.size == self.smallest.size


def verdicts(table: TruthTable, model: Model, runs: Sequence[Run] = ()) -> dict[str, Verdict]:
    """Returns, by output name, whether one unit is enough and how the weights compare with the smallest.

    `runs` are the training records of a one-unit rule, if one was used.
    """
    wrong = table.wrong(model.table().values)
    return {
        output: _verdict(table, column, model, runs[column] if runs else None, not wrong[:, column].any())
        for column, output in enumerate(table.outputs)
    }


def input_weights(unit: Unit, inputs: Sequence[str]) -> Floats | None:
    """Returns the unit's weight for each input and then its bias, or None if it reads another unit."""
    if any(weight and source not in inputs for source, weight in unit.weights.items()):
        return None
    return np.array([*(unit.weights.get(name, 0) for name in inputs), unit.bias], np.float64)


def _verdict(table: TruthTable, column: int, model: Model, run: Run | None, is_right: bool) -> Verdict:
    def measured(values: Floats | None, bipolar: bool = False) -> Weights | None:
        return None if values is None else Weights(values, bipolar, _margin(table, column, values, bipolar))

    output, best = table.outputs[column], smallest_unit(table, column)
    smallest = input_weights(best, table.inputs) if best else None
    is_bipolar = bool(run and run.examples.patterns.lows.input)
    return Verdict(
        output,
        proof=None if best else inseparability_proof(table, column),
        is_right=is_right,
        learned=measured(run.boundary, is_bipolar) if run else None,
        in_model=measured(input_weights(output_unit(model, output), table.inputs)),
        smallest=measured(smallest),
        smallest_bipolar=measured(as_bipolar(smallest), True)
        if is_bipolar and smallest is not None
        else None,
    )


def output_unit(model: Model, output: str) -> Unit:
    """Returns the unit that gives the named output."""
    return next(unit for unit in model.units if unit.name == model.outputs[output])


def as_bipolar(weights: Floats) -> Floats:
    """Converts a unit for inputs of 0 and 1 to one for −1 and +1. Only the bias, the last number, changes.

    Each sum becomes twice the old one plus 1, so no row is left on the boundary.
    """
    return np.append(weights[:-1], weights[:-1].sum() + 2 * weights[-1] + 1)


def _margin(table: TruthTable, column: int, weights: Floats, bipolar: bool) -> float | None:
    """Returns the nearest row's signed distance from the boundary, or None if either does not exist."""
    cared, length = table.care[:, column], np.linalg.norm(weights[:-1])
    if not length or not cared.any():
        return None
    inputs = np.where(all_rows(len(table.inputs))[cared], 1, -1 if bipolar else 0)
    sums = inputs @ weights[:-1] + weights[-1]
    return float(as_on_paper(np.where(table.values[cared, column], sums, -sums) / length).min())
