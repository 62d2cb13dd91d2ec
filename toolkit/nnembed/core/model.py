"""The integer network that every kind of program runs, and its one evaluator on the host."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.errors import InputError
from nnembed.core.options import ActivationName
from nnembed.core.problem import Bits, Integers, TruthTable, all_rows, check_signals

MAX_BYTE_WEIGHT = 127
_ROWS_AT_ONCE = 4096  # This keeps the values of a large network in the processor's cache.

Level = Literal["low", "high"]
Pull = Literal["up", "down", "external"]  # With "external", a resistor or another chip holds the pin.


class Signal(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Says how one input or output is to be wired. The planner chooses whatever is left as None."""

    pin: str | None = None
    active: Level | None = None
    pull: Pull | None = None
    debounce_ms: int = 0


class Unit(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One neuron. Its value is activation((bias + Σ weight × value) >> shift)."""

    name: str
    weights: dict[str, int]
    bias: int
    activation: ActivationName = "step"
    shift: int = 0


@dataclass(frozen=True)
class Bounds:
    """Holds the least and the most that a unit's sum and its value can be, on any input."""

    partial_sum: tuple[int, int]  # This covers the bias plus any of the terms, in any order.
    value: tuple[int, int]


class _Wired(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Holds what the spec said of the wiring. As keywords, these follow a subclass's fields."""

    signals: dict[str, Signal] = {}
    board: str | None = None  # The pins in `signals` belong to this built-in board.


class Model(_Wired, frozen=True):
    """A network of integer units. As it stands, it reads bits and gives bits.

    A kind of program that needs more, such as scaling or memory, has a subclass with those fields.
    """

    kind: ClassVar[str] = "gates"  # This kind of program runs it, unless the user chooses another.

    inputs: tuple[str, ...]
    units: tuple[Unit, ...]  # They are evaluated in this order.
    outputs: dict[str, str]  # This maps each output's name to that of its unit.

    def __post_init__(self) -> None:
        check_signals(self.inputs, list(self.outputs))
        self._check_connections()
        self.bounds()

    @property
    def sources(self) -> tuple[str, ...]:
        """The names of the values that the first units read."""
        return self.inputs

    @property
    def file_format(self) -> int:
        """The number of the oldest format of model.json that can hold this model."""
        return 2 if self.signals else 1

    @property
    def connections(self) -> int:
        """The number of weights that are not 0."""
        return sum(weight != 0 for unit in self.units for weight in unit.weights.values())

    @property
    def largest_weight(self) -> int:
        """The largest absolute value of any weight. Biases do not count."""
        return max((abs(weight) for unit in self.units for weight in unit.weights.values()), default=0)

    @property
    def depth(self) -> int:
        """The number of units on the longest path through the network."""
        return max(self.depths().values())

    def wired(self, signals: Mapping[str, Signal], board: str | None) -> Self:
        """Returns the model with `signals` as its wiring, which says each signal's pin, level and pull.

        It remembers the board only if a pin is named, and never the path of a board file.
        """
        names_pins = any(signal.pin for signal in signals.values())
        board = board if board and names_pins and re.fullmatch(r"[\w-]+", board) else None
        if (signals, board) == (self.signals, self.board):
            return self
        return msgspec.structs.replace(self, signals=dict(signals), board=board)

    def depths(self) -> dict[str, int]:
        """Returns, for each source and unit, the number of units on the longest path that ends with it."""
        depths = dict.fromkeys(self.sources, 0)
        for unit in self.units:
            depths[unit.name] = 1 + max((depths[source] for source in unit.weights), default=0)
        return depths

    def live_units(self) -> tuple[Unit, ...]:
        """Returns the units that the outputs depend on, without their zero weights."""
        return self._units_behind(self.outputs.values())

    def only(self, outputs: Sequence[str]) -> "Model":
        """Returns the model with just these outputs, and the units that they depend on."""
        kept = {name: self.outputs[name] for name in outputs}
        return Model(self.inputs, self._units_behind(kept.values()), kept)

    def source_ranges(self) -> dict[str, tuple[int, int]]:
        """Returns the least and the most that each of `sources` can be."""
        return dict.fromkeys(self.sources, (0, 1))

    def bounds(self) -> dict[str, Bounds]:
        """Returns the range of each unit's sum and value, by the unit's name.

        The firmware sizes its accumulators by them. Raises InputError if a sum could exceed 32 bits.
        """
        ranges, bounds = self.source_ranges(), {}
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
        """Returns every unit's sum and every unit's value, both as rows × units, for rows of `sources`."""
        sums, values = zip(*self._evaluate_in_blocks(inputs), strict=True)
        return np.concatenate(sums), np.concatenate([block[:, len(self.sources) :] for block in values])

    def scores(self, inputs: ArrayLike) -> Integers:
        """Returns the values of the output units, as rows × outputs, for rows of `sources`."""
        names = [*self.sources, *(unit.name for unit in self.units)]
        columns = [names.index(name) for name in self.outputs.values()]
        return np.concatenate([values[:, columns] for _, values in self._evaluate_in_blocks(inputs)])

    def answers(self, inputs: ArrayLike) -> Bits:
        """Returns what the output pins show, as rows × outputs, for rows of `sources`."""
        true_from = {unit.name: ACTIVATIONS[unit.activation].true_from for unit in self.units}
        return self.scores(inputs) >= np.array([true_from.get(name, 1) for name in self.outputs.values()])

    def table(self) -> TruthTable:
        """Returns the truth table that a gate network computes."""
        values = self.answers(all_rows(len(self.inputs)))
        return TruthTable(self.inputs, tuple(self.outputs), values, np.ones_like(values))

    def _units_behind(self, names: Iterable[str]) -> tuple[Unit, ...]:
        """Returns the named units and all that they read, in order, without their zero weights."""
        needed, live = set(names), []
        for unit in reversed(self.units):
            if unit.name in needed:
                weights = {name: weight for name, weight in unit.weights.items() if weight}
                live.append(msgspec.structs.replace(unit, weights=weights))
                needed.update(weights)
        return tuple(reversed(live))

    def _check_connections(self, stored: Collection[str] = ()) -> None:
        """Each unit must read only what comes before it, and each output must be a unit or be `stored`."""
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
            if name not in known or (name in self.sources and name not in stored):
                raise InputError(f"output {output!r} comes from {name!r}, which is not a unit.")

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


AnyModel = TypeVar("AnyModel", bound=Model)
