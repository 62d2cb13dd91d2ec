"""Builds a chain of units, in which each settles as many rows as it can and leaves the rest to a helper."""

import numpy as np

from nnembed.synth.fitting import Fit, Gate, Wanted
from nnembed.synth.network import Network
from nnembed.synth.workshop import Workshop

_PATIENCE = 12


def peel(
    shop: Workshop, network: Network, wanted: Wanted, sources: list[int], most_units: int
) -> Gate | None:
    """Adds the helpers to the network, and returns the gate that ends the chain.

    It works down from that gate. The helper is not built yet, but will be right wherever it matters.
    """
    sources = sources[: shop.max_fan_in - 1]
    rows, helper = np.flatnonzero(wanted), len(sources)
    chain: list[Gate] = []
    while not chain or helper in chain[-1].weights:
        # Each row appears twice: the unit must be right when its helper is, and had better be when it is not.
        signs, free = wanted[rows], np.zeros(len(rows), np.int8)
        known = np.tile(network.values[sources][:, rows], 2)
        values = np.vstack([known, np.concatenate([signs > 0, signs < 0])])
        shop.budget.spend_on_arrays(8 * values.size)
        fit = Fit(values, range(helper + 1), np.append(signs, free), shop.budget, shop.modest_weight)
        gate = fit.satisfy(np.append(free, signs), Gate({helper: 1}, -1), _PATIENCE)
        unsettled = gate.margins(values, np.append(free, signs))[len(rows) :] < 0
        if len(chain) == most_units or (len(rows) and unsettled.all()):
            return None
        rows = rows[unsettled]
        chain.append(gate if len(rows) else gate.without(helper, 0))
    gate = chain.pop().renumbered(dict(enumerate(sources)))
    while chain:
        gate = chain.pop().renumbered(dict(enumerate([*sources, network.add(gate)])))
    return gate
