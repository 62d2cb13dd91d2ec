"""Plans the C function that evaluates a classifier: where values live, and how wide each sum is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from nnembed.core.activation import CURVES
from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.errors import InputError
from nnembed.core.model import MAX_BYTE_WEIGHT, Unit
from nnembed.core.options import ActivationName
from nnembed.programs.classifier.tables import WeightTable, byte_planes, bytes_for

# Up to this much code, each term is written out, which is faster and skips zeros. Beyond it, weights go
# into tables. A kit has its flash to itself, while exported code must leave room for its user's.
MOST_KIT_CODE, MOST_EXPORTED_CODE = 4096, 512
# A term takes so much code on an 8-bit chip, and less if its weight is 1 or -1.
_TERM_BYTES, _UNIT_WEIGHT_BYTES = 12, 8
# A loop counts its units in a byte, and an 8-bit chip can have no larger array than this.
_MOST_UNITS, _MOST_TABLE_BYTES = 255, 2**15 - 1


@dataclass(frozen=True)
class Array:
    """A C array of unsigned bytes, which holds the scaled features or the hidden units of one depth."""

    name: str
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Dot:
    """The dot product of one array with a unit's weights on it."""

    array: Array
    weights: tuple[int, ...]

    @property
    def terms(self) -> list[tuple[int, int, str]]:
        """The index, the weight and the source's name of each term whose weight is not zero."""
        return [(at, weight, self.array.sources[at]) for at, weight in enumerate(self.weights) if weight]


@dataclass(frozen=True)
class Neuron:
    """A hidden unit or a class's score, as the C computes it."""

    name: str  # A score goes by the name of its class.
    stored_in: str  # Its value goes into the array of this name, at `index`.
    index: int
    activation: ActivationName
    shift: int
    zero_point: int  # This is added to its value to make that unsigned. Its readers' biases take it off.
    bias: int
    sum_bytes: int
    dots: tuple[Dot, ...]


@dataclass(frozen=True)
class NeuronRun:
    """Consecutive units. If they have tables, one loop computes them all. Otherwise each is written out."""

    name: str
    neurons: Sequence[Neuron]
    tables: tuple[WeightTable, ...] = ()

    @property
    def shift(self) -> int:
        """The least right shift of the units' sums. It is done apart, as a constant shift may be faster."""
        return min(neuron.shift for neuron in self.neurons)

    @property
    def further_shifts(self) -> list[int]:
        """The part of each unit's shift that goes beyond `shift`."""
        return [neuron.shift - self.shift for neuron in self.neurons]

    @property
    def bias_type(self) -> str:
        """The C type, of 16 or 32 bits, that holds all the units' biases."""
        return "int16_t" if all(abs(neuron.bias) < 2**15 for neuron in self.neurons) else "int32_t"


class RowShape(NamedTuple):
    """Describes the C function that adds up a row of any table of one shape."""

    table: WeightTable  # This holds the rows of all the tables of that shape.
    sum_bytes: int  # The widest sum that one of those rows is added to has so many bytes.
    is_shared: bool  # More than one table has this shape.


@dataclass(frozen=True)
class ClassifierKernel:
    """The plan of the C function `network`: its arrays, and its units in the order of their evaluation."""

    arrays: tuple[Array, ...]  # The features come first.
    runs: tuple[NeuronRun, ...]  # The hidden units come first, and then the classes in order.

    @property
    def neurons(self) -> list[Neuron]:
        """The units of all the runs, in order."""
        return [neuron for run in self.runs for neuron in run.neurons]

    @property
    def table_bytes(self) -> int:
        """The size of all the tables of weights. It is 0 if every term is written out."""
        return sum(len(run.neurons) * table.row_bytes for run in self.runs for table in run.tables)

    @property
    def shapes(self) -> list[RowShape]:
        """One entry for each shape of weight table (length, bits and gain). Each needs a C function."""
        users: dict[str, list[tuple[WeightTable, NeuronRun]]] = {}
        for run in self.runs:
            for table in run.tables:
                users.setdefault(table.shape, []).append((table, run))
        return [
            RowShape(
                replace(alike[0][0], weights=np.vstack([table.weights for table, _ in alike])),
                max(neuron.sum_bytes for _, run in alike for neuron in run.neurons),
                len(alike) > 1,
            )
            for alike in users.values()
        ]

    @property
    def reads_features(self) -> bool:
        """Whether any unit has a weight on a feature."""
        return any(dot.array is self.arrays[0] for neuron in self.neurons for dot in neuron.dots)


def plan_classifier_kernel(model: ClassifierModel, most_code: int = MOST_KIT_CODE) -> ClassifierKernel:
    """Plans the C that computes the model's scores, or raises InputError if a sum could overflow.

    Terms are written out if that takes at most `most_code` bytes and each weight fits a byte. Otherwise the
    weights go into tables.
    """
    units, depths = {unit.name: unit for unit in model.live_units()}, model.depths()
    hidden = sorted((n for n in units if n not in model.outputs.values()), key=lambda n: units[n].activation)
    arrays = [Array("features", model.sources)]
    for depth in sorted({depths[name] for name in hidden}):
        arrays.append(Array(f"layer{len(arrays)}", tuple(name for name in hidden if depths[name] == depth)))
    zero_points = {name: -int(CURVES["tanh"].min()) for name in hidden if units[name].activation == "tanh"}

    def neuron(name: str, unit: Unit, stored_in: str, at: int) -> Neuron:
        dots = (Dot(array, tuple(unit.weights.get(each, 0) for each in array.sources)) for array in arrays)
        used = tuple(dot for dot in dots if any(dot.weights))
        activation = (unit.activation, unit.shift, zero_points.get(unit.name, 0))
        return Neuron(name, stored_in, at, *activation, *_bias_and_sum_bytes(unit, zero_points), used)

    neurons = [neuron(n, units[n], each.name, at) for each in arrays[1:] for at, n in enumerate(each.sources)]
    neurons += [neuron(name, units[n], "scores", at) for at, (name, n) in enumerate(model.outputs.items())]
    sizes = [abs(weight) for unit in units.values() for weight in unit.weights.values()]
    code = sum(_UNIT_WEIGHT_BYTES if size == 1 else _TERM_BYTES for size in sizes)
    if code <= most_code and max(sizes, default=0) <= MAX_BYTE_WEIGHT:
        return ClassifierKernel(tuple(arrays), (NeuronRun("", neurons),))
    return ClassifierKernel(tuple(arrays), tuple(_runs(neurons, arrays)))


def _bias_and_sum_bytes(unit: Unit, zero_points: Mapping[str, int]) -> tuple[int, int]:
    """Returns the bias in C, and the bytes that hold the sum after any term, whatever values come in."""
    bias = unit.bias - sum(weight * zero_points.get(name, 0) for name, weight in unit.weights.items())
    planes = [gain * plane for gain, plane in byte_planes(np.array([*unit.weights.values()], np.int64))]
    low, high = (255 * int(side(planes, 0).sum()) for side in (np.minimum, np.maximum))
    if (width := bytes_for(min(low, bias + low), max(high, bias + high))) > 4:
        raise InputError(f"the sum of unit {unit.name!r} can exceed 32 bits. Use a smaller bias.")
    return bias, min(width, bytes_for(bias + low, bias + high))


def _runs(neurons: list[Neuron], arrays: list[Array]) -> Iterator[NeuronRun]:
    """Groups neighbouring units that one loop can compute.

    A unit with no weights, as the first class often is, is kept apart, so that it needs no row of zeros.
    """
    for _, group in groupby(neurons, lambda each: (each.stored_in, each.activation, bool(each.dots))):
        alike = list(group)
        widest = max((len(dot.weights) for neuron in alike for dot in neuron.dots), default=1)
        most = min(_MOST_UNITS, _MOST_TABLE_BYTES // widest)
        for run in (alike[first : first + most] for first in range(0, len(alike), most)):
            name = f"{run[0].stored_in}_from_{run[0].index}" if run[0].index else run[0].stored_in
            yield NeuronRun(name, run, tuple(table for array in arrays for table in _tables(run, array)))


def _tables(neurons: list[Neuron], array: Array) -> Iterator[WeightTable]:
    zeros = (0,) * len(array.sources)
    rows = [next((dot.weights for dot in neuron.dots if dot.array is array), zeros) for neuron in neurons]
    for gain, plane in byte_planes(np.array(rows, np.int64)):
        yield WeightTable(array.name, plane, gain)
