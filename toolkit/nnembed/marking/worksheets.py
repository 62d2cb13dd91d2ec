"""Marks the file that a worksheet saves, cell by cell."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import msgspec

from nnembed.core.errors import InputError, NnembedError
from nnembed.core.files import as_text
from nnembed.marking.mark import Mark
from nnembed.marking.submissions import Submission

MAX_VARIANTS = 500
TOLERANCE = 0.0005  # so that three decimals will do
_MOST_BYTES = 2**20
_SHOWN_CELLS = 40
_SHOWN_CHARS = 600  # of a written answer
_NUMBER = re.compile(r"([-+]?(?:\d{1,12}(?:\.\d{0,20})?|\.\d{1,20})(?:e[-+]?\d{1,2})?)(?:/([1-9]\d{0,8}))?")


class SavedWorksheet(msgspec.Struct, frozen=True):
    worksheet: Literal[1]  # the format
    exercises: str  # a digest of what the sheet asks
    options: str  # that `lab` was given, only for a message
    variant: Annotated[int, msgspec.Meta(ge=0, le=MAX_VARIANTS)]
    name: str
    cells: dict[str, str]
    written: dict[str, str]  # each question, and the student's own words


class Blank(NamedTuple):
    id: str
    place: str  # as the student would look for it
    answer: str  # a number, several in brackets, or a word


class Alternative(NamedTuple):
    """Blanks that may be right together, though they differ from the key."""

    ids: Sequence[str]
    accepts: Callable[[Sequence[float]], bool]


@dataclass(frozen=True)
class AnswerKey:
    exercises: str
    blanks: Sequence[Blank]
    alternatives: Sequence[Alternative]


def saved_worksheet(submission: Submission) -> SavedWorksheet | None:
    """None for any other file. It is told by its content, since a course system may rename it."""
    if submission.main.path.suffix.lower() in (".json", ".txt"):
        with suppress(InputError, msgspec.DecodeError, RecursionError, ValueError):
            if len(content := submission.main.read()) <= _MOST_BYTES:
                return msgspec.json.decode(as_text(content), type=SavedWorksheet)
    return None


def mark_worksheet(name: str, saved: SavedWorksheet, key_of: Callable[[int], AnswerKey]) -> Mark:
    """The key comes from the teacher's spec. Only the number of the variant is taken from the file."""
    try:
        key = key_of(saved.variant)
    except NnembedError:  # that spec has no such worksheet
        key = None
    if not key or saved.exercises != key.exercises:
        reason = (
            f"The file is from another worksheet, which it says was made with `{saved.options[:200]}`. "
            "Give grade the SPEC and the training options that lab had."
        )
        return Mark(submission=name, result="error", reason=reason)
    typed = {blank.id: saved.cells.get(blank.id, "").strip() for blank in key.blanks}
    accepted = {id for ids, accepts in key.alternatives if _is_accepted(typed, ids, accepts) for id in ids}
    missed = [each for each in key.blanks if each.id not in accepted and not _is_right(typed[each.id], each)]
    wrong, count = [blank for blank in missed if typed[blank.id]], len(key.blanks)

    who = ", ".join(filter(None, [saved.name[:80].strip(), f"variant {saved.variant}" * bool(saved.variant)]))
    sentences = [
        f"Right in {f'{count - len(missed):,} of' if missed else 'all'} {count:,} cells{who and f' ({who})'}",
        *(
            f"{each.place}: {each.answer} is right, not {typed[each.id][:80]}"
            for each in wrong[:_SHOWN_CELLS]
        ),
    ]
    if len(wrong) > _SHOWN_CELLS:
        sentences.append(f"{len(wrong) - _SHOWN_CELLS:,} more are wrong")
    if empty := [blank for blank in missed if not typed[blank.id]]:
        sentences.append(f"Left empty: {len(empty):,}, starting at {empty[0].place}")
    for question, words in list(saved.written.items())[:_SHOWN_CELLS]:
        if words.strip():
            sentences.append(
                f'Not marked: "{question[:_SHOWN_CHARS]}" "{" ".join(words.split())[:_SHOWN_CHARS]}"'
            )
    return Mark(
        submission=name,
        result="fail" if missed else "pass",
        rows_right=count - len(missed),
        rows=count,
        reason=". ".join(sentences) + ".",
    )


def _is_accepted(
    typed: Mapping[str, str], ids: Sequence[str], accepts: Callable[[Sequence[float]], bool]
) -> bool:
    cells = [_numbers(typed[id], 1) for id in ids]
    return all(cells) and accepts([cell[0] for cell in cells])


def _is_right(typed: str, blank: Blank) -> bool:
    count = blank.answer.count(",") + 1
    if not (wanted := _numbers(blank.answer, count)):
        return typed.casefold() == blank.answer
    got = _numbers(typed, count)
    return bool(got) and all(abs(a - b) <= TOLERANCE + 1e-9 for a, b in zip(got, wanted, strict=True))


def _numbers(text: str, count: int) -> list[float]:
    """Empty unless it is so many. A comma is a decimal mark wherever it cannot part the numbers."""
    text = re.sub("[−–]", "-", text.lower()).strip("()[] ")
    for parts in (re.split(r"[,;\s]+", text), re.split(r"[;\s]+", text.replace(", ", " ").replace(",", "."))):
        matches = [match for part in parts if (match := _NUMBER.fullmatch(part))]
        if len(matches) == len(parts) == count:
            return [float(match[1]) / int(match[2] or 1) for match in matches]
    return []
