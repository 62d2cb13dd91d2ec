"""One submission's outcome, and its reason in words for the student."""

from typing import Literal

import msgspec

from nnembed.core.wording import counted
from nnembed.kits.result import KitResult, WrongRow

_SHOWN_ROWS = 4


class Mark(msgspec.Struct, frozen=True, kw_only=True):
    """It is true only if it passed. An `error` could not be judged at all."""

    submission: str
    result: Literal["pass", "fail", "error"]
    rows_right: int | None = None
    rows: int | None = None
    units: int | None = None  # of a network
    fewest_units: int | None = None  # that are known to be enough
    reason: str

    @property
    def passed(self) -> bool:
        return self.result == "pass"

    def __bool__(self) -> bool:
        return self.passed


def mark_of(name: str, found: KitResult, where: str = "", units: int | None = None) -> Mark:
    """`where` says what firmware ran on."""
    if not found.checks:  # the judging was cut short
        return Mark(submission=name, result="error", reason=" ".join(map(sentence, found.problems)))
    (check,) = found.checks
    right = check.answered - check.wrong_count
    share = "all" if right == check.rows else f"{right:,} of"
    count = f"Right on {share} {counted(check.rows, check.noun)}{where}"
    rows = [_row_text(found, row) for row in check.wrong_rows[:_SHOWN_ROWS]]
    sentences = [*found.problems, ", or ".join(found.diagnoses[:3]), count, *rows, *found.notes]
    return Mark(
        submission=name,
        result="pass" if found.passed else "fail",
        rows_right=right,
        rows=check.rows,
        units=units,
        reason=" ".join(map(sentence, filter(None, sentences))),
    )


def sentence(text: str) -> str:
    """A message that goes on from a file's name gets a subject."""
    if text.startswith(("is ", "has ", "holds ", "only ", "does ", "cannot ", "needs ", "was ", "unpacks ")):
        text = f"the file {text}"
    return text[0].upper() + text[1:].removesuffix(".") + "."


def _row_text(found: KitResult, row: WrongRow) -> str:
    inputs = " ".join(f"{name}={value}" for name, value in zip(found.inputs, row.inputs, strict=False))
    names: dict[str, list[str]] = {}  # of the outputs that are wrong in each way
    for name, expected, got in zip(found.outputs, row.expected, row.got, strict=True):
        if got != expected:
            instead = "but has no value" if got is None else f"not {got}"
            names.setdefault(f"should be {expected}, {instead}", []).append(name)
    wrong = (f"{', '.join(outputs)} {fault}" for fault, outputs in names.items())
    return f"Row {row.row} ({inputs}): {'; '.join(wrong)}"
