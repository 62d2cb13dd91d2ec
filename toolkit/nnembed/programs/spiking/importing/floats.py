"""Runs a graph in floats, node by node. The integer model is judged by this, and shares no step with it."""

from collections.abc import Iterator

import numpy as np

from nnembed.core.problem import Bits, Floats
from nnembed.programs.spiking.importing.graph import Graph
from nnembed.programs.spiking.importing.nodes import Dense, Population


class FloatRun:
    """Runs takes through a graph, and remembers how far from 0 each neuron's potential has gone."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.peaks = {name: np.zeros(len(n)) for name, n in graph.nodes.items() if isinstance(n, Population)}

    def steps(self, rows: Bits) -> Iterator[dict[str, Floats]]:
        """Takes rows as steps × takes × inputs, and yields every node's values after each step, by name."""
        graph, count = self.graph, rows.shape[1]
        states = {
            name: _State(node, count, self.peaks[name])
            for name, node in graph.nodes.items()
            if isinstance(node, Population)
        }
        values = {name: np.zeros((count, size)) for name, size in graph.sizes.items()}

        def step(given: Floats, has_begun: bool) -> None:
            values[graph.input] = given
            for name, node in list(graph.nodes.items())[1:]:
                # The source of a delayed edge comes later, so it still holds its value from the last step.
                first, *others = (values[source.name] for source in graph.sources[name])
                total = sum(others, first)
                if isinstance(node, Dense):
                    values[name] = total @ node.weights + node.bias
                elif node is None:
                    values[name] = total
                elif has_begun:
                    values[name] = states[name].step(total)

        step(values[graph.input], has_begun=False)  # A bias on a loop counts from the first step.
        for row in rows:
            step(row.astype(float), has_begun=True)
            yield dict(values)


class _State:
    """Holds the currents and potentials of one node in several takes."""

    def __init__(self, neurons: Population, count: int, peaks: Floats) -> None:
        self._neurons, self._peaks = neurons, peaks
        self._current, self._potential = np.zeros((count, len(neurons))), np.tile(neurons.resting, (count, 1))
        self._spikes = np.zeros(self._current.shape, bool)

    def step(self, given: Floats) -> Floats:
        """Returns the neurons' spikes or, if they have no threshold, their potentials."""
        neurons, before, threshold = self._neurons, self._potential, self._neurons.threshold
        self._current = neurons.current_kept * self._current + neurons.current_gain * given
        potential = (
            neurons.kept * before + (1 - neurons.kept) * neurons.resting + neurons.gain * self._current
        )
        np.maximum(self._peaks, abs(potential).max(axis=0), out=self._peaks)
        if threshold is None:
            self._potential = potential
            return potential
        match neurons.rule:
            case "zero":
                spikes = potential > threshold
                potential = np.where(spikes, neurons.reset, potential)
            case "zero-late":
                potential = np.where(self._spikes, neurons.reset, potential)
                spikes = (potential > threshold) & ~self._spikes
            case "subtract":  # A potential that is still too high is tested as if it were reset once more.
                spikes = potential - threshold * (before > threshold) > threshold
                potential = potential - threshold * spikes
            case "subtract-late":
                potential = potential - threshold * self._spikes
                spikes = potential > threshold
            case "subtract-plain":
                spikes = potential > threshold
                potential = potential - threshold * spikes
            case "none":
                spikes = potential > threshold
        self._potential, self._spikes = potential, spikes
        return spikes.astype(float)
