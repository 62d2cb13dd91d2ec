"""Describes what both kinds of grade book have: a row for each student, and a column for the grade."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from nnembed.marking.students import Submitter, System

_HUNDREDTH = Decimal("0.01")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_NUMBER = re.compile(r"(\d[\d.,]{0,15}?)(?:([.,٫])(\d{1,5}))?")


@dataclass(frozen=True, eq=False)
class Enrolment:
    """Holds one student's row of a grade book."""

    cells: list[str]  # The grade is written into this list.
    name: str
    id: str
    aliases: frozenset[str]  # These are the `name_key`s of the names that the student's files may have.
    is_locked: bool = False
    is_test_student: bool = False


@dataclass(frozen=True)
class BookLayout:
    """Says where a grade book has its students and its grade, and how a score is written there."""

    system: System
    enrolments: list[Enrolment]
    title: str  # This is the heading of the column that takes the grade.
    grade_column: int
    feedback_column: int | None
    grade_of: Callable[[float], str]  # This turns a score into the text of that column.
    # This gives the rows of a student whom this system has named.
    find: Callable[[Submitter], list[Enrolment]]


def name_key(name: str) -> str:
    """Returns a name without its case, accents, spaces and punctuation, for comparing with file names."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(char for char in _ACCENT.sub("", letters) if unicodedata.category(char)[0] in "LMN")


def name_words(name: str) -> set[str]:
    """Returns the `name_key` of each word in a name."""
    return set(map(name_key, re.split(r"[\s\d_-]+", name))) - {""}


def aliases(name: str, logins: Sequence[str]) -> frozenset[str]:
    """Returns the `name_key`s that a student's files may bear.

    Those are the name in either order, and each login with and without its domain.
    """
    words = name.replace(",", " ").split()
    orders = ("".join(words[at:] + words[:at]) for at in range(min(len(words), 8)))
    known = (*orders, *logins, *(login.partition("@")[0] for login in logins))
    return frozenset(filter(None, map(name_key, known)))


def number_in(cell: str) -> Decimal | None:
    """Returns the number in a cell, or None. As in Canvas, the last point or comma is the decimal mark."""
    match = _NUMBER.fullmatch(cell.strip())
    return Decimal(f"{re.sub('[.,]', '', match[1])}.{match[3] or 0}") if match else None


def points(most: str) -> Callable[[float], str]:
    """Returns a function that writes a score as points out of `most`. Only a score of 1 gets full points."""
    match, full = _NUMBER.fullmatch(most.strip()), number_in(most)
    assert match and full

    def of_score(score: float) -> str:
        earned = (full * Decimal(str(score))).quantize(_HUNDREDTH, ROUND_HALF_UP)
        if score < 1 and earned >= full:
            earned -= _HUNDREDTH
        return str(min(earned, full)).replace(".", match[2] or ".")

    return of_score
