"""Holds a table's or a data set's rows, in the order and the values in which a rule is shown them.

The last input of every row is the constant that the bias multiplies.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from nnembed.core.conversion import ConversionSteps
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.options import Training, Values
from nnembed.core.problem import Bits, Floats, Integers
from nnembed.core.values import LOWS, Lows
from nnembed.learn.mlp.network import Network
from nnembed.learn.one_unit.response import Response

Origin = Literal["option", "file", "rule"]
# Random starting weights lie within this many hundredths of 0. They are short enough to work by hand, and
# there are enough for each student to get their own.
_DRAWN_WITHIN = 50


@dataclass(frozen=True, eq=False)
class Patterns(ABC):
    """Holds the rows that a rule learns from. Each kind of problem has a subclass that makes its model."""

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    rows: Integers  # Each row has its number in the table, or its place in the data set.
    inputs: Floats
    targets: Floats  # The shape is rows × outputs.
    care: Bits  # It has the same shape, and is false where a target is a don't-care.
    lows: Lows  # These numbers stand for false, in `inputs` and in `targets`.
    origin: Origin  # This says what chose `lows`.
    # This stands for false in the inputs that the model is given. It is None if they are real numbers.
    stored_low: int | None
    has_real_targets: bool

    inseparable_advice: ClassVar[str]  # This says what to do when one unit is not enough.
    other_method: ClassVar[str]  # These options learn such a problem in another way than backprop.

    @property
    def middle(self) -> float:
        """The target that lies halfway between false and true. Any target above it counts as true."""
        return (self.lows.target + 1) / 2

    def over_stored_inputs(self, weights: Floats) -> Floats:
        """Converts weights learned on these rows to ones that give the same sums on the model's inputs.

        They change only if false is 0 in one and −1 in the other. The bias is the last weight.
        """
        if self.stored_low in (None, self.lows.input):
            return weights
        gain = 2 if self.lows.input else 0.5
        bias = weights[..., -1:] + (1 - gain) * weights[..., :-1].sum(axis=-1, keepdims=True)
        return np.concatenate([gain * weights[..., :-1], bias], axis=-1)

    def row_name(self, row: int) -> str:
        """Returns the label by which a student finds this row in the file: by default, its number from 1."""
        return str(row + 1)

    def values_remark(self) -> str:
        """Returns a phrase that says what a target of 1 stands for, to follow "targets 0 and 1", or ""."""
        return ""

    def are_separable(self, column: int) -> bool | None:
        """Tells whether one unit with a bias can give this output, or returns None if that is not known."""
        return None

    @abstractmethod
    def model_of_units(self, units: Sequence[Floats], response: Response) -> tuple[Model, ConversionSteps]:
        """Rounds each output's weights, bias last, and returns the integer model and the steps taken."""

    @abstractmethod
    def model_of_network(self, network: Network) -> tuple[Model, ConversionSteps, int]:
        """Rounds a network, and returns the integer model, the steps taken and its count of mistakes."""

    def refuse_real_targets(self, user: str) -> None:
        """Raises InputError if the targets are real numbers. `user` names what needs truth values."""
        if self.has_real_targets:
            raise InputError(
                f"{user} needs targets of 0 and 1, or -1 and +1. "
                "For real ones, use --rule delta, or --rule backprop --optimiser plain."
            )


# A rule calls this with its options and its usual values, to get the patterns in the values that apply.
PatternSource = Callable[[Training, Values], Patterns]


# The quotes keep NumPy from loading its random module for commands that draw nothing.
def drawn_weights(rng: "np.random.Generator", shape: int | tuple[int, int]) -> Floats:
    """Returns random starting weights from −0.5 to 0.5, each with two decimals."""
    return rng.integers(-_DRAWN_WITHIN, _DRAWN_WITHIN, shape, endpoint=True) / 100


def refuse_start_with_seed(training: Training) -> None:
    """Raises InputError if the user gave both --start and --seed."""
    if training.start is not None and "seed" in training.chosen:
        raise InputError("--start and --seed both give the starting weights. Keep one.")


def chosen_lows(option: Values | None, file: Values | None, usual: Values) -> tuple[Lows, Origin]:
    """Returns the numbers that stand for false, and what chose them: the option, the file or the rule.

    The first of those three that gives any values wins.
    """
    return LOWS[option or file or usual], "option" if option else "file" if file else "rule"
