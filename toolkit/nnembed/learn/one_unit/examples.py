"""Sets out what one unit is to learn: the rows that its output specifies, and how it responds to a sum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Training
from nnembed.core.problem import Bits, Floats, Integers
from nnembed.learn.one_unit.response import Response
from nnembed.learn.one_unit.separability import can_separate
from nnembed.learn.patterns import Patterns, drawn_weights, refuse_start_with_seed


@dataclass(frozen=True, eq=False)
class Examples:
    """The training rows of one output's unit. Rows on which that output is a don't-care are left out."""

    patterns: Patterns
    column: int  # This is the output's place among those of `patterns`.
    response: Response
    has_bias: bool  # Without a bias, the threshold is fixed and the last weight stays 0.
    rows: Integers
    inputs: Floats
    targets: Floats

    @classmethod
    def of(cls, patterns: Patterns, column: int, response: Response, has_bias: bool) -> "Examples":
        """Returns the training rows of the output in this column, without those where it is a don't-care."""
        cared = patterns.care[:, column]
        kept = slice(None) if cared.all() else cared  # A slice copies nothing.
        targets = np.ascontiguousarray(patterns.targets[kept, column])
        return cls(patterns, column, response, has_bias, patterns.rows[kept], patterns.inputs[kept], targets)

    @property
    def output(self) -> str:
        """The name of the output that the unit is to give."""
        return self.patterns.output_names[self.column]

    @cached_property
    def is_true(self) -> Bits:
        """Whether the unit should fire, for each row."""
        return self.targets > self.patterns.middle

    def starting_weights(self, training: Training) -> Floats:
        """Returns the weights and then the bias: those of --start, random ones with --seed, or zeros.

        Raises InputError if both options are given, or if --start has the wrong length.
        """
        count, is_drawn = len(self.patterns.input_names) + self.has_bias, "seed" in training.chosen
        refuse_start_with_seed(training)
        if training.start is not None and len(training.start) != count:
            last = "then the bias" if self.has_bias else "and no bias, since the threshold is fixed"
            raise InputError(
                f"--start has {len(training.start)} numbers, and this unit needs {count}: "
                f"a weight for each input, {last}."
            )
        weights = np.zeros(self.inputs.shape[1])
        if is_drawn:
            weights[:count] = drawn_weights(np.random.default_rng([training.seed, self.column]), count)
        elif training.start:
            weights[:count] = training.start
        return weights

    def wrong(self, weights: Floats) -> Bits:
        """Tells for each row whether a unit with these weights fires when it should not, or fails to."""
        return np.asarray(self.response.fires(self.inputs @ weights) != self.is_true)

    @cached_property
    def are_separable(self) -> bool:
        """Whether any weights at all make the unit right on every row."""
        if self.has_bias and (is_known := self.patterns.are_separable(self.column)) is not None:
            return is_known
        return can_separate(self.inputs, self.is_true, self.response)

    def inseparable_advice(self) -> str:
        """Returns what to tell a user when no weights can make the unit right."""
        if not self.has_bias:
            return (
                "More epochs cannot help: no weights give this with a fixed threshold of "
                f"{self.response.threshold:g}. Change --threshold, or leave it out so that a bias is learned."
            )
        return f"More epochs cannot help: {self.patterns.inseparable_advice}"
