"""What every stage of one search shares: the table, the user's limits, the budget and the best network so far."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from nnembed.problem import Floats, Integers, TruthTable
from nnembed.settings import Training
from nnembed.synth.budget import Budget
from nnembed.synth.fitting import Fit, Gate, Values, Wanted, input_values, wanted_outputs
from nnembed.synth.network import Design, Network

_USUAL_MAX_WEIGHT = 255
_MOST_SOURCES = 48  # a program's time grows with about the cube of this


class Workshop:
    def __init__(self, table: TruthTable, training: Training, budget: Budget) -> None:
        self.inputs, self.wanted = input_values(table), wanted_outputs(table)
        self.max_weight = training.max_weight or _USUAL_MAX_WEIGHT
        self.max_fan_in = training.max_fan_in or _MOST_SOURCES
        self.budget = budget
        self.random = random.Random(training.seed)
        self.best: Design | None = None

    def offer(self, design: Design) -> None:
        """Keeps an exact network if it is the smallest so far."""
        if self.best is None or design.size < self.best.size:
            self.best = design

    def network(self, design: Design | None = None) -> Network:
        network = Network(self.inputs, self.wanted, self.budget)
        if design:
            network.load(design)
        return network

    def shuffled(self, signals: Iterable[int]) -> list[int]:
        return sorted(signals, key=lambda _: self.random.random())

    def sources(self, *groups: Iterable[int], barred: Iterable[int] = ()) -> list[int]:
        """As many signals as one program should weigh, taken from the groups in order."""
        unusable = set(barred)
        usable = dict.fromkeys(signal for group in groups for signal in group if signal not in unusable)
        return sorted(list(usable)[:_MOST_SOURCES])

    def fit(
        self,
        values: Values,
        sources: Sequence[int],
        wanted: Wanted,
        costs: Floats | None = None,
        first_rows: Integers | None = None,
    ) -> Fit:
        return Fit(
            values,
            sources,
            wanted,
            self.budget,
            costs=costs,
            max_weight=self.max_weight,
            first_rows=first_rows,
        )

    def allows(self, gate: Gate) -> bool:
        largest = max(map(abs, gate.weights.values()), default=0)
        return len(gate.weights) <= self.max_fan_in and largest <= self.max_weight

    def random_costs(self, sources: Sequence[int], dear: Iterable[int] = ()) -> Floats:
        costly = set(dear)
        return np.array([(0.1 + self.random.random()) ** 2 * (10 if s in costly else 1) for s in sources])
