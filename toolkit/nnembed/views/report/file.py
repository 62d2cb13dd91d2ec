"""Saves a report file in the format that its name says. A later batch joins it, and removes nothing."""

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
    """Holds a report's content in one format. It is read from a file or, given None, starts empty."""

    def last_batch(self) -> int:
        """Returns the number of the report's latest batch, or 0 if it has none."""

    def joined(self, entries: Sequence[ReportLine]) -> str | bytes:
        """Returns the content of the whole file, with these entries added."""


class Report:
    """Adds one run's results to a report file, as a new batch. With `afresh` they replace its content.

    Making one raises InputError if the file cannot be written, or holds something other than such a report.
    """

    def __init__(self, path: Path, spec_name: str, afresh: bool = False, subject: Subject = KITS) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise InputError("a report's name must end in .csv, .xml, .json or .html.", path)
        self.path, self._spec_name, self._afresh, self._saved = path, spec_name, afresh, 0
        self._subject = subject
        self.batch = 1  # The first save settles this, since another run may get there first.
        self._format = resolve_name(f"{__package__}.{_FORMATS[path.suffix.lower()]}")
        check_writable(path)
        self._read()

    def try_to_save(self, results: Sequence[object]) -> str | None:
        """Adds the results that are not in the file yet. Returns None, or else why they were not saved."""
        try:
            self._save(results)
        except InputError as error:
            return f"the report was not saved: {error}"
        return None

    def save_elsewhere(self, results: Sequence[object]) -> str:
        """Saves all the results as a new report with the time in its name, and returns a sentence on where.

        It tries the report's folder, nnembed's own and the temporary one. If all fail, the sentence says so.
        """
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
            document = self._read()  # Another run or a teacher may have added to the file meanwhile.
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
    """Returns one path, or several, as a list of `Path`s."""
    return [*map(Path, [paths] if isinstance(paths, str | PathLike) else paths)]


def open_reports(paths: Paths, spec_name: str, afresh: bool, subject: Subject = KITS) -> list[Report]:
    """Returns a `Report` for each distinct path, or raises InputError if one cannot be used.

    Nothing is written yet.
    """
    distinct = {path.resolve(): path for path in as_paths(paths)}.values()
    return [Report(path, spec_name, afresh, subject) for path in distinct]


def save_reports(reports: Iterable[Report], results: Sequence[object]) -> tuple[list[str], list[str]]:
    """Saves the results in each report, or elsewhere if that fails.

    Returns the messages about the reports that were saved, and those about the ones that were not.
    """
    notes, problems = [], []
    for file in reports:
        if failure := file.try_to_save(results):
            problems.append(f"{failure} {file.save_elsewhere(results)}")
        else:
            notes.append(
                f"Wrote {file.path}." if file.batch == 1 else f"Added batch {file.batch} to {file.path}."
            )
    return notes, problems
