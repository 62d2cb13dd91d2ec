"""Builds each output as a chain of units, where each settles as many rows as it can and passes on the rest."""

import numpy as np

from nnembed.synth.fitting import Gate, Wanted
from nnembed.synth.network import Design, Network
from nnembed.synth.workshop import Workshop


def peeled_network(shop: Workshop, network: Network, patience: int) -> Design:
    """Completes a network. Outputs that one more unit can give come first, since later ones may read them."""
    while missing := add_single_units(shop, network):
        output = min(missing, key=lambda output: roughness(shop.wanted[output]))
        network.outputs[output] = add_chain(shop, network, shop.wanted[output], patience)
    return network.design()


def add_single_units(shop: Workshop, network: Network) -> list[int]:
    """Gives a unit to each output for which one is enough, and returns the other outputs."""
    missing = [output for output in range(len(shop.wanted)) if output not in network.outputs]
    failures = 0
    while failures < len(missing):
        output = missing.pop(0)
        sources = shop.sources(network.inputs, reversed(network.gates))
        gate = shop.fit(network.values, sources, shop.wanted[output]).solve()
        if gate and shop.allows(gate):
            network.outputs[output], failures = network.add(gate), 0
        else:
            missing.append(output)
            failures += 1
    return missing


def roughness(wanted: Wanted) -> int:
    """How many pairs of rows differ in one input and in the output."""
    cube = wanted.reshape([2] * (len(wanted).bit_length() - 1))
    return sum(int((cube.take(0, axis) * cube.take(1, axis) < 0).sum()) for axis in range(cube.ndim))


def add_chain(shop: Workshop, network: Network, wanted: Wanted, patience: int) -> int:
    """Works down from the last unit. Each reads the next, which is not built yet, but will be right where it matters."""
    sources = shop.sources(network.inputs, shop.shuffled(network.gates))
    rows, helper = np.flatnonzero(wanted), len(sources)
    chain: list[Gate] = []
    while len(rows):
        # Each row appears twice: the unit must be right when its helper is, and we wish it were when the helper is not.
        signs, nothing = wanted[rows], np.zeros(len(rows), np.int8)
        known = np.tile(network.values[np.ix_(sources, rows)], 2)
        values = np.vstack([known, np.concatenate([signs > 0, signs < 0])])
        fit = shop.fit(values, range(helper + 1), np.concatenate([signs, nothing]))
        gate = fit.satisfy(np.concatenate([nothing, signs]), Gate({helper: 1}, -1), patience)
        rows = rows[(gate.sums(values)[len(rows) :] + 0.5) * signs < 0]
        chain.append(gate)
    unit = None
    for gate in reversed(chain):
        signals = [*sources, unit]
        weights = {signal: w for at, w in gate.weights.items() if (signal := signals[at]) is not None}
        unit = network.add(Gate(weights, gate.bias))
    assert unit is not None
    return unit
