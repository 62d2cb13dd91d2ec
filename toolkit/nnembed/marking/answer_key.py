"""What a worksheet asks, what the answers are, and how each cell follows from the cells before it."""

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
    """A cell that the student fills in."""

    id: str
    place: str  # as the student would look for it
    answer: str  # a number, several in brackets, or yes or no


class Derivation(NamedTuple):
    """A way to work a cell out. The formula gets the numbers in the source cells, end to end."""

    sources: Sequence[str]
    formula: Callable[[Floats], ArrayLike]


@dataclass(frozen=True)
class Working:
    """How the cells of one table depend on each other. A cell's first derivation is the one on the page."""

    derivations: Mapping[str, Sequence[Derivation]] = field(default_factory=dict)
    start: Mapping[str, Floats] = field(default_factory=dict)  # the cells that hold the starting weights


class TableQuestion(NamedTuple):
    """A table to fill in."""

    title: str
    lines: Sequence[Sequence[Blank | str]]  # A string is a cell that the page gives.
    working: Working = Working()

    @property
    def blanks(self) -> list[Blank]:
        return [cell for line in self.lines for cell in line if isinstance(cell, Blank)]


class Convention(NamedTuple):
    """What a false input counts as, and when a unit fires. Textbooks differ on both."""

    low: int = 0
    response: Response = Response("step", low=0, threshold=0, is_strict=False, dead_band=None)


@dataclass(frozen=True, eq=False, kw_only=True)
class WeightsQuestion:
    """It asks for the weights of one unit, and has many right answers."""

    title: str
    blanks: Sequence[Blank]  # a weight for each input, and then the bias if the unit has one
    table: TruthTable
    columns: Sequence[int]  # the outputs that the unit must give
    convention: Convention
    least_size: int | None = None  # if set, the weights must be whole, and their sizes must add up to this
    trained: Sequence[str] = ()  # the last cells of a training table, whose weights are right here too

    @cached_property
    def examples(self) -> tuple[Floats, Bits]:
        """What each blank multiplies on each row that matters, and whether the unit must fire there."""
        rows, places = np.nonzero(self.table.care[:, self.columns])
        inputs = np.where(row_bits(rows, len(self.table.inputs)), 1.0, self.convention.low)
        factors = np.column_stack([inputs, np.ones(len(rows))])[:, : len(self.blanks)]
        return factors, self.table.values[:, self.columns][rows, places]

    def wrong_count(self, weights: Floats) -> int:
        """The number of rows that a unit with these weights gets wrong."""
        factors, wanted = self.examples
        return int((self.convention.response.fires(factors @ weights) != wanted).sum())


@dataclass(frozen=True)
class AnswerKey:
    exercises: str  # a digest of what the sheet asks
    tables: Sequence[TableQuestion]
    units: Sequence[WeightsQuestion]

    @property
    def blanks(self) -> list[Blank]:
        return [
            *(blank for table in self.tables for blank in table.blanks),
            *(blank for unit in self.units for blank in unit.blanks),
        ]
