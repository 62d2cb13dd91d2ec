"""Gives each mark its student and its score, and drops the files that turn out to be notes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import structs

from nnembed.marking.mark import Mark, score_of
from nnembed.marking.students import display_names
from nnembed.marking.submissions import Submission

_MOST_NAMES = 100  # A note lists at most this many files that were passed over.
_NOT_MARKED = Mark(
    submission="", result="error", reason="The file was not marked, since the run was stopped."
)

Marked = tuple[Submission, Mark]


def students_marks(
    found: Sequence[Submission], outcomes: Mapping[int, Mark], passed_over: Counter[str]
) -> tuple[list[Marked], list[str]]:
    """Returns the report's rows, and a note on the files that get none.

    `outcomes` is indexed like `found`.
    """
    pairs = [(each, outcomes.get(at, _NOT_MARKED)) for at, each in enumerate(found)]
    answered = {each.student for each, mark in pairs if not (each.may_be_a_note and mark.result == "error")}
    judged = {each.student for each, mark in pairs if mark.result != "error"}
    kept, skipped = [], Counter(passed_over)
    for each, mark in pairs:
        is_unreadable = mark.result == "error" and mark.score == 0
        is_a_note = is_unreadable and (each.is_stray or (each.may_be_a_note and each.student in answered))
        if is_a_note or (each.is_a_source and each.student in judged):
            skipped[each.main.path.name] += 1
        else:
            kept.append((each, mark))
    names = display_names(each.student for each, _ in kept)
    marked = [
        (each, structs.replace(mark, submission=each.name, student=names[each.student], score=score_of(mark)))
        for each, mark in kept
    ]
    return marked, [_passed_over(skipped)] if skipped else []


def _passed_over(counts: Counter[str]) -> str:
    names = [name if count == 1 else f"{name} ({count} times)" for name, count in counts.most_common()]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES:] = [f"and {len(names) - _MOST_NAMES:,} more"]
    return f"These files hold no answer that nnembed reads, and were passed over: {', '.join(names)}."
