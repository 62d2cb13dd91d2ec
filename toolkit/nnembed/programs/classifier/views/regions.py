"""Draws the regions in which a classifier of two features chooses each class."""

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.problem import DataSet
from nnembed.views.plot.canvas import COLOURS, MARKERS, Area, Picture, label, labels, legend_below

_GRID = 300  # The grid is finer than a feature's 256 steps.
_MOST_ROWS = 2000  # More rows would only make the file large.


def classes_picture(data: DataSet, model: ClassifierModel) -> Picture:
    """Draws the rows of a data set with two features, over a colour for the class that the model chooses."""

    def draw(area: Area) -> None:
        area.title(
            f"Decision boundaries of {label(data.label)}", "Where the integer model chooses each class"
        )
        across, up = labels(data.features, 30).values()
        axes = area.axes(1.1, 1.5, 0.4, 1.05, xlabel=across, ylabel=up)
        lows, highs = data.readings.min(axis=0), data.readings.max(axis=0)
        margins = np.where(highs > lows, 0.1 * (highs - lows), np.abs(highs).clip(1))
        grid = np.meshgrid(*np.linspace(lows - margins, highs + margins, _GRID).T)
        chosen = model.classify(np.reshape(grid, (2, -1)).T).reshape(_GRID, _GRID)
        shown = slice(None, None, len(data.labels) // _MOST_ROWS + 1)
        size = 11 if len(data.labels) <= 20 else 6
        for at in range(len(data.classes)):
            colour, marker = COLOURS[at % len(COLOURS)], MARKERS[(at + at // len(COLOURS)) % len(MARKERS)]
            if (chosen == at).any():
                axes.contourf(*grid, chosen == at, [0.5, 1.5], colors=colour, alpha=0.18)
            axes.plot(
                *data.readings[shown][data.labels[shown] == at].T, marker, color=colour, mec="white", ms=size
            )
        if len(data.classes) <= 8:
            legend_below(axes, data.classes, 0.16, handletextpad=0)

    return Picture(draw)
