"""Makes a classifier of the real weights that a learning rule found for a data set."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.conversion import ConversionStep, ConversionSteps, unit_conversion
from nnembed.core.model import MAX_BYTE_WEIGHT
from nnembed.core.problem import Bits, DataSet, Floats, Integers, Targets
from nnembed.learn.mlp.network import Network
from nnembed.learn.one_unit.response import Response, as_on_paper
from nnembed.learn.patterns import Patterns
from nnembed.learn.quantize.gate_unit import first_steps
from nnembed.programs.classifier.quantize.rounding import Names, fit_grid, integer_model, linear_model
from nnembed.programs.classifier.quantize.scaling import FEATURE_STEP, Scalings, positions, scalings_to_try

_MOST_BIAS = 2**27  # A class's score may add up six biases of this size.
_FOR_FEATURES = "for the features: each weight is divided by its scale, and the offsets move the bias"
_FOR_CODES = "A class's score adds up the sums of the units that are 1 in its name."


class _Layer(NamedTuple):
    """A classifier with no hidden layer, and the stages by which its weights were rounded."""

    model: ClassifierModel
    scaled: Floats  # These are each unit's real weights and bias, for the scaled features.
    gain: float
    whole: Floats  # These are the same, times the gain and rounded.
    changed: int  # This many rows get another class than on paper.


def targets_of(data: DataSet) -> Targets:
    """Returns the target values that a learning rule trains its units on: the sheet's own, if it has any.

    Otherwise two classes get one unit, which fires for the second, and more classes get a unit each.
    """
    if data.targets:
        return data.targets
    if len(data.classes) == 2:
        return Targets((data.label,), data.labels[:, None].astype(np.float64), np.array([[0, 1]]))
    votes = np.eye(len(data.classes), dtype=np.int64)
    return Targets(data.classes, votes[data.labels].astype(np.float64), votes)


def classifier_of_units(
    data: DataSet, patterns: Patterns, units: Sequence[Floats], response: Response
) -> tuple[ClassifierModel, ConversionSteps]:
    """Rounds the units that a rule trained, and returns the integer classifier and the steps taken."""
    steps = [first_steps(patterns, weights, response) for weights in units]
    fires = np.column_stack([response.fires(patterns.inputs @ weights) for weights in units])
    layer = _one_layer(data, np.array([each[-1][1] for each in steps]), fires, response.is_strict)
    rounding, conversion = f"times {layer.gain:.6g}, in whole numbers", list[ConversionStep]()
    if len(units) != len(data.classes):
        rounding += ", with the bias moved so that the unit fires above 0"
    if layer.changed:
        rounding += f". That changes the class of {layer.changed:,} of the rows"
    for at, name in enumerate(patterns.output_names):
        further = [(_FOR_FEATURES, layer.scaled[at]), (rounding, layer.whole[at])]
        conversion += unit_conversion(name, steps[at] + further)
    if 1 < len(units) < len(data.classes):
        conversion.append(ConversionStep(None, _FOR_CODES))
    return layer.model, tuple(conversion)


def classifier_of_network(data: DataSet, network: Network) -> ClassifierModel:
    """Returns the integer classifier for a network that was trained on the data set's unscaled readings.

    The network's outputs count as true above a sum of 0. Of the scalings that are tried, it takes the one
    that changes the class of the fewest rows.
    """
    sums, votes, models = network.forward(data.readings)[-1], targets_of(data).votes, []
    if len(network.weights) == 1:
        return _one_layer(data, network.units()[0], sums > 0, is_strict=True).model
    scorer = network.with_last(network.weights[-1] @ votes, network.biases[-1] @ votes)
    for scalings, features, scales, origins in _ways_to_scale(data):
        scaled = scorer.shifted(origins).scaled(1 / scales / FEATURE_STEP)
        grid = fit_grid(scaled, MAX_BYTE_WEIGHT)
        models.append(integer_model(scaled, grid, features * FEATURE_STEP, Names.of(data), scalings))
    chosen = (sums @ votes).argmax(axis=1)
    return min(models, key=lambda model: _changed(model, data, chosen))


def _ways_to_scale(data: DataSet) -> Iterator[tuple[Scalings, Floats, Floats, Floats]]:
    """Yields scalings, the rows as bytes, scales and origins. A reading is about origin + byte ÷ scale."""
    for scalings in scalings_to_try(data.readings, data.adc_bits):
        features = np.floor(positions(scalings, data.readings)).astype(np.float64)
        scales = np.array([scaling.scale for _, scaling in scalings])
        yield scalings, features, scales, (data.readings - features / scales).mean(axis=0)


def _changed(model: ClassifierModel, data: DataSet, chosen: Integers) -> int:
    return int((model.classify(data.readings) != chosen).sum())


def _one_layer(data: DataSet, units: Floats, fires: Bits, is_strict: bool) -> _Layer:
    """Rounds a single layer of units, with the scaling that changes the class of the fewest rows.

    `fires` says where each unit fires on paper, and `is_strict` that none does at a sum of just 0.
    """
    votes, tries = targets_of(data).votes, []
    compares_sums = votes.shape[0] == votes.shape[1]  # Each class has a unit of its own.
    sums = as_on_paper(data.readings @ units[:, :-1].T + units[:, -1])
    chosen = ((sums if compares_sums else 2 * fires - 1) @ votes).argmax(axis=1)
    for scalings, features, scales, origins in _ways_to_scale(data):
        scaled = np.column_stack([units[:, :-1] / scales, units[:, -1] + units[:, :-1] @ origins])
        gain = _gain(scaled, votes)
        weights = np.rint(scaled[:, :-1] * gain)
        products = features @ weights.T
        biases = (sums * gain - products).mean(axis=0).round(6)
        if not compares_sums:
            # A tie goes to the first class, so a unit fires just where its sum is above 0.
            biases = np.ceil(biases) if is_strict else np.floor(biases) + 1
            least = np.where(fires, 1 - products, -np.inf).max(axis=0)
            most = np.where(fires, np.inf, -products).min(axis=0)
            biases = np.where(least <= most, np.clip(biases, least, most), biases)
        whole = np.column_stack([weights, np.rint(biases).clip(-_MOST_BIAS, _MOST_BIAS)])
        model = linear_model(votes.T @ whole, Names.of(data), scalings)
        tries.append(_Layer(model, scaled, gain, whole, _changed(model, data, chosen)))
    return min(tries, key=lambda layer: layer.changed)


def _gain(units: Floats, votes: Integers) -> float:
    """Returns the largest factor that keeps the weights in a byte, preferring one that makes all whole."""
    weights = units[:, :-1]
    largest = max(np.abs(weights).max(), np.abs(votes.T @ weights).max())
    if not largest:
        return float(MAX_BYTE_WEIGHT / (np.abs(units).max() or MAX_BYTE_WEIGHT))
    # Each unit that counts toward a class may round up.
    most = MAX_BYTE_WEIGHT - int(votes.sum(axis=0).max()) // 2
    gains = [top / largest for top in range(most, most // 2, -1)]
    exact = (gain for gain in gains if np.abs(weights * gain - np.rint(weights * gain)).max() < 1e-6)
    return float(next(exact, gains[0]))
