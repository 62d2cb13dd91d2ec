"""Turns a search's result into a model, and checks that model against the table and the limits."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from nnembed.core.model import Model, Unit
from nnembed.core.options import Training
from nnembed.core.problem import TruthTable, all_rows
from nnembed.learn.learned import Learned
from nnembed.learn.synth.network import Design


@dataclass(frozen=True)
class Synthesis(Learned):
    """The result of the search for the smallest network."""

    proved_minimal: bool  # If true, no network within the same limits has fewer units.
    interrupted: bool = False  # Ctrl-C stopped the search, in this run or in the one that stored the result.

    def record(self) -> dict[str, Any]:
        """Returns the rule's name and whether the network is proved minimal, for the model file."""
        return {"rule": "exact", "proved_minimal": self.proved_minimal}


def named_model(design: Design, table: TruthTable) -> Model:
    """Turns a design into a model. Its units are numbered in order, as in h1 if hidden and u2 if not."""
    taken = {name.casefold() for name in (*table.inputs, *table.outputs)}
    names, numbers, units = dict(enumerate(table.inputs)), count(1), []
    for unit, gate in design.gates.items():
        weights = {name: gate.weights[source] for source, name in names.items() if source in gate.weights}
        letter = "u" if unit in design.outputs else "h"
        names[unit] = next(name for number in numbers if (name := f"{letter}{number}") not in taken)
        units.append(Unit(names[unit], weights, gate.bias))
    outputs = {output: names[unit] for output, unit in zip(table.outputs, design.outputs, strict=True)}
    return Model(table.inputs, tuple(units), outputs)


def is_sound(model: Model, table: TruthTable, training: Training) -> bool:
    """Tells whether the model has the table's signals, is right on every row, and keeps within the limits."""
    return (
        (model.inputs, tuple(model.outputs)) == (table.inputs, table.outputs)
        and is_within_limits(model, training)
        and not table.wrong(model.answers(all_rows(len(table.inputs)))).any()
    )


def is_within_limits(model: Model, training: Training) -> bool:
    """Tells whether every unit keeps within --max-fan-in and --max-weight."""
    fan_in, largest = max((len(unit.weights) for unit in model.units), default=0), model.largest_weight
    return bool(fan_in <= (training.max_fan_in or fan_in) and largest <= (training.max_weight or largest))
