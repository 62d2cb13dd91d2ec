"""Turns a kit's result into a line of a report."""

from typing import Any, Literal

from msgspec import structs

from nnembed.kits.result import KitResult
from nnembed.views.report.subject import Case, Subject
from nnembed.views.verification import result_text

_SHOWN_ROWS = 16
_SHOWN_INPUTS = 16


class Entry(KitResult, frozen=True, kw_only=True):
    """Holds a kit's result together with the batch, the time and the spec of its run."""

    batch: int
    time: str
    spec: str
    outcome: Literal["pass", "fail", "error"]

    @property
    def title(self) -> str:
        """The kit's most lasting identity: its name, or else its USB socket, or else its port."""
        return self.name or self.socket or self.port

    @property
    def socket(self) -> str:
        """The kit's USB socket, such as "USB 1-2", or "". A spreadsheet would take a bare 1-2 for a date."""
        return self.location and f"USB {self.location}"

    def cells(self) -> tuple[str, ...]:
        """Returns the kit's line of the CSV report, with a text for each column of `KITS`."""
        return (
            *(self.title, self.outcome, self.summary, " ".join(check.name for check in self.checks)),
            str(sum(check.wrong_count for check in self.checks)) if self.checks else "",
            *(_failing_rows(self), " or ".join(self.diagnoses), " ".join(self.notes)),
            *(self.spec, self.board, self.build_id, self.action, self.port, self.socket, self.unique_id),
            *(str(self.batch), self.time),
        )

    def case(self) -> Case:
        """Returns the kit as a JUnit test case. Viewers merge cases of one name, so it has the port too."""
        name = self.title if self.title == self.port or not self.port else f"{self.title} ({self.port})"
        properties = {key: getattr(self, key) for key in ("port", "location", "board", "build_id")}
        properties["checks"] = ",".join(check.name for check in self.checks)
        return Case(name, self.outcome, self.summary, result_text(self), properties)


def _entry(result: KitResult, **run: Any) -> Entry:
    return Entry(outcome=result.verdict, **run, **structs.asdict(result))


def _failing_rows(entry: Entry) -> str:
    parts = []
    for check in entry.checks:
        for row in check.wrong_rows[:_SHOWN_ROWS]:
            inputs = " ".join(
                f"{name}={value}" for name, value in zip(entry.inputs, row.inputs, strict=False)
            )
            wrong = ", ".join(
                f"{name} is {'not driven' if got is None else got}, not {expected}"
                for name, expected, got in zip(entry.outputs, row.expected, row.got, strict=False)
                if got != expected
            )
            shown = f" ({inputs})" if len(row.inputs) <= _SHOWN_INPUTS else ""
            parts.append(f"{check.name} {check.noun} {row.row}{shown}{wrong and f': {wrong}'}")
        if check.wrong_count > _SHOWN_ROWS:
            parts.append(f"and {check.wrong_count - _SHOWN_ROWS:,} more")
    return "; ".join(parts)


KITS = Subject(
    "kits",
    Entry,
    _entry,
    (
        *("kit", "result", "summary", "checks", "wrong rows", "failing rows", "diagnosis", "notes"),
        *("spec", "board", "build id", "action", "port", "location", "unique id", "batch", "time"),
    ),
    ("kit", "result", "checks", "build id"),
    "page.html.j2",
    {},
)
