"""Marks a class's work against the teacher's spec."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Unpack

from nnembed.api.read import read
from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.kits.capabilities import Judge
from nnembed.marking.class_marks import mark_class
from nnembed.marking.gradebook.filling import Filled, fill_in
from nnembed.marking.gradebook.reading import open_gradebook
from nnembed.marking.mark import Mark
from nnembed.marking.report import MARKS
from nnembed.marking.submissions import find_submissions
from nnembed.views.lab.course import Course
from nnembed.views.report.file import Paths, as_paths, open_reports, save_reports


@dataclass(frozen=True)
class Marks:
    """What `grade` returns: a mark for each submission. It is true only if `passed` is."""

    submissions: tuple[Mark, ...]
    problems: tuple[str, ...] = ()  # These concern the whole run, such as a report that could not be saved.
    notes: tuple[str, ...] = ()
    gradebook: Path | None = None  # This is the copy that was filled in.

    @property
    def passed(self) -> bool:
        """Whether there are submissions, all of them passed, and the run itself had no problem."""
        return bool(self.submissions) and not self.problems and all(self.submissions)

    def __bool__(self) -> bool:
        return self.passed


def grade(
    spec: SpecSource,
    submissions: Paths,
    *,
    reports: Paths = (),
    new_report: bool = False,
    gradebook: str | PathLike[str] | None = None,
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
    if not Judge.find(wanted):  # Only its worksheet can be marked, so it must have one.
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
    class_files = find_submissions(as_paths(submissions), own_files)
    marked, notes, problems = mark_class(class_files, wanted, jobs, progress)
    marks = tuple(mark for _, mark in marked)
    saved, unsaved = save_reports(files, marks)
    filled = fill_in(book, marked) if book else Filled()
    notes += [*saved, *filled.notes]
    return Marks(marks, (*problems, *unsaved, *filled.problems), tuple(notes), filled.path)
