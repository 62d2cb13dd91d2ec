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
    """One unit that reads only inputs."""

    values: Floats  # a weight for each input, then the bias
    bipolar: bool  # over −1 and +1, rather than 0 and 1
    margin: float | None  # the nearest row's distance from the boundary, below 0 on the wrong side

    @property
    def size(self) -> float:
        return float(np.abs(self.values[:-1]).sum())


@dataclass(frozen=True, eq=False)
class Verdict:
    output: str
    proof: Proof | None  # that one unit is not enough
    is_right: bool
    learned: Weights | None  # by a one-unit rule, in its own values
    in_model: Weights | None  # None if the output's unit reads other units
    smallest: Weights | None  # None if one unit is not enough
    smallest_bipolar: Weights | None  # the same unit over −1 and +1, if the rule works in those

    @property
    def compared(self) -> Weights | None:
        """The learned weights if whole. Fractions can be scaled down at will, so the model's stand in."""
        whole = self.learned and (self.learned.values == np.rint(self.learned.values)).all()
        return self.learned if whole else self.in_model

    @property
    def is_optimal(self) -> bool | None:
        """Whether no right unit has a smaller Σ|weight|. None unless one unit is enough, and one is used."""
        if self.smallest is None or self.compared is None:
            return None
        return self.is_right and self.compared.size == self.smallest.size


def verdicts(table: TruthTable, model: Model, runs: Sequence[Run] = ()) -> tuple[Verdict, ...]:
    wrong = table.wrong(model.table().values)
    return tuple(
        _verdict(table, column, model, runs[column] if runs else None, is_right=not wrong[:, column].any())
        for column in range(len(table.outputs))
    )


def input_weights(unit: Unit, inputs: Sequence[str]) -> Floats | None:
    """The unit's weight for each input and then its bias, or None if it reads another unit."""
    if any(weight and source not in inputs for source, weight in unit.weights.items()):
        return None
    return np.array([*(unit.weights.get(name, 0) for name in inputs), unit.bias], np.float64)


def _verdict(table: TruthTable, column: int, model: Model, run: Run | None, is_right: bool) -> Verdict:
    def measured(values: Floats | None, bipolar: bool = False) -> Weights | None:
        return None if values is None else Weights(values, bipolar, _margin(table, column, values, bipolar))

    output, best = table.outputs[column], smallest_unit(table, column)
    smallest = input_weights(best, table.inputs) if best else None
    wants_bipolar = bool(run and run.examples.patterns.lows.input)
    return Verdict(
        output,
        proof=None if best else inseparability_proof(table, column),
        is_right=is_right,
        learned=measured(run.boundary, wants_bipolar) if run else None,
        in_model=measured(input_weights(output_unit(model, output), table.inputs)),
        smallest=measured(smallest),
        smallest_bipolar=measured(_as_bipolar(smallest), True)
        if wants_bipolar and smallest is not None
        else None,
    )


def output_unit(model: Model, output: str) -> Unit:
    return next(unit for unit in model.units if unit.name == model.outputs[output])


def _as_bipolar(weights: Floats) -> Floats:
    """The same weights. Each sum becomes twice the old one plus 1, so no row is left on the boundary."""
    return np.append(weights[:-1], weights[:-1].sum() + 2 * weights[-1] + 1)


def _margin(table: TruthTable, column: int, weights: Floats, bipolar: bool) -> float | None:
    """None where there is no boundary, or no row."""
    cared, length = table.care[:, column], np.linalg.norm(weights[:-1])
    if not length or not cared.any():
        return None
    inputs = np.where(all_rows(len(table.inputs))[cared], 1, -1 if bipolar else 0)
    sums = inputs @ weights[:-1] + weights[-1]
    return float(as_on_paper(np.where(table.values[cared, column], sums, -sums) / length).min())
