"""Describes a network with memory, and its state table, as text."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.wording import counted
from nnembed.kits.link.typed import digits
from nnembed.learn.learning import Outcome
from nnembed.programs.machine.behaviour import (
    behaviour_of,
    compare,
    listing_of,
    machine_of,
    too_many_text,
    with_memory,
)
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
        learned, model, machine = outcome.learned, with_memory(outcome.model), self.spec.problem
        if listing := listing_of(model):
            size = f"It reaches {counted(len(listing[0].states), 'state')}"
        else:
            size = f"Since {too_many_text(model)}, a kit is checked on seeded runs"
        if isinstance(machine, Machine) and not outcome.mistakes:
            transitions = counted(int(machine.specified.sum()), "transition")
            size += (
                f", and matches the {'Moore' if machine.moore_outputs.all() else 'Mealy'} machine on every "
                f"transition.\nThat machine has {counted(len(machine.states), 'state')} and {transitions}"
            )
        parts = [
            f"The integer model has {size_text(model)}:\n{model_text(model)}",
            memory_text(model),
            conversion_text(learned.conversion) if learned.conversion else "",
            f"{method_text(outcome)}\n{size}.",
        ]
        return "\n\n".join(filter(None, parts))

    def remark(self, outcome: Outcome) -> str:
        """Says whether the search proved the network minimal, or returns "" if no search made it."""
        return search_remark(outcome)


@dataclass(frozen=True, eq=False)
class MachineExplanation(Explanation):
    """Shows the state table with each unit's sums or, for spiking neurons, a run of the network."""

    model: MachineModel
    machine: Machine

    def text(self) -> str:
        details = _run_text(self.model, self.machine) if neurons_of(self.model) else self._tables_text()
        return f"{MachineReporter(self.trained.spec).text(self.trained)}\n\n{details}"

    def facts(self) -> dict[str, Any]:
        """Returns what `explain --json` prints: the signals, memory, states' codes and transitions."""
        machine, memories = self.machine, self._behaviour[1]
        return {
            "inputs": machine.inputs,
            "outputs": machine.outputs,
            "memory": list(self.model.memory),
            "states": {
                machine.states[state]: [list(memories[code]) for code in codes]
                for state, codes in self._codes.items()
            },
            "transitions": [
                {
                    "state": machine.states[line.state],
                    "inputs": line.condition,
                    "next": machine.states[line.successor] if line.successor >= 0 else None,
                    "outputs": line.outputs,
                }
                for line in table_lines(machine)
            ],
        }

    @cached_property
    def _behaviour(self) -> tuple[Machine, list[bytes]]:
        return behaviour_of(self.model)

    @cached_property
    def _codes(self) -> dict[int, list[int]]:
        """The states of the network that stand for each state of the spec."""
        codes: dict[int, list[int]] = {}
        for state, code in compare(self.machine, self._behaviour[0]).pairs:
            codes.setdefault(state, []).append(code)
        return codes

    def _tables_text(self) -> str:
        machine, lines = self.machine, list(table_lines(self.machine))
        rows = []
        for line in islice((line for line in lines if line.state in self._codes), _MOST_LINES):
            stored = self._behaviour[1][self._codes[line.state][0]]
            sums, _ = self.model.evaluate(np.array([*(d == "1" for d in line.condition), *stored], np.int64))
            rows.append([*line.cells(machine, "|"), "|", *sums[0].tolist()])
        units = (unit.name for unit in self.model.units)
        table = text_table(["state", *machine.inputs, "|", "next", *machine.outputs, "| sums", *units], rows)
        if len(lines) > len(rows):
            table += f"\nand {counted(len(lines) - len(rows), 'more line')}"
        if any("-" in row for row in rows):
            table += "\nA dash is any value. The sums are for 0 there."
        return "\n\n".join(filter(None, [self._codes_text(), table]))

    def _codes_text(self) -> str:
        names, own_names, memory = self.machine.states, self._behaviour[0].states, self.model.memory
        if names == own_names:
            return printable(f"A state is the values of {', '.join(memory)}.") if memory else ""
        rows = [
            [names[state], " or ".join(own_names[code] for code in codes[:4])]
            for state, codes in islice(sorted(self._codes.items()), _MOST_LINES)
        ]
        table = text_table(["state", f"code ({' '.join(memory)})"], rows)
        if len({codes[0] for codes in self._codes.values()}) < len(self._codes):
            table += "\nStates with one code are merged: nothing that is asked tells them apart."
        return table


@dataclass(frozen=True, eq=False)
class RunExplanation(Explanation):
    """Shows a run of a network whose states are too many to list."""

    model: MachineModel

    def text(self) -> str:
        return f"{MachineReporter(self.trained.spec).text(self.trained)}\n\n{_run_text(self.model, None)}"

    def facts(self) -> dict[str, Any]:
        """Returns what `explain --json` prints. A run from reset stands in for the states and transitions."""
        trace = MachineTrace.of(self.model, None, _SHOWN_TICKS)
        steps = zip(trace.inputs, trace.before, trace.memory[1:].tolist(), strict=True)
        return {
            "inputs": self.model.inputs,
            "outputs": tuple(self.model.outputs),
            "memory": list(self.model.memory),
            "states": None,
            "transitions": None,
            "run": [
                {"inputs": digits(row), "outputs": digits(shown), "next": to} for row, shown, to in steps
            ],
        }


class MachineExplainer(Explainer):
    """Explains a network with memory by its state table or, if that is too large, by a run."""

    def explain(self, outcome: Outcome) -> Explanation:
        model, machine = with_memory(outcome.model), machine_of(self.spec)
        return MachineExplanation(outcome, model, machine) if machine else RunExplanation(outcome, model)


def memory_text(model: MachineModel) -> str:
    """Says how the stored values start and how a tick changes them, or that there are none."""
    starts = ", ".join(f"{name} = {stored.start}" for name, stored in model.memory.items())
    if not starts:
        return "Its outputs need no memory."
    text = f"At each tick, a name takes the value of its next(…). It starts with {starts}."
    for name, stored in model.memory.items():
        if stored.next != f"next({name})":
            text += f" next({name}) is {stored.next}."
    return printable(text)


def _run_text(model: MachineModel, machine: Machine | None) -> str:
    """Lists a run from reset, which says more than a table of very many states would."""
    trace = MachineTrace.of(model, machine, _SHOWN_TICKS)
    rows = [
        [tick, *inputs.astype(int), "|", *memory]
        for tick, (inputs, memory) in enumerate(zip(trace.inputs, trace.memory[1:], strict=True), 1)
    ]
    header = ["tick", *model.inputs, "|", *model.memory]
    return f"A run from reset, with what each tick leaves:\n{text_table(header, rows)}"
