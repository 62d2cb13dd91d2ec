"""Turns a layered network of real weights into an integer model."""

import numpy as np

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.conversion import ConversionStep, ConversionSteps
from nnembed.core.model import Model, Unit
from nnembed.core.problem import Bits, Floats, TruthTable, all_rows
from nnembed.learn.mlp.network import Network
from nnembed.learn.quantize.units import sparse_unit

# These are tried in turn, since small weights mean narrow sums on the chip.
_LARGEST_WEIGHTS = (7, 31, 127, 2047)
_TOP_OF_RANGE = 250  # A ReLU's largest value is scaled to this, which leaves room for rounding below 255.


def quantize_network(network: Network, table: TruthTable) -> tuple[Model, ConversionSteps, Bits]:
    """Rounds a network that reads 0 and 1, and returns the model, how it was made and its answers.

    It takes the smallest weights that answer as the network does on every specified row, or else the largest.
    The answers cover all rows of the table.
    """
    *values, sums = network.forward(all_rows(len(table.inputs)) * 1.0)
    peaks = [layer.max(axis=0) for layer in values[1:]]
    for largest in _LARGEST_WEIGHTS:
        units = _rounded(network, table, peaks, largest)
        model = Model(table.inputs, tuple(units), {name: name for name in table.outputs})
        answers = model.table().values
        if (answers == (sums > 0))[table.care].all():
            break
    how = "Each unit's weights are scaled up, and rounded to whole numbers."
    if network.activation in CURVE_SCALES:
        how += (
            f" A {network.activation} unit divides its sum back down, and gives "
            f"{CURVE_SCALES[network.activation][1]} for 1, which the weights that read it allow for."
        )
    elif network.activation == "relu":
        how += " A relu unit's value is scaled to fill a byte, which the weights that read it allow for."
    how += " An output needs only the sign of its sum" + (", so it becomes a hard limit." if peaks else ".")
    return model, (ConversionStep(None, how),), answers


def _rounded(network: Network, table: TruthTable, peaks: list[Floats], largest: int) -> list[Unit]:
    """Returns the integer units. `peaks` has the largest value of each hidden unit, layer by layer."""
    names, activation = network.unit_names(table.inputs, table.outputs), network.activation
    layers, units = network.units(), []
    gains = np.ones(len(table.inputs))  # Each source's integer is this many times its real value.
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
            whole = _whole(real * 2**shift)
            whole[-1] += 2**shift // 2  # Adding half a step makes `>>` round to the nearest.
            units.append(sparse_unit(name, names[depth], whole, activation, shift))
        gains = value_gains
    # A sigmoid passes one half just where its sum passes 0, so a hard limit gives the pin the same answer.
    for name, real in zip(table.outputs, layers[-1] / np.append(gains, 1), strict=True):
        whole = _whole(real * _headroom(real, largest))
        units.append(sparse_unit(name, names[-2], whole, "step" if peaks else "linear"))
    return units


def _headroom(real: Floats, largest: int) -> float:
    """Returns the factor that brings a unit's largest weight to `largest`, if its bias allows that."""
    return float(largest / max(np.abs(real[:-1]).max(), abs(real[-1]) / 2**14, 1e-9))


def _whole(real: Floats) -> Floats:
    """Rounds a unit's weights and bias, within limits that keep even a runaway network's sums in 32 bits."""
    limits = np.append(np.full(len(real) - 1, 2**14), 2**29)
    return np.asarray(np.rint(real.clip(-limits, limits)))
