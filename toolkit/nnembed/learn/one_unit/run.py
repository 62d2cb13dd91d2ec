"""What the three one-unit rules share: the rows as the rule sees them, and the record of a run.

Each adds a multiple of the row to the weights, Δw = correction × x, and they differ only in the correction.
Everywhere here the bias is the last weight, on a constant input of 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import ActivationName, Training
from nnembed.core.problem import Bits, Floats, Integers, TruthTable, row_bits
from nnembed.learn.synth.single_unit import smallest_unit

Corrections = Callable[[Floats], Floats]  # from the weights at an epoch's start to each row's correction
RunProgress = Callable[[float], None] | None  # gets the share of the allowed epochs that is used

INSEPARABLE = (
    "More epochs cannot help: no single unit computes this, as `nnembed explain` proves. "
    "Use --rule backprop or --rule exact."
)


def as_on_paper(values: Floats) -> Floats:
    """0.3 − 0.1 − 0.2 is 0 on paper, so a hard limit fires. In binary floating point it is just below."""
    return values.round(9) + 0.0  # the addition turns −0 into 0


@dataclass(frozen=True, eq=False)
class Examples:
    """The rows that one output specifies, in the order and the values in which a rule is shown them."""

    table: TruthTable
    column: int
    activation: ActivationName
    bipolar: bool  # false is −1 rather than 0
    rows: Integers
    inputs: Floats
    targets: Floats

    @classmethod
    def of(cls, table: TruthTable, column: int, activation: ActivationName, bipolar: bool) -> "Examples":
        rows = np.flatnonzero(table.care[:, column])
        false = -1.0 if bipolar else 0.0
        bits = np.column_stack([row_bits(rows, len(table.inputs)), np.ones(len(rows), bool)])
        targets = np.where(table.values[rows, column], 1.0, false)
        return cls(table, column, activation, bipolar, rows, np.where(bits, 1.0, false), targets)

    @property
    def output(self) -> str:
        return self.table.outputs[self.column]

    def starting_weights(self, training: Training) -> Floats:
        count = self.inputs.shape[1]
        if training.start is not None and len(training.start) != count:
            raise InputError(
                f"--start has {len(training.start)} numbers, and this unit needs {count}: "
                "a weight for each input, then the bias."
            )
        return np.array(training.start or [0] * count, np.float64)

    def respond(self, sums: Floats) -> Floats:
        """The unit's output, in the rule's own values."""
        sums = as_on_paper(sums)
        if self.activation == "step":
            return np.where(sums >= 0, 1.0, -1.0 if self.bipolar else 0.0)
        return np.sign(sums) if self.activation == "signum" else sums

    def wrong(self, weights: Floats) -> Bits:
        return np.asarray((self.respond(self.inputs @ weights) > 0) != (self.targets > 0))

    def are_separable(self) -> bool:
        return smallest_unit(self.table, self.column) is not None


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
    corrections: Corrections
    history: Floats  # the weights at the start, then after each epoch
    advice: str  # whether more epochs can help, should the unit be wrong

    @property
    def epochs(self) -> int:
        return len(self.history) - 1

    @property
    def weights(self) -> Floats:
        return as_on_paper(self.history[-1])

    @property
    def step_count(self) -> int:
        return self.epochs * len(self.examples.rows)

    def errors(self) -> Floats:
        """At the start and after each epoch: delta's mean squared error, or the number of wrong rows."""
        examples = self.examples
        if self.rule == "delta":
            squares = (np.square(examples.targets - examples.inputs @ weights) for weights in self.history)
            return np.array([each.sum() / max(len(each), 1) for each in squares])
        return np.array([examples.wrong(weights).sum() for weights in self.history], np.float64)

    def steps(self) -> Steps:
        examples, starts = self.examples, self.history[:-1]
        corrections = np.array([self.corrections(weights) for weights in starts]).ravel()
        inputs = np.tile(examples.inputs, (self.epochs, 1))
        changes = corrections[:, None] * inputs
        weights = self.history[0] + changes.cumsum(axis=0)
        sums = as_on_paper(((weights - changes) * inputs).sum(axis=1))
        return Steps(
            epochs=np.repeat(np.arange(1, self.epochs + 1), len(examples.rows)),
            rows=np.tile(examples.rows, self.epochs),
            inputs=inputs,
            targets=np.tile(examples.targets, self.epochs),
            sums=sums,
            outputs=sums if self.rule == "delta" else examples.respond(sums),
            changes=as_on_paper(changes),
            weights=as_on_paper(weights),
        )
