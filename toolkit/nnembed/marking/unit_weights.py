"""Marks the weights that a student found for one unit, by what they do."""

from collections.abc import Mapping, Sequence

import numpy as np

from nnembed.core.problem import Floats
from nnembed.core.wording import counted
from nnembed.marking.table_marks import Credit
from nnembed.views.lab.answer_key import WeightsQuestion
from nnembed.views.lab.entries import agree, entry_text, read_answer, read_entry


def mark_weights(question: WeightsQuestion, typed: Mapping[str, str], trained: Sequence[Floats]) -> Credit:
    """Marks the weights and the bias that a student has typed for one unit. Any that work earn every cell.

    A question may also ask for the smallest. A wrong answer loses the cells in which it differs from the
    nearest right one that is found. `trained` has the weights with which the student's own training table
    ends, if those count too.
    """
    ids = [blank.id for blank in question.blanks]
    entries = [read_entry(typed[blank.id], blank.answer) for blank in question.blanks]
    weights = np.array([np.nan if entry is None else entry[0] for entry in entries])
    if _is_right(question, weights):
        return Credit(len(ids), [])

    def differing(right: Floats) -> list[int]:
        return [at for at in range(len(ids)) if not agree(weights[at : at + 1], right[at : at + 1])]

    key = np.concatenate([read_answer(blank.answer) for blank in question.blanks])
    nearest = min([key, *trained, *_repairs(question, weights)], key=lambda right: len(differing(right)))
    lost, is_complete = differing(nearest), not np.isnan(weights).any()
    if not lost and (question.least_size is None or (weights == nearest).all()):
        return Credit(len(ids), [])
    if is_complete and not question.wrong_count(weights):
        lost, fault = (lost or [0])[:1], _why_not_smallest(question, weights)
    elif is_complete:
        lost = lost or [len(ids) - 1]  # Rounding has put a row on the wrong side of the threshold.
        rows = counted(question.wrong_count(weights), "row")
        fault = f"{entry_text(weights, '')} gets {rows} wrong. {entry_text(nearest, '')} would be right"
    else:
        unread = [
            typed[id][:80] for id, entry in zip(ids, entries, strict=True) if entry is None and typed[id]
        ]
        fault = f"{unread[0]} is not a number" if unread else ""
        if not unread and any(typed[ids[at]] for at in lost):
            fault = f"the weights are not complete. {entry_text(nearest, '')} would be right"
    earned = len(ids) - len(lost) if weights.any() else 0
    return Credit(earned, [f"{question.title}: {fault}"] if fault else [])


def _is_right(question: WeightsQuestion, weights: Floats) -> bool:
    if not np.isfinite(weights).all() or question.wrong_count(weights):
        return False
    return question.least_size is None or (_are_whole(weights) and _size(weights) <= question.least_size)


def _are_whole(weights: Floats) -> bool:
    """Tells whether the weights are whole. The bias, which comes last, may be any number."""
    return bool((weights[:-1] % 1 == 0).all())


def _size(weights: Floats) -> float:
    return float(np.abs(weights[:-1]).sum())


def _why_not_smallest(question: WeightsQuestion, weights: Floats) -> str:
    if not _are_whole(weights):
        return f"{entry_text(weights, '')} works, but its weights are not whole numbers"
    return (
        f"{entry_text(weights, '')} works, but is not the smallest: its weights add up to "
        f"{_size(weights):.0f} without their signs, and {question.least_size} is enough"
    )


def _repairs(question: WeightsQuestion, weights: Floats) -> list[Floats]:
    """Returns one right answer that differs from these weights in a single cell, or none if there is none."""
    for at in reversed(range(len(weights))):
        is_changed = np.arange(len(weights)) == at
        others = np.where(is_changed, 0, weights)
        if not np.isfinite(others).all():
            continue
        for value in _values_to_try(question, others, at):
            if _is_right(question, repaired := others + value * is_changed):
                return [repaired]
    return []


def _values_to_try(question: WeightsQuestion, others: Floats, at: int) -> list[float]:
    """Returns values that may mend one weight. Each row bounds it on one side, which leaves a range."""
    if question.least_size is not None and at < len(others) - 1:
        return [sign * (question.least_size - _size(others)) for sign in (1, -1)]
    factors, wanted = question.examples
    column = factors[:, at]
    edges = (question.convention.response.firing_sum - factors @ others) * column  # Each factor is 0 or ±1.
    is_floor = wanted == (column > 0)
    floors, ceilings = edges[(column != 0) & is_floor], edges[(column != 0) & ~is_floor]
    low = floors.max() if len(floors) else ceilings.min(initial=0) - 2
    high = ceilings.min() if len(ceilings) else low + 2
    return [float((low + high) / 2)]
