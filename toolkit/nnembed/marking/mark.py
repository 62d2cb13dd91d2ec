"""The mark of one submission, with its reason in words for the student."""

import re
from typing import Literal

import msgspec

from nnembed.core.errors import InputError
from nnembed.core.wording import counted
from nnembed.kits.result import KitResult, WrongRow

_SHOWN_ROWS = 4
_SCORE_DIGITS = 4
_WITHOUT_SUBJECT = re.compile(
    r"(is|has|holds|only|does|cannot be|needs|was|unpacks|repeats|spans|names|uses|includes) "
)


class FaultyWorkError(InputError):
    """An error for which the work itself is at fault, so it scores 0. After any other, it has no score."""


class Mark(msgspec.Struct, frozen=True, kw_only=True):
    """One submission's result, which is true only if it passed. An `error` could not be judged at all."""

    submission: str
    result: Literal["pass", "fail", "error"]
    rows_right: int | None = None
    rows: int | None = None
    units: int | None = None  # A submitted network has so many units.
    fewest_units: int | None = None  # The smallest right network that is known has so many.
    reason: str
    notes: tuple[str, ...] = ()  # The teacher must read these even after a pass. The reason ends with them.
    student: str = ""
    # A score runs from 0 to 1. It is None if the student may not be to blame for an error.
    score: float | None = None

    @property
    def passed(self) -> bool:
        """Whether the result is "pass"."""
        return self.result == "pass"

    def __bool__(self) -> bool:
        return self.passed


def mark_of(found: KitResult, where: str = "") -> Mark:
    """Turns a judge's result into a mark, with sentences on what is wrong. It has no submission's name yet.

    `where` follows the count of right rows, to say what firmware ran on.
    """
    if not found.checks:  # The judging was cut short.
        return unjudged(" ".join(map(sentence, found.problems)))
    (check,) = found.checks
    right = check.answered - check.wrong_count
    share = "all" if right == check.rows else f"{right:,} of"
    count = f"Right on {share} {counted(check.rows, check.noun)}{where}"
    rows = [_row_text(found, row) for row in check.wrong_rows[:_SHOWN_ROWS]]
    sentences = [*found.problems, ", or ".join(found.diagnoses[:3]), count, *rows, *found.notes]
    return Mark(
        submission="",
        result="pass" if found.passed else "fail",
        rows_right=right,
        rows=check.rows,
        reason=" ".join(map(sentence, filter(None, sentences))),
    )


def unjudged(reason: str, score: float | None = None) -> Mark:
    """Returns a mark with the result "error", for work that could not be judged. It names no submission."""
    return Mark(submission="", result="error", reason=reason, score=score)


def score_of(mark: Mark) -> float | None:
    """Returns a score from 0 to 1: the share of the rows that are right, but 1 only for a pass.

    An error keeps its own score, which may be None.
    """
    if mark.result == "error":
        return mark.score
    if mark.passed:
        return 1.0
    if not (mark.rows and mark.rows_right):
        return 0.0
    # Work that is right on every row has failed for a broken limit or the like, which counts as one more row.
    share = mark.rows_right / max(mark.rows, mark.rows_right + 1)
    return min(round(share, _SCORE_DIGITS), 1 - 10**-_SCORE_DIGITS)


def with_subject(text: str) -> str:
    """Puts "the file" before a text that lacks its subject, such as "is empty". Any other stays as it is."""
    return f"the file {text}" if _WITHOUT_SUBJECT.match(text) else text


def sentence(text: str) -> str:
    """Makes a whole sentence of an error's cause: it gets any missing subject, a capital and a full stop."""
    text = with_subject(text)
    return text[0].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


def _row_text(found: KitResult, row: WrongRow) -> str:
    inputs = " ".join(f"{name}={value}" for name, value in zip(found.inputs, row.inputs, strict=False))
    names: dict[str, list[str]] = {}  # This groups the wrong outputs by their fault.
    for name, expected, got in zip(found.outputs, row.expected, row.got, strict=True):
        if got != expected:
            instead = "but has no value" if got is None else f"not {got}"
            names.setdefault(f"should be {expected}, {instead}", []).append(name)
    wrong = (f"{', '.join(outputs)} {fault}" for fault, outputs in names.items())
    return f"Row {row.row} ({inputs}): {'; '.join(wrong)}"
