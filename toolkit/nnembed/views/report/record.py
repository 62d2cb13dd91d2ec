"""The JSON report, which holds everything. The HTML page carries a copy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from nnembed.core.files import read_text
from nnembed.views.report.entry import MAX_REPORT_BYTES, Entry, not_ours


class Record(msgspec.Struct, frozen=True):
    report: Literal["nnembed"]
    format: Literal[1]
    passed: bool
    kits: tuple[Entry, ...]


class JsonReport:
    def __init__(self, path: Path | None) -> None:
        self._fields: dict[str, Any] = {"report": "nnembed", "format": 1, "passed": True, "kits": []}
        try:
            if path:  # as plain values, so that any keys which a program has added are kept
                self._fields = msgspec.json.decode(self._json(path), type=dict[str, Any])
            self._entries = msgspec.convert(self._fields, Record).kits
        except (msgspec.DecodeError, RecursionError):
            assert path
            raise not_ours(path, " that this version can read") from None

    def last_batch(self) -> int:
        return max((entry.batch for entry in self._entries), default=0)

    def joined(self, entries: Sequence[Entry]) -> bytes:
        kits = (*self._entries, *entries)
        fields = {"passed": all(kit.passed for kit in kits), "kits": [*self._fields["kits"], *entries]}
        return self._content(kits, msgspec.json.encode(self._fields | fields))

    def _json(self, path: Path) -> str:
        return read_text(path, MAX_REPORT_BYTES)

    def _content(self, kits: Sequence[Entry], json: bytes) -> bytes:
        return msgspec.json.format(json, indent=1) + b"\n"
