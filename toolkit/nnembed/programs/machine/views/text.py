"""A network with memory, and its state table, as text."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.wording import counted
from nnembed.learn.learning import Outcome
from nnembed.programs.machine.behaviour import behaviour_of, compare, machine_of, with_memory
from nnembed.programs.machine.views.lines import table_lines
from nnembed.programs.machine.views.trace import MachineTrace, neurons_of
from nnembed.views.capabilities import Explainer, Explanation, Reporter
from nnembed.views.conversion import conversion_text
from nnembed.views.model import model_text, size_text
from nnembed.views.text import printable, text_table
from nnembed.views.training import method_text, search_remark

_MOST_LINES = 128
_SHOWN_TICKS = 24


class MachineReporter(Reporter):
    """Shows the units and the stored values, and says how many states they reach."""

    def text(self, outcome: Outcome) -> str:
        return _report(outcome)

    def remark(self, outcome: Outcome) -> str:
        return search_remark(outcome)


@dataclass(frozen=True, eq=False)
class MachineExplanation(Explanation):
    """Shows the state table with each unit's sums, and a run of the network."""

    def text(self) -> str:
        return f"{_report(self.trained)}\n\n{self._parts[0]}"

    def facts(self) -> dict[str, Any]:
        return self._parts[1]

    @cached_property
    def _parts(self) -> tuple[str, dict[str, Any]]:
        return explanation(with_memory(self.trained.model), machine_of(self.trained.spec))


class MachineExplainer(Explainer):
    """Explains a network with memory by its state table."""

    def explain(self, outcome: Outcome) -> MachineExplanation:
        return MachineExplanation(outcome)


def _report(outcome: Outcome) -> str:
    spec, learned, model = outcome.spec, outcome.learned, with_memory(outcome.model)
    machine, own = machine_of(spec), behaviour_of(model)[0]
    size = f"It reaches {counted(len(own.states), 'state')}"
    if spec.problem and not outcome.mistakes:
        size += (
            f", and matches {kind_text(machine)} on all "
            f"{counted(int(machine.specified.sum()), 'transition')} of "
            f"its {counted(len(machine.states), 'state')}"
        )
    parts = [
        f"The integer model has {size_text(model)}:\n{model_text(model)}",
        memory_text(model),
        conversion_text(learned.conversion) if learned.conversion else "",
        f"{method_text(outcome)}\n{size}.",
    ]
    return "\n\n".join(filter(None, parts))


def memory_text(model: MachineModel) -> str:
    starts = ", ".join(f"{name} = {stored.start}" for name, stored in model.memory.items())
    memory = (
        f"At each tick, a name takes the value of its next(…). It starts with {starts}." if starts else ""
    )
    if aliases := [(name, each.next) for name, each in model.memory.items() if each.next != f"next({name})"]:
        memory += "".join(f" next({name}) is {unit}." for name, unit in aliases)
    return printable(memory or "Its outputs need no memory.")


def kind_text(machine: Machine) -> str:
    return f"the {'Moore' if machine.moore_outputs.all() else 'Mealy'} machine"


def explanation(model: MachineModel, machine: Machine) -> tuple[str, dict[str, Any]]:
    own, memories = behaviour_of(model)
    held: dict[int, list[int]] = {}  # by each of the spec's states, the network's that stand for it
    for state, twin in compare(machine, own).pairs:
        held.setdefault(state, []).append(twin)
    lines = list(table_lines(machine))

    def sums(state: int, condition: str) -> list[int]:
        row = [*(int(digit == "1") for digit in condition), *memories[held[state][0]]]
        return list(model.evaluate(np.array(row, np.int64))[0][0].tolist())

    units = [unit.name for unit in model.units]
    rows = [
        [
            *(machine.states[line.state], *line.condition, "|"),
            *(machine.states[line.successor] if line.successor >= 0 else "-", *line.outputs),
            *("|", *sums(line.state, line.condition)),
        ]
        for line in islice((line for line in lines if line.state in held), _MOST_LINES)
    ]
    header = ["state", *machine.inputs, "|", "next", *machine.outputs, "| sums", *units]
    codes = [
        [machine.states[state], " or ".join(own.states[twin] for twin in twins[:4])]
        for state, twins in islice(sorted(held.items()), _MOST_LINES)
    ]
    notes = [f"and {counted(len(lines) - len(rows), 'more line')}"] * (len(lines) > len(rows))
    notes += ["A dash is any value. The sums are for 0 there."] * any("-" in row for row in rows)
    parts = ["\n".join([text_table(header, rows), *notes])]
    if machine.states == own.states:
        parts.insert(
            0, printable(f"A state is the values of {', '.join(model.memory)}.") if model.memory else ""
        )
    else:
        merged = "\nStates with one code are merged: nothing that is asked tells them apart."
        is_merged = len({twins[0] for twins in held.values()}) < len(held)
        parts.insert(0, text_table(["state", f"code ({' '.join(model.memory)})"], codes) + merged * is_merged)
    content = {
        "inputs": machine.inputs,
        "outputs": machine.outputs,
        "memory": list(model.memory),
        "states": {
            machine.states[state]: [list(memories[twin]) for twin in twins] for state, twins in held.items()
        },
        "transitions": [
            {
                "state": machine.states[line.state],
                "inputs": line.condition,
                "next": machine.states[line.successor] if line.successor >= 0 else None,
                "outputs": line.outputs,
            }
            for line in lines
        ],
    }
    return _run_text(model, machine) if neurons_of(model) else "\n\n".join(filter(None, parts)), content


def _run_text(model: MachineModel, machine: Machine) -> str:
    """Neurons have too many states to list."""
    trace = MachineTrace.of(model, machine, _SHOWN_TICKS)
    rows = [
        [tick, *inputs.astype(int), "|", *memory]
        for tick, (inputs, memory) in enumerate(zip(trace.inputs, trace.memory[1:], strict=True), 1)
    ]
    header = ["tick", *model.inputs, "|", *model.memory]
    return f"A run from reset, with what each tick leaves:\n{text_table(header, rows)}"
