"""Marks a class's work against the teacher's spec."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Unpack

from msgspec import structs

from nnembed.api.course import Course
from nnembed.api.read import read
from nnembed.api.train import train
from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.core.options import Options, Training
from nnembed.core.registry import KINDS, RULES
from nnembed.core.spec import Spec, SpecSource
from nnembed.marking.mark import Mark
from nnembed.marking.pool import mark_all
from nnembed.marking.submissions import Submission, find_submissions
from nnembed.marking.worksheets import mark_worksheet, saved_worksheet
from nnembed.views.report.file import Paths, as_paths, open_reports, save_reports
from nnembed.views.report.marks import MARKS

_MOST_JOBS = 8


@dataclass(frozen=True)
class Marks:
    """The outcome of one run. It is true only if every submission passed."""

    submissions: tuple[Mark, ...]
    problems: tuple[str, ...] = ()  # of the run as a whole, such as a report that could not be saved
    notes: tuple[str, ...] = ()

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
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[Options],
) -> Marks:
    """Judges each submission in these files, folders or zips against `spec`, and never against its own.

    Whatever is wrong with a submission is its result, not an error. Firmware runs on the spec's board or,
    with none, on one that it fits. `progress` is told how many are done, and how many there are.
    """
    wanted = read(spec, **options)
    if not ((kind := KINDS[wanted.kind_name]).has_buttons or wanted.training.rule):
        raise InputError(
            f"{wanted.name} is {kind.title}, and only logic, or a rule's worksheet, can be marked."
        )
    if wanted.board:
        find_board(wanted.board)
    if jobs is not None and jobs < 1:
        raise InputError("jobs must be 1 or more.")
    files = open_reports(reports, wanted.name, new_report, MARKS)
    found = find_submissions(as_paths(submissions), [Path(wanted.name), *(file.path for file in files)])

    sheets, course = [saved_worksheet(each) for each in found], Course(wanted)
    key_of = cache(course.answer_key)
    others = [each for each, sheet in zip(found, sheets, strict=True) if not sheet]
    outcomes = []
    with closing(mark_all(others, wanted, jobs or min(os.cpu_count() or 1, _MOST_JOBS))) as judged:
        for each, sheet in zip(found, sheets, strict=True):
            outcomes.append(mark_worksheet(each.name, sheet, key_of) if sheet else next(judged))
            if progress:
                progress(len(outcomes), len(found))
    marks, notes = _without_notes(found, outcomes)
    fewest = _fewest_units(wanted, marks) if others and kind.has_buttons else None
    marks = [structs.replace(mark, fewest_units=fewest) for mark in marks]
    saved, problems = save_reports(files, marks)
    return Marks(tuple(marks), tuple(problems), (*notes, *saved))


def _without_notes(found: Sequence[Submission], marks: Sequence[Mark]) -> tuple[list[Mark], list[str]]:
    """A text file that cannot be read as an answer, and lies beside one, is a student's note."""
    doubtful = [
        each.may_be_a_note and mark.result == "error" for each, mark in zip(found, marks, strict=True)
    ]
    answered = {each.folder for each, is_doubtful in zip(found, doubtful, strict=True) if not is_doubtful}
    kept, notes = [], []
    for each, mark, is_doubtful in zip(found, marks, doubtful, strict=True):
        if is_doubtful and each.folder in answered:
            notes.append(f"Passed over {each.name}, which lies beside an answer and is none itself.")
        else:
            kept.append(mark)
    return kept, notes


def _fewest_units(spec: Spec, marks: Iterable[Mark]) -> int | None:
    """By the search, within the teacher's limits, or in a network of the teacher's own or of a student's."""
    counts = [mark.units for mark in marks if mark.passed and mark.units]
    limits = {name: value for name, value in spec.training.chosen.items() if name in RULES["exact"].settings}
    with suppress(InputError):  # the table is too much for the search
        exact = replace(
            spec,
            problem=KINDS[spec.kind_name].problem_of(spec),
            model=None,
            conversion=(),
            training=Training(**limits),
        )
        counts.append(len(train(exact).model.units))
    if spec.model and not train(spec).wrong_rows:
        counts.append(len(spec.model.units))
    return min(counts, default=None)
