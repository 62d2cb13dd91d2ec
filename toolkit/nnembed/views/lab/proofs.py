"""For each output: the smallest unit that gives it, or the rows which prove that there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nnembed.core.model import Unit
from nnembed.core.problem import TruthTable, all_rows
from nnembed.learn.synth.proof import inseparability_proof
from nnembed.learn.synth.single_unit import smallest_unit
from nnembed.marking.worksheets import Alternative
from nnembed.views.explanation import proof_table
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid, asked
from nnembed.views.plot.canvas import labels, signed

MOST_VERDICTS = 8


@dataclass(frozen=True)
class Separability:
    output: str
    unit: Unit | None  # the smallest that is enough
    grid: NumberGrid  # of its weights, or else of the proof
    alternative: Alternative | None = None  # other weights may be just as small


def one_unit_verdicts(table: TruthTable) -> list[Separability]:
    return [_verdict(table, column) for column in range(len(table.outputs[:MOST_VERDICTS]))]


def _verdict(table: TruthTable, column: int) -> Separability:
    output, names = table.outputs[column], [*labels(table.inputs).values(), "bias"]
    if not (unit := smallest_unit(table, column)):
        return Separability(output, None, _proof_grid(table, column, names))
    weights = [*(unit.weights.get(name, 0) for name in table.inputs), unit.bias]
    header, ids = (
        [*(f"w({name})" for name in names[:-1]), "bias"],
        [f"smallest-{column}-{at}" for at in range(len(names))],
    )
    cells = [
        asked(signed(weight), id, f"Smallest unit for {output}, {heading}")
        for weight, id, heading in zip(weights, ids, header, strict=True)
    ]
    accepts = partial(_is_as_small, table, column, sum(map(abs, weights[:-1])))
    return Separability(
        output, unit, NumberGrid(list(map(GridCell, header)), [GridLine(cells)]), Alternative(ids, accepts)
    )


def _is_as_small(table: TruthTable, column: int, size: int, weights: Sequence[float]) -> bool:
    fires = all_rows(len(table.inputs)) @ np.array(weights[:-1]) + weights[-1] >= 0
    is_right = not table.only([column]).wrong(fires[:, None]).any()
    return is_right and all(weight % 1 == 0 for weight in weights) and sum(map(abs, weights[:-1])) == size


def _proof_grid(table: TruthTable, column: int, names: Sequence[str]) -> NumberGrid:
    proof, lines = inseparability_proof(table, column), []
    assert proof
    for at, (title, *numbers) in enumerate(proof_table(table, proof)[1]):
        is_total, place = str(title).startswith("total"), f"Proof for {table.outputs[column]}, {title}"
        cells = [
            asked(str(number), f"proof-{column}-{at}-{index}", f"{place}, {name}")
            if is_total
            else GridCell(str(number))
            for index, (name, number) in enumerate(zip(names, numbers, strict=True))
        ]
        lines.append(
            GridLine([GridCell(str(title), "words"), *cells], {"class": "total" if is_total else None})
        )
    return NumberGrid(list(map(GridCell, ["", *names])), lines)
