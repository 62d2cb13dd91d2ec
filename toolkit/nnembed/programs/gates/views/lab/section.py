"""A truth table's section of a lab sheet: the live network, its sums, and whether one unit is enough."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from nnembed.core.model import Model
from nnembed.core.problem import TruthTable
from nnembed.programs.gates.explanation import input_weights, output_unit
from nnembed.programs.gates.views.explanation import PROOF_NOTE
from nnembed.programs.gates.views.lab.network import as_built, as_traced
from nnembed.programs.gates.views.lab.proofs import Separability, in_convention
from nnembed.programs.gates.views.lab.sums import Sums, fewer_sums, sum_blanks, sums_question
from nnembed.programs.gates.views.lab.weight_questions import ask_given_unit, ask_trained_unit, weights_grid
from nnembed.views.lab.answer_key import (
    WORKSHEET_FORMAT,
    AnswerKey,
    Convention,
    TableQuestion,
    WeightsQuestion,
    WorksheetFormat,
)
from nnembed.views.lab.lessons import Lesson
from nnembed.views.lab.section import Givens, Page, Section

_MOST_ASKED_VERDICTS = 2


@dataclass(frozen=True, eq=False)
class GateSection(Section):
    """Shows a network whose weights can be typed. It asks for sums, for weights and for proofs."""

    package, scripts, animates_wiring = __package__, ("network", "kit"), True

    table: TruthTable
    rows: list[int]  # The page lists these rows of the table.
    row_count: int  # The listed rows may be only a sample of this many.
    network: Model | None  # The student works the table from it. It is None if traces give all the weights.
    is_by_hand: bool  # The teacher wrote the network.
    convention: Convention  # The units whose weights are asked for follow this convention.
    verdicts: Sequence[Separability]
    unknown: frozenset[str] = frozenset()  # The weights of these units of the network are an answer.
    asked_units: dict[str, WeightsQuestion] = field(default_factory=dict)  # They are drawn with "?".
    sums: Sums = field(default_factory=dict)

    def variables(self, page: Page) -> dict[str, Any]:
        """Returns what one page's template needs: the network, its figure, its table and its script's data.

        On a worksheet, the answers are taken out of the network.
        """
        is_lab_sheet = page.edition == "lab sheet"
        model = self.network
        if is_lab_sheet:
            model = page.sheet.build.model if page.sheet.is_trained else None
        if model:
            live = as_built(self.table, model)
        else:
            live = as_traced(self.table, page.runs, self.asked_units, is_lab_sheet)
        if page.edition == "worksheet":
            live = live.without_answers(self.asked_units)
        # Drawing is slow, so variants share a picture, into which the page's script writes their weights.
        drawn = live.without_numbers() if page.variant and not model else live
        return {
            "live": live,
            "figure": page.sheet.network_figure(drawn.picture, key=repr(drawn.units)),
            "truth": live.grid(self.rows, self.sums),
            "script_data": live.script_data(self.rows) | {"showsBias": not is_lab_sheet},
            "weights_grid": weights_grid,
            "PROOF_NOTE": PROOF_NOTE,
        }

    @property
    def hides_code(self) -> bool:
        return bool(self.unknown or not self.network)

    @property
    def blanks_per_trace(self) -> int:
        return 0 if self.network else len(self.table.inputs) + 1

    def for_worksheet(self, worksheet: WorksheetFormat) -> Self:
        """Returns a copy of the section with the sums, weights and proofs chosen that a worksheet asks for.

        The present format asks for what fits one lesson, and format 1 for all that a page can hold.
        """
        table, network, verdicts = self.table, self.network, self.verdicts
        is_short = worksheet == WORKSHEET_FORMAT
        if network and self.is_by_hand:
            verdicts = [each for each in verdicts if not _is_alone(network, each.output)]
        if is_short:
            # Nobody can find the weights for a table of which the page lists only a sample.
            verdicts = [each for each in verdicts if len(self.rows) == self.row_count or not each.unit]
            verdicts = [in_convention(each, self.convention) for each in verdicts[:_MOST_ASKED_VERDICTS]]
        if not network:
            return replace(self, verdicts=verdicts)

        # A unit that gives an output by itself would answer the question of the smallest weights.
        alone = [output_unit(network, each.output) for each in verdicts if _is_alone(network, each.output)]
        unknown = frozenset(unit.name for unit in alone if not is_short or unit.activation == "step")
        sums, asked = sum_blanks(table, network, unknown, self.rows), {}
        if is_short:
            sums = fewer_sums(sums)
            asked = {u.name: ask_given_unit(table, network, u) for u in network.units if u.name in unknown}
        return replace(self, verdicts=verdicts, unknown=unknown, asked_units=asked, sums=sums)

    def with_traces(self, lessons: Sequence[Lesson]) -> Self:
        """Returns a copy of the section that also asks for the weights that each lesson's trace trains.

        A section that gives a network is returned as it is.
        """
        if self.network:
            return self
        smallest = {each.output: each.question for each in self.verdicts}
        asked = {
            each.output: ask_trained_unit(self.table, each, self.convention, smallest.get(each.output))
            for each in lessons
        }
        return replace(self, asked_units=asked)

    def givens(self, titles: list[str | None], traces: Givens, descent: Givens) -> tuple[object, ...]:
        """Returns what the sheet gives a student, such as its table and units, to be hashed as its digest."""
        problem = [(self.table.values & self.table.care).tobytes(), self.table.care.tobytes()]
        units = [unit for unit in self.network.units if unit.name not in self.unknown] if self.network else []
        proofs = [each.grid.givens() for each in self.verdicts]
        return problem, units, titles, traces + proofs + descent, None

    def answer_key(self, digest: str, training: list[TableQuestion]) -> AnswerKey:
        sums = [sums_question(self.network, self.sums)] if self.network else []
        proofs = [
            TableQuestion(f"Proof for {each.output}", each.grid.as_asked())
            for each in self.verdicts
            if not each.question
        ]
        smallest = [each.question for each in self.verdicts if each.question]
        return AnswerKey(digest, sums + training + proofs, [*self.asked_units.values(), *smallest])


def _is_alone(network: Model, output: str) -> bool:
    """Tells whether the output's unit reads only the inputs."""
    return input_weights(output_unit(network, output), network.inputs) is not None
