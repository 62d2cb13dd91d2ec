"""Builds an exact network one output at a time, so that each can use what the earlier ones have made."""

from collections.abc import Callable

import numpy as np

from nnembed.learn.synth.counting import add_counters
from nnembed.learn.synth.diagram import MOST_UNITS, diagram_network
from nnembed.learn.synth.exhaustive import shortest_chain
from nnembed.learn.synth.fitting import Fit, Gate, Wanted
from nnembed.learn.synth.network import Circuit, Design, evaluation_order
from nnembed.learn.synth.peeling import peel
from nnembed.learn.synth.shrinking import Shrinker
from nnembed.learn.synth.state import SearchState


def add_single_units(state: SearchState, network: Circuit) -> list[int]:
    """Completes each output that an existing unit or a single new one can give, and returns the others.

    It changes `network`. Outputs go by their indices.
    """
    missing, failures = network.missing_outputs, 0
    while failures < len(missing):
        output = missing.pop(0)
        unit = network.unit_for(state.wanted[output])
        if unit is None and (gate := _shared_gate(state, network, output, missing)):
            unit = network.add(gate)
        if unit is None:
            missing.append(output)
            failures += 1
        else:
            network.outputs[output], failures = unit, 0
    return missing


def _shared_gate(state: SearchState, network: Circuit, output: int, others: list[int]) -> Gate | None:
    """Returns a gate for the output, which also serves as many `others` as their don't-cares allow."""
    sources = state.sources(network)

    def gate_for(wanted: Wanted) -> Gate | None:
        # With a fan-in of 1 a failure ends in a refusal, so no single input may be overlooked.
        selections = [[input_] for input_ in network.inputs] if state.max_fan_in == 1 else [sources]
        fits = (Fit(network.values, each, wanted, state.budget, state.max_weight) for each in selections)
        return next(filter(None, map(state.solve, fits)), None)

    wanted = state.wanted[output]
    if gate := gate_for(wanted):
        for other in state.wanted[others]:
            if (wanted * other >= 0).all() and (shared := gate_for(both := np.sign(wanted + other))):
                gate, wanted = shared, both
    return gate


def offer_completed(state: SearchState, network: Circuit) -> None:
    """Completes a partial network with a decision diagram, and offers it as the search's best so far.

    Nothing is offered if the result would be too large. `network` itself does not change.
    """
    gates, outputs = dict(network.gates), dict(network.outputs)
    if missing := network.missing_outputs:
        if (rest := diagram_network(state, missing)) is None:
            return
        numbers = {s: s for s in network.inputs} | {unit: len(network.values) + unit for unit in rest.gates}
        gates |= {numbers[unit]: gate.renumbered(numbers) for unit, gate in rest.gates.items()}
        outputs |= {output: numbers[unit] for output, unit in zip(missing, rest.outputs, strict=True)}
    units = tuple(outputs[output] for output in sorted(outputs))
    design = Design(evaluation_order(gates, units), units)
    if len(design.gates) <= MOST_UNITS:
        state.offer(design)


class Construction:
    """The methods that add units to a network until it has every output.

    Each gives up, and leaves outputs missing, where it does not suit. `diagrams` has the decision diagram of
    each output that needs more than one unit.
    """

    def __init__(self, state: SearchState, diagrams: dict[int, Design]) -> None:
        self._state, self._diagrams = state, diagrams

    def by_counting(self, network: Circuit) -> None:
        """Adds units that count interchangeable inputs, and then completes the network with `by_peeling`.

        It stops after the first part if the table has no such inputs, or if those units break the user's
        limits.
        """
        state = self._state
        add_counters(network, state.wanted[max(self._diagrams, key=self._difficulty)])
        if network.gates and all(map(state.allows, network.gates.values())):
            self.by_peeling(network)

    def by_trying_everything(self, network: Circuit) -> None:
        """Adds the shortest possible chain of units, for a table of one output and up to four inputs."""
        state = self._state
        helpers: list[int] = []
        for rows in shortest_chain(state.wanted[0]):
            fit = Fit(network.values, [*network.inputs, *helpers], state.wanted[0] * rows, state.budget)
            if not (gate := state.solve(fit)):
                return
            helpers.append(network.add(gate))
        network.outputs[0] = helpers[-1]

    def by_peeling(self, network: Circuit) -> None:
        """Adds a chain of units for each output. Each settles some rows, and leaves the rest to another.

        This suits a small table, or one with little structure.
        """
        state = self._state

        def add(output: int) -> int | None:
            # A chain that is not far shorter than the diagram is missing what the diagram has found.
            longest = 6 + self._difficulty(output) // 5
            gate = peel(state, network, state.wanted[output], state.sources(network), longest)
            return network.add(gate) if gate else None

        self._complete(network, add)

    def by_diagrams(self, network: Circuit) -> None:
        """Adds each output's decision diagram, and removes the units that it can.

        This suits a large table that has structure, and is the one method that works within any limits.
        """

        def add(output: int) -> int:
            diagram = self._diagrams[output]
            numbers = {signal: signal for signal in network.inputs}
            for unit, gate in diagram.gates.items():
                numbers[unit] = network.add(gate.renumbered(numbers))
            network.outputs[output] = numbers[diagram.outputs[0]]
            Shrinker(self._state, network).sweep()
            return network.outputs[output]

        self._complete(network, add)

    def _complete(self, network: Circuit, add: Callable[[int], int | None]) -> None:
        """Calls `add` for each output that one unit cannot give, roughly the easiest first."""
        noise = self._state.rng.random  # Noise makes each construction take the outputs in another order.
        while missing := add_single_units(self._state, network):
            hard = [output for output in missing if output in self._diagrams]
            if not hard:
                return
            output = min(hard, key=lambda output: self._difficulty(output) * (1 + noise()))
            if (unit := add(output)) is None:
                return
            network.outputs[output] = unit

    def _difficulty(self, output: int) -> int:
        return len(self._diagrams[output].gates)
