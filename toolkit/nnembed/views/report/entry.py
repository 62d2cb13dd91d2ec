"""One line of a report."""

from pathlib import Path
from typing import Literal

from nnembed.core.errors import InputError
from nnembed.kits.result import KitResult

MAX_REPORT_BYTES = 64 * 2**20


class Entry(KitResult, frozen=True, kw_only=True):
    batch: int
    time: str
    spec: str
    outcome: Literal["pass", "fail"]

    @property
    def title(self) -> str:
        """The most lasting way that there is to tell this kit from the others."""
        return self.name or self.socket or self.port

    @property
    def socket(self) -> str:
        """With a word in front, or a spreadsheet would take 1-2 for a date."""
        return self.location and f"USB {self.location}"


def not_ours(path: Path, detail: str = "") -> InputError:
    return InputError(f"is not an nnembed report{detail}, so it was left alone. Choose another name.", path)
