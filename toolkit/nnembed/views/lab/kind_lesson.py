"""The part of a lab sheet that a kind of program with views of its own supplies."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nnembed.views.lab.answer_key import Working
from nnembed.views.lab.grid import NumberGrid
from nnembed.views.plot.canvas import Picture


@dataclass(frozen=True, kw_only=True)
class KindLesson:
    lead: str  # what the network does, after "A neural network of 2 units that"
    task: str = ""  # This says what the program is for.
    task_table: NumberGrid | None = None  # A table states the task where words cannot.
    words: str  # how it works
    formulas: str
    # Each pair is a term of the formulas, and the rest of its sentence.
    definitions: Sequence[tuple[str, str]] = ()
    pictures: Sequence[tuple[str, Picture]]  # with their captions. A worksheet leaves them out
    grid_title: str
    grid: NumberGrid
    grid_words: str = ""  # This tells the student how to fill the grid in.
    line_count: int = 0  # The whole table has this many lines, of which the grid may show only some.
    working: Working = field(default_factory=Working)
