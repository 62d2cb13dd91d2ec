"""Plans the C function that evaluates a classifier: where values live, and how wide each sum is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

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
_TERM_BYTES, _UNIT_WEIGHT_BYTES = 12, 8  # on an AVR
_MOST_UNITS, _MOST_TABLE_BYTES = 255, 2**15 - 1  # a loop counts in a byte, and an AVR's arrays end there


@dataclass(frozen=True)
class Array:
    """The features' bytes, or the hidden units of one depth. Every value in it is an unsigned byte."""

    name: str
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Dot:
    """A unit's weights on one array."""

    array: Array
    weights: tuple[int, ...]

    @property
    def terms(self) -> list[tuple[int, int, str]]:
        """Each place whose weight is not zero, with the weight and the source's name."""
        return [(at, weight, self.array.sources[at]) for at, weight in enumerate(self.weights) if weight]


@dataclass(frozen=True)
class Neuron:
    title: str
    home: str  # the array that takes its value
    index: int
    activation: ActivationName
    shift: int
    lift: int  # added to its value, to make that unsigned. Its readers' biases take it off again
    bias: int
    sum_bytes: int
    dots: tuple[Dot, ...]


@dataclass(frozen=True)
class NeuronRun:
    """Neighbours of one kind. With tables, a loop works through them. Without, each is written out."""

    name: str
    neurons: Sequence[Neuron]
    tables: tuple[WeightTable, ...] = ()

    @property
    def shift(self) -> int:
        """What they have in common, since a chip may shift by a constant much faster."""
        return min(neuron.shift for neuron in self.neurons)

    @property
    def further_shifts(self) -> list[int]:
        return [neuron.shift - self.shift for neuron in self.neurons]

    @property
    def bias_type(self) -> str:
        return "int16_t" if all(abs(neuron.bias) < 2**15 for neuron in self.neurons) else "int32_t"


class RowShape(NamedTuple):
    """What the function for one shape of table must be able to add up."""

    table: WeightTable  # all the rows of that shape
    sum_bytes: int  # of the widest sum that they join
    is_shared: bool


@dataclass(frozen=True)
class ClassifierKernel:
    arrays: tuple[Array, ...]  # the features first
    runs: tuple[NeuronRun, ...]  # the hidden units, then the classes in order

    @property
    def neurons(self) -> list[Neuron]:
        return [neuron for run in self.runs for neuron in run.neurons]

    @property
    def table_bytes(self) -> int:
        return sum(len(run.neurons) * table.row_bytes for run in self.runs for table in run.tables)

    @property
    def shapes(self) -> list[RowShape]:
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
        return any(dot.array is self.arrays[0] for neuron in self.neurons for dot in neuron.dots)


def kernel_context(model: ClassifierModel, kernel: ClassifierKernel) -> dict[str, Any]:
    """What the templates of the network need."""
    activations = {neuron.activation for neuron in kernel.neurons} - {"linear"}
    return {"model": model, "kernel": kernel, "activations": activations}


def plan_classifier_kernel(model: ClassifierModel, most_code: int = MOST_KIT_CODE) -> ClassifierKernel:
    units, depths = {unit.name: unit for unit in model.live_units()}, model.depths()
    hidden = sorted((n for n in units if n not in model.outputs.values()), key=lambda n: units[n].activation)
    arrays = [Array("features", model.sources)]
    for depth in sorted({depths[name] for name in hidden}):
        arrays.append(Array(f"layer{len(arrays)}", tuple(name for name in hidden if depths[name] == depth)))
    lifts = {name: -int(CURVES["tanh"].min()) for name in hidden if units[name].activation == "tanh"}

    def neuron(title: str, unit: Unit, home: str, at: int) -> Neuron:
        dots = (Dot(array, tuple(unit.weights.get(name, 0) for name in array.sources)) for array in arrays)
        kind = (unit.activation, unit.shift, lifts.get(unit.name, 0))
        return Neuron(title, home, at, *kind, *_sum(unit, lifts), tuple(d for d in dots if any(d.weights)))

    neurons = [
        neuron(n, units[n], array.name, at) for array in arrays[1:] for at, n in enumerate(array.sources)
    ]
    neurons += [neuron(title, units[n], "scores", at) for at, (title, n) in enumerate(model.outputs.items())]
    sizes = [abs(weight) for unit in units.values() for weight in unit.weights.values()]
    code = sum(_UNIT_WEIGHT_BYTES if size == 1 else _TERM_BYTES for size in sizes)
    if code <= most_code and max(sizes, default=0) <= MAX_BYTE_WEIGHT:
        return ClassifierKernel(tuple(arrays), (NeuronRun("", neurons),))
    return ClassifierKernel(tuple(arrays), tuple(_runs(neurons, arrays)))


def _sum(unit: Unit, lifts: Mapping[str, int]) -> tuple[int, int]:
    """The bias, and the bytes that hold the sum after any of its terms, whatever bytes come in."""
    bias = unit.bias - sum(weight * lifts.get(name, 0) for name, weight in unit.weights.items())
    planes = [gain * plane for gain, plane in byte_planes(np.array([*unit.weights.values()], np.int64))]
    low, high = (255 * int(side(planes, 0).sum()) for side in (np.minimum, np.maximum))
    if (width := bytes_for(min(low, bias + low), max(high, bias + high))) > 4:
        raise InputError(f"the sum of unit {unit.name!r} can exceed 32 bits. Use a smaller bias.")
    return bias, min(width, bytes_for(bias + low, bias + high))


def _runs(neurons: list[Neuron], arrays: list[Array]) -> Iterator[NeuronRun]:
    """A unit that has no weights, as the first class often has not, gets no row of zeros."""
    for (home, *_), group in groupby(neurons, lambda each: (each.home, each.activation, bool(each.dots))):
        alike = list(group)
        widest = max((len(dot.weights) for neuron in alike for dot in neuron.dots), default=1)
        most = min(_MOST_UNITS, _MOST_TABLE_BYTES // widest)
        for run in (alike[first : first + most] for first in range(0, len(alike), most)):
            name = f"{home}_from_{run[0].index}" if run[0].index else home
            yield NeuronRun(
                name, run, tuple(table for array in arrays for table in _tables(name, run, array))
            )


def _tables(name: str, neurons: list[Neuron], array: Array) -> Iterator[WeightTable]:
    zeros = (0,) * len(array.sources)
    rows = [next((dot.weights for dot in neuron.dots if dot.array is array), zeros) for neuron in neurons]
    for gain, plane in byte_planes(np.array(rows, np.int64)):
        yield WeightTable(f"{name}_on_{array.name}" + f"_times_{gain}" * (gain > 1), array.name, plane, gain)
