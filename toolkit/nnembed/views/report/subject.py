"""Describes what a report lists, kits or submissions, in the terms that each of its formats needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from nnembed.core.errors import InputError

MAX_REPORT_BYTES = 64 * 2**20


class ReportLine(Protocol):
    """Holds a result with the run that it came from. It is a msgspec Struct, which JSON holds whole."""

    @property
    def batch(self) -> int:
        """The number of the run within its report, from 1."""

    @property
    def time(self) -> str:
        """The time at which the result was saved, in ISO 8601."""

    @property
    def spec(self) -> str:
        """The name of the spec that was checked against."""

    @property
    def passed(self) -> bool:
        """Whether the kit or the submission passed."""

    def cells(self) -> tuple[str, ...]:
        """Returns a text for each of the subject's columns."""

    def case(self) -> "Case":
        """Returns the result as a JUnit test case."""


@dataclass(frozen=True)
class Case:
    """Holds a report's line as a JUnit test case."""

    name: str
    outcome: Literal["pass", "fail", "error"]
    summary: str
    text: str
    properties: Mapping[str, str]


@dataclass(frozen=True)
class Subject:
    """Tells each format how to list one sort of result, such as kits or submissions."""

    noun: str  # The JSON report lists the lines under this key.
    line: type
    line_of: Callable[..., ReportLine]  # This makes a `line` from a result, with `batch`, `time` and `spec`.
    columns: tuple[str, ...]
    hallmark: tuple[str, ...]  # A CSV report must keep these columns. The others are added again.
    page: str  # This names the template of the HTML report.
    helpers: Mapping[str, Any]  # That template may use these too.


def not_ours(path: Path, detail: str = "") -> InputError:
    """Returns the error which says that a file is not an nnembed report, and so was left alone."""
    return InputError(f"is not an nnembed report{detail}, so it was left alone. Choose another name.", path)
