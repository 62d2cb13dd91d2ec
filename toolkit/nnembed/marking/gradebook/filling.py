"""Puts each student's best mark into the grade book, and names everyone who needs the teacher's eye."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from nnembed.core.errors import InputError
from nnembed.core.wording import within_a_cell
from nnembed.marking.class_marks import Marked
from nnembed.marking.gradebook.layout import BookLayout, Enrolment, name_key, number_in
from nnembed.marking.gradebook.matching import match_rows
from nnembed.marking.gradebook.reading import Gradebook
from nnembed.marking.mark import Mark

# A spreadsheet would start a formula at these signs. In much of the world it splits lines at semicolons.
_FORMULA = re.compile(r'(?:^|(?<=;))[\s"=+\-@＝＋－＠]+')
_KEPT = "These students keep the grade that was there. To replace one, empty its cell and run this again"
_LOCKED = "These students were left out, since Moodle says that their grades cannot be changed"
_UNJUDGED = "These students have no grade, since their work could not be judged here. Mark it yourself"
_UNREADABLE = "These students got the lowest grade, since their files hold no answer that can be read"
_ABSENT = "These students have no grade, since nothing of theirs was found"
_FOR_A_GROUP = (
    "These students handed in under another name, perhaps a group's. "
    "Give the other members their grades yourself"
)


class Filled(NamedTuple):
    """Holds the path of the grade book's copy, if one was saved, and what the teacher is to be told."""

    path: Path | None = None
    notes: Sequence[str] = ()
    problems: Sequence[str] = ()


def fill_in(book: Gradebook, marked: Sequence[Marked]) -> Filled:
    """Enters each student's best score, saves a copy of the grade book, and returns its path with remarks.

    A grade that is already there, or that is locked, is kept. Work that matches no single row is a problem.
    """
    layout, problems = book.layout, []
    marks, unmatched = match_rows(layout, marked)
    remarks: dict[str, list[str]] = defaultdict(list)
    count, namesakes = 0, Counter(enrolment.name for enrolment in layout.enrolments)
    for enrolment in layout.enrolments:
        name = enrolment.name if namesakes[enrolment.name] == 1 else f"{enrolment.name} ({enrolment.id})"
        before = enrolment.cells[layout.grade_column].strip()
        if remark := _enter(layout, enrolment, [mark for _, mark in marks[enrolment]]):
            remarks[remark[0]].append(f"{name}{remark[1]}")
        count += before != enrolment.cells[layout.grade_column].strip()
        students = {each.student for each, _ in marks[enrolment] if each.student.system == "Canvas"}
        for student in (each for each in students if name_key(each.name) not in enrolment.aliases):
            remarks[_FOR_A_GROUP].append(f"{name} ({student.name})")

    notes = [f"{remark}: {'; '.join(names)}." for remark, names in remarks.items()]
    if not book.encoding.startswith("utf-8"):
        notes.append(
            f"Like {book.path}, the copy is not in UTF-8. Save it as CSV UTF-8 before you import it."
        )
    if unmatched:
        problems.append(
            f"these match no single row of {book.path}, so enter them yourself: {_listed(unmatched)}."
        )
    try:
        copy = book.save_copy()
    except InputError as error:
        return Filled(None, notes, [*problems, f"the grade book was not saved: {error}"])
    done = f"Wrote {copy}, with {count} of {len(layout.enrolments)} grades filled in under {layout.title!r}."
    return Filled(copy, [*notes, f"{done} Import it into {layout.system}."], problems)


def _enter(layout: BookLayout, enrolment: Enrolment, marks: Sequence[Mark]) -> tuple[str, str] | None:
    """Fills in one row if that is safe. Returns any remark for the teacher, and a detail for the name."""
    earlier = enrolment.cells[layout.grade_column].strip()
    if not marks:
        return None if earlier or enrolment.is_test_student else (_ABSENT, "")
    best = _best(marks)
    if best.score is None:
        return None if earlier else (_UNJUDGED, "")
    grade = layout.grade_of(best.score)
    if earlier:
        is_same = earlier == grade or (
            number_in(grade) is not None and number_in(earlier) == number_in(grade)
        )
        return None if is_same else (_KEPT, f" (has {earlier}, earned {grade})")
    if enrolment.is_locked:
        return _LOCKED, f" (earned {grade})"
    enrolment.cells[layout.grade_column] = grade
    if layout.feedback_column is not None:
        written, reason = enrolment.cells[layout.feedback_column], _as_html(best.reason)
        if reason not in written:
            enrolment.cells[layout.feedback_column] = f"{written} {reason}" if written.strip() else reason
    return (_UNREADABLE, "") if best.result == "error" else None


def _best(marks: Iterable[Mark]) -> Mark:
    """Returns the best mark. Work with no score ranks just below a pass, since it may beat any other."""
    return max(
        marks, key=lambda mark: (mark.passed, mark.score is None, mark.score or 0, mark.result == "fail")
    )


def _listed(marks: Sequence[Mark]) -> str:
    by_student = defaultdict(list)
    for mark in marks:
        by_student[mark.student].append(mark)
    scores = {student: _best(own).score for student, own in by_student.items()}
    return "; ".join(
        f"{student} ({'no score' if score is None else f'score {score:g}'})"
        for student, score in scores.items()
    )


def _as_html(reason: str) -> str:
    """Escapes a reason as HTML for Moodle. Signs that would start a spreadsheet's formula are escaped too."""
    text = html.escape("".join(filter(str.isprintable, " ".join(reason.split()))), quote=False)
    text = _FORMULA.sub(lambda run: re.sub(r"\S", lambda sign: f"&#{ord(sign[0])};", run[0]), text)
    return within_a_cell(text)
