"""Plans the C function that evaluates a classifier: where values live, and how wide each sum is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from nnembed.core.activation import CURVES
from nnembed.core.errors import InputError
from nnembed.core.model import Model, Unit
from nnembed.core.options import ActivationName

# Up to this much code, each term is written out, which is faster and skips zeros. Beyond it, weights go
# into tables at a byte each.
_MOST_WRITTEN_BYTES = 4096
_TERM_BYTES, _UNIT_WEIGHT_BYTES = 12, 8  # on an AVR


@dataclass(frozen=True)
class Array:
    """The features, or the hidden units of one depth. Every value in it is an unsigned byte."""

    name: str
    sources: tuple[str, ...]
    sum_bytes: int = 0  # of the widest sum that reads it; 0 if none does


@dataclass(frozen=True)
class Dot:
    """A unit's weights on one array."""

    array: Array
    weights: tuple[int, ...]
    table: str  # its identifier, if it becomes one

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
    dots: tuple[Dot, ...] = ()


@dataclass(frozen=True)
class ClassifierKernel:
    arrays: tuple[Array, ...]  # the features first
    neurons: tuple[Neuron, ...]  # the hidden units, then the classes in order

    @property
    def has_tables(self) -> bool:
        weights = [weight for dot in self._dots for weight in dot.weights if weight]
        return sum(_UNIT_WEIGHT_BYTES if abs(w) == 1 else _TERM_BYTES for w in weights) > _MOST_WRITTEN_BYTES

    @property
    def table_bytes(self) -> int:
        return sum(len(dot.weights) for dot in self._dots) if self.has_tables else 0

    @property
    def _dots(self) -> list[Dot]:
        return [dot for neuron in self.neurons for dot in neuron.dots]


def kernel_context(model: Model, kernel: ClassifierKernel) -> dict[str, Any]:
    """What the templates of the network need."""
    activations = {neuron.activation for neuron in kernel.neurons} - {"linear"}
    return {"model": model, "kernel": kernel, "activations": activations, "has_tables": kernel.has_tables}


def plan_classifier_kernel(model: Model) -> ClassifierKernel:
    units, depths = {unit.name: unit for unit in model.live_units()}, model.depths()
    hidden = [name for name in units if name not in model.outputs.values()]
    layers = {"features": model.inputs}
    for depth in sorted({depths[name] for name in hidden}):
        layers[f"layer{len(layers)}"] = tuple(name for name in hidden if depths[name] == depth)
    lifts = {name: -int(CURVES["tanh"].min()) for name in hidden if units[name].activation == "tanh"}

    places = [
        (name, units[name], home, at) for home in list(layers)[1:] for at, name in enumerate(layers[home])
    ]
    places += [(title, units[name], "scores", at) for at, (title, name) in enumerate(model.outputs.items())]
    neurons = [
        Neuron(title, home, at, unit.activation, unit.shift, lifts.get(unit.name, 0), *_sum(unit, lifts))
        for title, unit, home, at in places
    ]
    sources = [unit.weights for _, unit, _, _ in places]
    arrays = []
    for name, members in layers.items():
        readers = [
            n for n, weights in zip(neurons, sources, strict=True) if not weights.keys().isdisjoint(members)
        ]
        arrays.append(Array(name, members, max((neuron.sum_bytes for neuron in readers), default=0)))
    return ClassifierKernel(
        tuple(arrays), tuple(_with_dots(*pair, arrays) for pair in zip(neurons, sources, strict=True))
    )


def _sum(unit: Unit, lifts: Mapping[str, int]) -> tuple[int, int]:
    """The bias, and the bytes that hold the sum after any of its terms, whatever bytes come in."""
    bias = unit.bias - sum(weight * lifts.get(name, 0) for name, weight in unit.weights.items())
    low = bias + 255 * sum(weight for weight in unit.weights.values() if weight < 0)
    high = bias + 255 * sum(weight for weight in unit.weights.values() if weight > 0)
    for width in (2, 3, 4):
        if max(~low, high) < 1 << 8 * width - 1:
            return bias, width
    raise InputError(f"the sum of unit {unit.name!r} can exceed 32 bits. Use a smaller bias.")


def _with_dots(neuron: Neuron, weights: Mapping[str, int], arrays: list[Array]) -> Neuron:
    dots = (
        Dot(
            array,
            tuple(weights.get(source, 0) for source in array.sources),
            f"NETWORK_{neuron.home}_{neuron.index}_ON_{array.name}".upper(),
        )
        for array in arrays
    )
    return replace(neuron, dots=tuple(dot for dot in dots if any(dot.weights)))
