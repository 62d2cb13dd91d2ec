"""Marks a class's work against the teacher's spec."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Unpack

from msgspec import structs

from nnembed.api.read import read
from nnembed.api.train import train
from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.core.options import Options, Training
from nnembed.core.spec import Spec, SpecSource
from nnembed.kits.capabilities import Judge
from nnembed.learn.rule import RULES
from nnembed.marking.class_marks import students_marks
from nnembed.marking.gradebook.filling import Filled, fill_in
from nnembed.marking.gradebook.reading import open_gradebook
from nnembed.marking.mark import Mark
from nnembed.marking.pool import mark_all
from nnembed.marking.reasons import error_mark
from nnembed.marking.report import MARKS
from nnembed.marking.submissions import Submission, find_submissions, signed
from nnembed.marking.worksheets import SavedWorksheet, mark_worksheet, saved_worksheet
from nnembed.views.lab.course import Course
from nnembed.views.report.file import Paths, as_paths, open_reports, save_reports

_MOST_JOBS = 8


@dataclass(frozen=True)
class Marks:
    """The outcome of one run. It is true only if every submission passed."""

    submissions: tuple[Mark, ...]
    problems: tuple[str, ...] = ()  # of the run as a whole, such as a report that could not be saved
    notes: tuple[str, ...] = ()
    gradebook: Path | None = None  # This is the copy that was filled in.

    @property
    def passed(self) -> bool:
        return bool(self.submissions) and not self.problems and all(self.submissions)

    def __bool__(self) -> bool:
        return self.passed


def grade(
    spec: SpecSource,
    submissions: Paths,
    *,
    reports: Paths = (),
    new_report: bool = False,
    gradebook: str | os.PathLike[str] | None = None,
    assignment: str | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[Options],
) -> Marks:
    """Judges each submission in these files, folders or zips against `spec`, and never against its own.

    Whatever is wrong with a submission is its result, not an error. Firmware runs on the spec's board or,
    with none, on one that it fits. `progress` is told how many are done, and how many there are. After
    Ctrl-C, the marks so far are saved and returned.

    `gradebook` is Canvas's export of a grade book, or Moodle's grading worksheet. A copy of it is filled in.
    If it has several assignments, `assignment` gives the title or the number of one.
    """
    wanted = read(spec, **options)
    if not (judge := Judge.find(wanted)):  # Only its worksheet can be marked, so it must have one.
        Course.of(wanted).check_worksheet()
    if wanted.board:
        find_board(wanted.board)
    if jobs is not None and jobs < 1:
        raise InputError("jobs must be 1 or more.")
    if assignment and not gradebook:
        raise InputError("--assignment names a column of a grade book. Give that with --gradebook.")
    book = open_gradebook(Path(gradebook), assignment, wanted.name) if gradebook else None
    files = open_reports(reports, wanted.name, new_report, MARKS)
    own_files = [Path(wanted.name), *(file.path for file in files), *(book.files() if book else ())]
    found, passed_over = find_submissions(as_paths(submissions), own_files)

    sheets = [None if each.refusal else saved_worksheet(each) for each in found]
    found = signed(found, [sheet.name if sheet else "" for sheet in sheets])
    outcomes: dict[int, Mark] = {}
    fewest, problems = None, []
    with suppress(KeyboardInterrupt), closing(_judged(found, sheets, wanted, jobs)) as judged:
        for at, mark in judged:
            outcomes[at] = mark
            if progress:
                progress(len(outcomes), len(found))
        if judge and not all(sheets):
            fewest = _fewest_units(judge, outcomes.values())
    if left := len(found) - len(outcomes):
        problems.append(f"the run was stopped, with {left:,} of {len(found):,} submissions not marked.")

    marked, notes = students_marks(found, outcomes, passed_over)
    marks = [structs.replace(mark, fewest_units=fewest) for _, mark in marked]
    saved, unsaved = save_reports(files, marks)
    filled = fill_in(book, marked) if book else Filled()
    return Marks(
        tuple(marks),
        (*problems, *unsaved, *filled.problems),
        (*notes, *saved, *filled.notes),
        filled.path,
    )


def _judged(
    found: Sequence[Submission], sheets: Sequence[SavedWorksheet | None], spec: Spec, jobs: int | None
) -> Generator[tuple[int, Mark]]:
    """Yields each mark, with the index of its submission."""
    key_of = cache(Course.of(spec).answer_key)
    waiting = []
    for at, (each, sheet) in enumerate(zip(found, sheets, strict=True)):
        if each.refusal:
            yield at, error_mark(each.name, each.refusal, spec)
        elif sheet:
            yield at, mark_worksheet(each.name, sheet, key_of)
        else:
            waiting.append(at)
    if waiting:
        jobs = jobs or min(os.cpu_count() or 1, _MOST_JOBS)
        with closing(mark_all([found[at] for at in waiting], spec, jobs)) as marks:
            yield from ((waiting[at], mark) for at, mark in marks)


def _fewest_units(judge: Judge, marks: Iterable[Mark]) -> int | None:
    """By the search, within the teacher's limits, or in a network of the teacher's own or of a student's."""
    spec = judge.spec
    counts = [mark.units for mark in marks if mark.passed and mark.units]
    limits = {name: value for name, value in spec.training.chosen.items() if name in RULES["exact"].settings}
    with suppress(InputError):  # the table is too much for the search
        exact = replace(
            spec,
            problem=judge.problem(),
            model=None,
            conversion=(),
            training=Training(**limits),
        )
        counts.append(len(train(exact).model.units))
    if spec.model and not train(spec).wrong_rows:
        counts.append(len(spec.model.units))
    return min(counts, default=None)
