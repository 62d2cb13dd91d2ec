"""Chooses a sheet's exercises. A worksheet gets as many as fit one lesson."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import TruthTable, row_bits
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.run import Run
from nnembed.programs.gates.explanation import input_weights, output_unit
from nnembed.views.lab import lessons, weight_questions, workload
from nnembed.views.lab.answer_key import WORKSHEET_FORMAT, Blank, Convention, WorksheetFormat
from nnembed.views.lab.exercises import MOST_SUM_COLUMNS, Exercises
from nnembed.views.lab.kind_lesson import KindLesson
from nnembed.views.lab.proofs import Separability, in_convention
from nnembed.views.plot.canvas import signed
from nnembed.views.rows import rows_to_show

_ALL_LISTED_UP_TO = 64
_SAMPLED = 32


@dataclass(frozen=True, eq=False, kw_only=True)
class Material:
    """Holds everything from which exercises can be made."""

    table: TruthTable | None
    runs: Sequence[Run]
    descent: Descent | None
    verdicts: Sequence[Separability]
    network: Model | None  # This is None if the runs give all the weights.
    own: KindLesson | None
    is_by_hand: bool  # The teacher wrote the network.
    keeps_epochs: bool  # The teacher chose the length of the traces.


def plan_exercises(material: Material, variant: int, worksheet: WorksheetFormat | None) -> Exercises:
    """Chooses the exercises. A lab sheet, like a worksheet of format 1, has as many as a page can hold."""
    table, network, descent = material.table, material.network, material.descent
    rows, row_count = _listed_rows(table) if table else ([], 0)
    verdicts, unknown, sums = material.verdicts, frozenset[str](), {}
    if table and network and worksheet and material.is_by_hand:
        verdicts = [each for each in verdicts if not _is_alone(network, each.output)]
    if worksheet == WORKSHEET_FORMAT:
        # Nobody can find the weights for a table of which the page lists only a sample.
        verdicts = [each for each in verdicts if len(rows) == row_count or not each.unit]
        verdicts = verdicts[: workload.MOST_VERDICTS]
    if table and network and worksheet:
        # A unit that gives an output by itself would answer the question of the smallest weights.
        alone = [output_unit(network, each.output) for each in verdicts if _is_alone(network, each.output)]
        unknown = frozenset(unit.name for unit in alone if worksheet == 1 or unit.activation == "step")
        sums = _sums(table, network, unknown, rows)
    planned = Exercises(
        worksheet=worksheet,
        variant=variant,
        table=table,
        rows=rows,
        row_count=row_count,
        network=network,
        convention=Convention(),
        unknown=unknown,
        asked_units={},
        sums=sums,
        runs=material.runs,
        lessons=[],
        descent=descent,
        descent_steps=None,
        verdicts=verdicts,
        own=material.own,
    )
    runs = {at: run for at, run in enumerate(material.runs[: lessons.MOST_LESSONS]) if run.step_count}
    if worksheet == WORKSHEET_FORMAT:
        return _with_traces(_with_shorter_tables(planned), runs, material.keeps_epochs)
    return replace(
        planned,
        lessons=[
            lessons.lesson(run, at, lessons.longest_trace(run), ends_with_steps=bool(worksheet))
            for at, run in runs.items()
        ],
        descent_steps=lessons.descent_steps(descent, descent.rows_in_an_epoch) if descent else None,
    )


def _with_shorter_tables(planned: Exercises) -> Exercises:
    """Keeps some rows of sums and some lines of a state table, and asks for the network's unknown units."""
    table, network, own = planned.table, planned.network, planned.own
    if own:
        width = max(sum(bool(cell.blank) for cell in own.grid.lines[0].cells), 1)
        lines = workload.spread(own.grid.lines, workload.MOST_STATE_CELLS // width)
        planned = replace(planned, own=replace(own, grid=replace(own.grid, lines=lines)))
    if table and network:
        rows = list(dict.fromkeys(row for row, _ in planned.sums))
        kept = workload.spread(rows, workload.MOST_SUMS * len(rows) // max(len(planned.sums), 1))
        return replace(
            planned,
            sums={(row, unit): blank for (row, unit), blank in planned.sums.items() if row in kept},
            asked_units={
                unit.name: weight_questions.of_network(table, network, at)
                for at, unit in enumerate(network.units)
                if unit.name in planned.unknown
            },
        )
    if table:
        examples = planned.runs[0].examples
        convention = Convention(examples.patterns.lows.input, examples.response)
        verdicts = [in_convention(each, convention) for each in planned.verdicts]
        return replace(planned, convention=convention, verdicts=verdicts)
    return planned


def _with_traces(planned: Exercises, runs: dict[int, Run], keeps_epochs: bool) -> Exercises:
    """Fills the rest of the lesson with steps of training."""
    room = workload.MOST_WORK - len(planned.key().blanks)
    if descent := planned.descent:
        count = max(room // workload.descent_step_work(descent), 1)
        if steps := lessons.descent_steps(descent, count):
            # The perceptron's attempt would be a second lesson.
            return replace(planned, descent_steps=steps)
    longest = [lessons.longest_trace(run) for run in runs.values()]
    weights = len(planned.table.inputs) + 1 if planned.table and not planned.network else 0
    counts = workload.trace_lengths(list(runs.values()), longest, room, 1 + weights, keeps_epochs)
    traced, asked = [], dict(planned.asked_units)
    for (at, run), count in zip(runs.items(), counts, strict=False):
        lesson = lessons.lesson(run, at, count, ends_with_steps=True)
        if count < len(run.examples.rows):  # The rule has not yet been shown every row.
            lesson = replace(lesson, is_right=None)
        traced.append(lesson)
        if planned.table and not planned.network:
            smallest = next(
                (each.question for each in planned.verdicts if each.output == lesson.output), None
            )
            asked[lesson.output] = weight_questions.of_lesson(
                planned.table, at, lesson, planned.convention, smallest
            )
    return replace(planned, lessons=traced, asked_units=asked)


def _is_alone(network: Model, output: str) -> bool:
    return input_weights(output_unit(network, output), network.inputs) is not None


def _listed_rows(table: TruthTable) -> tuple[list[int], int]:
    listed = rows_to_show(table, _ALL_LISTED_UP_TO)
    if (count := len(listed)) > _ALL_LISTED_UP_TO:
        between = np.random.default_rng(0).choice(count - 2, _SAMPLED - 2, False) + 1
        listed = listed[np.union1d([0, count - 1], between)]
    return listed.tolist(), count


def _sums(
    table: TruthTable, network: Model, unknown: frozenset[str], rows: list[int]
) -> dict[tuple[int, str], Blank]:
    """Makes blanks for the sums.

    A sum that needs an unknown unit is asked only where the table gives that.
    """
    needed = [at for at, output in enumerate(table.outputs) if network.outputs[output] in unknown]
    sums = network.evaluate(row_bits(rows, len(table.inputs)))[0]
    return {
        (row, unit.name): Blank(
            f"sum-{row}-{at}", f"Row {row}, the sum of {unit.name}", signed(int(line[at]))
        )
        for row, line in zip(rows, sums, strict=True)
        if table.care[row].any() and table.care[row, needed].all()
        for at, unit in enumerate(network.units[:MOST_SUM_COLUMNS])
        if unit.name not in unknown
    }
