"""Records a run from reset that shows what a machine does, for a timing diagram, a raster or a VCD file."""

from dataclasses import dataclass

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.problem import Bits, Integers, row_bits
from nnembed.formats.project.hand_neuron import potential_name
from nnembed.programs.machine.stepper import Stepper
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
    def of(model: MachineModel, machine: Machine | None, most_ticks: int) -> "MachineTrace":
        """Runs the network from reset, for at most `most_ticks` ticks.

        The inputs tour the arrows of the state diagram, and random ones fill up a short tour. Spiking
        neurons, whose arrows are many, get only bursts of random inputs, and so does a network that
        has no `machine`, as its states are too many to list.
        """
        rng, spikes, rows = np.random.default_rng(0), bool(neurons_of(model)), list[int]()
        if machine and not spikes:
            rows = next(tour(machine, arrows(machine) & (machine.successors != UNSPECIFIED)), ([], []))[1]
        state, every_row = 0, np.arange(1 << len(model.inputs))
        for step in range(min(max(len(rows), _SPIKING_TICKS if spikes else _LEAST_TICKS), most_ticks)):
            if step >= len(rows):
                allowed = every_row[machine.successors[state] != UNSPECIFIED] if machine else every_row
                if not len(allowed):
                    break
                repeats = rows and rows[-1] in allowed and rng.random() < 0.5
                rows.append(rows[-1] if repeats else int(rng.choice(allowed)))
            if machine:
                state = int(machine.successors[state, rows[step]])
        run = Stepper(model).run(rows[:most_ticks])
        inputs = row_bits(run.rows, len(model.inputs))
        return MachineTrace(model, inputs, run.before, run.after, run.states.astype(np.int64))

    def stored(self, name: str) -> Integers:
        """Returns the named stored value before each tick, and after the last."""
        return self.memory[:, list(self.model.memory).index(name)]
