"""The results of checking one kit, which `flash` and `verify` both give."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from nnembed.core.spec import Spec
from nnembed.core.wording import counted

CheckName = Literal["logic", "pins", "wiring", "lessons", "buttons"]
MAX_WRONG_ROWS = 1024  # A result keeps only so many wrong rows, but it counts them all.


class WrongRow(msgspec.Struct, frozen=True):
    """A row that the kit got wrong. It holds bits or, for a classifier, features and scores."""

    row: int
    inputs: tuple[int, ...]
    expected: tuple[int, ...]
    got: tuple[int | None, ...]  # An output that was not driven is None.


class Check(msgspec.Struct, frozen=True):
    """The outcome of one check, which may have stopped before its end."""

    name: CheckName
    rows: int  # The check set out to try so many rows.
    answered: int
    wrong_count: int = 0
    wrong_rows: tuple[WrongRow, ...] = ()
    method: str = ""  # This says how the rows went in and came out, and what that leaves untested.
    noun: str = "row"  # This is what `rows` counts.

    @property
    def passed(self) -> bool:
        """Whether there were rows, and the kit answered all of them rightly."""
        return self.answered == self.rows > 0 and self.wrong_count == 0

    @property
    def summary(self) -> str:
        """The counts in words, such as "8 of 8 rows right" or "2 of 8 rows wrong"."""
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
    """What a judge found in someone else's firmware or a student's answer: one check, and its diagnoses."""

    check: Check
    diagnoses: tuple[str, ...] = ()

    def result(self, name: str, spec: Spec, problems: Iterable[str] = (), **more: Any) -> "KitResult":
        """Returns the findings as the result of a kit on the port `name`. `more` sets its other fields."""
        inputs, outputs = spec.signal_names
        more |= {"inputs": inputs, "outputs": outputs, "diagnoses": self.diagnoses}
        return KitResult(port=name, checks=(self.check,), problems=tuple(problems), **more)


class KitResult(msgspec.Struct, frozen=True, kw_only=True):
    """Holds all that was found out about one kit. It counts as true only if the kit passed.

    It is immutable, so add to one with `msgspec.structs.replace`.
    """

    port: str
    name: str = ""  # This name is stored on the kit.
    location: str = ""  # This names its USB socket.
    unique_id: str = ""
    board: str = ""  # Its firmware was built for this board.
    could_be: tuple[str, ...] = ()  # If `board` was a guess, the kit may really be any of these.
    build_id: str = ""  # The kit gave this in its handshake.
    action: str = ""  # This says what `flash` did, such as "flashed" or "already current".
    taught: tuple[str, ...] = ()  # These lines set again the weights that `flash` has replaced.
    inputs: tuple[str, ...] = ()  # These and `outputs` name the columns of the wrong rows.
    outputs: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()  # Only the checks that ran are here.
    problems: tuple[str, ...] = ()  # Each is a failure other than wrong rows, with its cause and remedy.
    diagnoses: tuple[str, ...] = ()  # Each is a single fault that would give just these wrong rows.
    notes: tuple[str, ...] = ()  # These are worth knowing, but are not failures.
    is_halted: bool = False  # The kit is virtual, and its emulator could not go on. `problems` says why.

    @property
    def passed(self) -> bool:
        """Whether at least one check ran, every check passed, and there were no problems."""
        return bool(self.checks) and not self.problems and all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def verdict(self) -> Literal["pass", "fail", "error"]:
        """The result in a word. A kit whose emulator has halted has neither passed nor failed."""
        return "pass" if self.passed else "error" if self.is_halted else "fail"

    @property
    def board_text(self) -> str:
        """The board for people to read, such as "uno or nano"."""
        return " or ".join(self.could_be) or self.board

    @property
    def summary(self) -> str:
        """One line that says why the kit failed, or which checks it passed."""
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
    """Compares the answers that a kit gave with those expected, and returns that as a check.

    Each array has a line for each row. `got` may stop short, and is masked where nothing was driven.
    `numbers` labels the rows, if they do not count up from 0. `also_wrong` marks rows that failed otherwise.
    """
    wrong = np.flatnonzero(np.ma.filled(got != expected[: len(got)], True).any(axis=1) | also_wrong)
    kept = wrong[:MAX_WRONG_ROWS]
    labels = (kept if numbers is None else numbers[kept]).tolist()
    columns = (array[kept].astype(np.int64).tolist() for array in (inputs, expected, got))
    rows = (WrongRow(row, *map(tuple, cells)) for row, *cells in zip(labels, *columns, strict=True))
    return Check(name, len(expected), len(got), len(wrong), tuple(rows), method)
