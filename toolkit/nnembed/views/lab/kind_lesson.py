"""The part of a lab sheet that a kind of program with views of its own supplies."""

from collections.abc import Sequence
from dataclasses import dataclass

from nnembed.views.lab.grid import NumberGrid
from nnembed.views.plot.canvas import Picture


@dataclass(frozen=True, kw_only=True)
class KindLesson:
    lead: str  # what the network does, after "A neural network of 2 units that"
    words: str  # how it works
    formulas: str
    pictures: Sequence[tuple[str, Picture]]  # with their captions. A worksheet leaves them out
    grid_title: str
    grid: NumberGrid
