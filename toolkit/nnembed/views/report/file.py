"""A report file, in the format that its name says. A later batch joins it, and removes nothing."""

import os
from collections.abc import Sequence
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Protocol

import msgspec

from nnembed.errors import InputError
from nnembed.files import write_whole
from nnembed.kits.result import KitResult
from nnembed.views.report.entry import Entry

_MODULES = {".csv": "sheet", ".xml": "junit", ".json": "record", ".html": "page", ".htm": "page"}


class Document(Protocol):
    """A report's content. Each format's module has one, made from a file or, given None, empty."""

    def last_batch(self) -> int: ...

    def joined(self, entries: Sequence[Entry]) -> str | bytes: ...


class Report:
    """One run's part in a report file."""

    def __init__(self, path: Path, spec_name: str, afresh: bool = False) -> None:
        if path.suffix.lower() not in _MODULES:
            raise InputError("a report's name must end in .csv, .xml, .json or .html.", path)
        self.path, self._spec_name, self._afresh, self._saved = path, spec_name, afresh, 0
        self._format = import_module(f"{__package__}.{_MODULES[path.suffix.lower()]}")
        earlier = self._read().last_batch()
        self.batch = 1 if afresh else earlier + 1
        folder = next(folder for folder in path.resolve().parents if os.path.exists(folder))  # noqa: PTH110
        if not (folder.is_dir() and all(os.access(p, os.W_OK) for p in (folder, path) if p.exists())):
            raise InputError("cannot be written. Choose another place for the report.", path)

    def try_to_save(self, results: Sequence[KitResult]) -> str | None:
        """Adds those of the results that are not in the file yet, or says why it cannot.

        The file is read again each time, since someone may have added marks to it meanwhile.
        """
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        entries = [
            Entry(
                batch=self.batch,
                time=time,
                spec=self._spec_name,
                outcome="pass" if result.passed else "fail",
                **msgspec.structs.asdict(result),
            )
            for result in results[self._saved :]
        ]
        try:
            if entries:
                document = self._read()
                if self._afresh and not self._saved:
                    document = self._format.Document(None)
                write_whole(self.path.resolve(), document.joined(entries))
        except InputError as error:
            return f"the report was not saved: {error} If a spreadsheet has it open, close it."
        self._saved = len(results)
        return None

    def _read(self) -> Document:
        try:
            is_new = self.path.stat().st_size == 0 and self.path.is_file()
        except FileNotFoundError:
            is_new = True
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}.", self.path) from None
        document: Document = self._format.Document(None if is_new else self.path)
        return document
