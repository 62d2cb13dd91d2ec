"""The JSON report, which holds everything. The HTML page carries a copy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from nnembed.files import read_text
from nnembed.views.report.entry import MAX_REPORT_BYTES, Entry, not_ours


class Record(msgspec.Struct, frozen=True):
    report: Literal["nnembed"]
    format: Literal[1]
    passed: bool
    kits: tuple[Entry, ...]


class Document:
    def __init__(self, path: Path | None) -> None:
        self._entries: tuple[Entry, ...] = ()
        if path:
            try:
                self._entries = msgspec.json.decode(
                    self._json(read_text(path, MAX_REPORT_BYTES)), type=Record
                ).kits
            except (msgspec.DecodeError, RecursionError):
                raise not_ours(path, " that this version can read") from None

    def last_batch(self) -> int:
        return max((entry.batch for entry in self._entries), default=0)

    def joined(self, entries: Sequence[Entry]) -> str:
        kits = (*self._entries, *entries)
        return self._text(Record("nnembed", 1, all(kit.passed for kit in kits), kits))

    def _json(self, text: str) -> str:
        return text

    def _text(self, record: Record) -> str:
        return msgspec.json.format(msgspec.json.encode(record), indent=1).decode() + "\n"
