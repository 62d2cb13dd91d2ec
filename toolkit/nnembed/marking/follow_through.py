"""Tells which cells of a worksheet's table are right, with follow-through.

A cell is right if it is the key's, or if it follows from the student's own earlier cells. So a slip costs
its own cell and no later one. `table_marks.py` withholds that credit from work that was invented or repeated.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.problem import Floats
from nnembed.views.lab.answer_key import Derivation, TableQuestion
from nnembed.views.lab.entries import YES_OR_NO, agree, entry_text, read_answer, read_entry

_MOST_SLIPS = 3  # Among up to this many wrong sources of a cell, each is tried as a slip of the pen.


@dataclass(frozen=True)
class CellReading:
    """Holds the values with which a student may have gone on from a cell, and the verdict on the cell."""

    written: Floats  # This is the entry or, if none can be read, the value that is due.
    unrounded: Floats  # A calculator held this value when a right entry was written down.
    mended: Floats  # This is the entry if it is right, and otherwise the value that should have been written.
    due: Floats  # The student's earlier cells give this value.
    is_right: bool
    is_sound: bool  # The cell is right, and so is every cell that it rests on.
    ignores_slips: bool = True  # The entry follows from the earlier cells once their slips are mended.


class WorkedTable:
    """One table as a student has filled it in. `filled`, `right` and `wrong` hold the ids of its cells."""

    def __init__(self, question: TableQuestion, typed: Mapping[str, str]) -> None:
        self._working, self._typed = question.working, typed
        self.blanks = {blank.id: blank for blank in question.blanks}
        self.entries = {id: read_entry(typed[id], blank.answer) for id, blank in self.blanks.items()}
        self.answers = {id: read_answer(blank.answer) for id, blank in self.blanks.items()}
        self._readings = {
            id: CellReading(value, value, value, value, is_right=True, is_sound=True)
            for id, value in self._working.start.items()
        }
        self.filled = [id for id in self.blanks if typed[id]]
        self.right = {id for id in self.filled if self.reading(id).is_right}
        self.wrong = [id for id in self.filled if id not in self.right]

    def reading(self, id: str) -> CellReading:
        """Returns whether a cell is right, with the value that was written and the one that is due.

        They are worked out on demand, since a cell may rest on one further down, as a hidden δ does.
        """
        if id not in self._readings:
            self._readings[id] = self._read(id)
        return self._readings[id]

    def sources(self, id: str) -> Sequence[str]:
        """Returns the ids of the cells from which the page says to work this one out."""
        derivations = self._working.derivations.get(id)
        return derivations[0].sources if derivations else ()

    def matches_key(self, id: str) -> bool:
        """Tells whether the student's entry in this cell agrees with the answer key."""
        return (entry := self.entries[id]) is not None and agree(entry, self.answers[id])

    def ways_to_read(self, ids: Sequence[str]) -> Iterator[Floats]:
        """Yields the sets of numbers that the student may have carried on from these cells, one array each.

        They are the values before rounding, with all mistakes corrected, and as written. Then, if two or
        three cells are wrong, each of those is corrected alone.
        """
        cells = [self.reading(id) for id in ids]
        ways = [[c.unrounded for c in cells], [c.mended for c in cells], [c.written for c in cells]]
        if 1 < len(slips := [cell for cell in cells if not cell.is_right]) <= _MOST_SLIPS:
            ways += [[cell.mended if cell is slip else cell.written for cell in cells] for slip in slips]
        return (np.concatenate([np.empty(0), *way]) for way in ways)

    def fault(self, id: str) -> str:
        """Returns a sentence that tells the student what a wrong cell should hold."""
        blank, due, typed = self.blanks[id], self.reading(id).due, self._typed[id]
        typed = typed if len(typed) <= 80 + len(blank.answer) else f"{typed[:80]}…"
        if agree(due, self.answers[id]):
            return f"{blank.place}: {blank.answer} is right, not {typed}"
        return f"{blank.place}: your earlier cells give {entry_text(due, blank.answer)}, not {typed}"

    def _read(self, id: str) -> CellReading:
        entry, answer = self.entries[id], self.answers[id]
        is_sound = all(self.reading(source).is_sound for source in self.sources(id))
        # A question of yes or no is about the student's own weights, so the key's answer does not settle it.
        matches_key = self.matches_key(id) and self.blanks[id].answer not in YES_OR_NO
        if entry is not None and matches_key and is_sound:  # Most cells need no working out.
            return CellReading(entry, answer, entry, answer, is_right=True, is_sound=True)
        results = [list(self._results(each)) for each in self._working.derivations.get(id, ())]
        unrounded, mended, due = results[0][:3] if results else [answer] * 3
        if entry is None:
            return CellReading(
                due, unrounded, mended, due, is_right=False, is_sound=False, ignores_slips=False
            )
        ignores_slips = agree(entry, mended)
        matches = [value for each in results for value in each if agree(entry, value)]
        if matches or matches_key:
            unrounded = [*matches, answer][0]
            return CellReading(entry, unrounded, entry, due, True, is_sound, ignores_slips)
        return CellReading(entry, entry, mended, due, False, False, ignores_slips)

    def _results(self, derivation: Derivation) -> Iterator[Floats]:
        for numbers in self.ways_to_read(derivation.sources):
            yield np.atleast_1d(np.asarray(derivation.formula(numbers), np.float64))
