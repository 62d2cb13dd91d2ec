"""Marks a whole class, gives each mark its student and its score, and drops the files that are only notes."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache

from msgspec import structs

from nnembed.core.errors import InputError
from nnembed.core.options import Training
from nnembed.core.spec import Spec
from nnembed.formats.reading import read_spec
from nnembed.kits.capabilities import Judge
from nnembed.learn.learning import train_spec
from nnembed.learn.rule import RULES
from nnembed.marking.mark import Mark, score_of, unjudged
from nnembed.marking.pool import mark_all
from nnembed.marking.reasons import error_mark
from nnembed.marking.students import display_names
from nnembed.marking.submissions import ClassFiles, Submission, signed
from nnembed.marking.task import SpecError
from nnembed.marking.worksheets import SavedWorksheet, mark_worksheet, saved_worksheet
from nnembed.views.lab.course import Course

_MOST_JOBS = 8
_MOST_NAMES = 100  # A note lists at most this many files that were passed over.
_NOT_MARKED = unjudged("The file was not marked, since the run was stopped.")

Marked = tuple[Submission, Mark]


def mark_class(
    files: ClassFiles, spec: Spec, jobs: int | None, progress: Callable[[int, int], None] | None
) -> tuple[list[Marked], list[str], list[str]]:
    """Returns each submission with its mark, then notes for the teacher, and then the run's own problems.

    It marks `jobs` at a time, by default one for each core up to 8. It tells `progress` how many are done,
    and how many there are. After Ctrl-C it still returns, with an error for each that was not marked.
    """
    sheets = [None if each.refusal else saved_worksheet(each) for each in files.submissions]
    found = signed(files.submissions, [sheet.name if sheet else "" for sheet in sheets])
    outcomes: dict[int, Mark] = {}
    problems = []
    with suppress(KeyboardInterrupt), closing(_judged(found, sheets, spec, jobs)) as judged:
        for at, mark in judged:
            outcomes[at] = mark
            if progress:
                progress(len(outcomes), len(found))
        if not all(sheets) and (judge := Judge.find(spec)):
            fewest = _fewest_units(judge, outcomes.values())
            outcomes = {at: structs.replace(mark, fewest_units=fewest) for at, mark in outcomes.items()}
    if left := len(found) - len(outcomes):
        problems.append(f"the run was stopped, with {left:,} of {len(found):,} submissions not marked.")
    return *students_marks(found, outcomes, files.passed_over), problems


def students_marks(
    found: Sequence[Submission], outcomes: Mapping[int, Mark], passed_over: Counter[str]
) -> tuple[list[Marked], list[str]]:
    """Returns each submission with its mark, student and score, and a note on the files that were dropped.

    Files that are only notes, and unread sources beside work that was judged, are dropped. `outcomes` is
    indexed like `found`. A submission that it lacks gets an error, as the run was stopped.
    """
    pairs = [(each, outcomes.get(at, _NOT_MARKED)) for at, each in enumerate(found)]
    answered = {each.student for each, mark in pairs if not (each.may_be_a_note and mark.result == "error")}
    judged = {each.student for each, mark in pairs if mark.result != "error"}
    kept, skipped = [], Counter(passed_over)
    for each, mark in pairs:
        is_unreadable = mark.result == "error" and mark.score == 0
        is_a_note = is_unreadable and (each.is_stray or (each.may_be_a_note and each.student in answered))
        if is_a_note or (each.is_a_source and each.student in judged):
            skipped[each.main.path.name] += 1
        else:
            kept.append((each, mark))
    names = display_names(each.student for each, _ in kept)
    marked = [
        (each, structs.replace(mark, submission=each.name, student=names[each.student], score=score_of(mark)))
        for each, mark in kept
    ]
    return marked, [_passed_over(skipped)] if skipped else []


def _judged(
    found: Sequence[Submission], sheets: Sequence[SavedWorksheet | None], spec: Spec, jobs: int | None
) -> Generator[tuple[int, Mark]]:
    """Yields the index of each submission with its mark, as soon as that is ready."""
    key_of = cache(Course.of(spec).answer_key)
    waiting = {}
    for at, (each, sheet) in enumerate(zip(found, sheets, strict=True)):
        if each.refusal:
            yield at, error_mark(each.refusal, spec)
        elif sheet:
            yield at, mark_worksheet(sheet, key_of)
        else:
            waiting[at] = each
    if waiting:
        try:
            yield from mark_all(waiting, spec, jobs or min(os.cpu_count() or 1, _MOST_JOBS))
        except SpecError as error:
            raise InputError(str(error), spec.name) from None


def _fewest_units(judge: Judge, marks: Iterable[Mark]) -> int | None:
    """Returns the size of the smallest right network that is known.

    That may be a student's, the teacher's own, or one that the search finds within the teacher's limits.
    """
    spec = judge.spec
    counts = [mark.units for mark in marks if mark.passed and mark.units]
    limits = {name: value for name, value in spec.training.chosen.items() if name in RULES["exact"].settings}
    limited = Training().changed(**limits)
    with suppress(InputError):  # The table may be too large for the search.
        exact = replace(spec, problem=judge.problem(), model=None, conversion=(), training=limited)
        counts.append(len(train_spec(read_spec(exact)).model.units))
    if spec.model and not train_spec(spec).wrong_rows:
        counts.append(len(spec.model.units))
    return min(counts, default=None)


def _passed_over(counts: Counter[str]) -> str:
    names = [name if count == 1 else f"{name} ({count} times)" for name, count in counts.most_common()]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES:] = [f"and {len(names) - _MOST_NAMES:,} more"]
    return f"These files hold no answer that nnembed reads, and were passed over: {', '.join(names)}."
