"""Asks for the weights that a worksheet's network leaves open, and gives the key one right answer."""

from collections.abc import Iterable, Sequence

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import TruthTable
from nnembed.views.lab.answer_key import Blank, Convention, WeightsQuestion
from nnembed.views.lab.entries import read_answer
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid
from nnembed.views.lab.lessons import Lesson
from nnembed.views.lab.method import paper_number
from nnembed.views.plot.canvas import labels


def of_network(table: TruthTable, network: Model, at: int) -> WeightsQuestion:
    """Asks for a unit of the network that reads only the inputs."""
    unit = network.units[at]
    title, answer = f"The network's unit {unit.name}", [unit.weights.get(name, 0) for name in table.inputs]
    return WeightsQuestion(
        title=title,
        blanks=weight_blanks(table, f"unit-{at}", title, [*answer, unit.bias]),
        table=table,
        columns=[column for column, name in enumerate(table.outputs) if network.outputs[name] == unit.name],
        convention=Convention(),
    )


def of_lesson(
    table: TruthTable, column: int, lesson: Lesson, convention: Convention, smallest: WeightsQuestion | None
) -> WeightsQuestion:
    """Asks for the unit that a trace trains. The key has the trace's last weights, if none do better."""
    size = len(table.inputs) + lesson.run.examples.has_bias
    last = [cell.blank for cell in lesson.trace.lines[-1].cells if cell.blank]
    last = last[-1:] if lesson.is_wide else last[-size:]
    title = f"The network's unit {lesson.output}"

    def with_answer(cells: Sequence[Blank]) -> WeightsQuestion:
        return WeightsQuestion(
            title=title,
            blanks=weight_blanks(table, f"unit-{column}", title, answer_of(cells)),
            table=table,
            columns=[column],
            convention=convention,
            trained=[blank.id for blank in last],
        )

    question = with_answer(last)
    if smallest and lesson.run.examples.has_bias and question.wrong_count(np.array(answer_of(last))):
        return with_answer(smallest.blanks)
    return question


def answer_of(blanks: Iterable[Blank]) -> list[float]:
    return [number for blank in blanks for number in read_answer(blank.answer).tolist()]


def weight_blanks(table: TruthTable, prefix: str, title: str, answer: Sequence[float]) -> list[Blank]:
    return [
        Blank(f"{prefix}-{at}", f"{title}, {heading}", paper_number(number))
        for at, (heading, number) in enumerate(zip(_headings(table), answer, strict=False))
    ]


def weights_grid(question: WeightsQuestion) -> NumberGrid:
    return NumberGrid(
        list(map(GridCell, _headings(question.table)[: len(question.blanks)])),
        [GridLine([GridCell(blank.answer, blank=blank) for blank in question.blanks])],
    )


def _headings(table: TruthTable) -> list[str]:
    return [*(f"w({name})" for name in labels(table.inputs).values()), "bias"]
