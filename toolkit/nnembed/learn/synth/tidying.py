"""Reduces a network's connections and then its weights, once the number of units is settled."""

import numpy as np

from nnembed.learn.synth.fitting import Fit, Gate
from nnembed.learn.synth.network import Circuit, Design
from nnembed.learn.synth.shrinking import Shrinker
from nnembed.learn.synth.state import SearchState

_MOST_EXACT_SOURCES = 8  # With more sources, an integer program takes too long for what it saves.


def tidy(state: SearchState, design: Design, patience: int) -> None:
    """Seeks fewer connections and smaller weights, and offers each result as the search's best so far.

    It simplifies every unit, shakes the network and starts again, until `patience` rounds in a row gain
    nothing.
    """
    network, failures = state.network(design), 0
    while failures < patience:
        before = None
        while before != (before := network.design().size):
            for unit in reversed(list(network.gates)):
                if unit in network.gates:
                    _simplify(state, network, unit)
        failures = 0 if network.design().size < design.size else failures + 1
        if network.design().size <= design.size:
            design = network.design()
        network.load(design)
        Shrinker(state, network).shake()


def _simplify(state: SearchState, network: Circuit, unit: int) -> None:
    gate, wanted = network.gates[unit], network.demands(unit)
    max_weight = max(state.modest_weight, gate.largest_weight)
    sources = state.sources(network, unit)
    fit = Fit(network.values, sources, wanted, state.budget, max_weight, 1 + state.random_costs(sources))
    if (other := fit.solve()) and len((other := fit.thin_out(other)).weights) <= len(gate.weights):
        sources = list(other.weights)
    else:
        other, sources = gate, list(gate.weights)
    fit = Fit(network.values, sources, wanted, state.budget, max_weight, first_rows=fit.binding_rows())
    lightest = fit.solve_exactly() if len(sources) <= _MOST_EXACT_SOURCES else fit.solve()
    choices = [choice for choice in (lightest, other, gate) if choice]
    network.replace(unit, min(choices, key=lambda choice: (len(choice.weights), choice.total_weight)))
    network.drop_unused()
    state.offer(network.design())


def aligned(design: Design) -> Design:
    """Returns an equivalent network, with hidden units inverted where that makes their weights' signs agree.

    A unit's signs should agree with those that its readers put on the same sources, or else be positive. That
    reads better, and lets a chip start one unit's sum from another's.
    """
    gates = dict(design.gates)
    for unit in reversed([unit for unit in gates if unit not in design.outputs]):
        weights = gates[unit].weights
        readers = {other: gate for other, gate in gates.items() if unit in gate.weights}
        agreement = sum(
            np.sign(w * gate.weights.get(s, 0)) for gate in readers.values() for s, w in weights.items()
        )
        if (agreement or sum(weights.values())) < 0:
            gates[unit] = Gate({source: -weight for source, weight in weights.items()}, -1 - gates[unit].bias)
            for other, gate in readers.items():
                weight = gate.weights[unit]
                gates[other] = Gate({**gate.weights, unit: -weight}, gate.bias + weight)
    return Design(gates, design.outputs)
