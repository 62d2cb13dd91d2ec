"""Builds a chain of units, in which each settles as many rows as it can and leaves the rest to a helper.

It works down from the end of the chain. A helper is not built yet, but will be right wherever it matters.
"""

import numpy as np

from nnembed.core.problem import Integers
from nnembed.learn.synth.fitting import Fit, Gate, Values, Wanted
from nnembed.learn.synth.network import Circuit
from nnembed.learn.synth.state import SearchState

_SELECTIONS = 4  # A unit that may not read all the sources tries this many selections of them.
_HELPER = -1


def peel(
    state: SearchState, network: Circuit, wanted: Wanted, sources: list[int], longest: int
) -> Gate | None:
    """Adds a chain of helper units to the network, and returns the gate that ends it and gives `wanted`.

    The caller adds that last gate. It returns None, and adds nothing, if it finds no chain within `longest`
    units.
    """
    rows = np.flatnonzero(wanted)
    values, wanted = network.values[sources][:, rows], wanted[rows]
    chain: list[Gate] = []
    everything = range(len(sources))
    while not (first := state.solve(Fit(values, everything, wanted, state.budget, state.modest_weight))):
        if len(chain) + 1 >= longest:
            return None
        selections = [list(everything)]
        if len(values) >= state.max_fan_in:
            selections = [state.shuffled(everything)[: state.max_fan_in - 1] for _ in range(_SELECTIONS)]
        gate, left = min((_link(state, values, wanted, s) for s in selections), key=lambda link: len(link[1]))
        if len(left) == len(wanted):
            return None
        values, wanted = values[:, left], wanted[left]
        chain.append(gate)
    numbers = dict(enumerate(sources))
    gate = first.renumbered(numbers)
    while chain:
        gate = chain.pop().renumbered(numbers | {_HELPER: network.add(gate)})
    return gate


def _link(state: SearchState, values: Values, wanted: Wanted, sources: list[int]) -> tuple[Gate, Integers]:
    """Returns a gate that reads a helper, and the rows that it leaves to that helper.

    Each row appears twice: the gate must be right when the helper is, and had better be when it is not.
    """
    doubled = np.vstack([np.tile(values[sources], 2), np.append(wanted > 0, wanted < 0)])
    state.budget.spend_on_arrays(8 * doubled.size)
    free = np.zeros_like(wanted)
    duties, wishes = np.append(wanted, free), np.append(free, wanted)
    fit = Fit(doubled, range(len(doubled)), duties, state.budget, state.modest_weight)
    gate = fit.satisfy(wishes, Gate({len(sources): 1}, -1))
    left = np.flatnonzero(gate.margins(doubled, wishes) < 0) - len(wanted)
    return gate.renumbered(dict(enumerate([*sources, _HELPER]))), left
