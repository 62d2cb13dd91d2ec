"""What a sheet works through, and which of it a worksheet asks. None of this depends on the board."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import Bits, TruthTable, row_bits
from nnembed.core.stamps import digest
from nnembed.learn.explanation import input_weights, output_unit
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.run import Run
from nnembed.marking.worksheets import AnswerKey, Blank
from nnembed.views.lab import lessons
from nnembed.views.lab.grid import NumberGrid
from nnembed.views.lab.kind_lesson import KindLesson
from nnembed.views.lab.proofs import Separability
from nnembed.views.plot.canvas import signed
from nnembed.views.rows import rows_to_show

MOST_SUM_COLUMNS = 10
_ALL_LISTED_UP_TO = 64
_SAMPLED = 32


@dataclass(frozen=True, eq=False, kw_only=True)
class Exercises:
    variant: int  # 0 for the only one
    table: TruthTable | None  # None for a data set
    rows: list[int]  # of the table, to list
    row_count: int  # of which those may be a sample
    network: Model | None  # to work the table from. None if a rule's trace is to give all the weights
    unknown: frozenset[str]  # its units whose weights are an answer
    sums: dict[tuple[int, str], Blank]  # by row and unit
    runs: Sequence[Run]
    lessons: Sequence[lessons.Lesson]
    descent: Descent | None
    descent_steps: tuple[str, NumberGrid] | None
    verdicts: Sequence[Separability]
    own: KindLesson | None = None

    @property
    def bits(self) -> Bits:
        """The inputs of the listed rows."""
        return row_bits(self.rows, len(self.table.inputs) if self.table else 0)

    def key(self) -> AnswerKey:
        grids = [*(each.trace for each in self.lessons), *(each.grid for each in self.verdicts)]
        grids += self.descent_steps[1:] if self.descent_steps else ()
        grids += [self.own.grid] if self.own else ()
        blanks = [*self.sums.values(), *(blank for grid in grids for blank in grid.blanks())]
        # The digest goes into the handout, so it is of what is given and not of the answers.
        given = (
            [(self.table.values & self.table.care).tobytes(), self.table.care.tobytes()]
            if self.table
            else [],
            [unit for unit in self.network.units if unit.name not in self.unknown] if self.network else [],
            [*(each.title for each in self.lessons), self.descent_steps and self.descent_steps[0]],
            [grid.givens() for grid in grids],
            self.own and self.own.formulas,
        )
        return AnswerKey(
            digest(repr(given).encode()),
            [*blanks, *(each.is_right for each in self.lessons)],
            [each.alternative for each in self.verdicts if each.alternative],
        )


def plan_exercises(
    table: TruthTable | None,
    runs: Sequence[Run],
    descent: Descent | None,
    verdicts: Sequence[Separability],
    network: Model | None,
    *,
    is_by_hand: bool,
    variant: int,
    is_worksheet: bool,
) -> Exercises:
    rows, row_count = _listed_rows(table) if table else ([], 0)
    unknown, sums = frozenset[str](), {}
    if table and network and is_worksheet:
        # A unit that gives an output by itself would answer the question of the smallest weights.
        alone = {
            each.output: unit.name
            for each in verdicts
            if input_weights(unit := output_unit(network, each.output), table.inputs) is not None
        }
        if is_by_hand:
            verdicts = [each for each in verdicts if each.output not in alone]
        else:
            unknown = frozenset(alone.values())
        sums = _sums(table, network, unknown, rows)
    return Exercises(
        variant=variant,
        table=table,
        rows=rows,
        row_count=row_count,
        network=network,
        unknown=unknown,
        sums=sums,
        runs=runs,
        lessons=[
            lessons.lesson(run, at, ends_with_steps=is_worksheet)
            for at, run in enumerate(runs[: lessons.MOST_LESSONS])
            if run.step_count
        ],
        descent=descent,
        descent_steps=lessons.descent_steps(descent) if descent else None,
        verdicts=verdicts,
    )


def _listed_rows(table: TruthTable) -> tuple[list[int], int]:
    listed = rows_to_show(table, _ALL_LISTED_UP_TO)
    if (count := len(listed)) > _ALL_LISTED_UP_TO:
        between = np.random.default_rng(0).choice(count - 2, _SAMPLED - 2, False) + 1
        listed = listed[np.union1d([0, count - 1], between)]
    return listed.tolist(), count


def _sums(
    table: TruthTable, network: Model, unknown: frozenset[str], rows: list[int]
) -> dict[tuple[int, str], Blank]:
    """A sum may need an unknown unit's value, which the table gives only on the rows that it cares about."""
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
