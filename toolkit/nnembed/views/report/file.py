"""A report file, in the format that its name says. A later batch joins it, and removes nothing."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from nnembed.core.errors import InputError
from nnembed.core.files import home_folder
from nnembed.core.writing import check_writable, locked, write_whole
from nnembed.views.report.kits import KITS
from nnembed.views.report.subject import ReportLine, Subject

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

_HTML = "page:HtmlReport"
_FORMATS = {".csv": "sheet:CsvReport", ".xml": "junit:JunitReport", ".json": "record:JsonReport"}
_FORMATS |= {".html": _HTML, ".htm": _HTML}


class Document(Protocol):
    """A report's content. Each format's is made from a file or, given None, empty."""

    def last_batch(self) -> int: ...

    def joined(self, entries: Sequence[ReportLine]) -> str | bytes: ...


class Report:
    """One run's part in a report file."""

    def __init__(self, path: Path, spec_name: str, afresh: bool = False, subject: Subject = KITS) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise InputError("a report's name must end in .csv, .xml, .json or .html.", path)
        self.path, self._spec_name, self._afresh, self._saved = path, spec_name, afresh, 0
        self._subject = subject
        self.batch = 1  # settled by the first save, since another run may get there first
        self._format = resolve_name(f"{__package__}.{_FORMATS[path.suffix.lower()]}")
        check_writable(path)
        self._read()

    def try_to_save(self, results: Sequence[object]) -> str | None:
        """Adds those of the results that are not in the file yet, or says why it cannot."""
        try:
            self._save(results)
        except InputError as error:
            return f"the report was not saved: {error}"
        return None

    def save_elsewhere(self, results: Sequence[object]) -> str:
        """All the results go to a report of their own, in the first place that takes it. Says where."""
        name = f"{self.path.stem}-{datetime.now():%Y-%m-%d_%H%M%S}{self.path.suffix}"
        for folder in (self.path.parent, home_folder("reports"), Path(tempfile.gettempdir())):
            with suppress(InputError):
                Report(folder / name, self._spec_name, subject=self._subject)._save(results)
                return f"This run's results are in {folder / name} instead."
        return "No other folder could take the results either."

    def _save(self, results: Sequence[object]) -> None:
        if len(results) == self._saved:
            return
        with locked(self.path):
            document = self._read()  # again, since another run or a teacher may have added to it meanwhile
            if not self._saved:
                document = self._format(None, self._subject) if self._afresh else document
                self.batch = document.last_batch() + 1
            time = datetime.now().astimezone().isoformat(timespec="seconds")
            line_of = partial(self._subject.line_of, batch=self.batch, time=time, spec=self._spec_name)
            write_whole(self.path, document.joined([*map(line_of, results[self._saved :])]))
        self._saved = len(results)

    def _read(self) -> Document:
        is_new = not (self.path.exists() and self.path.stat().st_size)
        document: Document = self._format(None if is_new else self.path, self._subject)
        return document


def as_paths(paths: Paths) -> list[Path]:
    return [*map(Path, [paths] if isinstance(paths, str | PathLike) else paths)]


def open_reports(paths: Paths, spec_name: str, afresh: bool, subject: Subject = KITS) -> list[Report]:
    distinct = {path.resolve(): path for path in as_paths(paths)}.values()
    return [Report(path, spec_name, afresh, subject) for path in distinct]


def save_reports(reports: Iterable[Report], results: Sequence[object]) -> tuple[list[str], list[str]]:
    """What there is to say of those that were saved, and of those that were not."""
    notes, problems = [], []
    for file in reports:
        if failure := file.try_to_save(results):
            problems.append(f"{failure} {file.save_elsewhere(results)}")
        else:
            notes.append(
                f"Wrote {file.path}." if file.batch == 1 else f"Added batch {file.batch} to {file.path}."
            )
    return notes, problems
