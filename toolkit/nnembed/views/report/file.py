"""A report file, in the format that its name says. A later batch joins it, and removes nothing."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

import msgspec

from nnembed.core.errors import InputError
from nnembed.core.files import home_folder
from nnembed.core.writing import check_writable, locked, write_whole
from nnembed.kits.result import KitResult
from nnembed.views.report.entry import Entry

_HTML = "page:HtmlReport"
_FORMATS = {".csv": "sheet:CsvReport", ".xml": "junit:JunitReport", ".json": "record:JsonReport"}
_FORMATS |= {".html": _HTML, ".htm": _HTML}


class Document(Protocol):
    """A report's content. Each format's is made from a file or, given None, empty."""

    def last_batch(self) -> int: ...

    def joined(self, entries: Sequence[Entry]) -> str | bytes: ...


class Report:
    """One run's part in a report file."""

    def __init__(self, path: Path, spec_name: str, afresh: bool = False) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise InputError("a report's name must end in .csv, .xml, .json or .html.", path)
        self.path, self._spec_name, self._afresh, self._saved = path, spec_name, afresh, 0
        self.batch = 1  # settled by the first save, since another run may get there first
        self._format = resolve_name(f"{__package__}.{_FORMATS[path.suffix.lower()]}")
        check_writable(path)
        self._read()

    def try_to_save(self, results: Sequence[KitResult]) -> str | None:
        """Adds those of the results that are not in the file yet, or says why it cannot."""
        try:
            self._save(results)
        except InputError as error:
            return f"the report was not saved: {error}"
        return None

    def save_elsewhere(self, results: Sequence[KitResult]) -> str:
        """All the results go to a report of their own, in the first place that takes it. Says where."""
        name = f"{self.path.stem}-{datetime.now():%Y-%m-%d_%H%M%S}{self.path.suffix}"
        for folder in (self.path.parent, home_folder("reports"), Path(tempfile.gettempdir())):
            with suppress(InputError):
                Report(folder / name, self._spec_name)._save(results)
                return f"This run's results are in {folder / name} instead."
        return "No other folder could take the results either."

    def _save(self, results: Sequence[KitResult]) -> None:
        if len(results) == self._saved:
            return
        with locked(self.path):
            document = self._read()  # again, since another run or a teacher may have added to it meanwhile
            if not self._saved:
                document = self._format(None) if self._afresh else document
                self.batch = document.last_batch() + 1
            write_whole(self.path, document.joined([*map(self._entry, results[self._saved :])]))
        self._saved = len(results)

    def _entry(self, result: KitResult) -> Entry:
        return Entry(
            batch=self.batch,
            time=datetime.now().astimezone().isoformat(timespec="seconds"),
            spec=self._spec_name,
            outcome="pass" if result.passed else "fail",
            **msgspec.structs.asdict(result),
        )

    def _read(self) -> Document:
        is_new = not (self.path.exists() and self.path.stat().st_size)
        document: Document = self._format(None if is_new else self.path)
        return document
