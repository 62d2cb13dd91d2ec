"""Says what a machine is for, so that its sheet can be understood without the spec."""

from contextlib import suppress
from itertools import islice

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.formats.built_in import built_in_machine
from nnembed.formats.project.hand_neuron import charge_name, potential_name, rest_name
from nnembed.programs.machine.views.lines import table_lines
from nnembed.programs.machine.views.trace import neurons_of
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid
from nnembed.views.plot.canvas import label

_MOST_LINES = 24
_TASKS = {
    "sr-latch": "It is a set-reset latch. At a tick, s makes q 1 and r makes q 0. With neither, q stays as "
    "it is. Both together are not allowed, so the units may then do anything.",
    "d-flip-flop": "It is a D flip-flop. At each tick q takes the value of d, and holds it until the next.",
    "jk-flip-flop": "It is a JK flip-flop. At a tick, j alone makes q 1, k alone makes q 0, and both "
    "together invert q. With neither, q stays as it is.",
    "traffic-light": "It is a traffic light. Each tick leads on from red to red with amber, to green, to "
    "amber, and back to red.",
    "counter": "It is a counter. Its outputs are a binary number, whose lowest bit is q0. Each tick adds 1, "
    "and after the highest number comes 0.",
    "shift-register": "It is a shift register. At each tick q0 takes the value of d, and each higher bit "
    "takes the value of the bit below it.",
    "detector": "It detects the pattern {0}. It reads one bit from x at each tick, and y is 1 just while "
    "the latest bits that it has read are {0}, in that order. Matches may overlap.",
}


def task_of(model: MachineModel, machine: Machine | None) -> tuple[str, NumberGrid | None]:
    """Returns words that say what the machine does, and its state table if that says it better.

    A table is given for a small machine with named states, unless it is a built-in one.
    """
    for family, words in _TASKS.items():
        if machine and (argument := _as_built_in(family, machine)) is not None:
            return words.format(argument), None
    if neurons_of(model):
        return (
            "It is made of spiking neurons. At each tick a neuron adds its weighted inputs to its potential. "
            "If that reaches its threshold, it spikes and empties. If not, some of it may leak away."
        ), None
    lines = list(islice(table_lines(machine), _MOST_LINES + 1)) if machine else []
    if not machine or not any(map(str.isalpha, "".join(machine.states[1:]))) or len(lines) > _MOST_LINES:
        words = "It is a state machine. Its state is the values that it stores, and its units give the next."
        return words, None
    header = ["state", *machine.inputs, "next state", *machine.outputs]
    table = NumberGrid(
        [GridCell(label(name, 18)) for name in header],
        [GridLine([GridCell(label(text, 18)) for text in line.cells(machine)]) for line in lines],
    )
    return (
        f"It is the state machine of this table, which starts in {machine.states[0]}. A dash is any value. "
        "The stored values are a code for the state."
    ), table


def _as_built_in(family: str, machine: Machine) -> str | None:
    """Returns the argument with which this built-in family gives the machine, as 101 in detector:101."""
    argument = ""
    if family == "detector":
        argument = machine.states[-1].removeprefix("saw ")
    elif family in ("counter", "shift-register"):
        argument = str(len(machine.outputs))
    with suppress(InputError):  # The family may have no such member.
        known = built_in_machine(f"{family}:{argument}" if argument else family)
        if (
            known
            and (known.inputs, known.outputs) == (machine.inputs, machine.outputs)
            and np.array_equal(known.successors, machine.successors)
            and np.array_equal(known.values, machine.values)
        ):
            return argument
    return None


def neuron_definitions(model: MachineModel) -> list[tuple[str, str]]:
    """Returns (name, meaning) pairs that explain a spiking neuron's values, or [] if the model has no neuron.

    The first neuron serves as the example.
    """
    if not (neurons := neurons_of(model)):
        return []
    name = neurons[0]
    terms = [
        (name, "is 1 if that neuron spiked at the last tick."),
        (potential_name(name), "is its potential, as the last tick left it."),
        (charge_name(name), "is that potential with this tick's inputs added."),
    ]
    if resting := [rest_name(each) for each in neurons if rest_name(each) in model.memory]:
        terms.append((resting[0], "counts the ticks for which it ignores its inputs after a spike."))
    return terms
