"""The one way in which a kind of program adds its own part to a lab sheet."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

from nnembed.learn.one_unit.run import Run
from nnembed.views.lab.answer_key import AnswerKey, TableQuestion, WorksheetFormat
from nnembed.views.lab.lessons import Lesson
from nnembed.views.lab.sheet import Edition, LabSheet

Givens = list[list[list[str]]]  # Each item is what `NumberGrid.givens` returns for one grid.


class Page(NamedTuple):
    """Tells a section which page it is to be shown on."""

    sheet: LabSheet
    edition: Edition
    variant: int  # Variants count from 1, and a sheet without variants has 0.
    runs: Sequence[Run]  # These are the runs of any one-unit rule, on this variant.


class Section(ABC):
    """Shows a kind's network on a lab sheet, and holds the questions that only this kind asks.

    `KindLesson` is a ready-made one. Any other has a templates/section.html, which extends page.html.
    """

    package: ClassVar[str]  # The section's templates/ folder lies in this package.
    scripts: ClassVar[tuple[str, ...]] = ()  # The page includes these .js files from that folder.
    animates_wiring: ClassVar[bool] = False  # The scripts work the buttons and LEDs of the wiring drawing.
    has_bit_inputs: ClassVar[bool] = True  # A rule's rows are plotted as corners, and not as measurements.

    @abstractmethod
    def variables(self, page: Page) -> dict[str, Any]:
        """Returns what section.html reads on one page, besides the section itself and page.html's variables.

        The scripts get the entry "script_data" as `data.network`.
        """

    @property
    def hides_code(self) -> bool:
        """Whether a worksheet must leave a trained kit's code out, because it would give answers away."""
        return True

    @property
    def blanks_per_trace(self) -> int:
        """The number of blanks that `with_traces` adds for each trace. The plan leaves room for them."""
        return 0

    def for_worksheet(self, worksheet: WorksheetFormat) -> Self:
        """Returns the section with the questions that a worksheet of this format asks."""
        return self

    def with_traces(self, lessons: Sequence[Lesson]) -> Self:
        """Returns the section with any further questions about these lessons' tables of training steps."""
        return self

    def givens(self, titles: list[str | None], traces: Givens, descent: Givens) -> tuple[object, ...]:
        """Returns all that the sheet gives the student, which is hashed to identify its exercises.

        Saved worksheets fix the five parts: the problem, the given units, titles, grids and formulas.
        """
        return [], [], titles, traces + descent, None

    def answer_key(self, digest: str, training: list[TableQuestion]) -> AnswerKey:
        """Returns the sheet's key: the section's own questions, and the training's, in the page's order."""
        return AnswerKey(digest, training, [])
