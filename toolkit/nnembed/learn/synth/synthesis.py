"""A search's result, in the form that the rest of nnembed uses."""

from itertools import count

import msgspec

from nnembed.core.model import Model, Unit
from nnembed.core.options import Training
from nnembed.core.problem import TruthTable, all_rows
from nnembed.learn.synth.network import Design


class Synthesis(msgspec.Struct, frozen=True):
    model: Model
    proved_minimal: bool  # no network within the same limits has fewer units
    interrupted: bool = False  # by Ctrl-C, in this run or in the one that stored the result


def named_model(design: Design, table: TruthTable) -> Model:
    """Units are numbered in order: h1 if hidden, u2 if an output comes from it."""
    taken = {name.casefold() for name in (*table.inputs, *table.outputs)}
    names = dict(enumerate(table.inputs))
    numbers = count(1)
    for unit in design.gates:
        letter = "u" if unit in design.outputs else "h"
        names[unit] = next(name for number in numbers if (name := f"{letter}{number}") not in taken)
    units = tuple(
        Unit(
            names[unit], {name: gate.weights[s] for s, name in names.items() if s in gate.weights}, gate.bias
        )
        for unit, gate in design.gates.items()
    )
    outputs = {output: names[unit] for output, unit in zip(table.outputs, design.outputs, strict=True)}
    return Model(table.inputs, units, outputs)


def is_sound(model: Model, table: TruthTable, training: Training) -> bool:
    """Whether the model is right on every row, and within the user's limits."""
    return (
        (model.inputs, tuple(model.outputs), model.label) == (table.inputs, table.outputs, None)
        and is_within_limits(model, training)
        and not table.wrong(model.answers(all_rows(len(table.inputs)))).any()
    )


def is_within_limits(model: Model, training: Training) -> bool:
    weights = [unit.weights.values() for unit in model.units]
    fan_in = max(map(len, weights), default=0)
    largest = max((abs(weight) for each in weights for weight in each), default=0)
    return bool(fan_in <= (training.max_fan_in or fan_in) and largest <= (training.max_weight or largest))
