"""What a sheet works through, and which of it a worksheet asks. None of this depends on the board."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nnembed.core.stamps import digest
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.run import Run
from nnembed.views.lab import workload
from nnembed.views.lab.answer_key import WORKSHEET_FORMAT, AnswerKey, TableQuestion, WorksheetFormat
from nnembed.views.lab.grid import NumberGrid
from nnembed.views.lab.lessons import MOST_LESSONS, Lesson, descent_steps, lesson_of, longest_trace
from nnembed.views.lab.section import Section
from nnembed.views.lab.working import descent_working, trace_working


@dataclass(frozen=True, eq=False)
class Exercises:
    """Holds the exercises of one variant: the kind's own section, and the steps of training that it shows."""

    worksheet: WorksheetFormat | None  # A plain lab sheet has None.
    variant: int  # Variants count from 1, and a sheet without variants has 0.
    section: Section
    runs: Sequence[Run]
    descent: Descent | None
    lessons: Sequence[Lesson] = ()  # Each traces one of the runs.
    descent_steps: tuple[str, NumberGrid] | None = None  # The descent's first steps follow their title.

    def with_training(self, has_chosen_epochs: bool) -> "Exercises":
        """Returns the exercises with as many steps of training as a student can work in the time left.

        A lab sheet, like a worksheet of format 1, has as many as a page can hold. A rule's traces are not
        shortened if the teacher has chosen its epochs.
        """
        descent = self.descent
        runs = {at: run for at, run in enumerate(self.runs[:MOST_LESSONS]) if run.step_count}
        if self.worksheet != WORKSHEET_FORMAT:
            whole = [lesson_of(run, at, longest_trace(run), bool(self.worksheet)) for at, run in runs.items()]
            steps = descent_steps(descent, descent.rows_in_an_epoch) if descent else None
            return replace(self, lessons=whole, descent_steps=steps)

        room = workload.MOST_WORK - len(self.key().blanks)
        if descent and (steps := descent_steps(descent, max(room // workload.descent_step_work(descent), 1))):
            return replace(self, descent_steps=steps)  # Tracing a one-unit rule too would take twice as long.
        closing, keeps_epochs = 1 + self.section.blanks_per_trace, has_chosen_epochs and not descent
        counts = workload.trace_lengths(list(runs.values()), room, closing, keeps_epochs)
        lessons = []
        for (at, run), count in zip(runs.items(), counts, strict=False):
            lesson = lesson_of(run, at, count, ends_with_steps=True)
            # Nobody is asked whether every row is right before the rule has been shown every row.
            lessons.append(replace(lesson, is_right=None) if count < len(run.examples.rows) else lesson)
        return replace(self, lessons=lessons, section=self.section.with_traces(lessons))

    def digest(self) -> str:
        """Returns a hash of what the sheet gives the student, which identifies these exercises.

        It goes into the handout, so no answer is part of it. Saved worksheets carry it: whatever changes it
        needs a new format of worksheet.
        """
        steps = self.descent_steps
        givens = self.section.givens(
            titles=[*(each.title for each in self.lessons), steps[0] if steps else None],
            traces=[each.trace.givens() for each in self.lessons],
            descent=[steps[1].givens()] if steps else [],
        )
        return digest(repr(givens).encode())

    def key(self) -> AnswerKey:
        """Returns every question that these exercises ask, with its answer."""
        training = list(map(self._trace_question, self.lessons))
        if self.descent and self.descent_steps:
            grid = self.descent_steps[1]
            working = descent_working(self.descent, grid.ids)
            training.insert(0, TableQuestion("Backpropagation", grid.as_asked(), working))
        return self.section.answer_key(self.digest(), training)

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
