"""Finds the grade book's row for each submission. Work that could be either of two students' gets none."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from nnembed.marking.class_marks import Marked
from nnembed.marking.gradebook.layout import BookLayout, Enrolment, name_key, name_words
from nnembed.marking.mark import Mark
from nnembed.marking.students import without_version
from nnembed.marking.submissions import Submission


def match_rows(
    layout: BookLayout, marked: Sequence[Marked]
) -> tuple[dict[Enrolment, list[Marked]], list[Mark]]:
    """Returns the marked submissions of each student's row, and the marks that match no single row."""
    roster = _Roster(layout.enrolments)
    with_own_work = {row for each, _ in marked if len(rows := roster.owners(each)) == 1 for row in rows}
    marks, unmatched = defaultdict(list), []
    for submission, mark in marked:
        if submission.student.system == layout.system:
            found = layout.find(submission.student)
        else:
            owners = roster.owners(submission)
            rows = owners | roster.in_file_name(submission)
            # A file with a classmate's name in an unknown folder must not replace that classmate's own mark.
            is_clear = len(rows) == 1 and (owners or rows.isdisjoint(with_own_work))
            found = list(rows) if is_clear else []
        for enrolment in found:
            marks[enrolment].append((submission, mark))
        if not found:
            unmatched.append(mark)
    return marks, unmatched


class _Roster:
    """Looks students up by the names of files and folders."""

    def __init__(self, enrolments: Sequence[Enrolment]) -> None:
        self._by_alias: dict[str, set[Enrolment]] = defaultdict(set)
        for enrolment in enrolments:
            for alias in enrolment.aliases:
                self._by_alias[alias].add(enrolment)
        # One student's login, such as "ann", may be the first name of another.
        for enrolment in enrolments:
            for word in name_words(enrolment.name) & self._by_alias.keys():
                self._by_alias[word].add(enrolment)

    def owners(self, submission: Submission) -> set[Enrolment]:
        """Finds the rows that the work's student or, in a plain class, any of its folders is named after."""
        folders = [] if submission.student.system else submission.name.split("/")[:-1]
        names = [submission.student.name, *(folder.removesuffix(".zip") for folder in folders)]
        return {row for name in names for row in self._named(name)}

    def in_file_name(self, submission: Submission) -> set[Enrolment]:
        return set() if submission.student.system else self._named(PurePosixPath(submission.name).stem)

    def _named(self, name: str) -> set[Enrolment]:
        """Finds the rows with this name, to which a version, or a title and a hyphen, may have been added."""
        for names in ([name], [without_version(name)], map(without_version, name.split(" - "))):
            if rows := {row for each in names for row in self._by_alias.get(name_key(each), ())}:
                return rows
        return set()
