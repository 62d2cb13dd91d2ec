"""A run from reset that shows what a machine does, for a timing diagram, a spike raster or a VCD file."""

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
    return [name for name in model.memory if potential_name(name) in model.memory]


@dataclass(frozen=True)
class MachineTrace:
    """A line for each step. Its inputs are set, the outputs follow, and then comes its tick."""

    model: MachineModel
    inputs: Bits
    before: Bits  # the outputs
    after: Bits
    memory: Integers  # before each tick, and after the last
    states: list[str]  # likewise

    @staticmethod
    def of(model: MachineModel, machine: Machine, most_ticks: int) -> "MachineTrace":
        """A tour of the arrows, or for neurons, whose arrows are many, bursts of random inputs."""
        chance, spikes = np.random.default_rng(0), bool(neurons_of(model))
        rows = (
            []
            if spikes
            else next(tour(machine, arrows(machine) & (machine.successors != UNSPECIFIED)), ([], []))[1]
        )
        own, memories = behaviour_of(model)
        named, twins, length = (
            [0],
            [0],
            min(max(len(rows), _SPIKING_TICKS if spikes else _LEAST_TICKS), most_ticks),
        )
        for step in range(length):
            if step >= len(rows):
                allowed = np.flatnonzero(machine.successors[named[-1]] != UNSPECIFIED)
                if not len(allowed):
                    break
                rows.append(
                    rows[-1]
                    if rows and rows[-1] in allowed and chance.random() < 0.5
                    else int(chance.choice(allowed))
                )
            named.append(int(machine.successors[named[-1], rows[step]]))
            twins.append(int(own.successors[twins[-1], rows[step]]))
        rows = rows[: len(twins) - 1]
        return MachineTrace(
            model,
            row_bits(rows, len(model.inputs)),
            own.values[twins[:-1], rows],
            own.values[twins[1:], rows],
            np.array([list(memories[twin]) for twin in twins], np.int64).reshape(len(twins), -1),
            [machine.states[state] for state in named],
        )

    def stored(self, name: str) -> Integers:
        return self.memory[:, list(self.model.memory).index(name)]
