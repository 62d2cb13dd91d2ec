"""Finds the smallest unit that gives each output, or the rows which prove that there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnembed.core.model import Unit
from nnembed.core.problem import TruthTable
from nnembed.learn.synth.proof import inseparability_proof
from nnembed.learn.synth.single_unit import smallest_unit
from nnembed.programs.gates.explanation import as_bipolar
from nnembed.programs.gates.views.explanation import proof_lines
from nnembed.programs.gates.views.lab.weight_questions import answer_of, ask_weights, weights_grid
from nnembed.views.lab.answer_key import Convention, WeightsQuestion
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid, asked
from nnembed.views.plot.canvas import labels

_MOST_VERDICTS = 8


@dataclass(frozen=True)
class Separability:
    """Says whether one unit is enough for an output, and holds the exercise that shows it."""

    output: str
    unit: Unit | None  # The smallest unit that gives the output is None if one unit is not enough.
    grid: NumberGrid  # The grid holds that unit's weights, or else the proof.
    question: WeightsQuestion | None = None  # This asks for the smallest weights, if one unit is enough.


def one_unit_verdicts(table: TruthTable) -> list[Separability]:
    """Decides, for each of the table's first eight outputs, whether one unit is enough."""
    return [_verdict(table, column) for column in range(len(table.outputs[:_MOST_VERDICTS]))]


def in_convention(verdict: Separability, convention: Convention) -> Separability:
    """Returns the verdict with its question on the smallest unit restated for a rule's values and threshold.

    Only the answer's bias changes. A verdict that has no such question is returned as it is.
    """
    if not (question := verdict.question):
        return verdict
    answer = np.array(answer_of(question.blanks))
    if convention.low:
        answer = as_bipolar(answer)
    elif convention.response.is_strict:
        answer[-1] += 1
    answer[-1] += convention.response.firing_sum
    question = _ask_smallest(question.table, question.columns[0], answer.tolist(), convention)
    return replace(verdict, grid=weights_grid(question), question=question)


def _verdict(table: TruthTable, column: int) -> Separability:
    if not (unit := smallest_unit(table, column)):
        return Separability(table.outputs[column], None, _proof_grid(table, column))
    answer = [*(unit.weights.get(name, 0) for name in table.inputs), unit.bias]
    question = _ask_smallest(table, column, answer, Convention())
    return Separability(table.outputs[column], unit, weights_grid(question), question)


def _ask_smallest(
    table: TruthTable, column: int, answer: Sequence[float], convention: Convention
) -> WeightsQuestion:
    title = f"Smallest unit for {table.outputs[column]}"
    question = ask_weights(table, f"smallest-{column}", title, answer, [column], convention)
    return replace(question, least_size=round(sum(map(abs, answer[:-1]))))


def _proof_grid(table: TruthTable, column: int) -> NumberGrid:
    proof, names, lines = inseparability_proof(table, column), [*labels(table.inputs).values(), "bias"], []
    assert proof
    for at, (title, *numbers) in enumerate(proof_lines(table, proof)):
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
