"""What a report lists, kits or submissions, in the terms that each of its formats needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from nnembed.core.errors import InputError

MAX_REPORT_BYTES = 64 * 2**20


class ReportLine(Protocol):
    """A result with the run that it came from. It is a msgspec Struct, which the JSON report holds whole."""

    @property
    def batch(self) -> int: ...
    @property
    def time(self) -> str: ...
    @property
    def spec(self) -> str: ...
    @property
    def passed(self) -> bool: ...

    def cells(self) -> tuple[str, ...]:
        """One for each of the subject's columns."""

    def case(self) -> "Case": ...


@dataclass(frozen=True)
class Case:
    """A line as a JUnit test."""

    name: str
    outcome: Literal["pass", "fail", "error"]
    summary: str
    text: str
    properties: Mapping[str, str]


@dataclass(frozen=True)
class Subject:
    noun: str  # the key of the list in JSON
    line: type
    line_of: Callable[..., ReportLine]  # takes a result, and `batch`, `time` and `spec`
    columns: tuple[str, ...]
    hallmark: tuple[str, ...]  # the columns that a sheet must keep. The others are added again
    page: str  # the template
    helpers: Mapping[str, Any]  # for it


def not_ours(path: Path, detail: str = "") -> InputError:
    return InputError(f"is not an nnembed report{detail}, so it was left alone. Choose another name.", path)
