"""For each output: the smallest unit that gives it, or the rows which prove that there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nnembed.core.model import Unit
from nnembed.core.problem import TruthTable
from nnembed.learn.synth.proof import inseparability_proof
from nnembed.learn.synth.single_unit import smallest_unit
from nnembed.programs.gates.views.explanation import proof_table
from nnembed.views.lab.answer_key import Convention, WeightsQuestion
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid, asked
from nnembed.views.lab.weight_questions import answer_of, weight_blanks, weights_grid
from nnembed.views.plot.canvas import labels

MOST_VERDICTS = 8


@dataclass(frozen=True)
class Separability:
    output: str
    unit: Unit | None  # the smallest that is enough
    grid: NumberGrid  # of its weights, or else of the proof
    question: WeightsQuestion | None = None  # This asks for the smallest weights, if one unit is enough.


def one_unit_verdicts(table: TruthTable) -> list[Separability]:
    return [_verdict(table, column) for column in range(len(table.outputs[:MOST_VERDICTS]))]


def _verdict(table: TruthTable, column: int) -> Separability:
    output, names = table.outputs[column], [*labels(table.inputs).values(), "bias"]
    if not (unit := smallest_unit(table, column)):
        return Separability(output, None, _proof_grid(table, column, names))
    weights, title = [unit.weights.get(name, 0) for name in table.inputs], f"Smallest unit for {output}"
    question = WeightsQuestion(
        title=title,
        blanks=weight_blanks(table, f"smallest-{column}", title, [*weights, unit.bias]),
        table=table,
        columns=[column],
        convention=Convention(),
        least_size=sum(map(abs, weights)),
    )
    return Separability(output, unit, weights_grid(question), question)


def in_convention(verdict: Separability, convention: Convention) -> Separability:
    """Restates the question in a rule's own values. The same weights are the smallest, with another bias."""
    if not (question := verdict.question):
        return verdict
    *weights, bias = answer_of(question.blanks)
    if convention.low:
        bias = 2 * bias + sum(weights) + 1  # Each sum becomes twice the old one plus 1, so none is 0.
    elif convention.response.is_strict:
        bias += 1
    answer = [*weights, bias + convention.response.firing_sum]
    blanks = weight_blanks(question.table, f"smallest-{question.columns[0]}", question.title, answer)
    question = replace(question, blanks=blanks, convention=convention)
    return replace(verdict, grid=weights_grid(question), question=question)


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
