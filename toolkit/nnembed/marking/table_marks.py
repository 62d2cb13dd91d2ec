"""Marks one table of a worksheet. A slip costs one cell, but invented or repeated entries earn little.

Follow-through alone would reward them, since a page of zeros follows from itself.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

import numpy as np

from nnembed.core.problem import Floats
from nnembed.core.wording import counted
from nnembed.marking.follow_through import WorkedTable
from nnembed.views.lab.answer_key import Blank, TableQuestion
from nnembed.views.lab.entries import YES_OR_NO, entry_text, read_entry

_ALWAYS_SLIPS = 2  # A column may have this many mistakes, however short it is.
# A pattern fills a table if it is wrong more than this often for each right cell that breaks it.
_MISSES_PER_WORKED = 3

# An entry is compared by its distinct numbers, so that a list of zeros repeats a zero.
_Numbers = tuple[float, ...]


class Credit(NamedTuple):
    """Holds the number of cells that one question earned, and what the student is told about it."""

    earned: int
    faults: list[str]


class MarkedTable:
    """Decides which cells of one table earn a mark, from what the student has `typed` under each cell's id.

    With `is_variant`, it also looks for work that was copied from another variant of the worksheet.
    """

    def __init__(self, question: TableQuestion, typed: Mapping[str, str], is_variant: bool) -> None:
        self._question, self._table = question, WorkedTable(question, typed)
        self._earned, self._remarks = set(self._table.right), list[str]()
        if self._table.wrong:
            self._withhold_from_repeats()
            if is_variant:
                self._withhold_from_another_variant()
            if not self._remarks:
                self._withhold_from_invented_columns()

    def credit(self) -> Credit:
        """Returns the number of cells that were earned, with remarks on the table and on each wrong cell."""
        remarks = [f"{self._question.title}: {remark}" for remark in self._remarks]
        faults = map(self._table.fault, self._table.wrong)
        return Credit(len(self._earned), [*remarks, *faults])

    def values(self, ids: Sequence[str]) -> list[Floats]:
        """Returns each array of numbers that a later question may rightly copy from the cells with these ids.

        The answer key's comes first, and then the student's own, unless those were denied their marks. The
        result is empty if the cells are not in this table.
        """
        if not ids or ids[0] not in self._table.blanks:
            return []
        answers = np.concatenate([self._table.answers[id] for id in ids])
        is_withheld = any(id in self._table.right and id not in self._earned for id in ids)
        if is_withheld or (self._remarks and self._earned.isdisjoint(ids)):
            return [answers]
        return [answers, *self._table.ways_to_read(ids)]

    def _withhold_follow_through(self, remark: str) -> None:
        self._earned = {id for id in self._earned if self._table.reading(id).is_sound}
        self._remarks.append(remark)

    def _withhold_from_repeats(self) -> None:
        """Finds a table that repeats one entry, or each cell's neighbour, whatever the cell asks."""
        table = self._table
        entries = {id: numbers for id in table.filled if (numbers := self._numbers(table.blanks[id]))}
        for words, pattern in self._patterns(entries):
            repeats = {id for id, numbers in entries.items() if numbers == pattern.get(id)}
            others = {id for id in entries if pattern.get(id)} - repeats
            # Repeats may follow from each other, so only the key can show up a table that has nothing else.
            misses = sum(id not in table.right if others else not table.matches_key(id) for id in repeats)
            if misses > max(_MISSES_PER_WORKED * len(others & table.right), 1):
                self._earned -= repeats
                self._withhold_follow_through(f"{words}, whatever a cell asks, so those cells earn nothing")
                return

    def _patterns(self, entries: Mapping[str, _Numbers]) -> Iterator[tuple[str, dict[str, _Numbers]]]:
        """Yields each way to fill the table without thought: its description, and its entry for each cell."""
        if entries:
            commonest = mode(entries.values())
            words = f"the table is filled with {entry_text(np.array(commonest), '')}"
            yield words, dict.fromkeys(entries, commonest)
        lines = self._question.lines
        neighbours = {
            "on the left": (pair for line in lines for pair in pairwise(line)),
            "above": (pair for upper, lower in pairwise(lines) for pair in zip(upper, lower, strict=False)),
        }
        for side, pairs in neighbours.items():
            copies = {cell.id: self._numbers(source) for source, cell in pairs if isinstance(cell, Blank)}
            yield f"the table repeats the cell {side}", copies

    def _numbers(self, cell: Blank | str) -> _Numbers:
        if isinstance(cell, str):
            entry = read_entry(cell, cell)
        else:
            entry = None if cell.answer in YES_OR_NO else self._table.entries[cell.id]
        return () if entry is None else tuple(dict.fromkeys(entry.tolist()))

    def _withhold_from_another_variant(self) -> None:
        """Work that was copied from another variant follows from itself everywhere but in its first step."""
        table, start = self._table, self._question.working.start
        first = [id for id in table.filled if not start.keys().isdisjoint(table.sources(id))]
        wrong = sum(id not in table.right for id in first)
        if wrong > _ALWAYS_SLIPS and 2 * wrong > len(first):
            self._withhold_follow_through(
                "the table does not start from this variant's weights, so what follows from it earns nothing"
            )

    def _withhold_from_invented_columns(self) -> None:
        """A column that is wrong more often than right was not worked out, so its mistakes are no slips.

        Each of its right cells still earns follow-through for two lines, so that no one mistake takes the
        marks of a whole table.
        """
        table, columns, line_of = self._table, defaultdict(list), {}
        for number, line in enumerate(self._question.lines):
            for at, cell in enumerate(line):
                if isinstance(cell, Blank) and (cell.id in table.right or cell.id in table.wrong):
                    columns[at].append(cell.id)
                    line_of[cell.id] = number
        ends: dict[str, float] = {}  # For each invented cell, follow-through ends before this line.
        for column in columns.values():
            wrong = set(column) - table.right
            followed = 2 * (len(column) - len(wrong))
            if len(wrong) > _ALWAYS_SLIPS and followed < len(column) and self._leads_on(wrong):
                ends |= dict.fromkeys(wrong, line_of[column[followed]] if followed else 0)
        invented = [id for id in table.wrong if id in ends]
        reach: dict[str, float] = {}

        def end_of(id: str) -> float:
            if id not in reach:
                reach[id] = min([ends.get(id, math.inf), *map(end_of, table.sources(id))])
            return reach[id]

        if withheld := {id for id in table.filled if line_of[id] >= end_of(id)} & self._earned:
            self._earned -= withheld
            self._remarks.append(
                f"a column is wrong in most lines, starting at {table.blanks[invented[0]].place}. Those "
                f"mistakes are too many to be slips, so they cost {counted(len(withheld), 'later cell')} too"
            )

    def _leads_on(self, wrong: set[str]) -> bool:
        """Tells whether the student went on from these wrong cells, and not from their right values.

        A student who always writes the sum without its bias may still work out the rest rightly.
        """
        table = self._table
        next_cells = [id for id in table.filled if not wrong.isdisjoint(table.sources(id))]
        return not all(table.reading(id).ignores_slips for id in next_cells)
