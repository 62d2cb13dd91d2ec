"""A submission's line in a report."""

from typing import Any

from msgspec import structs

from nnembed.marking.mark import Mark
from nnembed.views.marks import rows_text, tally, units_text
from nnembed.views.report.subject import Case, Subject
from nnembed.views.text import printable

_COUNTS = ("rows_right", "rows", "units", "fewest_units")


class MarkEntry(Mark, frozen=True, kw_only=True):
    batch: int
    time: str
    spec: str

    def cells(self) -> tuple[str, ...]:
        counts = self._counts().values()
        return self.submission, self.result, *counts, self.reason, self.spec, str(self.batch), self.time

    def case(self) -> Case:
        return Case(self.submission, self.result, self.reason, printable(self.reason), self._counts())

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
    ),
    ("submission", "result", "reason"),
    "marks.html.j2",
    {"rows_text": rows_text, "units_text": units_text, "tally": tally},
)
