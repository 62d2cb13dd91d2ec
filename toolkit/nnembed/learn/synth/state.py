"""Holds what the stages of one search share: the table, the limits, the budget and the best network."""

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
_MOST_SOURCES = 40  # A linear program's time grows with about the cube of its sources.


class SearchState:
    """The table, the user's limits, the budget, the random numbers and the best network of one search."""

    def __init__(self, table: TruthTable, training: Training, budget: Budget) -> None:
        self.inputs, self.wanted = input_values(table), wanted_outputs(table)
        self.max_weight = min(training.max_weight or LARGEST_WEIGHT, LARGEST_WEIGHT)
        self.modest_weight = min(self.max_weight, _MODEST_WEIGHT)
        self.max_fan_in = training.max_fan_in or sys.maxsize
        self.budget = budget
        self.rng = random.Random(training.seed)
        self.best: Design | None = None

    def offer(self, design: Design) -> None:
        """Keeps an exact network as `best` if it is the smallest so far."""
        if self.best is None or (len(design.gates) <= len(self.best.gates) and design.size < self.best.size):
            self.best = design

    def network(self, design: Design | None = None) -> Circuit:
        """Returns a new circuit for the table, which has the design's gates or else none."""
        network = Circuit(self.inputs, self.wanted, self.budget)
        if design:
            network.load(design)
        return network

    def allows(self, gate: Gate) -> bool:
        """Tells whether a gate keeps within --max-fan-in and --max-weight."""
        return len(gate.weights) <= self.max_fan_in and gate.largest_weight <= self.max_weight

    def solve(self, fit: Fit) -> Gate | None:
        """Solves a unit's linear program, and returns a gate within the user's limits, or None."""
        gate = fit.solve()
        if gate is None and not fit.impossible and self.max_weight < _MODEST_WEIGHT:
            gate = fit.solve_exactly()  # There was no room to scale the weights before rounding them.
        if gate and self.max_fan_in < len(gate.weights) <= 3 * self.max_fan_in:
            gate = fit.thin_out(gate)
        return gate if gate and self.allows(gate) else None

    def sources(self, network: Circuit, unit: int | None = None, without: int | None = None) -> list[int]:
        """Returns the numbers of up to 40 signals that a new gate may read, the most promising first.

        If the gate is to replace `unit`, that unit's sources come first, and its dependents are left out. The
        unit `without` is left out too, and its sources come next. Then come inputs, then random units.
        """
        near = [s for each in (unit, without) if each is not None for s in network.gates[each].weights]
        barred = set() if unit is None else {without, *network.dependents(unit)}
        ranked = dict.fromkeys([*near, *network.inputs, *self.shuffled(network.gates)])
        return [signal for signal in ranked if signal not in barred][:_MOST_SOURCES]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        """Returns the items in a random order, which depends only on the seed and on earlier draws."""
        # Only random() is promised to give the same numbers in every version of Python.
        return sorted(items, key=lambda _: self.rng.random())

    def random_costs(self, sources: Sequence[int], dear: Iterable[int] = ()) -> Floats:
        """Returns a random cost for each source's weight, ten times as high for the sources listed in `dear`.

        Different costs lead a linear program to different answers.
        """
        costly = set(dear)
        return np.array([(0.1 + self.rng.random()) ** 2 * (10 if s in costly else 1) for s in sources])
