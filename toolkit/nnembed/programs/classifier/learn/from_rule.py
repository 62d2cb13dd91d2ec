"""Makes a classifier of the real weights that a learning rule found for a data set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.conversion import ConversionStep, ConversionSteps, unit_conversion
from nnembed.core.model import MAX_BYTE_WEIGHT, Unit
from nnembed.core.problem import Bits, DataSet, Floats, Integers, Targets
from nnembed.learn.mlp.network import Network
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run
from nnembed.learn.quantize.gate_unit import first_steps
from nnembed.learn.quantize.rounding import Names, fit_grid, free_name, integer_model
from nnembed.learn.quantize.scaling import FEATURE_STEP, Scalings, positions, scalings_to_try

_MOST_BIAS = 2**27  # a class may add up six of them
_FOR_FEATURES = "for the features: each weight is divided by its scale, and the offsets move the bias"


class _Layer(NamedTuple):
    model: ClassifierModel
    scaled: Floats  # each unit's weights and bias, over the model's features
    gain: float
    whole: Floats  # the same, times the gain and rounded
    changed: int  # how many rows get another class than on paper


def targets_of(data: DataSet) -> Targets:
    """Two classes need one unit, which fires for the second. More have a unit each."""
    if data.targets:
        return data.targets
    if len(data.classes) == 2:
        return Targets((data.label,), data.labels[:, None].astype(np.float64), np.array([[0, 1]]))
    votes = np.eye(len(data.classes), dtype=np.int64)
    return Targets(data.classes, votes[data.labels].astype(np.float64), votes)


def classifier_of_runs(data: DataSet, runs: Sequence[Run]) -> tuple[ClassifierModel, ConversionSteps]:
    steps = [first_steps(run) for run in runs]
    fires = np.column_stack([run.examples.response.fires(run.examples.inputs @ run.weights) for run in runs])
    units, is_strict = np.array([each[-1][1] for each in steps]), runs[0].examples.response.is_strict
    layer = _one_layer(data, units, fires, is_strict)
    rounding = f"times {layer.gain:.6g}, in whole numbers"
    if len(runs) != len(data.classes):
        rounding += ", with the bias moved so that the unit fires above 0"
    if layer.changed:
        rounding += f". That changes the class of {layer.changed:,} of the rows"
    conversions = (
        unit_conversion(
            run.examples.output, [*first, (_FOR_FEATURES, layer.scaled[at]), (rounding, layer.whole[at])]
        )
        for at, (run, first) in enumerate(zip(runs, steps, strict=True))
    )
    coded = ConversionStep(None, "A class's score adds up the sums of the units that are 1 in its name.")
    return layer.model, sum(conversions, ()) + (coded,) * (1 < len(runs) < len(data.classes))


def classifier_of_network(data: DataSet, network: Network) -> tuple[ClassifierModel, ConversionSteps]:
    """The network reads the data set's own readings, and each of its outputs is true above a sum of 0."""
    how = (
        "Each first weight is divided by its feature's scale. Each unit's weights are then scaled up and "
        "rounded to 8 bits, and the output units' sums become the classes' scores."
    )
    sums, votes = network.forward(data.readings)[-1], targets_of(data).votes
    if len(network.weights) == 1:
        return _one_layer(data, network.units()[0], sums > 0, is_strict=True).model, (
            ConversionStep(None, how),
        )
    scorer = replace(
        network,
        weights=(*network.weights[:-1], network.weights[-1] @ votes),
        biases=(*network.biases[:-1], network.biases[-1] @ votes),
    )
    models = []
    for scalings in scalings_to_try(data.readings, data.adc_bits):
        features, scales, origins = _features(data, scalings)
        scaled = scorer.shifted(origins).scaled(1 / scales / FEATURE_STEP)
        names = Names(data.features, data.label, data.classes, data.adc_bits)
        grid = fit_grid(scaled, MAX_BYTE_WEIGHT)
        models.append(integer_model(scaled, grid, features * FEATURE_STEP, names, scalings))
    chosen = (sums @ votes).argmax(axis=1)
    return min(models, key=lambda model: _changed(model, data, chosen)), (ConversionStep(None, how),)


def _features(data: DataSet, scalings: Scalings) -> tuple[Floats, Floats, Floats]:
    """The rows' features, and the scales and origins with which a reading is origin + feature ÷ scale."""
    features = np.floor(positions(scalings, data.readings)).astype(np.float64)
    scales = np.array([scaling.scale for _, scaling in scalings])
    return features, scales, (data.readings - features / scales).mean(axis=0)


def _changed(model: ClassifierModel, data: DataSet, chosen: Integers) -> int:
    return int((model.classify(data.readings) != chosen).sum())


def _one_layer(data: DataSet, units: Floats, fires: Bits, is_strict: bool) -> _Layer:
    """`fires` says where each unit does on paper, and `is_strict` that none does at a sum of just 0."""
    votes, tries = targets_of(data).votes, []
    compares_sums = votes.shape[0] == votes.shape[1]  # a unit for each class
    sums = as_on_paper(data.readings @ units[:, :-1].T + units[:, -1])
    chosen = ((sums if compares_sums else 2 * fires - 1) @ votes).argmax(axis=1)
    for scalings in scalings_to_try(data.readings, data.adc_bits):
        features, scales, origins = _features(data, scalings)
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
        model = _linear_model(data, votes.T @ whole, scalings)
        tries.append(_Layer(model, scaled, gain, whole, _changed(model, data, chosen)))
    return min(tries, key=lambda layer: layer.changed)


def _gain(units: Floats, votes: Integers) -> float:
    """The greatest that makes every weight whole or, if none does, the greatest that fits a byte."""
    weights = units[:, :-1]
    largest = max(np.abs(weights).max(), np.abs(votes.T @ weights).max())
    if not largest:
        return float(MAX_BYTE_WEIGHT / (np.abs(units).max() or MAX_BYTE_WEIGHT))
    most = MAX_BYTE_WEIGHT - int(votes.sum(axis=0).max()) // 2  # each unit in a class may round up
    gains = [top / largest for top in range(most, most // 2, -1)]
    exact = (gain for gain in gains if np.abs(weights * gain - np.rint(weights * gain)).max() < 1e-6)
    return float(next(exact, gains[0]))


def _linear_model(data: DataSet, scores: Floats, scalings: Scalings) -> ClassifierModel:
    units = [
        Unit(
            free_name(f"score{at}", data.features),
            {name: weight for name, weight in zip(data.features, weights, strict=True) if weight},
            bias,
            "linear",
        )
        for at, (*weights, bias) in enumerate(scores.astype(np.int64).tolist())
    ]
    outputs = {name: unit.name for name, unit in zip(data.classes, units, strict=True)}
    scaling = {data.features[at]: each for at, each in scalings}
    return ClassifierModel(data.features, tuple(units), outputs, data.label, scaling, data.adc_bits)
