"""Describes a worksheet's questions, their answers, and how each cell follows from earlier ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.problem import Bits, Floats, TruthTable, row_bits
from nnembed.learn.one_unit.response import Response

MAX_VARIANTS = 500
# A worksheet of format 1 was as long as the lab sheet, and did not save the weights of its network.
WorksheetFormat = Literal[1, 2]
WORKSHEET_FORMAT: WorksheetFormat = 2


class Blank(NamedTuple):
    """Describes a cell that the student fills in."""

    id: str
    place: str  # This tells the student where the cell is.
    answer: str  # The answer is a number, a list in brackets, or yes or no.


class Derivation(NamedTuple):
    """Describes one way to work a cell out. The formula takes the source cells' numbers as one array."""

    sources: Sequence[str]
    formula: Callable[[Floats], ArrayLike]


@dataclass(frozen=True)
class Working:
    """Records how a table's cells depend on each other. A cell's first derivation is the one on the page."""

    derivations: Mapping[str, Sequence[Derivation]] = field(default_factory=dict)
    start: Mapping[str, Floats] = field(default_factory=dict)  # These cells hold the starting weights.


class TableQuestion(NamedTuple):
    """Describes a table that the student fills in."""

    title: str
    lines: Sequence[Sequence[Blank | str]]  # A string is a cell that the page gives.
    working: Working = Working()

    @property
    def blanks(self) -> list[Blank]:
        """The cells that the student fills in, line by line."""
        return [cell for line in self.lines for cell in line if isinstance(cell, Blank)]


class Convention(NamedTuple):
    """Says which number a false input counts as, and when a unit fires. Textbooks differ on both."""

    low: int = 0
    response: Response = Response("step", low=0, threshold=0, is_strict=False, dead_band=None)


@dataclass(frozen=True, eq=False, kw_only=True)
class WeightsQuestion:
    """Asks for the weights of one unit. The question has many right answers."""

    title: str
    blanks: Sequence[Blank]  # Each input has a weight, and any bias comes last.
    table: TruthTable
    columns: Sequence[int]  # The unit must give these outputs of the table.
    convention: Convention
    # If this is set, the weights must be whole, and their absolute values must add up to it.
    least_size: int | None = None
    trained: Sequence[str] = ()  # These cells end a training table, and their weights are right here too.

    @cached_property
    def examples(self) -> tuple[Floats, Bits]:
        """The inputs of each specified row, with a 1 for any bias, and whether the unit must fire on it."""
        rows, places = np.nonzero(self.table.care[:, self.columns])
        inputs = np.where(row_bits(rows, len(self.table.inputs)), 1.0, self.convention.low)
        factors = np.column_stack([inputs, np.ones(len(rows))])[:, : len(self.blanks)]
        return factors, self.table.values[:, self.columns][rows, places]

    def wrong_count(self, weights: Floats) -> int:
        """Counts the rows that a unit with these weights gets wrong."""
        factors, wanted = self.examples
        return int((self.convention.response.fires(factors @ weights) != wanted).sum())


@dataclass(frozen=True)
class AnswerKey:
    """Holds all the questions of one worksheet, with their answers."""

    exercises: str  # A saved worksheet must carry this digest of what the sheet gives.
    tables: Sequence[TableQuestion]
    units: Sequence[WeightsQuestion]

    @property
    def blanks(self) -> list[Blank]:
        """Every cell that the student fills in: those of the tables, and then the weights of the units."""
        return [
            *(blank for table in self.tables for blank in table.blanks),
            *(blank for unit in self.units for blank in unit.blanks),
        ]
