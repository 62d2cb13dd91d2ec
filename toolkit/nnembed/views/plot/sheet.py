"""Puts the pictures of a network that was learned from rows on one sheet."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import accumulate

from nnembed.learn.learned import Learned
from nnembed.learn.learning import Outcome
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.run import runs_of
from nnembed.learn.rule import RULES
from nnembed.views.capabilities import Plotter
from nnembed.views.conversion import TITLE, conversion_lines
from nnembed.views.plot.canvas import Picture, render, with_note
from nnembed.views.plot.curves import activations_picture, curves_picture, descent_picture
from nnembed.views.plot.network import network_picture

MAX_BOUNDARIES = 8
_MOST_CONVERSIONS = 4
_USUAL_PICTURES = ("boundary", "error", "network")  # The activations are the same whatever was trained.


class SheetPlotter(Plotter):
    """Draws the decision boundaries, the error by epoch, the network and the activations, in rows."""

    pictures = (*_USUAL_PICTURES, "activations")

    @abstractmethod
    def boundaries(self, learned: Learned) -> list[Picture]:
        """Returns the pictures of the model's decision boundaries."""

    def errors(self, learned: Learned) -> Picture | None:
        """Returns the picture of the error by epoch, or None if the model was not trained in epochs."""
        if isinstance(learned, Descent):
            return descent_picture(learned)
        if not (runs := runs_of(learned)):
            return None
        measure = "mean squared error" if runs[0].rule == "delta" else "wrong rows"
        curves = {run.examples.output: run.errors() for run in runs}
        return curves_picture(curves, RULES[runs[0].rule].title, measure)

    def draw(self, outcome: Outcome, pictures: Sequence[str], suffix: str) -> bytes:
        """Returns an SVG or PNG file with these pictures, arranged in rows to fill a 16:9 screen.

        If none is named, it has the boundaries, the error by epoch and the network.
        """
        wanted, learned = pictures or _USUAL_PICTURES, outcome.learned
        drawn = self.boundaries(learned) if "boundary" in wanted else []
        if "error" in wanted and (errors := self.errors(learned)):
            drawn.append(errors)
        if "network" in wanted:
            network = network_picture(learned.model)
            lines = conversion_lines(learned.conversion, _MOST_CONVERSIONS)
            drawn.append(with_note(network, [f"{TITLE}:", *lines]) if lines else network)
        if "activations" in wanted:
            drawn.append(activations_picture())
        widths = accumulate(picture.width for picture in drawn)
        return render(min((_rows(drawn, width + 3.5) for width in widths), key=_screen_width), suffix[1:])


def _rows(pictures: Sequence[Picture], width: float) -> list[list[Picture]]:
    rows: list[list[Picture]] = []
    for picture in pictures:
        if not rows or sum(each.width for each in rows[-1]) + picture.width > width:
            rows.append([])
        rows[-1].append(picture)
    return rows


def _screen_width(rows: list[list[Picture]]) -> float:
    """Returns the width of the smallest 16:9 screen that holds the rows.

    The less it is, the larger the pictures are when they are projected.
    """
    height = sum(max(picture.height for picture in row) for row in rows)
    return max(16 / 9 * height, *(sum(picture.width for picture in row) for row in rows))
