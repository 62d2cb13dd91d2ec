"""The integer model, which gates and classifiers share, and its one host evaluator."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.errors import InputError
from nnembed.core.options import ActivationName
from nnembed.core.problem import (
    MAX_FEATURES,
    Bits,
    Floats,
    Integers,
    TruthTable,
    all_rows,
    as_readings,
    check_classes,
    check_features,
    check_signals,
)

FEATURE_RANGE = (0, 255)
MAX_CLASSIFIER_WEIGHT = 127
CLASSIFIER_ACTIVATIONS: tuple[ActivationName, ...] = ("relu", "sigmoid", "tanh")  # of hidden units
_ROWS_AT_ONCE = 4096  # keeps the values of a large network in the processor's cache

Level = Literal["low", "high"]
Pull = Literal["up", "down", "external"]  # "external": a resistor or another chip holds the pin


class Signal(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How one input or output is to be wired. The planner chooses whatever is left as None."""

    pin: str | None = None
    active: Level | None = None
    pull: Pull | None = None
    debounce_ms: int = 0


class Unit(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Its value is activation((bias + Σ weight × value) >> shift), over inputs and earlier units."""

    name: str
    weights: dict[str, int]
    bias: int
    activation: ActivationName = "step"
    shift: int = 0


class Scaling(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Maps a reading onto FEATURE_RANGE: (reading − offset) × scale, rounded down and saturated.

    The product is taken in single precision, which is all that some chips have. For the counts of an ADC
    the offset is whole and the scale is a number of 256ths, so that 16-bit integers give the same result.
    """

    offset: float
    scale: float

    def position(self, readings: Floats) -> NDArray[np.float32]:
        """The feature before it is rounded down."""
        with np.errstate(over="ignore"):
            product: NDArray[np.float32] = (readings - self.offset).astype(np.float32) * np.float32(
                self.scale
            )
        return np.clip(product, *FEATURE_RANGE)

    def suits(self, adc_bits: int | None) -> bool:
        if adc_bits is None:
            return abs(self.offset) < 1e37 and 1e-37 < self.scale < 1e37
        return (
            self.offset % 1 == self.scale * 256 % 1 == 0
            and 0 <= self.offset < 2**adc_bits
            and 0 < self.scale < 256
        )


@dataclass(frozen=True)
class Bounds:
    """The least and the most that a unit can reach, on any input."""

    partial_sum: tuple[int, int]  # starting from the bias, after any of its terms in any order
    value: tuple[int, int]


class Model(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A gate network reads bits and gives bits.

    A classifier (one with a `label`) reads scaled features, and its outputs are the classes' scores.
    """

    inputs: tuple[str, ...]
    units: tuple[Unit, ...]  # in evaluation order
    outputs: dict[str, str]  # each output's unit
    label: str | None = None
    scaling: dict[str, Scaling] = {}
    adc_bits: int | None = None  # set when `scaling` expects raw counts of such an ADC
    signals: dict[str, Signal] = {}  # whatever the spec said of the wiring
    board: str | None = None  # the built-in board whose pins those are

    def __post_init__(self) -> None:
        if self.label is None:
            check_signals(self.inputs, list(self.outputs))
        known = set(self.inputs)
        for unit in self.units:
            if unit.name in known:
                raise InputError(f"the name {unit.name!r} is used twice. Give each unit its own.")
            for source in unit.weights:
                if source not in known:
                    raise InputError(
                        f"unit {unit.name!r} reads {source!r}, which is no input or earlier unit."
                    )
            if not 0 <= unit.shift < 31:
                raise InputError(f"unit {unit.name!r} has a shift of {unit.shift}. Use 0 to 30.")
            known.add(unit.name)
        for output, name in self.outputs.items():
            if name not in known or name in self.inputs:
                raise InputError(f"output {output!r} comes from {name!r}, which is not a unit.")
        if self.label is not None:
            self._check_classifier()
        self.bounds()

    @property
    def connections(self) -> int:
        return sum(weight != 0 for unit in self.units for weight in unit.weights.values())

    @property
    def depth(self) -> int:
        return max(self.depths().values())

    def wired(self, signals: Mapping[str, Signal], board: str | None) -> "Model":
        """A board file's path would mean nothing elsewhere, and with no pin named, any board will do."""
        names_pins = any(signal.pin for signal in signals.values())
        board = board if board and names_pins and re.fullmatch(r"[\w-]+", board) else None
        if (signals, board) == (self.signals, self.board):
            return self
        return msgspec.structs.replace(self, signals=dict(signals), board=board)

    def depths(self) -> dict[str, int]:
        """The most units on any path from the inputs to each signal, itself included."""
        depths = dict.fromkeys(self.inputs, 0)
        for unit in self.units:
            depths[unit.name] = 1 + max((depths[source] for source in unit.weights), default=0)
        return depths

    def live_units(self, outputs: Iterable[str] | None = None) -> tuple[Unit, ...]:
        """The units that these outputs, or any, depend on. Their zero weights are left out."""
        needed, live = {self.outputs[name] for name in outputs or self.outputs}, []
        for unit in reversed(self.units):
            if unit.name in needed:
                weights = {name: weight for name, weight in unit.weights.items() if weight}
                live.append(msgspec.structs.replace(unit, weights=weights))
                needed.update(weights)
        return tuple(reversed(live))

    def bounds(self) -> dict[str, Bounds]:
        """For each unit. The firmware sizes its accumulators from these, so that none can overflow."""
        ranges = dict.fromkeys(self.inputs, (0, 1) if self.label is None else FEATURE_RANGE)
        bounds = {}
        for unit in self.units:
            terms = [[0, *(weight * end for end in ranges[name])] for name, weight in unit.weights.items()]
            low, high = unit.bias + sum(map(min, terms)), unit.bias + sum(map(max, terms))
            if low < -(2**31) or high >= 2**31:
                raise InputError(f"the sum of unit {unit.name!r} can exceed 32 bits. Use smaller weights.")
            least, most = ACTIVATIONS[unit.activation].apply(np.array([low, high]) >> unit.shift).tolist()
            ranges[unit.name] = (least, most)
            bounds[unit.name] = Bounds((low, high), (least, most))
        return bounds

    def evaluate(self, inputs: ArrayLike) -> tuple[Integers, Integers]:
        """Every unit's sum and value (both rows × units) for rows of input values."""
        sums, values = zip(*self._evaluate_in_blocks(inputs), strict=True)
        return np.concatenate(sums), np.concatenate(values)

    def scores(self, inputs: ArrayLike) -> Integers:
        """The values of the output units: rows × outputs."""
        names = [unit.name for unit in self.units]
        columns = [names.index(name) for name in self.outputs.values()]
        return np.concatenate([values[:, columns] for _, values in self._evaluate_in_blocks(inputs)])

    def answers(self, inputs: ArrayLike) -> Bits:
        """What the output pins show: rows × outputs. For a classifier, the first of the highest scores."""
        scores = self.scores(inputs)
        if self.label is not None:
            return np.asarray(scores.argmax(axis=1)[:, None] == np.arange(len(self.outputs)))
        true_from = {unit.name: ACTIVATIONS[unit.activation].true_from for unit in self.units}
        return scores >= np.array([true_from[name] for name in self.outputs.values()])

    def features(self, readings: ArrayLike) -> NDArray[np.uint8]:
        """A classifier's inputs for rows of readings, which come in the order of `inputs`."""
        rows = as_readings(readings, len(self.inputs))
        columns = zip(self.inputs, rows.T, strict=True)
        return np.column_stack(
            [self.scaling[name].position(column).astype(np.uint8) for name, column in columns]
        )

    def classify(self, readings: ArrayLike) -> Integers:
        """For each row of readings, the number of its class among `outputs`."""
        return np.asarray(self.scores(self.features(readings)).argmax(axis=1))

    def table(self) -> TruthTable:
        """The function that a gate network computes."""
        values = self.answers(all_rows(len(self.inputs)))
        return TruthTable(self.inputs, tuple(self.outputs), values, np.ones_like(values))

    def _check_classifier(self) -> None:
        """Every value that a unit reads, and every weight, must fit a byte: the kernels rest on that."""
        check_features(self.inputs, self.adc_bits)
        check_classes(list(self.outputs))
        for name in self.inputs:
            if name not in self.scaling or not self.scaling[name].suits(self.adc_bits):
                raise InputError(f"feature {name!r} has no usable offset and scale. Train the model again.")
        scores = set(self.outputs.values())
        if len(self.units) - len(scores) > MAX_FEATURES:  # their values are the next layer's features
            raise InputError(f"a classifier may have at most {MAX_FEATURES:,} hidden units.")
        for unit in self.units:
            if unit.name in scores and (unit.activation, unit.shift) != ("linear", 0):
                raise InputError(
                    f"unit {unit.name!r} gives a class's score, so make it linear, with no shift."
                )
            if unit.name not in scores and unit.activation not in CLASSIFIER_ACTIVATIONS:
                raise InputError(f"hidden unit {unit.name!r} must be {' or '.join(CLASSIFIER_ACTIVATIONS)}.")
            if not scores.isdisjoint(unit.weights):
                raise InputError(f"unit {unit.name!r} reads a score. It may read features and hidden units.")
            if any(abs(weight) > MAX_CLASSIFIER_WEIGHT for weight in unit.weights.values()):
                raise InputError(f"unit {unit.name!r} has a weight beyond ±{MAX_CLASSIFIER_WEIGHT}.")

    def _evaluate_in_blocks(self, inputs: ArrayLike) -> Iterator[tuple[Integers, Integers]]:
        rows, first_unit = np.atleast_2d(inputs), len(self.inputs)
        position = {name: at for at, name in enumerate([*self.inputs, *(unit.name for unit in self.units)])}
        sources = [[position[name] for name in unit.weights] for unit in self.units]
        weights = [np.array(list(unit.weights.values()), np.int64) for unit in self.units]
        for block in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            sums = np.empty((len(self.units), len(block)), np.int64)
            values = np.empty((len(position), len(block)), np.int64)
            values[:first_unit] = block.T
            for at, unit in enumerate(self.units):
                sums[at] = np.einsum("s,sr->r", weights[at], values[sources[at]]) + unit.bias
                values[first_unit + at] = ACTIVATIONS[unit.activation].apply(sums[at] >> unit.shift)
            yield sums.T, values[first_unit:].T
