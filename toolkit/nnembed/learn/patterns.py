"""A table's or a data set's rows, in the order and the values in which a rule is shown them.

The last input of every row is the constant that the bias multiplies.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Training, Values
from nnembed.core.problem import MAX_READING, Bits, DataSet, Floats, Integers, Targets, TruthTable, row_bits
from nnembed.core.values import LOWS, Lows, WrittenLows, values_of

Problem = TruthTable | DataSet
Origin = Literal["option", "file", "rule"]
_DRAWN_WITHIN = 50  # hundredths: short enough to work by hand, and enough for each student to get their own


@dataclass(frozen=True, eq=False)
class Patterns:
    problem: Problem
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    rows: Integers  # each one's number in the table, or its place in the data set
    inputs: Floats
    targets: Floats  # rows × outputs
    care: Bits  # likewise
    lows: Lows
    origin: Origin  # what chose the values
    stored_low: int | None  # false, among the inputs that the model is given. None if they are real numbers
    has_real_targets: bool

    @property
    def middle(self) -> float:
        """A target above this is true."""
        return (self.lows.target + 1) / 2

    def over_stored_inputs(self, weights: Floats) -> Floats:
        """Weights that give the very same sums from the inputs that the model is given. The bias is last."""
        if self.stored_low in (None, self.lows.input):
            return weights
        gain = 2 if self.lows.input else 0.5
        bias = weights[..., -1:] + (1 - gain) * weights[..., :-1].sum(axis=-1, keepdims=True)
        return np.concatenate([gain * weights[..., :-1], bias], axis=-1)

    def refuse_real_targets(self, user: str) -> None:
        if self.has_real_targets:
            raise InputError(
                f"{user} needs targets of 0 and 1, or -1 and +1. "
                "For real ones, use --rule delta, or --rule backprop --optimiser plain."
            )


def patterns_of(problem: Problem, training: Training, usual: Values) -> Patterns:
    """With a fixed threshold the constant input is 0, so that no rule moves the bias."""
    constant = float(training.threshold is None)
    if isinstance(problem, DataSet):
        return _of_data(problem, training, usual, constant)
    lows, origin = _choose(
        training.values, values_of(problem.written) if not training.values else None, usual
    )
    rows = problem.order()
    inputs = np.where(row_bits(2 * rows, len(problem.inputs) + 1), 1.0, float(lows.input))
    inputs[:, -1] = constant
    targets, care = np.where(problem.values[rows], 1.0, float(lows.target)), problem.care[rows]
    return Patterns(
        problem, problem.inputs, problem.outputs, rows, inputs, targets, care, lows, origin, 0, False
    )


def targets_of(data: DataSet) -> Targets:
    """Two classes need one unit, which fires for the second. More have a unit each."""
    if data.targets:
        return data.targets
    if len(data.classes) == 2:
        return Targets((data.label,), data.labels[:, None].astype(np.float64), np.array([[0, 1]]))
    votes = np.eye(len(data.classes), dtype=np.int64)
    return Targets(data.classes, votes[data.labels].astype(np.float64), votes)


def drawn_weights(random: np.random.Generator, shape: int | tuple[int, int]) -> Floats:
    return random.integers(-_DRAWN_WITHIN, _DRAWN_WITHIN, shape, endpoint=True) / 100


def refuse_start_with_seed(training: Training) -> None:
    if training.start is not None and "seed" in training.chosen:
        raise InputError("--start and --seed both give the starting weights. Keep one.")


def _choose(option: Values | None, file: Values | None, usual: Values) -> tuple[Lows, Origin]:
    return LOWS[option or file or usual], "option" if option else "file" if file else "rule"


def _of_data(data: DataSet, training: Training, usual: Values, constant: float) -> Patterns:
    if np.abs(data.readings).max() > MAX_READING:
        raise InputError(f"readings must lie within ±{MAX_READING:g}. Use a larger unit.")
    given = targets_of(data)
    input_lows = _lows(data.readings)
    target_lows = _lows(given.values) if data.targets else _class_lows(data.classes)
    if target_lows is None and training.values and input_lows is None:
        raise InputError("--values has nothing to change: the inputs and the targets are real. Leave it out.")
    written = WrittenLows(input_lows or frozenset(), target_lows or frozenset())
    in_file = values_of(written)
    if not in_file and (target_lows is None or (input_lows is None and target_lows)):
        in_file = "binary"  # beside real numbers, 0 and 1 are meant as they stand
    lows, origin = _choose(training.values, in_file, usual)
    inputs, targets = data.readings, given.values
    if input_lows is not None:
        inputs = np.where(inputs > 0, 1.0, lows.input)
    if target_lows is None:
        lows = lows._replace(target=-1 if (targets < 0).any() else 0)
    else:
        targets = np.where(targets > 0, 1.0, lows.target)
    return Patterns(
        data,
        data.features,
        given.names,
        np.arange(len(inputs)),
        np.column_stack([inputs, np.full(len(inputs), constant)]),
        targets,
        np.ones(targets.shape, bool),
        lows,
        origin,
        stored_low=None if input_lows is None else min(input_lows, default=lows.input),
        has_real_targets=target_lows is None,
    )


def _lows(numbers: Floats) -> frozenset[int] | None:
    """What they have for false, if anything. None if they are not truth values."""
    others = numbers[numbers != 1]
    if not len(others):
        return frozenset()
    return frozenset([int(others[0])]) if others[0] in (0, -1) and (others == others[0]).all() else None


def _class_lows(classes: tuple[str, ...]) -> frozenset[int]:
    """Classes called 0 and 1, or −1 and 1, are the targets themselves. Any others are only names."""
    try:
        numbers = [float(name.replace("−", "-")) for name in classes]
    except ValueError:
        return frozenset()
    return _lows(np.array(numbers)) or frozenset()
