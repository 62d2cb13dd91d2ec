"""Draws the error by epoch, and the activations with their derivatives."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import MaxNLocator

from nnembed.core.activation import ON_PAPER
from nnembed.core.problem import Floats
from nnembed.learn.mlp.descent import Descent
from nnembed.views.plot.canvas import BLUE, COLOURS, MARKERS, VERMILION, Area, Picture, legend_below
from nnembed.views.training import OPTIMISER_TITLES


def descent_picture(descent: Descent) -> Picture:
    """Draws backpropagation's error by epoch."""
    method = f"Backpropagation by {OPTIMISER_TITLES[descent.optimiser]}"
    return curves_picture({"": descent.errors}, method, descent.measure)


def curves_picture(
    curves: Mapping[str, Floats], rule: str, measure: str, epochs: Floats | None = None
) -> Picture:
    """Draws named curves of an error against the epochs, which count from 0 unless they are given."""

    def draw(area: Area) -> None:
        area.title("Error by epoch", rule)
        axes = area.axes(1.1, 1.3, 0.4, 1.05, xlabel="epochs done", ylabel=measure)
        for at, errors in enumerate(curves.values()):
            colour, marker = COLOURS[at % len(COLOURS)], MARKERS[at % len(MARKERS)]
            # Earlier curves are wider, so that they show round equal ones.
            width = 2.5 + 1.5 * max(min(len(curves), 4) - 1 - at, 0)
            dots = {"marker": marker if len(errors) <= 30 else "", "ms": 6 + 1.3 * width}
            done = np.arange(len(errors)) if epochs is None else epochs
            axes.plot(done, errors, color=colour, lw=width, **dots, clip_on=False, zorder=3)
        axes.set_ylim(0, 1.08 * max(errors.max() for errors in curves.values()) or 1)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=measure == "wrong rows", steps=[1, 2, 5, 10]))
        axes.grid(color="#e4e4e4")
        if 1 < len(curves) <= len(COLOURS):
            legend_below(axes, curves, 0.15, handletextpad=0.4, handlelength=1.5)

    return Picture(draw)


def activations_picture() -> Picture:
    """Draws each activation function with its derivative, in a grid of small plots."""

    def draw(area: Area) -> None:
        area.title("Activations (solid) and their derivatives (dashed)")
        width, height = area.width / 3, (area.height - 0.7) / 2
        for at, (name, curve) in enumerate(ON_PAPER.items()):
            cell = Area(
                area.figure, area.left + at % 3 * width, area.bottom + (1 - at // 3) * height, width, height
            )
            axes = cell.axes(
                0.55, 0.45, 0.15, 0.7, xlim=(-4, 4), ylim=(-1.6, 2.1), xticks=[-3, 0, 3], yticks=[-1, 0, 1, 2]
            )
            cell.line(curve.title, 0.3, size=15, weight="bold")
            cell.line(f"f′ = {curve.slope_formula}", 0.57, size=13, color=VERMILION)
            axes.grid(color="#e4e4e4")
            # The halves are drawn apart, since some curves jump at 0.
            for half in (np.linspace(-4, -1e-9, 60), np.linspace(1e-9, 4, 60)):
                axes.plot(half, curve.value(half), color=BLUE, lw=3)
                axes.plot(half, curve.slope(curve.value(half)), color=VERMILION, lw=2.2, ls="--")
            if name in ("step", "signum"):
                axes.plot(
                    [0, 0], curve.value(np.array([-1.0, 1.0])), "o", color=BLUE, mfc="white", ms=8, mew=2
                )
                axes.plot(0, curve.value(np.zeros(1)), "o", color=BLUE, ms=8, mew=2)

    return Picture(draw, width=8.6)
