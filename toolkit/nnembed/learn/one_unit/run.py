"""Records how one unit was trained.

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

Corrections = Callable[[Floats], Floats]  # It maps the weights at an epoch's start to each row's correction.
RunProgress = Callable[[float], None] | None  # It is told the share of the allowed epochs that has been used.


@dataclass(frozen=True, eq=False)
class Steps:
    """A trace of training. Each array has an entry for each time that a row was presented."""

    epochs: Integers  # Epochs count from 1.
    rows: Integers
    inputs: Floats
    targets: Floats
    sums: Floats  # The sums and outputs are those before the weights change.
    outputs: Floats
    changes: Floats
    weights: Floats  # These are the weights after the change.


@dataclass(frozen=True, eq=False)
class Run:
    """The record of one unit's training.

    It keeps the weights once an epoch, and replays the steps between.
    """

    rule: str
    examples: Examples
    rate: float
    formula: str  # This describes, for a student, what the rate multiplies.
    corrections: Corrections
    history: Floats  # It has the weights at the start, and then after each epoch.
    advice: Callable[[], str]  # It says whether more epochs can help, should the unit be wrong.

    @property
    def epochs(self) -> int:
        """The number of epochs that were run."""
        return len(self.history) - 1

    @property
    def weights(self) -> Floats:
        """The final weights, with the bias last."""
        return as_on_paper(self.history[-1])

    @property
    def boundary(self) -> Floats:
        """The final weights with the threshold taken off the bias, so that the boundary is at a sum of 0."""
        return as_on_paper(np.append(self.weights[:-1], self.weights[-1] - self.examples.response.threshold))

    @property
    def step_count(self) -> int:
        """The number of times that a row was presented, over all the epochs."""
        return self.epochs * len(self.examples.rows)

    def errors(self) -> Floats:
        """Returns the error at the start and after each epoch.

        That is the mean squared error for the delta rule, and the number of mistakes for the others.
        """
        examples = self.examples
        if self.rule == "delta":
            squares = (np.square(examples.targets - examples.inputs @ weights) for weights in self.history)
            return np.array([each.sum() / max(len(each), 1) for each in squares])
        return np.array(list(map(self.mistakes, self.history)), np.float64)

    def mistakes(self, weights: Floats) -> int:
        """Counts the rows that these weights get wrong.

        For the perceptron, an output of 0 between targets of −1 and +1 always counts as wrong.
        """
        examples = self.examples
        if self.rule == "perceptron":
            return int((examples.response.outputs(examples.inputs @ weights) != examples.targets).sum())
        return int(examples.wrong(weights).sum())

    def steps(self, count: int | None = None) -> Steps:
        """Replays training, and returns the first `count` steps, or all of them."""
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
        """Returns the epochs run and the values used, such as "bipolar", for the model file."""
        return {"epochs": self.epochs, "values": name_of(self.runs[0].examples.patterns.lows)}

    def remedies(self) -> dict[str, str]:
        return {
            run.examples.output: run.advice() for run in self.runs if run.examples.wrong(run.weights).any()
        }

    def remedy(self) -> str:
        """Returns the advice for a model that is wrong only because its weights were rounded."""
        return ROUNDING_REMEDY


def runs_of(learned: Learned) -> tuple[Run, ...]:
    """Returns the training record of each output's unit, or () unless a one-unit rule made the model."""
    return learned.runs if isinstance(learned, UnitRuns) else ()
