"""Turns a layered network of real weights into an integer model."""

from itertools import count, islice

import numpy as np

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.model import Model, Unit
from nnembed.core.problem import Floats, TruthTable, all_rows
from nnembed.learn.mlp.network import Network
from nnembed.learn.one_unit.quantize import over_bits

_LARGEST_WEIGHTS = (7, 31, 127, 2047)  # tried in turn: small weights mean narrow sums on the chip
_TOP_OF_RANGE = 250  # of a ReLU, with room for rounding below the byte's 255


def quantize_network(network: Network, table: TruthTable) -> tuple[Model, int]:
    """The coarsest model that answers as the network does (or else the finest), and its count of mistakes."""
    *values, sums = network.forward(2.0 * all_rows(len(table.inputs)) - 1)
    peaks = [layer.max(axis=0) for layer in values[1:]]
    for largest in _LARGEST_WEIGHTS:
        is_linear = network.activation == "linear"
        units = _collapsed(network, table, largest) if is_linear else _rounded(network, table, peaks, largest)
        model = Model(table.inputs, tuple(units), {name: name for name in table.outputs})
        answers = model.table().values
        if (answers == (sums > 0))[table.care].all():
            break
    return model, int(table.wrong(answers).sum())


def unit_names(network: Network, table: TruthTable) -> list[tuple[str, ...]]:
    """Layer by layer, from the inputs to the outputs."""
    free = (f"h{number}" for number in count(1) if f"h{number}" not in (*table.inputs, *table.outputs))
    return [table.inputs, *(tuple(islice(free, size)) for size in network.sizes[1:-1]), table.outputs]


def _collapsed(network: Network, table: TruthTable, largest: int) -> list[Unit]:
    """Linear layers multiply out to one. Kept apart, their rounding could pass for a curve."""
    first, *later = network.units()
    product = over_bits(first)
    for layer in later:
        product = layer[:, :-1] @ product
        product[:, -1] += layer[:, -1]
    return [
        Unit(name, *_whole(real * _headroom(real, largest), table.inputs), "linear")
        for name, real in zip(table.outputs, product, strict=True)
    ]


def _rounded(network: Network, table: TruthTable, peaks: list[Floats], largest: int) -> list[Unit]:
    names, activation = unit_names(network, table), network.activation
    layers = network.units()
    layers[0] = over_bits(layers[0])
    units = []
    gains = np.ones(len(table.inputs))  # how many times larger each source's integer is than its real value
    for depth, peak in enumerate(peaks):
        if activation in CURVE_SCALES:
            sum_gains, value_gains = (np.full(len(peak), float(gain)) for gain in CURVE_SCALES[activation])
        else:
            # A unit that is dead or nearly so would otherwise get enormous weights.
            floor = np.abs(layers[depth]).sum(axis=1) / 100 + 1e-9
            sum_gains = value_gains = _TOP_OF_RANGE / np.maximum(peak, floor)
        scaled = layers[depth] * sum_gains[:, None] / np.append(gains, 1)
        for name, real in zip(names[depth + 1], scaled, strict=True):
            shift = int(np.clip(np.log2(_headroom(real, largest)), 0, 12))
            weights, bias = _whole(real * 2**shift, names[depth])
            units.append(Unit(name, weights, bias + 2**shift // 2, activation, shift))  # so `>>` rounds
        gains = value_gains
    # A sigmoid passes one half just where its sum passes 0, so a hard limit gives the pin the same answer.
    for name, real in zip(table.outputs, layers[-1] / np.append(gains, 1), strict=True):
        units.append(Unit(name, *_whole(real * _headroom(real, largest), names[-2])))
    return units


def _headroom(real: Floats, largest: int) -> float:
    return float(largest / max(np.abs(real[:-1]).max(), abs(real[-1]) / 2**14, 1e-9))


def _whole(real: Floats, sources: tuple[str, ...]) -> tuple[dict[str, int], int]:
    limits = np.append(np.full(len(sources), 2**14), 2**29)  # so that a runaway network still fits 32 bits
    *weights, bias = (round(weight) for weight in np.clip(real, -limits, limits).tolist())
    return {source: weight for source, weight in zip(sources, weights, strict=True) if weight}, bias
