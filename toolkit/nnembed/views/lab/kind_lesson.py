"""The part of a lab sheet that a kind of program with views of its own supplies."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nnembed.marking.answer_key import Working
from nnembed.views.lab.grid import NumberGrid
from nnembed.views.plot.canvas import Picture


@dataclass(frozen=True, kw_only=True)
class KindLesson:
    lead: str  # what the network does, after "A neural network of 2 units that"
    task: str = ""  # what it is for
    task_table: NumberGrid | None = None  # what it must do, where words cannot say it
    words: str  # how it works
    formulas: str
    definitions: Sequence[tuple[str, str]] = ()  # each term of the formulas, and the rest of its sentence
    pictures: Sequence[tuple[str, Picture]]  # with their captions. A worksheet leaves them out
    grid_title: str
    grid: NumberGrid
    grid_words: str = ""  # how to fill the grid in
    line_count: int = 0  # of the whole table, if the grid may show only a part of it
    working: Working = field(default_factory=Working)
