"""One kit's outcome, for `flash` and `verify` alike."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from nnembed.core.spec import Spec
from nnembed.core.wording import counted

CheckName = Literal["logic", "pins", "wiring", "lessons", "buttons"]
MAX_WRONG_ROWS = 1024  # that a result keeps. All are counted


class WrongRow(msgspec.Struct, frozen=True):
    """Bits for gates; features and scores for a classifier."""

    row: int
    inputs: tuple[int, ...]
    expected: tuple[int, ...]
    got: tuple[int | None, ...]  # None for an output that was not driven


class Check(msgspec.Struct, frozen=True):
    """A check that ran, perhaps not to its end."""

    name: CheckName
    rows: int  # that it set out to try
    answered: int
    wrong_count: int = 0
    wrong_rows: tuple[WrongRow, ...] = ()
    method: str = ""  # how the rows went in and came out, and what that leaves untested
    noun: str = "row"  # This is what `rows` counts.

    @property
    def passed(self) -> bool:
        return self.answered == self.rows > 0 and self.wrong_count == 0

    @property
    def summary(self) -> str:
        total = counted(self.rows, self.noun)
        if self.passed:
            return f"{self.rows:,} of {total} right"
        counts = {"wrong": self.wrong_count, "not answered": self.rows - self.answered}
        return ", ".join(f"{count:,} of {total} {fate}" for fate, count in counts.items() if count)


class Taught(NamedTuple):
    """Holds what a kit had been taught before it was flashed."""

    lines: tuple[str, ...]  # These set the weights again, when they are typed at the kit.
    note: str  # This sentence gives those lines to a person.


class Findings(NamedTuple):
    """Of someone else's firmware, or of a student's answer."""

    check: Check
    diagnoses: tuple[str, ...] = ()

    def result(self, name: str, spec: Spec, problems: Iterable[str] = (), **more: Any) -> "KitResult":
        inputs, outputs = spec.signal_names
        found: dict[str, Any] = {"inputs": inputs, "outputs": outputs, "diagnoses": self.diagnoses} | more
        return KitResult(port=name, checks=(self.check,), problems=tuple(problems), **found)


class KitResult(msgspec.Struct, frozen=True, kw_only=True):
    """It is true only if it passed. Add to one with `msgspec.structs.replace`."""

    port: str
    name: str = ""  # the one stored on the kit
    location: str = ""  # its USB socket
    unique_id: str = ""
    board: str = ""  # that its firmware was built for
    could_be: tuple[str, ...] = ()  # the boards that it may really be, if that one was a guess
    build_id: str = ""  # as the kit gave it
    action: str = ""  # what `flash` did, such as "flashed" or "already current"
    taught: tuple[str, ...] = ()  # These lines set again the weights that `flash` has replaced.
    inputs: tuple[str, ...] = ()  # the names of the columns in the wrong rows
    outputs: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()  # exactly those that ran
    problems: tuple[str, ...] = ()  # failures other than wrong rows, each with its cause and remedy
    diagnoses: tuple[str, ...] = ()  # every single fault that would give just these wrong rows
    notes: tuple[str, ...] = ()  # worth knowing, but no failure

    @property
    def passed(self) -> bool:
        """A kit on which no check ran has not passed."""
        return bool(self.checks) and not self.problems and all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def board_text(self) -> str:
        """The board for people to read, such as "uno or nano"."""
        return " or ".join(self.could_be) or self.board

    @property
    def summary(self) -> str:
        """One line: why the kit failed, or which checks it passed."""
        shown = [check for check in self.checks if self.passed or not check.passed]
        parts = [*self.problems, *(f"{check.name}: {check.summary}" for check in shown)]
        return "; ".join(part.removesuffix(".") for part in parts) or "no check ran"


def compare_rows(
    name: CheckName,
    inputs: NDArray[Any],
    expected: NDArray[Any],
    got: NDArray[Any],
    method: str = "",
    *,
    numbers: NDArray[Any] | None = None,
    also_wrong: NDArray[np.bool_] | bool = False,
) -> Check:
    """Each array has a line for each row. `got` may stop short, and is masked where nothing was driven.

    `numbers` are those of the rows, if they do not simply count upward.
    """
    wrong = np.flatnonzero(np.ma.filled(got != expected[: len(got)], True).any(axis=1) | also_wrong)
    kept = wrong[:MAX_WRONG_ROWS]
    labels = (kept if numbers is None else numbers[kept]).tolist()
    columns = (array[kept].astype(np.int64).tolist() for array in (inputs, expected, got))
    rows = (WrongRow(row, *map(tuple, cells)) for row, *cells in zip(labels, *columns, strict=True))
    return Check(name, len(expected), len(got), len(wrong), tuple(rows), method)
