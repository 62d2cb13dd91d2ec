"""Describes marks to the writers of reports: their columns, their JUnit cases and their page."""

from msgspec import structs

from nnembed.marking.mark import Mark
from nnembed.marking.text import rows_text, score_text, tally, units_text
from nnembed.views.report.subject import Case, Subject
from nnembed.views.text import printable

_COUNTS = ("rows_right", "rows", "units", "fewest_units")
_COLUMNS = ("submission", "result", *_COUNTS, "reason", "spec", "batch", "time", "student", "score")


class MarkEntry(Mark, frozen=True, kw_only=True):
    """A mark as a report holds it, with the number, the time and the spec of the run that gave it."""

    batch: int
    time: str
    spec: str

    def cells(self) -> tuple[str, ...]:
        """Returns the mark's row of a CSV report."""
        return tuple(map(self._text, _COLUMNS))

    def case(self) -> Case:
        """Returns the mark as a test case of a JUnit report."""
        properties = {name: self._text(name) for name in (*_COUNTS, "student", "score")}
        return Case(self.submission, self.result, self.reason, printable(self.reason), properties)

    def _text(self, field: str) -> str:
        if field == "score":
            return score_text(self)
        return "" if (value := getattr(self, field)) is None else str(value)


MARKS = Subject(
    "submissions",
    MarkEntry,
    lambda mark, **run: MarkEntry(**run, **structs.asdict(mark)),
    tuple(name.replace("_", " ") for name in _COLUMNS),
    ("submission", "result", "reason"),
    "marks.html.j2",
    {"rows_text": rows_text, "score_text": score_text, "units_text": units_text, "tally": tally},
)
