"""A ready-made section of a lab sheet, for a kind of program that needs no HTML of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from nnembed.views.lab.answer_key import WORKSHEET_FORMAT, AnswerKey, TableQuestion, Working, WorksheetFormat
from nnembed.views.lab.grid import NumberGrid
from nnembed.views.lab.section import Givens, Page, Section
from nnembed.views.lab.sheet import PageFigure
from nnembed.views.lab.workload import spread
from nnembed.views.plot.canvas import Picture

_MOST_BLANKS = 100


@dataclass(frozen=True, kw_only=True)
class KindLesson(Section):
    """Shows a network in words, formulas and pictures, with one grid for the student to fill in."""

    package = __package__

    lead: str  # The page puts this after "A neural network of 2 units that".
    task: str = ""  # This says what the program is for.
    task_table: NumberGrid | None = None  # A table states the task where words cannot.
    words: str  # These say how the network works.
    formulas: str
    # Each pair is a term of the formulas, and the rest of its sentence.
    definitions: Sequence[tuple[str, str]] = ()
    pictures: Sequence[tuple[str, Picture]]  # Each follows its caption. A worksheet leaves them out.
    grid_title: str
    grid: NumberGrid
    grid_words: str = ""  # These tell the student how to fill the grid in.
    line_count: int = 0  # The whole table has this many lines, of which the grid may show only some.
    working: Working = field(default_factory=Working)

    def variables(self, page: Page) -> dict[str, Any]:
        """Returns the captioned pictures for the template, as "figures". A worksheet gets none."""
        shown = enumerate(() if page.edition == "worksheet" else self.pictures)
        return {"figures": [(caption, PageFigure.of(each, f"own{at}-")) for at, (caption, each) in shown]}

    def for_worksheet(self, worksheet: WorksheetFormat) -> Self:
        """Returns the lesson with its grid thinned evenly to about 100 blanks. Format 1 keeps all lines."""
        if worksheet != WORKSHEET_FORMAT:
            return self
        width = max(sum(bool(cell.blank) for cell in self.grid.lines[0].cells), 1)
        return replace(self, grid=replace(self.grid, lines=spread(self.grid.lines, _MOST_BLANKS // width)))

    def givens(self, titles: list[str | None], traces: Givens, descent: Givens) -> tuple[object, ...]:
        """Returns what the sheet's digest is made of: the training's grids, this grid and the formulas."""
        return [], [], titles, [*traces, *descent, self.grid.givens()], self.formulas

    def answer_key(self, digest: str, training: list[TableQuestion]) -> AnswerKey:
        """Returns the sheet's key, with this lesson's grid as the first table and then the training's."""
        own = TableQuestion(self.grid_title, self.grid.as_asked(), self.working)
        return AnswerKey(digest, [own, *training], [])
