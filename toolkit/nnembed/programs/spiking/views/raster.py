"""Draws the spikes of one take."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnembed.core.spiking_model import INPUT, SpikingModel
from nnembed.learn.learning import Outcome
from nnembed.programs.spiking.views.explanation import lane_names, shown_takes
from nnembed.views.capabilities import Plotter
from nnembed.views.plot.canvas import BLUE, INK, VERMILION, Area, Picture, label, labels, render

_WIDTH, _LANE, _MOST_HEIGHT = 11.0, 0.2, 3.2  # These are in inches.
_MOST_NAMED = 16  # The neurons of a larger layer are only numbered.


class SpikingPlotter(Plotter):
    """Draws a raster for the inputs and for each layer, one under another."""

    pictures = ("raster",)

    def draw(self, outcome: Outcome, pictures: Sequence[str], suffix: str) -> bytes:
        model = outcome.model
        assert isinstance(model, SpikingModel)
        take = shown_takes(self.spec, model)[0][0]
        rows = [
            [
                Picture(
                    partial(_draw, model, name, values),
                    _WIDTH,
                    min(_LANE * values.shape[1], _MOST_HEIGHT) + 1.7,
                )
            ]
            for name, values in ({INPUT: take} | model.run(take)).items()
        ]
        return render(rows, suffix[1:])


def _draw(model: SpikingModel, name: str, values: NDArray[Any], area: Area) -> None:
    """Draws a bar for each spike or, for integrators, shades each neuron's lane by its charge."""
    (steps, size), is_output = values.shape, name == model.layers[model.output_layer].name
    axes = area.axes(1.6, 0.65, 0.3, 0.6, xlim=(-0.5, steps - 0.5), ylim=(size - 0.5, -0.5), xlabel="step")
    if name in model.integrators:
        farthest = max(abs(values).max(), 1)
        axes.imshow(
            values.T, aspect="auto", cmap="RdBu_r", vmin=-farthest, vmax=farthest, interpolation="none"
        )
        what = "potentials, red above 0 and blue below"
    else:
        times, neurons = np.nonzero(values)
        colour = INK if name == INPUT else VERMILION if is_output else BLUE
        axes.vlines(times, neurons - 0.4, neurons + 0.4, color=colour, lw=1.5, rasterized=len(times) > 20_000)
        what = f"{len(times):,} spikes"
    if is_output:
        what += f"; the class is {label(list(model.outputs)[values.sum(axis=0).argmax()], 24)}"
    area.title(f"{label(name, 24)}: {what}")
    if size <= _MOST_NAMED:
        axes.set_yticks(range(size), labels(lane_names(model, name), 16).values())
