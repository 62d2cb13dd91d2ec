"""What the stages of one search share: the table, the limits, the budget and the best network so far."""

import random
import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from nnembed.core.options import Training
from nnembed.core.problem import Floats, TruthTable
from nnembed.learn.synth.budget import Budget
from nnembed.learn.synth.fitting import LARGEST_WEIGHT, Fit, Gate, input_values, wanted_outputs
from nnembed.learn.synth.network import Circuit, Design

Item = TypeVar("Item")

# A unit can often be saved at the price of enormous weights, which help neither a reader nor a chip.
_MODEST_WEIGHT = 127
_MOST_SOURCES = 40  # a program's time grows with about the cube of this


class SearchState:
    def __init__(self, table: TruthTable, training: Training, budget: Budget) -> None:
        self.inputs, self.wanted = input_values(table), wanted_outputs(table)
        self.max_weight = min(training.max_weight or LARGEST_WEIGHT, LARGEST_WEIGHT)
        self.modest_weight = min(self.max_weight, _MODEST_WEIGHT)
        self.max_fan_in = training.max_fan_in or sys.maxsize
        self.budget = budget
        self.rng = random.Random(training.seed)
        self.best: Design | None = None

    def offer(self, design: Design) -> None:
        """Keeps an exact network if it is the smallest so far."""
        if self.best is None or (len(design.gates) <= len(self.best.gates) and design.size < self.best.size):
            self.best = design

    def network(self, design: Design | None = None) -> Circuit:
        network = Circuit(self.inputs, self.wanted, self.budget)
        if design:
            network.load(design)
        return network

    def allows(self, gate: Gate) -> bool:
        return len(gate.weights) <= self.max_fan_in and gate.largest_weight <= self.max_weight

    def solve(self, fit: Fit) -> Gate | None:
        """A gate within the user's limits."""
        gate = fit.solve()
        if gate is None and not fit.impossible and self.max_weight < _MODEST_WEIGHT:
            gate = fit.solve_exactly()  # there was no room to scale the weights before rounding them
        if gate and self.max_fan_in < len(gate.weights) <= 3 * self.max_fan_in:
            gate = fit.thin_out(gate)
        return gate if gate and self.allows(gate) else None

    def sources(self, network: Circuit, unit: int | None = None, without: int | None = None) -> list[int]:
        """Returns the signals that a new gate may read, but no more than one linear program should weigh.

        If the gate is to replace `unit`, that unit's sources come first, and its dependents are left out.
        The unit `without` is left out too, and its sources come next. Then come inputs, then random units.
        """
        near = [s for each in (unit, without) if each is not None for s in network.gates[each].weights]
        barred = set() if unit is None else {without, *network.dependents(unit)}
        ranked = dict.fromkeys([*near, *network.inputs, *self.shuffled(network.gates)])
        return [signal for signal in ranked if signal not in barred][:_MOST_SOURCES]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        # Only random() is promised to give the same numbers in every version of Python.
        return sorted(items, key=lambda _: self.rng.random())

    def random_costs(self, sources: Sequence[int], dear: Iterable[int] = ()) -> Floats:
        """Different costs lead a program to different answers, and away from the `dear` sources."""
        costly = set(dear)
        return np.array([(0.1 + self.rng.random()) ** 2 * (10 if s in costly else 1) for s in sources])
