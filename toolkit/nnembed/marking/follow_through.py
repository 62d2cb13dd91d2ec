"""Marks a worksheet's table with follow-through, so that a slip costs its own cell and no later one.

A cell is right if it is the key's, or if it follows from the student's own earlier cells. That credit is for
slips. A table that was not worked at all gets none, or a page of zeros would follow from itself.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnembed.core.problem import Floats
from nnembed.core.wording import counted
from nnembed.marking.answer_key import Derivation, TableQuestion
from nnembed.marking.entries import YES_OR_NO, agree, entry_text, read_answer, read_entry

_MOST_SLIPS = 3  # so many are always followed through, however short the table is
_FILLED_PER_WORKED = 3  # with more wrong repeats of one entry for each other right one, a table is a guess


class Credit(NamedTuple):
    """What one question earned, and what the student is told of it."""

    earned: set[str]  # the ids of cells
    faults: list[str]


@dataclass(frozen=True)
class CellReading:
    """The values with which a student may have gone on from a cell."""

    written: Floats  # what stands in it or, if nothing can be read there, what is due
    unrounded: Floats  # what a calculator held when a right cell was written down
    mended: Floats  # the same as written, but what was due if it is wrong: the slip may be in writing alone
    due: Floats  # what the student's earlier cells give
    is_right: bool
    is_sound: bool  # it is right, and so is every cell that it rests on


class MarkedTable:
    def __init__(self, question: TableQuestion, typed: Mapping[str, str], is_variant: bool) -> None:
        self._title, self._working, self._typed = question.title, question.working, typed
        self._blanks = {blank.id: blank for blank in question.blanks}
        self._entries = {id: read_entry(typed[id], blank.answer) for id, blank in self._blanks.items()}
        self._answers = {id: read_answer(blank.answer) for id, blank in self._blanks.items()}
        self._readings = {
            id: CellReading(value, value, value, value, is_right=True, is_sound=True)
            for id, value in self._working.start.items()
        }
        self._wrong = [id for id in self._blanks if not self._reading(id).is_right and typed[id]]
        self._filler = self._repeated_entry()
        # What shows that the table was not worked, if anything does, and how many steps still follow through.
        refusal = self._guessed() or (self._foreign_start() if is_variant else "")
        self._why_unworked, self._followed = (refusal, 0) if refusal else self._astray()

    def credit(self) -> Credit:
        faults = [self._fault(id) for id in self._wrong]
        right = {id for id in self._blanks if self._reading(id).is_right}
        if not self._why_unworked:
            return Credit(right, faults)
        earned = {id for id in right if self._reading(id).is_sound}
        for at, step in enumerate(self._working.steps):
            if at < self._followed or all(map(self._is_the_keys, step.weights)):
                earned |= right.intersection(step.cells)
        earned = {id for id in earned if self._numbers(id) != self._filler}
        return Credit(earned, [f"{self._title}: {self._why_unworked}", *faults])

    def values(self, ids: list[str]) -> list[Floats]:
        """The numbers that the student may rightly copy from these cells: none if the table lacks them."""
        if not ids or ids[0] not in self._blanks:
            return []
        answers = np.concatenate([self._answers[id] for id in ids])
        return [answers] if self._why_unworked else [answers, *self._ways_to_read(ids)]

    def _reading(self, id: str) -> CellReading:
        """A cell may rest on one further down, as a hidden unit's δ does, so each is read when needed."""
        if id not in self._readings:
            self._readings[id] = self._read(id)
        return self._readings[id]

    def _read(self, id: str) -> CellReading:
        entry, answer = self._entries[id], self._answers[id]
        derivations = self._working.derivations.get(id, ())
        sources = derivations[0].sources if derivations else ()
        is_sound = all(self._reading(source).is_sound for source in sources)
        # A question of yes or no is about the student's own weights, so the key's answer does not settle it.
        is_the_keys = self._is_the_keys(id) and self._blanks[id].answer not in YES_OR_NO
        if entry is not None and is_the_keys and is_sound:  # most cells are, and need no working out
            return CellReading(entry, answer, entry, answer, is_right=True, is_sound=True)
        results = [list(self._results(derivation)) for derivation in derivations]
        unrounded, mended, due = results[0][:3] if results else [answer] * 3
        if entry is None:
            return CellReading(due, unrounded, mended, due, is_right=False, is_sound=False)
        matches = [value for each in results for value in each if agree(entry, value)]
        if matches or is_the_keys:
            return CellReading(entry, [*matches, answer][0], entry, due, is_right=True, is_sound=is_sound)
        return CellReading(entry, entry, mended, due, is_right=False, is_sound=False)

    def _results(self, derivation: Derivation) -> Iterator[Floats]:
        for numbers in self._ways_to_read(list(derivation.sources)):
            yield np.atleast_1d(np.asarray(derivation.formula(numbers), np.float64))

    def _ways_to_read(self, ids: list[str]) -> Iterator[Floats]:
        """The cells' numbers unrounded, then mended, then as written, and then with one slip mended."""
        cells = [self._reading(id) for id in ids]
        ways = [[c.unrounded for c in cells], [c.mended for c in cells], [c.written for c in cells]]
        if 1 < len(slips := [cell for cell in cells if not cell.is_right]) <= _MOST_SLIPS:
            ways += [[cell.mended if cell is slip else cell.written for cell in cells] for slip in slips]
        return (np.concatenate([np.empty(0), *way]) for way in ways)

    def _is_the_keys(self, id: str) -> bool:
        return (entry := self._entries[id]) is not None and agree(entry, self._answers[id])

    def _numbers(self, id: str) -> tuple[float, ...]:
        """The distinct numbers in a cell, so that a list of zeros is the same entry as a zero."""
        if (entry := self._entries[id]) is None or self._blanks[id].answer in YES_OR_NO:
            return ()
        return tuple(dict.fromkeys(entry.tolist()))

    def _repeated_entry(self) -> tuple[float, ...] | None:
        """The entry with which the table was filled whatever each cell asked, if there is one."""
        entries = {id: numbers for id in self._blanks if (numbers := self._numbers(id))}
        if not entries:
            return None
        ((commonest, count),) = Counter(entries.values()).most_common(1)
        if count == len(entries):
            misses = sum(not self._is_the_keys(id) for id in entries)
        else:
            misses = sum(entries.get(id) == commonest for id in self._wrong)
        worked = sum(numbers != commonest and self._reading(id).is_right for id, numbers in entries.items())
        return commonest if misses > max(_FILLED_PER_WORKED * worked, 1) else None

    def _guessed(self) -> str:
        if self._filler is None:
            return ""
        entry = entry_text(np.array(self._filler), "")
        return f"the table is filled with {entry}, whatever a cell asks, so those cells earn nothing"

    def _foreign_start(self) -> str:
        """Work that was copied from another variant follows from itself everywhere but in its first step."""
        first = [
            id
            for id, derivations in self._working.derivations.items()
            if not self._working.start.keys().isdisjoint(derivations[0].sources) and self._typed[id]
        ]
        wrong = sum(not self._reading(id).is_right for id in first)
        if wrong < _MOST_SLIPS or 2 * wrong <= len(first):
            return ""
        return "the table does not start from this variant's weights, so what follows from it earns nothing"

    def _astray(self) -> tuple[str, int]:
        """When most steps go wrong afresh, the rule was not applied, and the faults are no slips.

        Each step without a fault earns follow-through for two, so no one mistake takes a whole table's marks.
        """
        steps, wrong = self._working.steps, set(self._wrong)
        tried = [step for step in steps if any(self._typed[id] for id in step.decisive)]
        faulty = [step for step in tried if not wrong.isdisjoint(step.decisive)]
        followed = 2 * (len(tried) - len(faulty))
        are_few = len(faulty) < min(_MOST_SLIPS + 1, max(len(steps), _MOST_SLIPS))
        keeps_course = all(self._is_the_keys(id) for step in faulty for id in step.weights)
        if are_few or keeps_course or followed >= len(tried):
            return "", len(steps)
        where = f" after the first {followed}" if followed else ""
        return (
            f"{len(faulty)} of {counted(len(tried), 'line')} have a new mistake. That is too many to be "
            f"slips, so what follows from them earns nothing{where}"
        ), followed

    def _fault(self, id: str) -> str:
        blank, due, typed = self._blanks[id], self._reading(id).due, self._typed[id]
        typed = typed if len(typed) <= 80 + len(blank.answer) else f"{typed[:80]}…"
        if agree(due, self._answers[id]):
            return f"{blank.place}: {blank.answer} is right, not {typed}"
        return f"{blank.place}: your earlier cells give {entry_text(due, blank.answer)}, not {typed}"
