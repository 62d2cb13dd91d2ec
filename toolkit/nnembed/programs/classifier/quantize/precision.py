"""Rounds a finished network as coarsely as it can bear: to bytes if that will do, and else to more."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from nnembed.core.classifier_model import MAX_CLASSIFIER_WEIGHT, MAX_SOURCES, ClassifierModel
from nnembed.core.model import MAX_BYTE_WEIGHT
from nnembed.core.problem import Floats, Integers
from nnembed.learn.mlp.network import Network, Reals
from nnembed.programs.classifier.quantize.ranges import Edges, usual_ranges, whole_ranges, with_room
from nnembed.programs.classifier.quantize.rounding import Names, fit_grid, integer_model
from nnembed.programs.classifier.quantize.scaling import FEATURE_STEP, Scalings, positions, scalings_of

_MOST_PRODUCTS = 2**28  # This leaves room in 32 bits for the bias, and for weights that are rounded up.
# Each finer precision has a largest weight and a share. A byte's fraction is kept if dropping it causes more
# than that share of the worst such error.
_PRECISIONS = ((0x0101 * MAX_BYTE_WEIGHT, 1), (0x0101 * MAX_BYTE_WEIGHT, 1 / 8), (MAX_CLASSIFIER_WEIGHT, 0))
PRECISION_COUNT = 1 + len(_PRECISIONS)
_HANDFUL = 12  # Fewer rows than this may lie close together by chance.
_FULL = 0.9  # A ReLU's largest value fills this share of its byte, since new rows may go further.


class ByteNetwork(NamedTuple):
    """A network of real weights that reads scaled bytes, with all that is needed to round it."""

    network: Network
    scalings: Scalings
    unrounded: Reals  # These are typical rows as bytes, before they are rounded down.
    names: Names

    def finer(self, precision: int) -> ClassifierModel:
        """Rounds the network to an integer model whose weights have several bytes. `precision` is 1, 2 or 3.

        The higher it is, the more features get a second byte, for the fraction that the first one drops.
        """
        (largest, share), network = _PRECISIONS[precision - 1], self._filling_bytes().relative()
        errors = _fractions(self.unrounded).std(axis=0) * np.linalg.norm(network.weights[0], axis=1)
        worst_first = np.argsort(-errors, kind="stable")[: MAX_SOURCES - len(self.scalings)]
        refined = np.sort(worst_first[: (errors > share * errors.max()).sum()]).tolist()
        return self._rounded(network, largest, refined)

    def coarsest(self) -> ClassifierModel:
        """Rounds the network to an integer model with weights of one byte, and no fractions of features."""
        # The weights of a sigmoid or a tanh are fitted to ReLUs that lie between 0 and 1.
        is_mixed = len(set(self.network.activations)) > 1
        return self._rounded(self._filling_bytes() if is_mixed else self.network, MAX_BYTE_WEIGHT, [])

    def _rounded(self, network: Network, largest: int, refined: list[int]) -> ClassifierModel:
        """Rounds the weights to ±`largest`. Each of the `refined` bytes gets another, for its fraction."""
        fractions = [(at, msgspec.structs.replace(each, is_fraction=True)) for at, each in self.scalings]
        scalings = self.scalings + [fractions[number] for number in refined]
        network = network.with_first(np.vstack([network.weights[0], network.weights[0][refined] / 256]))
        unrounded = np.hstack([self.unrounded, _fractions(self.unrounded[:, refined]) * 256])
        # Rounding down loses this much on the average row.
        lost = _fractions(unrounded).mean(axis=0, dtype=np.float64)
        lost[refined] = 0
        network = network.shifted(lost * FEATURE_STEP).relative()
        # A unit's weights add up to at most this many times its largest one.
        spread = max((w.sum(axis=0) / w.max(axis=0).clip(1e-30)).max() for w in map(np.abs, network.weights))
        grid = fit_grid(network, min(largest, int(_MOST_PRODUCTS / 255 / max(spread, 1))))
        return integer_model(network, grid, np.floor(unrounded) * FEATURE_STEP, self.names, scalings)

    def _filling_bytes(self) -> Network:
        """Returns a network that computes the same, with every ReLU's values spread over its whole byte."""
        weights, biases = list(self.network.weights), list(self.network.biases)
        for depth, values in enumerate(self.network.forward(self.unrounded * FEATURE_STEP)[1:-1]):
            if self.network.activation_at(depth) == "relu":
                peaks = values.max(axis=0)
                gains = _FULL / peaks.clip(peaks.max() / 256 or 1)
                weights[depth], biases[depth] = weights[depth] * gains, biases[depth] * gains
                weights[depth + 1] = weights[depth + 1] / gains[:, None]
        return replace(self.network, weights=tuple(weights), biases=tuple(biases))


class Rounder:
    """Makes integer models, at any precision, of a network that reads raw readings.

    The `readings`, to which it gives the `chosen` classes, set the features' ranges. Together with any
    `further` rows, they also set the ranges of the hidden units.
    """

    def __init__(
        self, network: Network, readings: Floats, chosen: Integers, further: Floats, names: Names
    ) -> None:
        self._network, self._readings, self._names = network, readings, names
        self._rows = np.vstack([readings, further]) if len(further) else readings
        self._ranges = usual_ranges(readings, chosen)
        self._reaches = unseen_reaches(network, readings, names.adc_bits)

    def model(self, precision: int) -> ClassifierModel:
        """Returns the network as an integer model. Precision 0 has one-byte weights, and 1 to 3 are finer."""
        if precision:
            return self._over_whole_ranges.finer(precision)
        return self._over_bytes(self._ranges).coarsest()

    @cached_property
    def _over_whole_ranges(self) -> ByteNetwork:
        wholes = whole_ranges(self._ranges, self._readings)
        # Two bytes hold any count exactly, so an ADC's range needs no parts.
        return self._over_bytes([[e[0], e[-1]] for e in wholes] if self._names.adc_bits else wholes)

    def _over_bytes(self, ranges: list[Edges]) -> ByteNetwork:
        """Returns the network as it reads the bytes of these ranges, their scalings, and the rows as bytes.

        A reading is its first byte's offset, plus each of its bytes over that byte's scale.
        """
        ranges = with_room(ranges, len(self._readings), self._reaches)
        scalings = scalings_of(ranges, self._names.adc_bits)[:MAX_SOURCES]
        features = [at for at, _ in scalings]
        offsets, scales = np.array([(each.offset, each.scale) for _, each in scalings], np.float64).T
        unrounded = positions(scalings, self._rows)
        network = self._network.shifted(offsets[: len(ranges)]).with_first(self._network.weights[0][features])
        # A byte with no range must not bring a weight that coarsens the grid, so the bias takes its part.
        varies = np.array([ranges[at][-1] > ranges[at][0] for at in features])
        network = network.shifted(~varies * unrounded[0] / scales).scaled(varies / scales / FEATURE_STEP)
        return ByteNetwork(network, scalings, unrounded, self._names)


def unseen_reaches(network: Network, readings: Floats, adc_bits: int | None) -> Floats:
    """Estimates, for each feature, how far new readings may lie beyond the range of the given ones.

    It is 0 unless the feature is constant in these rows, or they are only a handful. Such a feature may move
    until it sways the first layer as much as a typical one does, unless that is within its last digits.
    """
    widths, strengths = np.ptp(readings, axis=0), np.linalg.norm(network.weights[0], axis=1)
    sways, sizes = widths * strengths, np.abs(readings[0])
    if not sways.any():
        return np.zeros(len(widths))
    reaches = np.median(sways[sways > 0]) / np.where(strengths > 0, strengths, np.inf)
    reaches = np.minimum(reaches, np.maximum(sizes, widths.max()))
    is_unseen = ((widths == 0) | (len(readings) < _HANDFUL)) & (reaches >= (1 if adc_bits else sizes / 1024))
    return np.where(is_unseen, (reaches - widths).clip(0), 0)


def _fractions(values: Reals) -> Reals:
    """Returns the same as `values % 1`, several times as fast."""
    return np.asarray(values - np.floor(values))
