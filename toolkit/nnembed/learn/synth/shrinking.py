"""Removes hidden units from an exact network, or changes it so that one may be removed later."""

import numpy as np

from nnembed.core.problem import Integers
from nnembed.learn.synth.fitting import Fit, Wanted
from nnembed.learn.synth.network import Circuit
from nnembed.learn.synth.peeling import peel
from nnembed.learn.synth.state import SearchState


class Shrinker:
    """Changes a network in place by local search. Every move leaves the network exact.

    All moves but `break_and_mend` do so even when they run out of work.
    """

    def __init__(self, state: SearchState, network: Circuit) -> None:
        self._state, self.network = state, network
        self._binding_rows: dict[int, Integers] = {}  # These rows decided each unit's last linear program.

    def sweep(self) -> None:
        """Removes each hidden unit whose readers can all be refitted without it."""
        network = self.network
        for unit in reversed(network.hidden):
            for reader in self._state.shuffled(network.readers(unit)):
                if reader in network.gates and not self._refit(reader, without=unit):
                    break

    def shake(self) -> None:
        """Gives every unit other weights, chosen at random among those that keep the outputs right.

        That changes the rows that the other units must get right. Units that are no longer read are dropped.
        """
        for unit in reversed(list(self.network.gates)):
            if unit in self.network.gates:
                self._refit(unit)

    def rebuild(self) -> None:
        """Picks a random hidden unit, and replaces up to three of its readers with chains that avoid it."""
        state, network = self._state, self.network
        victim = state.shuffled(network.hidden)[0]
        for unit in state.shuffled(network.readers(victim))[:3]:
            if unit in network.gates:
                gate = peel(state, network, network.demands(unit), state.sources(network, unit, victim), 4)
                if gate is None:
                    return
                network.replace(unit, gate)
                network.drop_unused()

    def break_and_mend(self) -> None:
        """Removes a hidden unit, and refits the others to make up for it. If they cannot, it is restored."""
        state, network = self._state, self.network
        before = network.design()
        victim = min(state.shuffled(network.hidden)[:2], key=lambda u: np.count_nonzero(network.demands(u)))
        for reader in state.shuffled(network.readers(victim)):
            wanted = network.demands(reader)
            guesses = [network.gates[reader].without(victim, value) for value in (0, 1)]
            network.replace(reader, min(guesses, key=lambda g: (g.margins(network.values, wanted) < 0).sum()))
            self._mend(reader, victim)
        del network.gates[victim]
        errors, stalls = network.errors(), 0
        while errors and stalls < 2:
            for unit in state.shuffled(network.gates):
                if self._mend(unit) and not network.errors():
                    break
            errors, earlier = network.errors(), errors
            stalls = stalls + 1 if errors >= earlier else 0
        if errors:
            network.load(before)
        network.drop_unused()

    def _refit(self, unit: int, without: int | None = None) -> bool:
        """Replaces a unit's gate with another that keeps the outputs right. Returns whether it found one."""
        fit = self._fit(unit, self.network.demands(unit), without)
        gate = self._state.solve(fit)
        self._binding_rows[unit] = fit.binding_rows()
        if gate:
            self.network.replace(unit, gate)
            self.network.drop_unused()
        return gate is not None

    def _mend(self, unit: int, without: int | None = None) -> bool:
        """Refits a unit to correct what rows it can, and spoils none. Returns whether it had any to try."""
        wanted, gate = self.network.demands(unit), self.network.gates[unit]
        wishes = wanted * (gate.margins(self.network.values, wanted) < 0)
        fit = self._fit(unit, wanted - wishes, without)
        if not wishes.any() or self._state.rng.random() < 0.5:
            gate = fit.solve() or gate
        gate = fit.satisfy(wishes, gate)
        self._binding_rows[unit] = fit.binding_rows()
        if self._state.allows(gate):
            self.network.replace(unit, gate)
        return bool(wishes.any())

    def _fit(self, unit: int, wanted: Wanted, without: int | None) -> Fit:
        state, network = self._state, self.network
        sources = state.sources(network, unit, without)
        max_weight = max(state.modest_weight, network.gates[unit].largest_weight)
        costs, first_rows = state.random_costs(sources, dear=network.hidden), self._binding_rows.get(unit)
        return Fit(network.values, sources, wanted, state.budget, max_weight, costs, first_rows)
