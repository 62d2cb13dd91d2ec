"""A class's marks, for a terminal."""

from collections.abc import Sequence

from nnembed.core.wording import counted
from nnembed.marking.mark import Mark
from nnembed.views.text import printable, text_table


def marks_text(marks: Sequence[Mark]) -> str:
    """A table, and then the reason of each that did not pass, or that was not read whole."""
    rows = [[mark.result.upper(), mark.submission, rows_text(mark), units_text(mark)] for mark in marks]
    reasons = (
        printable(f"{mark.submission}: {mark.reason}") for mark in marks if mark.notes or not mark.passed
    )
    table = text_table(["Result", "Submission", "Rows right", "Units"], rows)
    return "\n\n".join(filter(None, [table, "\n".join(reasons), tally(marks)]))


def rows_text(mark: Mark) -> str:
    return "" if mark.rows_right is None else f"{mark.rows_right:,} of {mark.rows:,}"


def units_text(mark: Mark) -> str:
    return f"{mark.units} (fewest known: {mark.fewest_units or '?'})" if mark.units else ""


def tally(marks: Sequence[Mark]) -> str:
    errors = sum(mark.result == "error" for mark in marks)
    unjudged = f", and {errors} could not be judged" * bool(errors)
    return f"{sum(mark.passed for mark in marks)} of {counted(len(marks), 'submission')} passed{unjudged}."
