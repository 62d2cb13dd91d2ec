"""A submission's line in a report."""

from typing import Any

from msgspec import structs

from nnembed.marking.mark import Mark
from nnembed.marking.text import rows_text, score_text, tally, units_text
from nnembed.views.report.subject import Case, Subject
from nnembed.views.text import printable

_COUNTS = ("rows_right", "rows", "units", "fewest_units")


class MarkEntry(Mark, frozen=True, kw_only=True):
    batch: int
    time: str
    spec: str

    def cells(self) -> tuple[str, ...]:
        counts = self._counts().values()
        run = self.spec, str(self.batch), self.time
        return self.submission, self.result, *counts, self.reason, *run, self.student, score_text(self)

    def case(self) -> Case:
        properties = self._counts() | {"student": self.student, "score": score_text(self)}
        return Case(self.submission, self.result, self.reason, printable(self.reason), properties)

    def _counts(self) -> dict[str, str]:
        return {name: "" if (count := getattr(self, name)) is None else str(count) for name in _COUNTS}


def _entry(mark: Mark, **run: Any) -> MarkEntry:
    return MarkEntry(**run, **structs.asdict(mark))


MARKS = Subject(
    "submissions",
    MarkEntry,
    _entry,
    (
        "submission",
        "result",
        "rows right",
        "rows",
        "units",
        "fewest units",
        "reason",
        "spec",
        "batch",
        "time",
        "student",
        "score",
    ),
    ("submission", "result", "reason"),
    "marks.html.j2",
    {"rows_text": rows_text, "score_text": score_text, "units_text": units_text, "tally": tally},
)
