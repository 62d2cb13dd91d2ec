"""The integer model, which gates and classifiers share, and its one host evaluator."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.clock import hertz_of
from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.options import ActivationName
from nnembed.core.problem import (
    MAX_FEATURES,
    Bits,
    Integers,
    TruthTable,
    all_rows,
    as_readings,
    check_classes,
    check_features,
    check_signals,
)
from nnembed.core.scaling import FEATURE_RANGE, Scaling, reading_type

MAX_BYTE_WEIGHT = 127
MAX_CLASSIFIER_WEIGHT = 0x010101 * MAX_BYTE_WEIGHT  # three signed bytes
MAX_SOURCES = 2 * MAX_FEATURES
CLASSIFIER_ACTIVATIONS: tuple[ActivationName, ...] = ("relu", "sigmoid", "tanh")  # of hidden units
MAX_MEMORY = 64
_STORED_MOST = {"step": 1, "relu": 255}  # by activation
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


class Stored(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A unit's value from the tick before, which any unit may read under a name of its own."""

    next: str  # the unit
    start: int = 0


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
    scaling: dict[str, Scaling] = {}  # for each feature, and for any further bytes of one
    adc_bits: int | None = None  # set when `scaling` expects raw counts of such an ADC
    signals: dict[str, Signal] = {}  # whatever the spec said of the wiring
    board: str | None = None  # the built-in board whose pins those are
    memory: dict[str, Stored] = {}  # an output may be one of these too
    clock: str | None = None  # set if it ticks

    def __post_init__(self) -> None:
        if self.label is None:
            check_signals(self.inputs, list(self.outputs), needs_input=not self.clock)
        if self.memory or self.clock:
            self._check_memory()
        known = set(self.sources)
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
            if name not in known or (name in self.sources and name not in self.memory):
                raise InputError(f"output {output!r} comes from {name!r}, which is not a unit.")
        if self.label is not None:
            self._check_classifier()
        self.bounds()

    @property
    def sources(self) -> tuple[str, ...]:
        """What the first units read: the inputs, then any further bytes of features, or the memory."""
        return (*self.inputs, *(name for name, scaling in self.scaling.items() if scaling.of), *self.memory)

    @property
    def kind(self) -> str | None:
        """Of program, if it is neither gates nor a classifier."""
        return Machine.kind if self.clock else None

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
        depths = dict.fromkeys(self.sources, 0)
        for unit in self.units:
            depths[unit.name] = 1 + max((depths[source] for source in unit.weights), default=0)
        return depths

    def live_units(self, outputs: Iterable[str] | None = None) -> tuple[Unit, ...]:
        """The units that these outputs, or any, depend on. Their zero weights are left out."""
        needed, live = {self.outputs[name] for name in outputs or self.outputs}, dict[str, Unit]()
        needed |= set() if outputs else set(self.memory)
        while not live.keys() >= needed - {*self.sources} or self._awaited(needed):
            needed |= self._awaited(needed)
            for unit in reversed(self.units):
                if unit.name in needed:
                    weights = {name: weight for name, weight in unit.weights.items() if weight}
                    live[unit.name] = msgspec.structs.replace(unit, weights=weights)
                    needed.update(weights)
        return tuple(live[unit.name] for unit in self.units if unit.name in live)

    def only(self, outputs: Sequence[str]) -> "Model":
        """With just these outputs, and what they depend on."""
        units, kept = self.live_units(outputs), {name: self.outputs[name] for name in outputs}
        used = {*kept.values(), *(source for unit in units for source in unit.weights)}
        memory = {name: stored for name, stored in self.memory.items() if name in used}
        return Model(self.inputs, units, kept, memory=memory, clock=self.clock)

    def bounds(self) -> dict[str, Bounds]:
        """For each unit. The firmware sizes its accumulators from these, so that none can overflow."""
        ranges = dict.fromkeys(self.sources, (0, 1) if self.label is None else FEATURE_RANGE)
        activations = {unit.name: unit.activation for unit in self.units}
        ranges |= {name: (0, _STORED_MOST[activations[stored.next]]) for name, stored in self.memory.items()}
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
        """Every unit's sum and value (both rows × units) for rows of `sources`."""
        sums, values = zip(*self._evaluate_in_blocks(inputs), strict=True)
        return np.concatenate(sums), np.concatenate([block[:, len(self.sources) :] for block in values])

    def scores(self, inputs: ArrayLike) -> Integers:
        """The values of the output units: rows × outputs."""
        names = [*self.sources, *(unit.name for unit in self.units)]
        columns = [names.index(name) for name in self.outputs.values()]
        return np.concatenate([values[:, columns] for _, values in self._evaluate_in_blocks(inputs)])

    def answers(self, inputs: ArrayLike) -> Bits:
        """What the output pins show: rows × outputs. For a classifier, the first of the highest scores."""
        scores = self.scores(inputs)
        if self.label is not None:
            return np.asarray(scores.argmax(axis=1)[:, None] == np.arange(len(self.outputs)))
        true_from = {unit.name: ACTIVATIONS[unit.activation].true_from for unit in self.units}
        return scores >= np.array([true_from.get(name, 1) for name in self.outputs.values()])

    def features(self, readings: ArrayLike) -> NDArray[np.uint8]:
        """A classifier's `sources` for rows of readings, which come in the order of `inputs`."""
        with np.errstate(over="ignore"):
            rows = as_readings(readings, len(self.inputs)).astype(reading_type(self.scaling.values()))
        return np.column_stack([each.position(rows[:, at]).astype(np.uint8) for at, each in self.scalings()])

    def scalings(self) -> list[tuple[int, Scaling]]:
        """For each of a classifier's `sources`, the number of its feature, and its scaling."""
        numbers = {name: at for at, name in enumerate(self.inputs)}
        return [(numbers[self.scaling[name].of or name], self.scaling[name]) for name in self.sources]

    def classify(self, readings: ArrayLike) -> Integers:
        """For each row of readings, the number of its class among `outputs`."""
        return np.asarray(self.scores(self.features(readings)).argmax(axis=1))

    def table(self) -> TruthTable:
        """The function that a gate network computes."""
        values = self.answers(all_rows(len(self.inputs)))
        return TruthTable(self.inputs, tuple(self.outputs), values, np.ones_like(values))

    def _awaited(self, needed: set[str]) -> set[str]:
        """The units behind the memory that is needed, unless they are needed already."""
        return {stored.next for name, stored in self.memory.items() if name in needed} - needed

    def _check_memory(self) -> None:
        if not self.clock or self.label is not None or len(self.memory) > MAX_MEMORY:
            raise InputError(
                f"a network with memory has a clock, no label, and at most {MAX_MEMORY} stored values."
            )
        hertz_of(self.clock)
        activations = {unit.name: unit.activation for unit in self.units}
        for name, stored in self.memory.items():
            if name in self.inputs:
                raise InputError(f"the name {name!r} is used twice. Give each unit its own.")
            if (most := _STORED_MOST.get(activations.get(stored.next, ""))) is None:
                raise InputError(
                    f"{name!r} is kept from tick to tick, so it must come from a step or relu unit."
                )
            if not 0 <= stored.start <= most:
                raise InputError(f"{name!r} cannot start at {stored.start}. It holds 0 to {most}.")

    def _check_classifier(self) -> None:
        """Every value that a unit reads must fit a byte, and every weight three: the kernels rest on that."""
        check_features(self.inputs, self.adc_bits)
        check_classes(list(self.outputs))
        features = set(self.inputs)
        if not len(set(self.sources)) == len(self.sources) <= MAX_SOURCES:
            raise InputError(f"the features may have {MAX_SOURCES:,} bytes, each with a name of its own.")
        for name in self.sources:
            scaling = self.scaling.get(name)
            if not scaling or not scaling.suits(self.adc_bits) or (scaling.of or name) not in features:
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
                raise InputError(f"unit {unit.name!r} has a weight beyond ±{MAX_CLASSIFIER_WEIGHT:,}.")

    def _evaluate_in_blocks(self, inputs: ArrayLike) -> Iterator[tuple[Integers, Integers]]:
        rows, first_unit = np.atleast_2d(inputs), len(self.sources)
        position = {name: at for at, name in enumerate([*self.sources, *(unit.name for unit in self.units)])}
        sources = [[position[name] for name in unit.weights] for unit in self.units]
        weights = [np.array(list(unit.weights.values()), np.int64) for unit in self.units]
        for block in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            sums = np.empty((len(self.units), len(block)), np.int64)
            values = np.empty((len(position), len(block)), np.int64)
            values[:first_unit] = block.T
            for at, unit in enumerate(self.units):
                sums[at] = np.einsum("s,sr->r", weights[at], values[sources[at]]) + unit.bias
                values[first_unit + at] = ACTIVATIONS[unit.activation].apply(sums[at] >> unit.shift)
            yield sums.T, values.T
