"""Tables for the search's tests, and checks on its answers that share no code with it."""

from collections import Counter
from functools import cache
from itertools import permutations

import numpy as np

from nnembed.core.problem import TruthTable


def table_of(values, care=None):
    values = np.array(values, bool).reshape(len(values), -1)
    care = np.ones_like(values) if care is None else np.array(care, bool).reshape(values.shape)
    inputs = tuple(f"x{at}" for at in range(len(values).bit_length() - 1))
    return TruthTable(inputs, tuple(f"y{at}" for at in range(values.shape[1])), values & care, care)


def numbered_table(number, input_count):
    """Bit r of the number is the output in row r."""
    return table_of([number >> row & 1 for row in range(2**input_count)])


def random_table(seed, input_count, output_count, cared=1.0):
    generator, shape = np.random.default_rng(seed), (2**input_count, output_count)
    return table_of(generator.random(shape) < 0.5, generator.random(shape) < cared)


@cache
def four_input_classes():
    """One table's number, and the count of tables, for each class under swapping and inverting signals."""
    numbers = np.arange(2**16)
    least = numbers.copy()
    for order in permutations(range(4)):
        moved = [sum((row >> at & 1) << to for at, to in enumerate(order)) for row in range(16)]
        for inverted in range(16):
            image = sum((numbers >> row & 1) << (moved[row] ^ inverted) for row in range(16))
            least = np.minimum(least, np.minimum(image, image ^ 0xFFFF))
    return Counter(least.tolist())


def computes(units, outputs, table):
    """Whether the units give the table. `outputs` names the unit of each column."""
    rows, width = np.arange(len(table.values)), len(table.inputs)
    values = {name: rows >> (width - 1 - at) & 1 for at, name in enumerate(table.inputs)}
    for unit in units:
        total = sum((weight * values[name] for name, weight in unit.weights.items()), 0 * rows) + unit.bias
        values[unit.name] = (total >= 0).astype(int)
    answers = np.column_stack([values[name] for name in outputs])
    return bool((answers == table.values)[table.care].all())


def proves(proof, table, output=0):
    true, false = proof
    totals = [[sum(row >> at & 1 for row in rows) for at in range(len(table.inputs))] for rows in proof]
    return (
        len(true) == len(false) > 0
        and all(table.care[row, output] and table.values[row, output] for row in true)
        and all(table.care[row, output] and not table.values[row, output] for row in false)
        and totals[0] == totals[1]
    )
