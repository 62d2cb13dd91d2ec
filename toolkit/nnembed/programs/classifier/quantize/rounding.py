"""Puts a real network's weights on integer grids, and makes the integer model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import msgspec
import numpy as np

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.model import Unit
from nnembed.core.problem import DataSet
from nnembed.core.scaling import Scaling
from nnembed.learn.mlp.network import Network, Reals
from nnembed.learn.quantize.units import sparse_unit
from nnembed.programs.classifier.quantize.scaling import FEATURE_STEP, Scalings

_ARGUMENT_STEPS = {name: 1 / entries for name, (entries, _) in CURVE_SCALES.items()}
_MOST_SHIFT = 16  # The finest step that is tried lies this many bits below the coarsest.
_MOST_BIAS = 2**30  # This leaves the other half of 32 bits to the products.
_TINY = 1e-12  # This stands in for weights that are all 0.
_TYPICAL_ROWS = 20_000  # This many rows are enough to find a unit's range.


class Names(NamedTuple):
    """The names of a classifier's features, label column and classes, and the bits of any ADC."""

    features: tuple[str, ...]
    label: str
    classes: tuple[str, ...]
    adc_bits: int | None

    @classmethod
    def of(cls, data: DataSet) -> "Names":
        """Returns the names that a model of this data set has."""
        return cls(data.features, data.label, data.classes, data.adc_bits)


@dataclass(frozen=True, eq=False)
class WeightGrid:
    """The values that weights may take: whole multiples of their unit's step, up to ±`largest`."""

    largest: int
    steps: tuple[Reals, ...]  # Each layer has an array with a step for each unit.

    def counts(self, network: Network) -> list[Reals]:
        """Returns each layer's weights as whole numbers of steps, rounded and clipped to ±`largest`."""
        pairs = zip(network.weights, self.steps, strict=True)
        return [_counts(weights, steps, self.largest) for weights, steps in pairs]

    def snap(self, network: Network) -> Network:
        """Returns the network with each weight moved to the nearest value on the grid. The biases stay."""
        return replace(network, weights=tuple(map(np.multiply, self.counts(network), self.steps)))


def fit_grid(network: Network, largest: int, shares_steps: bool = False) -> WeightGrid:
    """Returns the grid whose steps round the weights with the least squared error.

    The classes share one step, since their scores must be comparable. A hidden unit's step is a power of two,
    since a shift brings its sum to its layer's scale. With `shares_steps` each layer has a single step, which
    is faster on a chip.
    """
    steps = []
    for depth, weights in enumerate(network.weights[:-1]):
        source_step, activation = _source_step(network, depth), network.activation_at(depth)
        coarsest = np.abs(weights).max(axis=0).clip(_TINY) * source_step / largest
        coarsest[:] = coarsest.max() if shares_steps else coarsest
        powers = np.ceil(np.log2(coarsest)) - np.arange(4)[:, None]
        top = np.log2(_ARGUMENT_STEPS[activation]) if activation in CURVE_SCALES else powers.max()
        candidates = 2 ** np.clip(powers, top - _MOST_SHIFT, top) / source_step
        losses = np.array([_loss(weights, candidate, largest) for candidate in candidates])
        losses[:] = losses.sum(axis=1, keepdims=True) if shares_steps else losses
        steps.append(np.take_along_axis(candidates, losses.argmin(axis=0)[None], axis=0)[0])
    weights = network.weights[-1]
    coarsest = np.full(weights.shape[1], max(np.abs(weights).max(), _TINY) / largest)
    candidates = np.linspace(1, 0.1, 46)[:, None] * coarsest
    steps.append(min(candidates, key=lambda candidate: _loss(weights, candidate, largest).sum()))
    return WeightGrid(largest, tuple(each.astype(weights.dtype) for each in steps))


def integer_model(
    network: Network, grid: WeightGrid, inputs: Reals, names: Names, scalings: Scalings
) -> ClassifierModel:
    """Returns the classifier that has the network's weights rounded to the grid.

    `inputs` are typical rows as the network reads them. They set the range of each hidden layer.
    """
    typical = inputs[np.random.default_rng(0).permutation(len(inputs))[:_TYPICAL_ROWS]]
    scaling = _named(scalings, names.features)
    return _classifier(_units(network, grid, typical, list(scaling)), names, scaling)


def linear_model(scores: Reals, names: Names, scalings: Scalings) -> ClassifierModel:
    """Returns a classifier with no hidden layer. `scores` has each class's whole weights, then its bias."""
    scaling = _named(scalings, names.features)
    rows = zip(_score_names(len(scores), scaling), scores, strict=True)
    return _classifier([sparse_unit(name, scaling, row, "linear") for name, row in rows], names, scaling)


def _classifier(units: list[Unit], names: Names, scaling: dict[str, Scaling]) -> ClassifierModel:
    """Makes the model, less any unit or further byte that nothing reads. The last units give the scores."""
    scores = zip(names.classes, units[-len(names.classes) :], strict=True)
    outputs = {name: unit.name for name, unit in scores}
    model = ClassifierModel(names.features, tuple(units), outputs, names.label, scaling, names.adc_bits)
    live = model.live_units()
    read = {source for unit in live for source in unit.weights}
    scaling = {name: each for name, each in scaling.items() if name in read or not each.of}
    return msgspec.structs.replace(model, units=live, scaling=scaling)


def _named(scalings: Scalings, features: Sequence[str]) -> dict[str, Scaling]:
    """Names each byte after its feature. The further bytes of a feature lux are lux#2, lux#3 and so on."""
    named = {name: scaling for name, (_, scaling) in zip(features, scalings, strict=False)}
    for at, scaling in scalings[len(features) :]:
        name = next(name for number in count(2) if (name := f"{features[at]}#{number}") not in named)
        named[name] = msgspec.structs.replace(scaling, of=features[at])
    return named


def _units(network: Network, grid: WeightGrid, inputs: Reals, sources: list[str]) -> list[Unit]:
    """Returns the hidden units, and then one unit for each class. `sources` names the bytes."""
    values, names, units = network.forward(inputs), _unit_names(network, sources), []
    source_step = FEATURE_STEP  # One count of a source has this real value.
    for depth, (counts, steps) in enumerate(zip(grid.counts(network), grid.steps, strict=True)):
        # The bias takes up what rounding the weights changes on the average row.
        drift = values[depth].mean(axis=0, dtype=np.float64) @ (network.weights[depth] - counts * steps)
        is_last = depth == len(grid.steps) - 1
        if is_last and depth and not network.biases[depth].any():
            # The scores tie whenever all hidden units are off, and the first class must then win.
            drift[:] = 0
        sum_steps = steps.astype(np.float64) * source_step
        biases = (network.biases[depth] + drift) / sum_steps
        activation = "linear" if is_last else network.activation_at(depth)
        shifts = np.zeros(len(steps), int)
        if not is_last:
            if activation in CURVE_SCALES:
                argument_step, source_step = _ARGUMENT_STEPS[activation], _source_step(network, depth + 1)
            else:
                needed = max(float(values[depth + 1].max()) / 255, sum_steps.max())
                argument_step = source_step = 2 ** np.ceil(np.log2(needed))
            shifts = np.rint(np.log2(argument_step / sum_steps)).astype(int).clip(0, 30)
        # Adding half a step makes `>>` round to the nearest.
        biases = np.rint(biases + (1 << shifts) // 2).clip(-_MOST_BIAS, _MOST_BIAS)
        for name, column, bias, shift in zip(names[depth + 1], counts.T, biases, shifts, strict=True):
            units.append(sparse_unit(name, names[depth], [*column, bias], activation, int(shift)))
    return units


def _source_step(network: Network, depth: int) -> float:
    """Returns the real value of one count of a layer's sources.

    For ReLUs whose values exceed 1, it is right only up to a power of two.
    """
    activation = network.activation_at(depth - 1) if depth else None
    return 1 / CURVE_SCALES[activation][1] if activation in CURVE_SCALES else FEATURE_STEP


def _counts(weights: Reals, steps: Reals, largest: int) -> Reals:
    return np.clip(np.rint(weights / steps), -largest, largest)


def _loss(weights: Reals, steps: Reals, largest: int) -> Reals:
    return np.asarray(np.square(weights - _counts(weights, steps, largest) * steps).sum(axis=0))


def _unit_names(network: Network, sources: list[str]) -> list[list[str]]:
    """Returns the names in each layer, from the bytes to the scores."""
    numbers = count(1)
    hidden = [[_free_name(f"h{next(numbers)}", sources) for _ in biases] for biases in network.biases[:-1]]
    return [sources, *hidden, _score_names(network.sizes[-1], sources)]


def _score_names(classes: int, taken: Collection[str]) -> list[str]:
    return [_free_name(f"score{at}", taken) for at in range(classes)]


def _free_name(name: str, taken: Collection[str]) -> str:
    return _free_name(f"{name}_", taken) if name in taken else name
