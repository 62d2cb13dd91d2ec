"""What a sheet works through, and which of it a worksheet asks. None of this depends on the board."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from nnembed.core.model import Model
from nnembed.core.problem import Bits, TruthTable, row_bits
from nnembed.core.stamps import digest
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.run import Run
from nnembed.views.lab.answer_key import (
    AnswerKey,
    Blank,
    Convention,
    TableQuestion,
    WeightsQuestion,
    Working,
    WorksheetFormat,
)
from nnembed.views.lab.grid import NumberGrid
from nnembed.views.lab.kind_lesson import KindLesson
from nnembed.views.lab.lessons import Lesson
from nnembed.views.lab.proofs import Separability
from nnembed.views.lab.working import descent_working, trace_working, unit_derivation

MOST_SUM_COLUMNS = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class Exercises:
    worksheet: WorksheetFormat | None  # A plain lab sheet has None.
    variant: int  # 0 for the only one
    table: TruthTable | None  # None for a data set
    rows: list[int]  # of the table, to list
    row_count: int  # of which those may be a sample
    network: Model | None  # to work the table from. None if a rule's trace is to give all the weights
    convention: Convention  # The units whose weights are asked for follow this convention.
    unknown: frozenset[str]  # The weights of these units are an answer.
    asked_units: dict[str, WeightsQuestion]  # These units are drawn with question marks.
    sums: dict[tuple[int, str], Blank]  # by row and unit
    runs: Sequence[Run]
    lessons: Sequence[Lesson]
    descent: Descent | None
    descent_steps: tuple[str, NumberGrid] | None
    verdicts: Sequence[Separability]
    own: KindLesson | None

    @property
    def bits(self) -> Bits:
        """The inputs of the listed rows."""
        return row_bits(self.rows, len(self.table.inputs) if self.table else 0)

    @cached_property
    def digest(self) -> str:
        """Hashes what the sheet gives. The hash goes into the handout, so no answer is part of it.

        Saved worksheets carry it: whatever changes it needs a new format of worksheet.
        """
        grids = [*(each.trace for each in self.lessons), *(each.grid for each in self.verdicts)]
        grids += self.descent_steps[1:] if self.descent_steps else ()
        grids += [self.own.grid] if self.own else ()
        given = (
            [(self.table.values & self.table.care).tobytes(), self.table.care.tobytes()]
            if self.table
            else [],
            [unit for unit in self.network.units if unit.name not in self.unknown] if self.network else [],
            [*(each.title for each in self.lessons), self.descent_steps and self.descent_steps[0]],
            [grid.givens() for grid in grids],
            self.own and self.own.formulas,
        )
        return digest(repr(given).encode())

    def key(self) -> AnswerKey:
        tables = [self._sums_question()]
        if own := self.own:
            tables.append(TableQuestion(own.grid_title, own.grid.as_asked(), own.working))
        if self.descent and self.descent_steps:
            grid = self.descent_steps[1]
            working = descent_working(self.descent, grid.ids)
            tables.append(TableQuestion("Backpropagation", grid.as_asked(), working))
        tables += map(self._trace_question, self.lessons)
        tables += (
            TableQuestion(f"Proof for {each.output}", each.grid.as_asked())
            for each in self.verdicts
            if not each.question
        )
        smallest = [each.question for each in self.verdicts if each.question]
        return AnswerKey(self.digest, tables, [*self.asked_units.values(), *smallest])

    def _trace_question(self, lesson: Lesson) -> TableQuestion:
        closing = lesson.is_right
        # A page of format 1 said that a unit gives 0 unless it fires, whatever the rule's values were.
        working = trace_working(
            lesson.run, lesson.trace.ids, closing.id if closing else None, allows_zero=self.worksheet == 1
        )
        lines = lesson.trace.as_asked()
        if closing:
            lines.append([closing])
        return TableQuestion(f"Learning {lesson.output}", lines, working)

    def _sums_question(self) -> TableQuestion:
        lines, derivations, network = list[list[Blank | str]](), {}, self.network
        for row, bits in zip(self.rows, self.bits.astype(int).tolist(), strict=True):
            blanks = {name: blank for (at, name), blank in self.sums.items() if at == row}
            cells = {name: blank.id for name, blank in blanks.items()}
            if blanks:
                lines.append([*map(str, bits), *blanks.values()])
            for unit in network.units if network else ():
                if network and unit.name in cells:
                    derivations[cells[unit.name]] = [
                        unit_derivation(network, bits, unit, cells, holds_sums=True)
                    ]
        return TableQuestion("The sums", lines, Working(derivations))
