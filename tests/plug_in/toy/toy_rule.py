"""A unit for each true row of the first output, and one that fires if any of those does."""

from nnembed.core.model import Model, Unit
from nnembed.core.problem import all_rows
from nnembed.learn.learned import Learned
from nnembed.learn.rule import Rule


def train(table, training, progress):
    rows = all_rows(len(table.inputs))[table.values[:, 0]].tolist()
    units = [
        Unit(f"row{at}", {name: 2 * bit - 1 for name, bit in zip(table.inputs, row, strict=True)}, -sum(row))
        for at, row in enumerate(rows)
    ]
    either = Unit("any", {unit.name: 1 for unit in units}, -1)
    return Learned(Model(table.inputs, (*units, either), {table.outputs[0]: "any"}))


PROVIDES = (Rule("minterms", "Minterms", (), train),)
