"""Builds units that count inputs in binary, for tables in which only a count or a sum matters.

Each unit takes the sum of the one before, less what that one has accounted for. So N inputs need
only log₂ N + 1 units, and a chip need add up the inputs only once.
"""

import numpy as np

from nnembed.learn.synth.fitting import Gate, Wanted
from nnembed.learn.synth.network import Circuit
from nnembed.learn.synth.state import SearchState
from nnembed.learn.synth.structure import parity_inputs, symmetric_groups


def add_counters(network: Circuit, wanted: Wanted) -> None:
    """Adds hidden units for the parity or binary count of inputs that are interchangeable in `wanted`."""
    odd_or_even = parity_inputs(wanted)
    if len(odd_or_even) >= 2:
        _add_parity(network, odd_or_even)
    for signs in symmetric_groups(wanted):
        if len(signs) >= 3 and signs.keys().isdisjoint(odd_or_even):
            zero = sum(sign < 0 for sign in signs.values())
            _add_digits(network, Gate(signs, zero), len(signs).bit_length())


def offer_wrapping_sum(state: SearchState) -> None:
    """Offers the search a network if the outputs are the low bits of a weighted sum, as a counter's are.

    The sum's high bits become hidden units.
    """
    width, inputs = len(state.wanted), state.inputs.astype(np.int64)
    if not 2 <= width <= len(inputs) or not state.wanted.all():
        return
    # `alone` has, for each input, the row in which only that input is 1.
    wrap, alone = 1 << width, [1 << bit for bit in reversed(range(len(inputs)))]
    for order in (range(width), range(width)[::-1]):
        numbers = (1 << np.arange(width)[::-1]) @ (state.wanted[list(order)] > 0)
        weights = wrap // 2 - (wrap // 2 + numbers[0] - numbers[alone]) % wrap
        sums = numbers[0] + weights @ inputs
        if (sums % wrap == numbers).all():
            lift, network = -int(sums.min() // wrap) * wrap, state.network()
            total = Gate({at: w for at, w in enumerate(weights.tolist()) if w}, int(numbers[0]) + lift)
            _add_digits(network, total, max(width, (int(sums.max()) + lift).bit_length()))
            network.outputs = dict(zip(order, list(network.gates)[-width:], strict=True))
            if all(map(state.allows, network.gates.values())):
                state.offer(network.design())


def _add_parity(network: Circuit, inputs: list[int]) -> None:
    """Adds units of which the last gives the parity of these inputs.

    Any even amount may be subtracted, so the first unit reads only enough inputs to save a digit.
    """
    digits = len(inputs).bit_length() - 1
    excess = len(inputs) - (2**digits - 1)
    even = excess + excess % 2
    first = network.add(Gate(dict.fromkeys(inputs[: 2 * excess], 1), -even))
    _add_digits(network, Gate({**dict.fromkeys(inputs, 1), first: -even}, 0), digits)


def _add_digits(network: Circuit, count: Gate, digits: int) -> None:
    """Adds a unit for each binary digit of the sum of the gate `count`, the highest first."""
    weights = count.weights
    for place in reversed([2**digit for digit in range(digits)]):
        weights = {**weights, network.add(Gate(weights, count.bias - place)): -place}
