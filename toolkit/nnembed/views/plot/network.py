"""The network with its weights: as circles and arrows or, if those would be a tangle, as a grid.

In SVG the parts of the first have the ids input-N, unit-N, sum-N and output-N, where N counts from 0 in the
model's order, and edge-S-N for a connection into unit N from signal S (the inputs, then the units).
"""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.model import Model
from nnembed.core.problem import row_bits
from nnembed.views.model import curve_text, size_text
from nnembed.views.plot.canvas import BLUE, GREY, INK, VERMILION, Area, Picture, label, signed
from nnembed.views.plot.layout import BOX, RADIUS, Diagram, lay_out

_MOST_ARROWS = 48
_MOST_IN_A_COLUMN = 16
_MOST_DEPTH = 6
_MOST_NAMED_CELLS = 32
_TITLE = 1.0


def has_circles(model: Model) -> bool:
    """Whether `network_picture` draws circles and arrows, with ids."""
    columns = [*Counter(model.depths().values()).values(), len(model.outputs)]
    return (
        model.connections <= _MOST_ARROWS and max(columns) <= _MOST_IN_A_COLUMN and model.depth <= _MOST_DEPTH
    )


def network_picture(model: Model, row: int | None = None) -> Picture:
    """Beside each circle stands the unit's sum on `row`, or else its activation."""
    if has_circles(model):
        layout = lay_out(model)
        return Picture(partial(_draw_circles, model, layout, row), layout.width, layout.height + _TITLE)
    sources, units = _sources(model), len(model.units)
    width, height = np.clip([2.6 + 0.62 * (len(sources) + 1), 3.0 + 0.42 * units], (8, 6.4), (19, 12))
    return Picture(partial(_draw_grid, model), width, height)


def _draw_circles(model: Model, layout: Diagram, row: int | None, area: Area) -> None:
    area.title("The network")
    area.subtitle(size_text(model))
    axes = area.axes(0, 0, 0, _TITLE, xlim=(0, layout.width), ylim=(0, layout.height))
    axes.set_axis_off()
    signals = [*model.inputs, *(unit.name for unit in model.units)]
    for arrow in layout.arrows:
        style: dict[str, Any] = {"color": GREY, "lw": 1.5, "zorder": 1}
        if arrow.weight is not None:
            unit = model.units[arrow.target - len(model.inputs)]
            share = abs(arrow.weight) / max(map(abs, unit.weights.values()))
            colour, name = (
                BLUE if arrow.weight > 0 else VERMILION,
                f"edge-{arrow.source}-{arrow.target - len(model.inputs)}",
            )
            style |= {"color": colour, "lw": 1 + 1.5 * share, "gid": name}
            backing = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none"}
            _text(axes, arrow.label_at, signed(arrow.weight), 14, color=colour, weight="bold", bbox=backing)
        axes.add_artist(
            FancyArrowPatch(path=Path(arrow.points), arrowstyle="-|>", mutation_scale=16, **style)
        )
    for at, name in enumerate(model.inputs):
        _box(axes, layout.places[at], name, f"input-{at}")
    for at, name in enumerate(model.outputs):
        _box(axes, layout.places[len(signals) + at], name, f"output-{at}")
    sums = None if row is None else model.evaluate(row_bits(row, len(model.inputs)))[0][0]
    for at, unit in enumerate(model.units):
        x, y = layout.places[len(model.inputs) + at]
        axes.add_artist(Circle((x, y), RADIUS, fc="white", ec=INK, lw=2, zorder=2, gid=f"unit-{at}"))
        name, bias = label(unit.name, 9), f"bias {signed(unit.bias)}"
        _text(axes, (x, y + 0.14), name, min(15, 85 / max(len(name), 1)), weight="bold")
        _text(axes, (x, y - 0.14), bias, min(12, 97 / len(bias)))
        activation = f"{unit.activation} of sum / {2**unit.shift}" if unit.shift else unit.activation
        if unit.activation in CURVE_SCALES:
            activation = curve_text(unit, "Σ")
        caption = activation if sums is None else f"Σ = {signed(sums[at])}"
        _text(
            axes,
            layout.captions[len(model.inputs) + at],
            caption,
            12 if sums is None else 14,
            gid=f"sum-{at}",
        )


def _box(axes: Any, centre: Any, name: str, svg_id: str) -> None:
    shape: dict[str, Any] = {
        "boxstyle": "round,pad=0,rounding_size=0.1",
        "fc": "#f1f1f1",
        "ec": INK,
        "lw": 1.5,
    }
    axes.add_artist(FancyBboxPatch(centre - BOX / 2, *BOX, **shape, zorder=2, gid=svg_id))
    _text(axes, centre, label(name), min(15, 100 / max(len(label(name)), 1)), weight="bold")


def _text(axes: Any, place: Any, text: str, size: float, **style: Any) -> None:
    axes.text(*place, text, size=size, ha="center", va="center_baseline", zorder=3, **style)


def _sources(model: Model) -> list[str]:
    read = {source for unit in model.units for source in unit.weights}
    return [*model.inputs, *(unit.name for unit in model.units if unit.name in read)]


def _draw_grid(model: Model, area: Area) -> None:
    area.title("The network: each row holds one unit's weights")
    area.subtitle(f"{size_text(model)}; blue is positive")
    sources, names = _sources(model), [unit.name for unit in model.units]
    column = {source: at for at, source in enumerate(sources)}
    weights = np.zeros((len(names), len(sources) + 1), np.int64)
    for at, unit in enumerate(model.units):
        weights[at, [column[source] for source in unit.weights]] = list(unit.weights.values())
    shades = weights / np.maximum(np.abs(weights).max(axis=1, keepdims=True), 1)
    weights[:, -1] = [unit.bias for unit in model.units]
    axes = area.axes(2.0, 1.4, 0.4, 1.1)
    colours = LinearSegmentedColormap.from_list("", ["#eb9655", "white", "#5aa9d6"], N=255)
    axes.imshow(shades, cmap=colours, vmin=-1, vmax=1, aspect="auto", interpolation="none")
    shown = {name: f"{name} → {output}" for output, name in model.outputs.items() if name != output}
    for axis, texts, tilt in (
        (axes.xaxis, [*sources, "bias"], 90),
        (axes.yaxis, [shown.get(name, name) for name in names], 0),
    ):
        ticks = range(len(texts) - 1, -1, -len(texts) // _MOST_NAMED_CELLS)
        texts = [label(texts[at], 13) for at in ticks]
        axis.set_ticks(ticks, texts, size=12, rotation=tilt if max(map(len, texts)) > 4 else 0)
    if max(weights.shape) <= _MOST_NAMED_CELLS:
        for (row, at), weight in np.ndenumerate(weights):
            if weight or at == len(sources):
                _text(axes, (at, row), text := signed(int(weight)), min(14, 52 / len(text)))
