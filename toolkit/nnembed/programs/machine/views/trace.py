"""Records a run from reset that shows what a machine does, for a timing diagram, a raster or a VCD file."""

from dataclasses import dataclass

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.problem import Bits, Integers, row_bits
from nnembed.formats.project.hand_memory import potential_name
from nnembed.programs.machine.behaviour import behaviour_of
from nnembed.programs.machine.tour import arrows, tour

_LEAST_TICKS = 16
_SPIKING_TICKS = 48


def neurons_of(model: MachineModel) -> list[str]:
    """Returns the names of the model's spiking neurons: the stored values that have a potential."""
    return [name for name in model.memory if potential_name(name) in model.memory]


@dataclass(frozen=True)
class MachineTrace:
    """Holds a run of the network, with a row of each array for each step.

    In a step the inputs are set, the outputs follow, and then the clock ticks.
    """

    model: MachineModel
    inputs: Bits
    before: Bits  # These are the outputs before the tick, and `after` has them after it.
    after: Bits
    memory: Integers  # The stored values have a row before each tick, and one after the last.

    @staticmethod
    def of(model: MachineModel, machine: Machine, most_ticks: int) -> "MachineTrace":
        """Runs the network from reset, for at most `most_ticks` ticks.

        The inputs tour the arrows of the state diagram, and random ones fill up a short tour. Spiking
        neurons, whose arrows are many, get only bursts of random inputs.
        """
        rng, spikes, rows = np.random.default_rng(0), bool(neurons_of(model)), list[int]()
        if not spikes:
            rows = next(tour(machine, arrows(machine) & (machine.successors != UNSPECIFIED)), ([], []))[1]
        own, memories = behaviour_of(model)
        state, visited = 0, [0]  # The spec is in `state`, and the network has been in these of its own.
        for step in range(min(max(len(rows), _SPIKING_TICKS if spikes else _LEAST_TICKS), most_ticks)):
            if step >= len(rows):
                allowed = np.flatnonzero(machine.successors[state] != UNSPECIFIED)
                if not len(allowed):
                    break
                repeats = rows and rows[-1] in allowed and rng.random() < 0.5
                rows.append(rows[-1] if repeats else int(rng.choice(allowed)))
            state = int(machine.successors[state, rows[step]])
            visited.append(int(own.successors[visited[-1], rows[step]]))
        rows = rows[: len(visited) - 1]
        before, after = own.values[visited[:-1], rows], own.values[visited[1:], rows]
        memory = np.array([list(memories[each]) for each in visited], np.int64).reshape(len(visited), -1)
        return MachineTrace(model, row_bits(rows, len(model.inputs)), before, after, memory)

    def stored(self, name: str) -> Integers:
        """Returns the named stored value before each tick, and after the last."""
        return self.memory[:, list(self.model.memory).index(name)]
