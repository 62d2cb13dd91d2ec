"""Rounds a finished network as coarsely as it can bear: to bytes if that will do, and else to more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import msgspec
import numpy as np

from nnembed.core.model import MAX_BYTE_WEIGHT, MAX_CLASSIFIER_WEIGHT, MAX_SOURCES, Model
from nnembed.core.problem import Bits, Floats, Integers
from nnembed.learn.classifier.ranges import usual_ranges, whole_ranges
from nnembed.learn.classifier.rounding import Names, fit_grid, integer_model
from nnembed.learn.classifier.scaling import FEATURE_STEP, Scalings, positions, scalings_of
from nnembed.learn.mlp.network import Network, Reals

_ENOUGH_AGREEMENT = 0.997  # so that new rows may be expected to reach 99%
_LOST_SHARE = 0.25
_MOST_PRODUCTS = 2**28  # leaves room in 32 bits for the bias, and for weights that are rounded up
# The largest weight; and the share of the worst error from rounding a byte, above which its fraction is kept.
_PRECISIONS = ((0x0101 * MAX_BYTE_WEIGHT, 1), (0x0101 * MAX_BYTE_WEIGHT, 1 / 8), (MAX_CLASSIFIER_WEIGHT, 0))
_FULL = 0.9  # of a byte, for a ReLU's largest value, since new rows may go further


def converted(network: Network, readings: Floats, chosen: Integers, names: Names) -> Model:
    """The plainest model that follows a network which reads raw readings and gives them `chosen` classes."""
    ranges = usual_ranges(readings, chosen)
    usual = scalings_of(ranges, names.adc_bits)[:MAX_SOURCES]
    # Two bytes hold any count exactly, so an ADC's range needs no parts.
    wholes = [[e[0], e[-1]] if names.adc_bits else e for e in whole_ranges(ranges, readings)]
    whole = scalings_of(wholes, names.adc_bits)[:MAX_SOURCES]
    coarse = _over_bytes(network, usual, readings)
    if len(set(network.activations)) > 1:  # a curve's weights are fitted to ReLUs that lie in 0 to 1
        coarse = _filling_bytes(coarse, positions(usual, readings) * FEATURE_STEP)
    tries = []
    for model in chain(
        [_rounded(coarse, usual, readings, names, MAX_BYTE_WEIGHT)],
        finer_models(_over_bytes(network, whole, readings), whole, readings, names),
    ):
        agrees = model.classify(readings) == chosen
        tries.append(((not len(lost_classes(agrees, chosen)), agrees.mean()), model))
        if tries[-1][0] >= (True, _ENOUGH_AGREEMENT):
            break
    return max(tries, key=lambda pair: pair[0])[1]


def lost_classes(agrees: Bits, chosen: Integers) -> Integers:
    """Those of which a model misses much, which for a rare one hardly shows in the agreement."""
    misses = np.bincount(chosen, ~agrees)
    return np.flatnonzero((misses > 1) & (misses > _LOST_SHARE * np.bincount(chosen)))


def finer_models(network: Network, scalings: Scalings, readings: Floats, names: Names) -> Iterator[Model]:
    """Ever finer models of a network that reads these bytes before they are rounded down."""
    unrounded = positions(scalings, readings)
    network = _filling_bytes(network, unrounded * FEATURE_STEP).relative()
    errors = (unrounded % 1).std(axis=0) * np.linalg.norm(network.weights[0], axis=1)
    worst_first = np.argsort(-errors, kind="stable")[: MAX_SOURCES - len(scalings)]
    for largest, share in _PRECISIONS:
        refined = np.sort(worst_first[: (errors > share * errors.max()).sum()]).tolist()
        yield _rounded(network, scalings, readings, names, largest, refined)


def _rounded(
    network: Network,
    scalings: Scalings,
    readings: Floats,
    names: Names,
    largest: int,
    refined: Sequence[int] = (),
) -> Model:
    """Each of the `refined` bytes gets another, for its fraction."""
    fractions = [(at, msgspec.structs.replace(each, is_fraction=True)) for at, each in scalings]
    scalings = scalings + [fractions[number] for number in refined]
    first = np.vstack([network.weights[0], network.weights[0][list(refined)] / 256])
    unrounded = positions(scalings, readings)
    lost = (unrounded % 1).mean(axis=0, dtype=np.float64)  # by rounding down, on the average row
    lost[list(refined)] = 0
    network = replace(network, weights=(first, *network.weights[1:])).shifted(lost * FEATURE_STEP).relative()
    # How many of its largest weight a unit's weights add up to.
    spread = max((np.abs(w).sum(axis=0) / np.abs(w).max(axis=0).clip(1e-30)).max() for w in network.weights)
    grid = fit_grid(network, min(largest, int(_MOST_PRODUCTS / 255 / max(spread, 1))))
    return integer_model(network, grid, np.floor(unrounded) * FEATURE_STEP, names, scalings)


def _over_bytes(network: Network, scalings: Scalings, readings: Floats) -> Network:
    """A reading is its first byte's offset, plus each of its bytes over that byte's scale."""
    features = [at for at, _ in scalings]
    offsets, scales = np.array([(each.offset, each.scale) for _, each in scalings], np.float64).T
    unrounded = positions(scalings, readings)
    network = network.shifted(offsets[: readings.shape[1]])
    network = replace(network, weights=(network.weights[0][features], *network.weights[1:]))
    # A constant byte must not bring a weight that coarsens everyone's grid, so the bias takes its part.
    varies = np.ptp(unrounded, axis=0) > 0
    return network.shifted(~varies * unrounded[0] / scales).scaled(varies / scales / FEATURE_STEP)


def _filling_bytes(network: Network, inputs: Reals) -> Network:
    """The same function, with every ReLU's values spread over the whole of its byte."""
    weights, biases = list(network.weights), list(network.biases)
    for depth, values in enumerate(network.forward(inputs)[1:-1]):
        if network.activation_at(depth) == "relu":
            peaks = values.max(axis=0)
            gains = _FULL / peaks.clip(peaks.max() / 256 or 1)
            weights[depth], biases[depth] = weights[depth] * gains, biases[depth] * gains
            weights[depth + 1] = weights[depth + 1] / gains[:, None]
    return replace(network, weights=tuple(weights), biases=tuple(biases))
