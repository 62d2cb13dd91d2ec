"""Runs a network with memory on the host, tick by tick."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.machine_model import MachineModel
from nnembed.core.problem import Bits, row_bits

States = NDArray[np.uint8]  # These are states × stored values.
Transitions = tuple[States, Bits]  # These are the bytes of the next states, and the outputs.

_ROWS_AT_ONCE = 4096  # This bounds the memory that a large network takes.


@dataclass(frozen=True)
class ModelRun:
    """Holds what a network does from some state on. In each step the inputs are set, and then it ticks."""

    rows: list[int]  # Each step has the number of its row of inputs.
    states: States  # There is a state before each tick, and one after the last.
    before: Bits  # These are the outputs before each tick, and `after` has them after it.
    after: Bits


class Stepper:
    """Gives the transitions that `Model.evaluate` gives, but takes a whole layer of units at a time.

    Each tick must wait for the one before it, so a long run would take seconds if it went unit by unit.
    """

    def __init__(self, model: MachineModel) -> None:
        self.model, self.start = model, bytes(stored.start for stored in model.memory.values())
        depths = model.depths()
        units = sorted(model.units, key=lambda unit: (depths[unit.name], unit.activation))
        self._places = {name: at for at, name in enumerate([*model.sources, *(unit.name for unit in units)])}
        self._layers = []
        for (_, activation), group in groupby(units, lambda unit: (depths[unit.name], unit.activation)):
            layer = list(group)
            first = self._places[layer[0].name]
            weights = np.zeros((first, len(layer)))  # Every sum fits 32 bits, so floats hold it exactly.
            for at, unit in enumerate(layer):
                weights[[self._places[name] for name in unit.weights], at] = list(unit.weights.values())
            biases, shifts = np.array([(unit.bias, unit.shift) for unit in layer], np.int64).T
            self._layers.append((first, weights, biases, shifts, ACTIVATIONS[activation].apply))
        true_from = {unit.name: ACTIVATIONS[unit.activation].true_from for unit in units}
        self._true_from = np.array([true_from.get(name, 1) for name in model.outputs.values()])
        self._outputs = np.array([self._places[name] for name in model.outputs.values()])
        self._next = np.array([self._places[stored.next] for stored in model.memory.values()], np.int64)

    def step(self, inputs: Bits, states: States) -> Transitions:
        """Returns the next state and the outputs for each row of inputs, in the state that goes with it."""
        following, shown = np.empty_like(states), np.empty((len(states), len(self._outputs)), np.bool_)
        for start in range(0, len(states), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            sources = np.concatenate([inputs[block], states[block]], axis=1)
            values = np.empty((len(sources), len(self._places)))
            values[:, : sources.shape[1]] = sources
            for first, weights, biases, shifts, activation in self._layers:
                sums = (values[:, :first] @ weights).astype(np.int64) + biases
                values[:, first : first + len(biases)] = activation(sums >> shifts)
            following[block] = values.take(self._next, axis=1)
            shown[block] = values.take(self._outputs, axis=1) >= self._true_from
        return following, shown

    def run(self, rows: Sequence[int], start: bytes | None = None) -> ModelRun:
        """Ticks once with each of these rows of inputs, from the state `start` or else from a reset."""
        inputs, visited = row_bits(rows, len(self.model.inputs)), [self.start if start is None else start]
        known: dict[tuple[bytes, int], bytes] = {}  # A small machine soon repeats its transitions.
        for at, row in enumerate(rows):
            if (key := (visited[-1], row)) not in known:
                known[key] = self.step(inputs[at : at + 1], as_states(visited[-1:]))[0].tobytes()
            visited.append(known[key])
        states = as_states(visited)
        return ModelRun(
            list(rows), states, self.step(inputs, states[:-1])[1], self.step(inputs, states[1:])[1]
        )


def as_states(states: Sequence[bytes]) -> States:
    """Turns the bytes of one or more states into an array."""
    return np.frombuffer(b"".join(states), np.uint8).reshape(len(states), len(states[0]))
