"""Chooses which of a network's variables wait in RAM, so that its stack frame stays within the chip's limit.

A compiler spills to the stack whatever the registers cannot hold, however much that is. Here the variables
that are read most often get the room, and the generated C puts each of the others away by itself.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from nnembed.programs.logic.kernel import Kernel
from nnembed.programs.logic.stored import stored_values

_BEFORE_THE_STEPS = -1  # A machine's memory is loaded at this time.


@dataclass
class _Variable:
    size: int  # The size is in bytes.
    completed: int  # This is the number of the last step that writes the variable.
    readers: set[int] = field(default_factory=set)  # These later steps read it.


def spilled(kernel: Kernel, room: int) -> Kernel:
    """Returns the kernel with enough variables put in RAM that the rest fit `room` bytes between steps."""
    variables, held = _variables(kernel), np.zeros(len(kernel.steps) + 1, int)
    in_ram = {}
    for name, variable in sorted(variables.items(), key=lambda pair: -_reads_saved(pair[1])):
        life = held[variable.completed + 1 : max(variable.readers) + 1]
        if life.max() + variable.size <= room:
            life += variable.size
        else:
            in_ram[name] = variable.completed
    if not in_ram:
        return kernel
    # With the terms on one variable side by side, a unit fetches it only once.
    steps = (replace(step, terms=tuple(sorted(step.terms, key=kernel.variable_of))) for step in kernel.steps)
    return replace(kernel, steps=tuple(steps), in_ram=in_ram)


def _reads_saved(variable: _Variable) -> float:
    """Counts the fetches that are saved by holding one byte of the variable for one step."""
    return len(variable.readers) / (max(variable.readers) - variable.completed) / variable.size


def _variables(kernel: Kernel) -> dict[str, _Variable]:
    """Finds the hidden values that outlive their last step. Threshold units share banks of bits."""
    memory = stored_values(kernel.model)
    variables = {f"value_{kernel.names[name]}": _Variable(1, _BEFORE_THE_STEPS) for name in memory}
    homes = {}
    for at, step in enumerate(kernel.steps):
        for name in map(kernel.variable_of, step.terms):
            if name in variables:
                variables[name].readers.add(at)
        if step.activation != "step":
            homes[step.name] = f"value_{step.identifier}"
            variables[homes[step.name]] = _Variable(kernel.bytes_of(step.identifier), at)
        elif step.sets and (bank := kernel.homes[step.identifier].bank).startswith("hidden"):
            homes[step.name] = bank
            variables[bank] = _Variable(1, at)
    for stored in memory.values():
        if stored.next in homes:
            variables[homes[stored.next]].readers.add(len(kernel.steps))
    return {name: variable for name, variable in variables.items() if variable.readers}
