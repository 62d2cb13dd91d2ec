"""Makes an exact network for any table from its binary decision diagram.

The network is large, but it is quick to make, can do with two inputs a unit and weights of ±1, and shares
what the outputs have in common. An edge is twice a node's number, plus one if it is inverted.
"""

from dataclasses import dataclass

import numpy as np

from nnembed.core.problem import Integers
from nnembed.learn.synth.fitting import Gate
from nnembed.learn.synth.network import Design, evaluation_order
from nnembed.learn.synth.state import SearchState

MOST_UNITS = 5000  # This is far beyond any board, and about what the host can check within a gigabyte.

_FALSE, _TRUE, _FREE = 0, 1, -1
_FIRST_NODE = 1  # Node 0 is the constant.


@dataclass(frozen=True)
class _Diagram:
    """The lower levels of a diagram, and what is left of the table above them."""

    edges: Integers  # The first axis is for the outputs, and each input that is left has another.
    inputs_left: tuple[int, ...]
    # A level has its input, and then its nodes' low and high edges.
    levels: tuple[tuple[int, Integers, Integers], ...] = ()
    node_count: int = _FIRST_NODE

    def decide(self, input_: int) -> "_Diagram":
        """Returns the diagram with one more level, which branches on this input."""
        axis = 1 + self.inputs_left.index(input_)
        low, high = np.moveaxis(self.edges, axis, 0)
        edges = np.where(low == _FREE, high, low)
        differ = (edges != high) & (high != _FREE)
        low, high = low[differ], high[differ]
        inverted = low & 1
        pairs, nodes = np.unique((low ^ inverted) << 32 | (high ^ inverted), return_inverse=True)
        edges[differ] = 2 * (self.node_count + nodes) + inverted
        left = tuple(other for other in self.inputs_left if other != input_)
        level = (input_, pairs >> 32, pairs & 0xFFFFFFFF)
        return _Diagram(edges, left, (*self.levels, level), self.node_count + len(pairs))


def diagram_network(state: SearchState, outputs: list[int]) -> Design | None:
    """Returns an exact network for these outputs from their decision diagram, or None if it is too large.

    The order of the inputs is chosen from the bottom up, keeping the few smallest diagrams at each level.
    """
    input_count, row_count = state.inputs.shape
    # The order matters most in a large table, but there is only so much time for a huge one.
    beam = int(np.clip(min(row_count // 128, 2**21 // state.wanted.size), 1, 16))
    wanted = state.wanted[outputs].reshape(-1, *[2] * input_count)
    edges = np.select([wanted > 0, wanted < 0], [_TRUE, _FALSE], _FREE)
    diagrams = [_Diagram(edges, tuple(range(input_count)))]
    for _ in range(input_count):
        smallest: dict[tuple[int, ...], _Diagram] = {}
        for diagram in diagrams:
            for input_ in diagram.inputs_left:
                state.budget.spend_on_arrays(20 * diagram.edges.size + 150_000)
                taller = diagram.decide(input_)
                if taller.node_count <= smallest.get(taller.inputs_left, taller).node_count:
                    smallest[taller.inputs_left] = taller
                if len(smallest) > beam:
                    del smallest[max(smallest.values(), key=lambda each: each.node_count).inputs_left]
        diagrams = sorted(smallest.values(), key=lambda each: each.node_count)
        if diagrams[0].node_count > MOST_UNITS:
            return None
    plain = state.max_weight < 2 or state.max_fan_in < 3
    return _Translation(input_count, plain).network(diagrams[0])


class _Translation:
    """Turns a diagram's nodes into gates. If `plain`, it uses only ANDs and ORs of two inputs."""

    def __init__(self, input_count: int, plain: bool) -> None:
        self._input_count, self._plain = input_count, plain
        self._gates: dict[int, Gate] = {}
        self._nodes: list[int | None] = [None]  # This has each node's signal. The constant has none.

    def network(self, diagram: _Diagram) -> Design:
        for input_, lows, highs in diagram.levels:
            for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
                self._nodes.append(self._choice(input_, low, high))
        roots = np.maximum(diagram.edges, _FALSE).tolist()
        units = {root: self._output(root) for root in dict.fromkeys(roots)}
        outputs = tuple(units[root] for root in roots)
        return Design(evaluation_order(self._gates, outputs), outputs)

    def _choice(self, input_: int, low: int, high: int) -> int:
        """Returns a signal that is `high` if the input is 1, and else `low`. A low edge is never inverted."""
        if_low, if_high = self._nodes[low // 2], self._nodes[high // 2]
        if if_high is None:
            if if_low is None:
                return input_
            return self._add({input_: 1, if_low: 1}, -1) if high else self._add({input_: -1, if_low: 1}, -1)
        chosen = (
            self._add({input_: 1, if_high: -1}, -1) if high & 1 else self._add({input_: 1, if_high: 1}, -2)
        )
        if if_low is None:
            return chosen
        if self._plain:
            return self._add({chosen: 1, self._add({input_: -1, if_low: 1}, -1): 1}, -1)
        return self._add({chosen: 2, input_: -1, if_low: 1}, -1)

    def _output(self, edge: int) -> int:
        signal = self._nodes[edge // 2]
        if signal is None:
            return self._add({}, edge - 1)
        if edge & 1:
            return self._add({signal: -1}, 0)
        return signal if signal in self._gates else self._add({signal: 1}, -1)

    def _add(self, weights: dict[int, int], bias: int) -> int:
        unit = self._input_count + len(self._gates)
        self._gates[unit] = Gate(weights, bias)
        return unit
