"""The record of how one unit was trained.

Each rule adds a multiple of the row to the weights, Δw = correction × x, and they differ only in the
correction. Everywhere here the bias is the last weight.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnembed.core.problem import Floats, Integers
from nnembed.core.values import name_of
from nnembed.learn.learned import ROUNDING_REMEDY, Learned
from nnembed.learn.one_unit.examples import Examples
from nnembed.learn.one_unit.response import as_on_paper

Corrections = Callable[[Floats], Floats]  # from the weights at an epoch's start to each row's correction
RunProgress = Callable[[float], None] | None  # gets the share of the allowed epochs that is used


@dataclass(frozen=True, eq=False)
class Steps:
    """One entry for each row presented."""

    epochs: Integers  # from 1
    rows: Integers
    inputs: Floats
    targets: Floats
    sums: Floats  # before the change
    outputs: Floats
    changes: Floats
    weights: Floats  # after it


@dataclass(frozen=True, eq=False)
class Run:
    """How one output's unit was trained. It keeps the weights once an epoch, and replays the rest."""

    rule: str
    examples: Examples
    rate: float
    formula: str  # what the rate multiplies
    corrections: Corrections
    history: Floats  # the weights at the start, then after each epoch
    advice: Callable[[], str]  # whether more epochs can help, should the unit be wrong

    @property
    def epochs(self) -> int:
        return len(self.history) - 1

    @property
    def weights(self) -> Floats:
        return as_on_paper(self.history[-1])

    @property
    def boundary(self) -> Floats:
        """The weights with any threshold taken off the bias, so that the boundary is where the sum is 0."""
        return as_on_paper(np.append(self.weights[:-1], self.weights[-1] - self.examples.response.threshold))

    @property
    def step_count(self) -> int:
        return self.epochs * len(self.examples.rows)

    def errors(self) -> Floats:
        """At the start and after each epoch: delta's mean squared error, or the number of wrong rows."""
        examples = self.examples
        if self.rule == "delta":
            squares = (np.square(examples.targets - examples.inputs @ weights) for weights in self.history)
            return np.array([each.sum() / max(len(each), 1) for each in squares])
        return np.array(list(map(self.mistakes, self.history)), np.float64)

    def mistakes(self, weights: Floats) -> int:
        """To the perceptron, an output of 0 between −1 and +1 is one, even where the pin is right."""
        examples = self.examples
        if self.rule == "perceptron":
            return int((examples.response.outputs(examples.inputs @ weights) != examples.targets).sum())
        return int(examples.wrong(weights).sum())

    def steps(self, count: int | None = None) -> Steps:
        """All of them, or the first so many."""
        examples, count = self.examples, self.step_count if count is None else min(count, self.step_count)
        epochs, places = np.divmod(np.arange(count), max(len(examples.rows), 1))
        starts = self.history[: epochs.max(initial=-1) + 1]
        corrections = np.array([self.corrections(weights) for weights in starts]).ravel()[:count]
        inputs = examples.inputs[places]
        changes = corrections[:, None] * inputs
        weights = self.history[0] + changes.cumsum(axis=0)
        sums = as_on_paper(((weights - changes) * inputs).sum(axis=1))
        return Steps(
            epochs=epochs + 1,
            rows=examples.rows[places],
            inputs=inputs,
            targets=examples.targets[places],
            sums=sums,
            outputs=sums if self.rule == "delta" else examples.response.outputs(sums),
            changes=as_on_paper(changes),
            weights=as_on_paper(weights),
        )


@dataclass(frozen=True, eq=False)
class UnitRuns(Learned):
    """The result of a one-unit rule, such as the perceptron's."""

    runs: tuple[Run, ...]  # Each output has one.

    @property
    def epochs(self) -> int:
        """The number of epochs in the longest run."""
        return max(run.epochs for run in self.runs)

    def record(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "values": name_of(self.runs[0].examples.patterns.lows)}

    def remedies(self) -> dict[str, str]:
        return {
            run.examples.output: run.advice() for run in self.runs if run.examples.wrong(run.weights).any()
        }

    def remedy(self) -> str:
        return ROUNDING_REMEDY


def runs_of(learned: Learned) -> tuple[Run, ...]:
    """Returns each output's run if a one-unit rule made the model, and otherwise nothing."""
    return learned.runs if isinstance(learned, UnitRuns) else ()
