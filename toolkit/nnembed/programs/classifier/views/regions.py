"""The regions in which a classifier of two features chooses each class."""

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.problem import DataSet
from nnembed.views.plot.canvas import COLOURS, MARKERS, Area, Picture, label, labels

_GRID = 300  # finer than a feature's 256 steps
_MOST_ROWS = 2000  # more only make the file large


def classes_picture(data: DataSet, model: ClassifierModel) -> Picture:
    def draw(area: Area) -> None:
        area.title(f"Decision boundaries of {label(data.label)}")
        area.subtitle("Where the integer model chooses each class")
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
            names = [
                f" {text}" for text in labels(data.classes, 10).values()
            ]  # matplotlib hides one that starts with _
            spacing = {"columnspacing": 0.8, "handletextpad": 0, "labelspacing": 0.2}
            axes.legend(
                axes.lines, names, loc="upper center", bbox_to_anchor=(0.45, -0.16), ncols=4, **spacing
            )

    return Picture(draw)
