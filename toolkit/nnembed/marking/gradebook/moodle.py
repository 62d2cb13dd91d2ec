"""Reads the layout of Moodle's grading worksheet for one assignment.

Its headings are in the teacher's language, so its columns are told by their order, which is fixed: the
identifier, the name unless marking is blind, further fields, the status, perhaps the group, the grade, the
maximum or the scale, whether the grade can be changed, two dates of change, and perhaps the feedback.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from nnembed.core.errors import InputError
from nnembed.marking.gradebook.layout import (
    BookLayout,
    Enrolment,
    aliases,
    name_key,
    name_words,
    number_in,
    points,
)
from nnembed.marking.students import Submitter

_IDENTIFIER = re.compile(r"(\D{2,40})(\d+)")  # An identifier looks like "Participant 12".
_DATE = re.compile(r"-|(?=.*\d{4}).{0,60}\d[:.h]\d\d.{0,30}")
_LOGIN = re.compile(r"\S+@\S+|\S*\d{4}\S*")  # A login is an address or an id number.
_NO = {"no", "nein", "non", "nao", "nee", "nej", "nei", "nie", "ne", "ei", "нет", "いいえ", "否"}


def is_moodle_row(cells: Sequence[str]) -> bool:
    """Tells whether this is a student's row of a Moodle worksheet, which starts like "Participant 12"."""
    return len(cells) > 3 and bool(_IDENTIFIER.fullmatch(cells[0].strip()))


def moodle_layout(rows: list[list[str]]) -> BookLayout:
    """Finds the students and the columns for the grade and the feedback. `rows` start with the header.

    Raises InputError if no grade stands beside a maximum or a scale.
    """
    header, students = rows[0], [row for row in rows[1:] if is_moodle_row(row)]
    columns = [[cell.strip() for cell in column] for column in zip(*students, strict=False)]
    grade_column, grade_of = _grade_column(columns)
    enrolments, by_id = [], {}
    by_group: dict[str, list[Enrolment]] = defaultdict(list)
    for row in students:
        identifier, name = row[0].strip(), row[1].strip() if grade_column > 2 else ""
        fields = [cell.strip() for cell in row[2:grade_column]]
        is_locked = not _NO.isdisjoint(map(name_key, row[grade_column + 2 : grade_column + 4]))
        known_as = aliases(name, [field for field in fields if _LOGIN.fullmatch(field)])
        enrolment = Enrolment(row, name or identifier, identifier, known_as, is_locked)
        enrolments.append(enrolment)
        by_id[re.sub(r"\D", "", identifier)] = enrolment
        for group in set(map(_as_in_a_folder, fields[-2:])):  # A marker's column may follow the group's.
            by_group[group].append(enrolment)

    def find(student: Submitter) -> list[Enrolment]:
        """Finds a student's or a group's rows. A group's number may by chance be a participant's too."""
        numbered, key = by_id.get(student.id), name_key(student.name)
        if numbered and key in numbered.aliases:
            return [numbered]
        if student.name in by_group:  # Punctuation alone may tell groups apart, as in "1.1" and "11".
            return by_group[student.name]
        if groups := [members for group, members in by_group.items() if key and name_key(group) == key]:
            return groups[0] if len(groups) == 1 else []
        if not numbered:
            return []
        # A blind download calls everyone Participant, and older ones put the group before the name.
        words, own = name_words(student.name), name_words(numbered.name)
        is_alike = own <= words or words <= own | name_words(numbered.id)
        return [numbered] if words and is_alike else []

    feedback_column = _feedback_column(header, columns, grade_column)
    return BookLayout(
        "Moodle", enrolments, header[grade_column], grade_column, feedback_column, grade_of, find
    )


def _grade_column(columns: list[list[str]]) -> tuple[int, Callable[[float], str]]:
    """Finds the grade's column, which comes before the last one with a single maximum or scale.

    Most rows decide, since a teacher may have typed a word into some.
    """
    for at in range(len(columns) - 2, 0, -1):
        ((most, count),) = Counter(columns[at + 1]).most_common(1)
        scale = [step.strip() for step in most.splitlines()]
        grades = sum(not cell or cell in scale or number_in(cell) is not None for cell in columns[at])
        if 2 * min(count, grades) > len(columns[at]):
            if number_in(most):
                return at, points(most)
            if len(scale) > 1:
                return at, _steps(scale)
    raise InputError(
        "has no grade beside a maximum or a scale. Give the assignment a maximum grade in Moodle, and "
        "download the grading worksheet again."
    )


def _steps(scale: list[str]) -> Callable[[float], str]:
    """Returns a function from a score to a step of the scale. Only a pass reaches the highest step."""
    return lambda score: scale[int(score * (len(scale) - 1))]


def _feedback_column(header: Sequence[str], columns: list[list[str]], grade_column: int) -> int | None:
    """Finds the feedback's column. It follows the dates, which have headings like "Last modified (grade)"."""
    dates = [
        at
        for at in range(grade_column + 2, len(columns))
        if header[at].strip().endswith((")", "）")) or all(map(_DATE.fullmatch, columns[at]))
    ]
    keys = [name_key(heading) for heading in header]
    if "feedbackcomments" in keys:
        return keys.index("feedbackcomments")
    return dates[-1] + 1 if dates and dates[-1] + 1 < len(keys) and keys[dates[-1] + 1] else None


def _as_in_a_folder(group: str) -> str:
    """Spells a group's name as a download does, which drops the signs that a file's name cannot hold."""
    return " ".join(re.sub(r"""[&<>"`|':\\/]""", "", group).replace("_", " ").split())
