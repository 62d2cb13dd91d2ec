"""The JSON report, which holds everything. The HTML page carries a copy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from nnembed.core.files import read_text
from nnembed.views.report.subject import MAX_REPORT_BYTES, ReportLine, Subject, not_ours


class Record(msgspec.Struct, frozen=True):
    """Lists the fields that every JSON report must have, so that any other file is refused."""

    report: Literal["nnembed"]
    format: Literal[1]
    passed: bool


class JsonReport:
    """Reads and extends a JSON file. Raises InputError for a report that is no report of this subject."""

    def __init__(self, path: Path | None, subject: Subject) -> None:
        self._subject = subject
        self._fields: dict[str, Any] = {"report": "nnembed", "format": 1, "passed": True, subject.noun: []}
        try:
            if path:  # The file is read as plain values, so that any keys which a program has added are kept.
                self._fields = msgspec.json.decode(self._json(path), type=dict[str, Any])
            msgspec.convert(self._fields, Record)
            listed = msgspec.convert(self._fields.get(subject.noun), list[Any])
            self._entries: list[ReportLine] = [msgspec.convert(entry, subject.line) for entry in listed]
        except (msgspec.DecodeError, RecursionError):
            assert path
            raise not_ours(path, f" of {subject.noun} that this version can read") from None

    def last_batch(self) -> int:
        """Returns the highest batch number among the entries, or 0 if there are none."""
        return max((entry.batch for entry in self._entries), default=0)

    def joined(self, entries: Sequence[ReportLine]) -> bytes:
        """Returns the whole file with these entries added. Its "passed" is true only if all passed."""
        every, noun = (*self._entries, *entries), self._subject.noun
        fields = {"passed": all(entry.passed for entry in every), noun: [*self._fields[noun], *entries]}
        return self._content(every, msgspec.json.encode(self._fields | fields))

    def _json(self, path: Path) -> str:
        return read_text(path, MAX_REPORT_BYTES)

    def _content(self, entries: Sequence[ReportLine], json: bytes) -> bytes:
        return msgspec.json.format(json, indent=1) + b"\n"
