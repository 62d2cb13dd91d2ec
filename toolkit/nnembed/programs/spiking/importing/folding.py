"""Folds the dense nodes of a graph into its neurons, which leaves layers with one matrix for each source."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import Floats
from nnembed.core.spiking_model import INPUT, check_size
from nnembed.programs.spiking.importing.graph import Graph, Incoming
from nnembed.programs.spiking.importing.nodes import Dense, Population

MAX_WEIGHTS = 2_000_000  # Few boards have the flash for so many.
_TOO_TANGLED = "A layer can read another as it is now, or as it was a step ago, but not both or earlier."


@dataclass(frozen=True, eq=False)
class FloatLayer:
    """Neurons with their weights and bias, which are in units of their potential."""

    neurons: Population
    weights: dict[str, Floats]  # By the source's name, each is its neurons × these neurons.
    bias: Floats


def fold(graph: Graph) -> tuple[dict[str, FloatLayer], str]:
    """Returns the layers by name, in the order in which they must be stepped, and the name of the output's.

    Raises InputError if the graph is past the limits, or has a loop that layers cannot hold.
    """
    populations = {name: node for name, node in graph.nodes.items() if isinstance(node, Population)}
    last = graph.output
    while graph.nodes[last] is None and len(graph.sources[last]) == 1:
        last = graph.sources[last][0].name
    if last not in populations:  # The output is a weighted sum, so it gets a layer of its own.
        last = graph.output
        populations[last] = Population.passing_on(graph.sizes[last])
    if INPUT in populations:
        raise InputError(f"the node {INPUT!r} is not the graph's input. Give it another name.")
    check_size(graph.sizes[graph.input], sum(map(len, populations.values())), graph.sizes[last])

    layers, order, count = {}, TopologicalSorter[str](), 0
    for name, neurons in populations.items():
        terms, bias = _sum_into(graph, name)
        if (count := count + sum(matrix.size for matrix in terms.values())) > MAX_WEIGHTS:
            raise InputError(f"the graph has more weights than the limit of {MAX_WEIGHTS:,}.")
        order.add(name)
        gain, weights = neurons.current_gain * neurons.gain, {}
        for (source, is_delayed), matrix in terms.items():
            own_name = INPUT if source == graph.input else source
            if own_name in weights or (is_delayed and own_name == INPUT):
                raise InputError(
                    f"the loop by which {name!r} reads {source!r} is too tangled. {_TOO_TANGLED}"
                )
            weights[own_name] = matrix * gain
            if source not in (name, graph.input):
                order.add(*((source, name) if is_delayed else (name, source)))
        layers[name] = FloatLayer(neurons, weights, bias * gain)
    try:
        return {name: layers[name] for name in order.static_order()}, last
    except CycleError as error:
        raise InputError(f"the loops through {error.args[1][0]!r} are too tangled. {_TOO_TANGLED}") from None


def _sum_into(graph: Graph, target: str) -> tuple[dict[Incoming, Floats], Floats]:
    """Returns what a node gets, as a matrix for each layer or input that leads to it, and a bias.

    It works backward from the node. Each pending matrix says how one node's values count in that sum.
    """
    size, place = graph.sizes[target], {name: at for at, name in enumerate(graph.nodes)}
    pending: dict[Incoming, Floats] = {}
    terms, bias = {}, np.zeros(size)

    def follow(name: str, is_delayed: bool, matrix: Floats) -> None:
        for source in graph.sources[name]:
            if is_delayed and source.is_delayed:
                raise InputError(f"the loop through {name!r} has no neuron of its own. {_TOO_TANGLED}")
            earlier = Incoming(source.name, is_delayed or source.is_delayed)
            pending[earlier] = pending.get(earlier, 0) + matrix

    follow(target, False, np.eye(size))
    while pending:
        source = max(pending, key=lambda each: (not each.is_delayed, place[each.name]))
        node, matrix = graph.nodes[source.name], pending.pop(source)
        if isinstance(node, Population) or source.name == graph.input:
            terms[source] = matrix
        elif isinstance(node, Dense):
            bias += node.bias @ matrix
            follow(*source, node.weights @ matrix)
        else:
            follow(*source, matrix)
    return dict(sorted(terms.items(), key=lambda term: place[term[0].name])), bias
