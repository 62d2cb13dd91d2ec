"""Removes hidden units from an exact network."""

import numpy as np

from nnembed.problem import Integers
from nnembed.synth.fitting import Fit, Gate, Wanted
from nnembed.synth.network import Design
from nnembed.synth.workshop import Workshop


class Shrinker:
    def __init__(self, shop: Workshop, design: Design) -> None:
        self._shop, self.network = shop, shop.network(design)
        self._telling_rows: dict[int, Integers] = {}  # those that decided each unit's last program

    def sweep(self) -> bool:
        """Tries to remove each hidden unit in turn."""
        network, before = self.network, len(self.network.gates)
        for unit in reversed(network.hidden):
            if unit in network.gates:
                self._bypass(unit)
        return len(network.gates) < before

    def shake(self) -> None:
        network = self.network
        for unit in reversed(list(network.gates)):
            if unit in network.gates:
                self._refit(unit)

    def _bypass(self, unit: int) -> bool:
        readers = self._shop.shuffled(self.network.readers(unit))
        return all(self._refit(reader, without=unit) for reader in readers if reader in self.network.gates)

    def _refit(self, unit: int, without: int | None = None) -> bool:
        network = self.network
        fit = self._fit(unit, network.demands(unit), without)
        gate = fit.solve()
        self._telling_rows[unit] = fit.telling_rows()
        if not gate or not self._shop.allows(gate):
            return False
        network.replace(unit, gate)
        network.drop_unused()
        self._shop.offer(network.design())
        return True

    def _fit(self, unit: int, wanted: Wanted, without: int | None) -> Fit:
        shop, network = self._shop, self.network
        inherited = [] if without is None else network.gates[without].weights
        barred = network.dependents(unit) + ([] if without is None else [without])
        sources = shop.sources(
            network.gates[unit].weights,
            inherited,
            network.inputs,
            shop.shuffled(network.gates),
            barred=barred,
        )
        costs = shop.random_costs(sources, dear=network.hidden)
        return shop.fit(network.values, sources, wanted, costs, self._telling_rows.get(unit))
