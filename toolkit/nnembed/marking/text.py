"""Words a class's marks, for a terminal and for the reports."""

from collections.abc import Sequence

from nnembed.core.wording import counted
from nnembed.marking.mark import Mark
from nnembed.views.text import printable, text_table


def marks_text(marks: Sequence[Mark]) -> str:
    """Returns a table, and then the reason of each mark that is no pass or has notes for the teacher."""
    rows = []
    for mark in marks:
        figures = rows_text(mark), units_text(mark), score_text(mark)
        rows.append([mark.result.upper(), mark.submission, *figures, mark.student])
    explained = [mark for mark in marks if mark.notes or not mark.passed]
    reasons = (printable(f"{mark.submission}: {mark.reason}") for mark in explained)
    table = text_table(["Result", "Submission", "Rows right", "Units", "Score", "Student"], rows)
    return "\n\n".join(filter(None, [table, "\n".join(reasons), tally(marks)]))


def rows_text(mark: Mark) -> str:
    """Returns the count of right rows, as in "3 of 4", or "" if no row was judged."""
    return "" if mark.rows_right is None else f"{mark.rows_right:,} of {mark.rows:,}"


def units_text(mark: Mark) -> str:
    """Returns a network's size, as in "3 (fewest known: 2)", or "" if the work is no network."""
    return f"{mark.units} (fewest known: {mark.fewest_units or '?'})" if mark.units else ""


def score_text(mark: Mark) -> str:
    """Returns the score as a short number, such as "0.75", or "" if there is none."""
    return "" if mark.score is None else f"{mark.score:g}"


def tally(marks: Sequence[Mark]) -> str:
    """Returns a summary: how many submissions passed, and how many could not be judged.

    If some students handed in several, it also says how many students have one that passed.
    """
    text = f"{sum(mark.passed for mark in marks)} of {counted(len(marks), 'submission')} passed"
    if errors := sum(mark.result == "error" for mark in marks):
        text += f", and {errors} could not be judged"
    students = {mark.student for mark in marks}
    if all(students) and 1 < len(students) < len(marks):  # A report of an earlier release names no students.
        passed = {mark.student for mark in marks if mark.passed}
        text += f". {len(passed)} of {len(students)} students have an answer that passed"
    return f"{text}."
