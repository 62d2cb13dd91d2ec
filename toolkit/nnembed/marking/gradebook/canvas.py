"""Reads the layout of Canvas's export of a grade book.

Its header starts with Student and ID, or with LastName, FirstName and ID, and is never translated. Each
assignment has a column called "Title (number)". A row on posting may follow, then one called Points Possible.
"""

import re
from collections.abc import Sequence

from nnembed.core.errors import InputError
from nnembed.marking.gradebook.layout import BookLayout, Enrolment, aliases, name_key, number_in, points
from nnembed.marking.students import Submitter

_ASSIGNMENT = re.compile(r"(?s)(.*) \((\d+)\)")
_TOTAL = re.compile(r"(Current|Final|Override) (Score|Points|Grade|Status)")
_LOGINS = ("sisuserid", "sisloginid", "integrationid")
_TEST_STUDENTS_LOGIN = re.compile(r"[0-9a-f]{40}")


def is_canvas_header(cells: Sequence[str]) -> bool:
    """Tells whether this row starts as the header of a Canvas export does."""
    keys = [name_key(cell) for cell in cells[:3]]
    return keys[:2] == ["student", "id"] or keys == ["lastname", "firstname", "id"]


def canvas_layout(rows: list[list[str]], assignment: str | None, spec_name: str) -> BookLayout:
    """Finds the students and the assignment's column in `rows`, which start with the header.

    Without `assignment`, it takes the only one, or the one called `spec_name`. Raises InputError if no single
    assignment fits, or if it has no points.
    """
    header, keys = rows[0], [name_key(cell) for cell in rows[0]]
    possible = next((row for row in rows if name_key(row[0]) == "pointspossible"), None)
    if not possible:
        raise InputError("has no row called Points Possible. Export the grade book from Canvas again.")
    column = _column(header, assignment, spec_name)
    if not number_in(possible[column]):
        raise InputError(f"gives {header[column]!r} no points. Give it some in Canvas, and export again.")

    id_column, enrolments = keys.index("id"), []
    for row in (row for row in rows[1:] if row[id_column].strip()):
        name = ", ".join(cell.strip() for cell in row[:id_column] if cell.strip())
        logins = [cell.strip() for key, cell in zip(keys, row, strict=False) if key in _LOGINS]
        is_test = any(map(_TEST_STUDENTS_LOGIN.fullmatch, logins))
        id = row[id_column].strip().removesuffix(".0")  # A script may have saved the id as a decimal.
        enrolments.append(Enrolment(row, name, id, aliases(name, logins), is_test_student=is_test))
    by_id = {enrolment.id: [enrolment] for enrolment in enrolments}

    def find(student: Submitter) -> list[Enrolment]:
        """Finds the student's row. An anonymous download has made-up ids, which must match none."""
        return [] if student.name == "anon" else by_id.get(student.id, [])

    return BookLayout("Canvas", enrolments, header[column], column, None, points(possible[column]), find)


def _column(header: Sequence[str], assignment: str | None, spec_name: str) -> int:
    """Finds the assignment that was asked for, or else the only one, or the one with the spec's name."""
    found = {
        at: match
        for at, heading in enumerate(header)
        if (match := _ASSIGNMENT.fullmatch(heading.strip())) and not _TOTAL.search(heading)
    }
    if not found:
        raise InputError("has no assignment's column. Publish the assignment in Canvas, and export again.")
    wanted = assignment or spec_name
    chosen = [at for at, match in found.items() if wanted.strip() in (match[0], match[1])]
    chosen = chosen or [
        at for at, match in found.items() if name_key(wanted) in map(name_key, match.groups())
    ]
    if not assignment and len(found) == 1:
        chosen = list(found)
    if len(chosen) == 1:
        return chosen[0]
    titles = ", ".join(repr(found[at][0]) for at in chosen or found)
    cause = f"has no assignment {assignment!r}" if assignment and not chosen else "has several assignments"
    raise InputError(f"{cause}. Give --assignment with the title or the number of one: {titles}.")
