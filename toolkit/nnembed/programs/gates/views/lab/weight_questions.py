"""Asks for the weights that a worksheet's network leaves open, and gives the key one right answer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nnembed.core.model import Model, Unit
from nnembed.core.problem import TruthTable
from nnembed.views.lab.answer_key import Blank, Convention, WeightsQuestion
from nnembed.views.lab.entries import read_answer
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid
from nnembed.views.lab.lessons import Lesson
from nnembed.views.lab.method import paper_number
from nnembed.views.plot.canvas import labels


def ask_weights(
    table: TruthTable,
    id: str,
    title: str,
    answer: Sequence[float],
    columns: list[int],
    convention: Convention,
) -> WeightsQuestion:
    """Returns a question with a blank for each weight of a unit that must give these columns of the table.

    `answer` has a weight for each input, and then any bias. The ids of the blanks start with `id`.
    """
    blanks = [
        Blank(f"{id}-{at}", f"{title}, {heading}", paper_number(number))
        for at, (heading, number) in enumerate(zip(_headings(table), answer, strict=False))
    ]
    return WeightsQuestion(title=title, blanks=blanks, table=table, columns=columns, convention=convention)


def ask_given_unit(table: TruthTable, network: Model, unit: Unit) -> WeightsQuestion:
    """Returns a question on the weights of a network's unit, which must read only the inputs.

    The key gives that unit's own weights and bias.
    """
    id, title = f"unit-{network.units.index(unit)}", f"The network's unit {unit.name}"
    answer = [*(unit.weights.get(name, 0) for name in table.inputs), unit.bias]
    columns = [column for column, name in enumerate(table.outputs) if network.outputs[name] == unit.name]
    return ask_weights(table, id, title, answer, columns, Convention())


def ask_trained_unit(
    table: TruthTable, lesson: Lesson, convention: Convention, smallest: WeightsQuestion | None
) -> WeightsQuestion:
    """Returns a question on the weights of the unit that a lesson's trace trains.

    The key gives the trace's last weights or, if those get rows wrong, the answer to `smallest`.
    """
    column, has_bias = table.outputs.index(lesson.output), lesson.run.examples.has_bias
    last = [cell.blank for cell in lesson.trace.lines[-1].cells if cell.blank]
    last = last[-1:] if lesson.is_wide else last[-len(table.inputs) - has_bias :]
    ask = partial(ask_weights, table, f"unit-{column}", f"The network's unit {lesson.output}")
    question = ask(answer_of(last), [column], convention)
    if smallest and has_bias and question.wrong_count(np.array(answer_of(last))):
        question = ask(answer_of(smallest.blanks), [column], convention)
    return replace(question, trained=[blank.id for blank in last])


def answer_of(blanks: Iterable[Blank]) -> list[float]:
    """Returns all the numbers that the key gives for these blanks, as one list."""
    return [number for blank in blanks for number in read_answer(blank.answer).tolist()]


def weights_grid(question: WeightsQuestion) -> NumberGrid:
    """Lays the question out as a grid of one line, with a blank for each weight and for any bias."""
    return NumberGrid(
        list(map(GridCell, _headings(question.table)[: len(question.blanks)])),
        [GridLine([GridCell(blank.answer, blank=blank) for blank in question.blanks])],
    )


def _headings(table: TruthTable) -> list[str]:
    return [*(f"w({name})" for name in labels(table.inputs).values()), "bias"]
