"""Reads the file that a worksheet saves, and marks it."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated

import msgspec
import numpy as np

from nnembed.core.errors import InputError, NnembedError
from nnembed.core.files import as_text
from nnembed.core.wording import counted
from nnembed.marking.mark import Mark, unjudged
from nnembed.marking.submissions import Submission
from nnembed.marking.table_marks import Credit, MarkedTable
from nnembed.marking.unit_weights import mark_weights
from nnembed.views.lab.answer_key import MAX_VARIANTS, WORKSHEET_FORMAT, AnswerKey, WorksheetFormat

_MOST_BYTES = 2**20
_SHOWN_FAULTS = 12
_HALLMARK = re.compile(r'"exercises"\s*:\s*"[0-9a-f]{16}"')


class SavedWorksheet(msgspec.Struct, frozen=True):
    """The JSON file that a worksheet saves: which sheet it is, who filled it in, and what they typed."""

    worksheet: WorksheetFormat
    exercises: str  # This is a digest of what the sheet asks.
    options: str  # `lab` was given these options. Only a message uses them.
    variant: Annotated[int, msgspec.Meta(ge=0, le=MAX_VARIANTS)]
    name: str
    cells: dict[str, str]
    written: dict[str, str]  # This maps each open question to the student's own words.
    kit: str = ""
    date: str = ""
    damage: str = ""  # This says why the file cannot be read. The other fields are then empty.


def saved_worksheet(submission: Submission) -> SavedWorksheet | None:
    """Reads a submission as a saved worksheet, or returns None if it is not one.

    The content decides, since a course system may rename files. A broken one is returned with its `damage`.
    """
    if submission.main.suffix not in (".json", ".txt"):
        return None
    try:
        content = submission.main.read()
        text = as_text(content[:_MOST_BYTES])
    except InputError:
        return None
    if not _HALLMARK.search(text):
        return None
    if len(content) > _MOST_BYTES:
        return _damaged("it is larger than 1 MB. Shorten the written answers")
    try:
        return msgspec.json.decode(text, type=SavedWorksheet)
    except msgspec.ValidationError as error:
        return _damaged(f"it was edited, or a later nnembed made its sheet ({error})")
    except (msgspec.DecodeError, RecursionError, ValueError):
        return _damaged("it was cut short or edited")


def _damaged(cause: str) -> SavedWorksheet:
    return SavedWorksheet(WORKSHEET_FORMAT, "", "", 0, "", {}, {}, damage=cause)


def mark_worksheet(saved: SavedWorksheet, key_of: Callable[[int, WorksheetFormat], AnswerKey]) -> Mark:
    """Marks a worksheet's cells, and quotes its written answers for the teacher to judge.

    `key_of` gives the teacher's answer key for the file's variant and format. A damaged file, or one from
    another worksheet, gets an error as its mark.
    """
    if saved.damage:
        cause = f"The file is a saved worksheet that cannot be read: {saved.damage[:200]}."
        advice = "Open the worksheet, press Save my answers, and hand in that file as it is."
        return unjudged(f"{cause} {advice}")
    try:
        key = key_of(saved.variant, saved.worksheet)
    except NnembedError:  # The teacher's spec has no such worksheet.
        key = None
    if not key or saved.exercises != key.exercises:
        cause = f"The file is from another worksheet, which it says was made with `{saved.options[:200]}`."
        return unjudged(f"{cause} Give grade the SPEC and the training options that lab had.")
    written = tuple(_written_answers(saved))
    if not (blanks := key.blanks):
        return unjudged(" ".join([f"This worksheet has no cells to mark{_who(saved)}.", *written]))

    typed = {blank.id: saved.cells.get(blank.id, "").strip() for blank in blanks}
    credits = _credits(key, typed, is_variant=bool(saved.variant))
    right = sum(credit.earned for credit in credits)
    share = "all" if right == len(blanks) else f"{right:,} of"
    sentences = [f"Right in {share} {len(blanks):,} cells{_who(saved)}"]
    for credit in credits:
        sentences += credit.faults[:_SHOWN_FAULTS]
        if (more := len(credit.faults) - _SHOWN_FAULTS) > 0:
            sentences.append(f"That table has {counted(more, 'more wrong cell')}")
    if empty := [blank for blank in blanks if not typed[blank.id]]:
        sentences.append(f"Left empty: {len(empty):,}, starting at {empty[0].place}")
    return Mark(
        submission="",
        result="pass" if right == len(blanks) else "fail",
        rows_right=right,
        rows=len(blanks),
        reason=" ".join([*(f"{sentence}." for sentence in sentences), *written]),
        notes=written,
    )


@np.errstate(all="ignore")  # Huge entries may overflow, and then agree with nothing.
def _credits(key: AnswerKey, typed: dict[str, str], is_variant: bool) -> list[Credit]:
    tables = [MarkedTable(question, typed, is_variant) for question in key.tables]
    credits = [table.credit() for table in tables]
    for question in key.units:
        trained = [weights for table in tables for weights in table.values(question.trained)]
        credits.append(mark_weights(question, typed, trained))
    return credits


def _who(saved: SavedWorksheet) -> str:
    details = {"": saved.name, "variant": str(saved.variant or ""), "kit": saved.kit, "dated": saved.date}
    given = [f"{label} {text.strip()[:120]}".strip() for label, text in details.items() if text.strip()]
    return f" ({', '.join(given)})" if given else ""


def _written_answers(saved: SavedWorksheet) -> Iterator[str]:
    """Yields each written answer whole, on one line, for the teacher to judge."""
    answers = {question: " ".join(words.split()) for question, words in saved.written.items()}
    if count := sum(map(bool, answers.values())):
        verb = "awaits" if count == 1 else "await"
        yield f"{counted(count, 'written answer')} {verb} the teacher's reading, outside this mark."
    for question, words in answers.items():
        yield f'"{question}" "{words}"' if words else f'"{question}" was not answered.'
