"""Asks a student for the sums of a given network's units, on rows of its truth table."""

from nnembed.core.model import Model
from nnembed.core.problem import TruthTable, row_bits
from nnembed.views.lab.answer_key import Blank, TableQuestion, Working
from nnembed.views.lab.working import unit_derivation
from nnembed.views.lab.workload import spread
from nnembed.views.plot.canvas import signed

Sums = dict[int, dict[str, Blank]]  # Each row's number leads to its blanks, by the names of their units.

MOST_SUM_COLUMNS = 10
_MOST_ASKED = 48


def sum_blanks(table: TruthTable, network: Model, unknown: frozenset[str], rows: list[int]) -> Sums:
    """Returns, by row and unit name, a blank for the sum of each of the first ten units on these rows.

    An `unknown` unit has no blanks. A row is asked only if the table specifies it, and gives the output of
    every such unit.
    """
    needed = [at for at, output in enumerate(table.outputs) if network.outputs[output] in unknown]
    names = {
        at: unit.name for at, unit in enumerate(network.units[:MOST_SUM_COLUMNS]) if unit.name not in unknown
    }
    sums = network.evaluate(row_bits(rows, len(table.inputs)))[0].tolist()
    return {
        row: {
            name: Blank(f"sum-{row}-{at}", f"Row {row}, the sum of {name}", signed(line[at]))
            for at, name in names.items()
        }
        for row, line in zip(rows, sums, strict=True)
        if names and table.care[row].any() and table.care[row, needed].all()
    }


def fewer_sums(sums: Sums) -> Sums:
    """Returns the blanks of evenly spread rows, at most 48 in all, which a student can work in one lesson."""
    width = max(map(len, sums.values()), default=1)
    return dict(spread(list(sums.items()), _MOST_ASKED // width))


def sums_question(network: Model, sums: Sums) -> TableQuestion:
    """Returns the table of sums to mark, with how each sum follows from the student's earlier ones."""
    lines, derivations, units = list[list[Blank | str]](), {}, {unit.name: unit for unit in network.units}
    for row, blanks in sums.items():
        bits = row_bits([row], len(network.inputs))[0].astype(int).tolist()
        ids = {name: blank.id for name, blank in blanks.items()}
        lines.append([*map(str, bits), *blanks.values()])
        for name, id in ids.items():
            derivations[id] = [unit_derivation(network, bits, units[name], ids, holds_sums=True)]
    return TableQuestion("The sums", lines, Working(derivations))
