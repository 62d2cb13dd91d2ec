"""Rounds layers to integers. Each neuron gets the finest scale at which its current cannot overflow."""

from collections.abc import Mapping

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.neurons import Neurons, Width
from nnembed.core.problem import Floats
from nnembed.core.spiking_model import Layer
from nnembed.programs.spiking.importing.folding import FloatLayer

# A scale has only so many leading bits, so weights such as 1/2 and 3/4 still add up to exact thresholds.
_SCALE_BITS = 4
_MOST_ROUNDS = 100  # The scales of integrators that read one another have settled long before this.


def quantize(
    layers: Mapping[str, FloatLayer], output: str, bits: Width, reach: Mapping[str, Floats]
) -> tuple[tuple[Layer, ...], float]:
    """Returns the layers in integers, and the integer that stands for 1 in the output's totals.

    Each potential has room to go as far from 0 as `reach` says. Raises InputError if some current could
    overflow at any scale.
    """
    one, integrators = 2.0 ** (bits - 1), [n for n, each in layers.items() if each.neurons.threshold is None]
    scales = {name: np.full(len(layer.neurons), np.inf) for name, layer in layers.items()}
    for _ in range(_MOST_ROUNDS):
        # An integrator's weights apply to its charge as a share of `one`, so they depend on its scale.
        fullest = {name: one / scales[name][:, None] for name in integrators}
        found = {name: _scales(name, layer, fullest, one, reach[name]) for name, layer in layers.items()}
        if output in integrators:  # Their sums are compared with one another.
            found[output][:] = found[output].min()
        if all((found[name] >= scales[name]).all() for name in layers):
            rounded = (_rounded(name, each, fullest, scales[name], bits) for name, each in layers.items())
            return tuple(rounded), scales[output][0] if output in integrators else 1
        scales = {name: np.minimum(scales[name], found[name]) for name in layers}
    raise InputError("integrators feed one another so strongly in a loop that their currents could overflow.")


def _scales(name: str, layer: FloatLayer, fullest: Mapping[str, Floats], one: float, reach: Floats) -> Floats:
    """Returns the integer that is to stand for a potential of 1 in each neuron."""
    neurons = layer.neurons
    up, down, terms = np.maximum(layer.bias, 0), np.maximum(-layer.bias, 0), np.ones(len(neurons))
    for source, weights in layer.weights.items():
        either = abs(weights) * fullest[source] if source in fullest else None
        up = up + (np.maximum(weights, 0) if either is None else either).sum(axis=0)
        down = down + (np.maximum(-weights, 0) if either is None else either).sum(axis=0)
        terms += np.count_nonzero(weights, axis=0)
    drive = np.maximum(up, down)
    # A step's drive must fit in what the fullest current has lost, even if every term is rounded up.
    room = one - np.round(neurons.current_kept * one) - terms / 2 - 2
    if (room < 1).any():
        raise InputError(f"the currents of {name!r} leak so slowly that they could overflow.")

    threshold = 0 if neurons.threshold is None else abs(neurons.threshold)
    farthest = (drive * one / room + threshold) / np.maximum(
        1 - neurons.kept, 1 / one
    )  # No input passes this.
    fixed = np.maximum(2 * threshold, abs(neurons.reset)) + abs(neurons.resting)
    potential = np.maximum(np.minimum(reach, farthest + fixed), fixed)
    needed = np.maximum(drive / room, potential / (one - 2))
    fraction, exponent = np.frexp(1 / np.where(needed > 0, needed, 1 / one))
    return np.asarray(np.ldexp(np.floor(fraction * 2**_SCALE_BITS), exponent - _SCALE_BITS))


def _rounded(
    name: str, layer: FloatLayer, fullest: Mapping[str, Floats], scale: Floats, bits: Width
) -> Layer:
    own, one = layer.neurons, 2.0 ** (bits - 1)

    def whole(numbers: Floats) -> tuple[int, ...]:
        return tuple(np.round(numbers).astype(np.int64).tolist())

    def unless_zeros(numbers: Floats) -> tuple[int, ...]:
        return whole(numbers) if np.round(numbers).any() else ()

    # The integers leak at the end of a step and not at the start of the next, so a reset has leaked too.
    drift, is_set = (1 - own.kept) * own.resting, own.rule.startswith("zero")
    if is_set:
        after_spike = own.kept * own.reset + drift
    elif own.threshold is None or own.rule == "none":
        after_spike = np.zeros(len(own))
    else:
        after_spike = own.threshold * (1 if own.rule == "subtract-late" else own.kept)
    neurons = Neurons(
        bits=bits,
        kept=whole(own.kept * one),
        threshold=None if own.threshold is None else whole(own.threshold * scale),
        bias=unless_zeros(layer.bias * scale),
        current_kept=unless_zeros(own.current_kept * one),
        lost=unless_zeros(-drift * scale),
        start=unless_zeros(own.resting * scale),
        reset=unless_zeros(after_spike * scale),
        subtracts=own.threshold is not None and not is_set,
        doubles_threshold=own.rule == "subtract",
        refractory=int(own.rule == "zero-late"),
    )
    scaled = {source: weights * fullest.get(source, 1) * scale for source, weights in layer.weights.items()}
    return Layer(name, neurons, {source: tuple(map(whole, rows)) for source, rows in scaled.items()})
