"""Holds a network of threshold gates during the search, as a fixed `Design` or a changing `Circuit`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnembed.learn.synth.budget import Budget, OutOfWorkError
from nnembed.learn.synth.fitting import Gate, Values, Wanted

_MOST_VALUES = 2**25  # These take 128 MB, and a search holds up to four copies.


@dataclass(frozen=True)
class Design:
    """A finished network of gates. Its signals are numbered, with the inputs first."""

    gates: dict[int, Gate]  # The gates are in the order of evaluation.
    outputs: tuple[int, ...]  # Each output has the number of its unit.

    @cached_property
    def size(self) -> tuple[int, int, int, int]:
        """The counts that the search minimises, in order: units, connections, total weight, minus signs."""
        weights = [weight for gate in self.gates.values() for weight in gate.weights.values()]
        return len(self.gates), len(weights), sum(map(abs, weights)), sum(weight < 0 for weight in weights)


def evaluation_order(gates: dict[int, Gate], outputs: Iterable[int]) -> dict[int, Gate]:
    """Returns the gates that the outputs depend on, ordered so that each comes after its sources."""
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
    """A network under construction, with every signal's value on every row.

    Its work is charged to a budget.
    """

    def __init__(self, inputs: Values, wanted: Wanted, budget: Budget) -> None:
        self.inputs = range(len(inputs))
        self.wanted = wanted  # The shape is outputs × rows.
        self.values = inputs.copy()  # The shape is signals × rows, with room for more signals.
        self.gates: dict[int, Gate] = {}  # The gates are in the order of evaluation.
        self.outputs: dict[int, int] = {}  # This maps each output that has a unit so far to that unit.
        self._budget = budget

    @property
    def hidden(self) -> list[int]:
        """The units that give no output."""
        outputs = set(self.outputs.values())
        return [unit for unit in self.gates if unit not in outputs]

    @property
    def missing_outputs(self) -> list[int]:
        """The outputs that have no unit yet."""
        return [output for output in range(len(self.wanted)) if output not in self.outputs]

    def design(self) -> Design:
        """Returns a snapshot of the network, without its unused gates. Every output must have a unit."""
        outputs = tuple(self.outputs[output] for output in range(len(self.wanted)))
        return Design(evaluation_order(self.gates, outputs), outputs)

    def load(self, design: Design) -> None:
        """Replaces all the gates and outputs with those of the design."""
        self._reserve(max(design.gates))
        self.gates, self.outputs = dict(design.gates), dict(enumerate(design.outputs))
        for unit in self.gates:
            self._evaluate(unit)

    def add(self, gate: Gate) -> int:
        """Adds a gate as a new unit, and returns that unit's number."""
        unit = next(free for free in range(len(self.inputs), len(self.values) + 1) if free not in self.gates)
        self._reserve(unit)
        self.gates[unit] = gate
        self._evaluate(unit)
        return unit

    def replace(self, unit: int, gate: Gate) -> None:
        """Gives a unit another gate, and updates its values and those of the units that depend on it.

        The gate may read anything that does not depend on that unit.
        """
        self.gates[unit] = gate
        self.gates = evaluation_order(self.gates, self.gates)
        self._spend_on_graph()
        if self._evaluate(unit):
            self._propagate(unit)

    def drop_unused(self) -> None:
        """Removes the units that no output depends on."""
        self.gates = evaluation_order(self.gates, self.outputs.values())
        self._spend_on_graph()

    def unit_for(self, wanted: Wanted) -> int | None:
        """Returns the number of an existing unit that gives what is wanted on every row, or None."""
        rows = np.flatnonzero(wanted)
        self._budget.spend_on_arrays(len(wanted) + 10_000 * len(self.gates))
        fires = wanted[rows] > 0
        likely = (unit for unit in self.gates if (self.values[unit, rows[::61]] == fires[::61]).all())
        return next((unit for unit in likely if (self.values[unit, rows] == fires).all()), None)

    def readers(self, signal: int) -> list[int]:
        """Returns the units that read this signal directly."""
        return [unit for unit, gate in self.gates.items() if signal in gate.weights]

    def dependents(self, unit: int) -> list[int]:
        """Returns the unit itself, and every unit that reads it directly or through others."""
        reached = {unit: None}
        for other, gate in self.gates.items():
            if not reached.keys().isdisjoint(gate.weights):
                reached[other] = None
        return list(reached)

    def demands(self, unit: int) -> Wanted:
        """Returns what is wanted of a unit on each row: 1 to fire, −1 not to, or 0 if it does not matter.

        The wanted value is the one that makes more of the outputs right.
        """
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
        """Counts the wrong answers, over all rows and all the outputs that have a unit."""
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
