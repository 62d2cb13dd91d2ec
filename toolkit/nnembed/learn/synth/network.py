"""A network under construction, with every signal's value on every row."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnembed.learn.synth.budget import Budget, OutOfWorkError
from nnembed.learn.synth.fitting import Gate, Values, Wanted

_MOST_VALUES = 2**25  # 128 MB, of which a search holds up to four copies


@dataclass(frozen=True)
class Design:
    """Signals are numbered, the inputs first."""

    gates: dict[int, Gate]  # in evaluation order
    outputs: tuple[int, ...]

    @cached_property
    def size(self) -> tuple[int, int, int, int]:
        """What the search minimises, in order: units, connections, total weight, minus signs."""
        weights = [weight for gate in self.gates.values() for weight in gate.weights.values()]
        return len(self.gates), len(weights), sum(map(abs, weights)), sum(weight < 0 for weight in weights)


def evaluation_order(gates: dict[int, Gate], outputs: Iterable[int]) -> dict[int, Gate]:
    """The gates that the outputs depend on, each after its sources."""
    ordered: dict[int, Gate] = {}
    pending = list(outputs)[::-1]
    while pending:
        waiting = [s for s in gates[pending[-1]].weights if s in gates and s not in ordered]
        if waiting:
            pending += waiting[::-1]
        else:
            unit = pending.pop()
            ordered[unit] = gates[unit]
    return ordered


class Circuit:
    def __init__(self, inputs: Values, wanted: Wanted, budget: Budget) -> None:
        self.inputs = range(len(inputs))
        self.wanted = wanted  # outputs × rows
        self.values = inputs.copy()  # signals × rows, with room to spare
        self.gates: dict[int, Gate] = {}  # in evaluation order
        self.outputs: dict[int, int] = {}  # the unit of each output that has one so far
        self._budget = budget

    @property
    def hidden(self) -> list[int]:
        outputs = set(self.outputs.values())
        return [unit for unit in self.gates if unit not in outputs]

    @property
    def missing_outputs(self) -> list[int]:
        return [output for output in range(len(self.wanted)) if output not in self.outputs]

    def design(self) -> Design:
        outputs = tuple(self.outputs[output] for output in range(len(self.wanted)))
        return Design(evaluation_order(self.gates, outputs), outputs)

    def load(self, design: Design) -> None:
        self._reserve(max(design.gates))
        self.gates, self.outputs = dict(design.gates), dict(enumerate(design.outputs))
        for unit in self.gates:
            self._evaluate(unit)

    def add(self, gate: Gate) -> int:
        unit = next(free for free in range(len(self.inputs), len(self.values) + 1) if free not in self.gates)
        self._reserve(unit)
        self.gates[unit] = gate
        self._evaluate(unit)
        return unit

    def replace(self, unit: int, gate: Gate) -> None:
        """The gate may read anything that does not depend on the unit."""
        self.gates[unit] = gate
        self.gates = evaluation_order(self.gates, self.gates)
        self._spend_on_graph()
        if self._evaluate(unit):
            self._propagate(unit)

    def drop_unused(self) -> None:
        self.gates = evaluation_order(self.gates, self.outputs.values())
        self._spend_on_graph()

    def unit_for(self, wanted: Wanted) -> int | None:
        """A unit that already gives what is wanted, if there is one."""
        rows = np.flatnonzero(wanted)
        self._budget.spend_on_arrays(len(wanted) + 10_000 * len(self.gates))
        fires = wanted[rows] > 0
        likely = (unit for unit in self.gates if (self.values[unit, rows[::61]] == fires[::61]).all())
        return next((unit for unit in likely if (self.values[unit, rows] == fires).all()), None)

    def readers(self, signal: int) -> list[int]:
        return [unit for unit, gate in self.gates.items() if signal in gate.weights]

    def dependents(self, unit: int) -> list[int]:
        """The unit, and all that it reaches."""
        reached = {unit: None}
        for other, gate in self.gates.items():
            if not reached.keys().isdisjoint(gate.weights):
                reached[other] = None
        return list(reached)

    def demands(self, unit: int) -> Wanted:
        """The value that serves the outputs better on each row. A row on which neither does is free."""
        reached = self.dependents(unit)
        outputs = [output for output, source in self.outputs.items() if source in reached]
        sources, values = [self.outputs[output] for output in outputs], self.values
        before, now = values.take(reached, 0), values.take(sources, 0)
        values[unit] = 1 - before[0]
        self._propagate(unit)
        gain = np.add.reduce((values.take(sources, 0) - now) * self.wanted.take(outputs, 0))
        values[reached] = before
        self._budget.spend_on_arrays(values.shape[1] * (3 * len(reached) + 6 * len(outputs) + 8))
        self._spend_on_graph()
        return np.asarray(np.sign(gain) * (1 - 2 * before[0]), np.int8)

    def errors(self) -> int:
        answers = self.values[list(self.outputs.values())] - 0.5
        self._budget.spend_on_arrays(4 * answers.size)
        return int(np.count_nonzero(answers * self.wanted[list(self.outputs)] < 0))

    def _propagate(self, unit: int) -> None:
        changed = {unit}
        for other, gate in self.gates.items():
            if not changed.isdisjoint(gate.weights) and self._evaluate(other):
                changed.add(other)

    def _evaluate(self, unit: int) -> bool:
        """Returns whether the unit's value changed on any row."""
        gate = self.gates[unit]
        fires = (gate.sums(self.values) >= 0).astype(np.float32)
        changed: bool = fires.tobytes() != self.values[unit].tobytes()
        if changed:
            self.values[unit] = fires
        self._budget.spend_on_arrays(len(fires) * (len(gate.weights) + 4))
        return changed

    def _reserve(self, unit: int) -> None:
        if unit * self.values.shape[1] > _MOST_VALUES:
            raise OutOfWorkError
        if unit >= len(self.values):
            self.values = np.pad(self.values, [(0, unit + 8 + unit // 4 - len(self.values)), (0, 0)])

    def _spend_on_graph(self) -> None:
        self._budget.spend_on_arrays(5000 * len(self.gates))
