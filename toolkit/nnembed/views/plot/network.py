"""Draws a network with its weights: as circles and arrows or, if those would be a tangle, as a grid.

In SVG the circles and arrows have the ids input-N, unit-N, sum-N and output-N, where N counts from 0 in the
model's order, and edge-S-N for a connection into unit N from signal S (the inputs, then the units). The
numbers of both have the ids weight-S-N and bias-N.
"""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.model import Model, Unit
from nnembed.views.model import curve_text, size_text
from nnembed.views.plot.canvas import BLUE, GREY, INK, VERMILION, Area, Picture, labels, signed
from nnembed.views.plot.layout import BOX, RADIUS, Diagram, lay_out

_MOST_ARROWS = 48
_MOST_IN_A_COLUMN = 16
_MOST_DEPTH = 6
_MOST_NAMED_CELLS = 32
_TITLE = 1.0


class UnitLabels(NamedTuple):
    """Holds what a picture writes at one unit. A number that is None is drawn as a question mark."""

    weights: Mapping[str, float | None]
    bias: float | None
    caption: str


def has_circles(model: Model) -> bool:
    """Tells whether the model is small enough to be drawn as circles and arrows, rather than as a grid."""
    columns = [*Counter(model.depths().values()).values(), len(model.outputs)]
    return (
        model.connections <= _MOST_ARROWS and max(columns) <= _MOST_IN_A_COLUMN and model.depth <= _MOST_DEPTH
    )


def network_picture(model: Model) -> Picture:
    """Draws the model under a title: as circles with their activations or, if it is large, as a grid."""
    title, subtitle, units = "The network", size_text(model), unit_labels(model)
    if has_circles(model):
        bare = _circles_picture(model, units, lay_out(model))
    else:
        title, subtitle = f"{title}: each row holds one unit's weights", f"{subtitle}; blue is positive"
        bare = _grid_picture(model, units)

    def draw(area: Area) -> None:
        area.title(title, subtitle)
        bare.draw(Area(area.figure, area.left, area.bottom, area.width, bare.height))

    return Picture(draw, bare.width, bare.height + _TITLE)


def bare_network_picture(shape: Model, units: list[UnitLabels]) -> Picture:
    """Draws a network compactly and without a title, for a page.

    `shape` gives only the connections, and `units` the numbers to write.
    """
    if not has_circles(shape):
        return _grid_picture(shape, units)
    return _circles_picture(shape, units, lay_out(shape, least_size=(0, 2.6 if shape.depth == 1 else 4.4)))


def unit_labels(model: Model) -> list[UnitLabels]:
    """Returns each unit's own weights and bias, with its activation as the caption."""
    return [UnitLabels(unit.weights, unit.bias, _caption(unit)) for unit in model.units]


def _caption(unit: Unit) -> str:
    if unit.activation in CURVE_SCALES:
        return curve_text(unit, "Σ")
    return f"{unit.activation} of sum / {2**unit.shift}" if unit.shift else unit.activation


def _circles_picture(model: Model, units: list[UnitLabels], layout: Diagram) -> Picture:
    return Picture(partial(_draw_circles, model, layout, units), layout.width, layout.height)


def _draw_circles(model: Model, layout: Diagram, units: list[UnitLabels], area: Area) -> None:
    axes = area.axes(0, 0, 0, 0, xlim=(0, layout.width), ylim=(0, layout.height))
    axes.set_axis_off()
    signals, first_unit = [*model.sources, *(unit.name for unit in model.units)], len(model.sources)
    for arrow in layout.arrows:
        style: dict[str, Any] = {"color": GREY, "lw": 1.5, "zorder": 1}
        if arrow.weight is not None:
            target = arrow.target - first_unit
            weights, ends = units[target].weights, f"{arrow.source}-{target}"
            if weight := weights[signals[arrow.source]]:
                share = abs(weight) / max(abs(each or 0) for each in weights.values())
                style |= {"color": BLUE if weight > 0 else VERMILION, "lw": 1 + 1.5 * share}
            backing = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none"}
            look = {"color": style["color"], "weight": "bold", "bbox": backing}
            _text(axes, arrow.label_at, _number(weight), 14, **look, gid=f"weight-{ends}")
            style["gid"] = f"edge-{ends}"
        axes.add_artist(
            FancyArrowPatch(path=Path(arrow.points), arrowstyle="-|>", mutation_scale=16, **style)
        )
    for at, name in enumerate(labels(model.sources).values()):
        _box(axes, layout.places[at], name, f"input-{at}")
    for at, name in enumerate(labels(model.outputs).values()):
        _box(axes, layout.places[len(signals) + at], name, f"output-{at}")
    for at, (name, unit) in enumerate(zip(labels(signals[first_unit:], 9).values(), units, strict=True)):
        (x, y), bias = layout.places[first_unit + at], f"bias {_number(unit.bias)}"
        axes.add_artist(Circle((x, y), RADIUS, fc="white", ec=INK, lw=2, zorder=2, gid=f"unit-{at}"))
        _text(axes, (x, y + 0.14), name, min(15, 85 / max(len(name), 1)), weight="bold")
        _text(axes, (x, y - 0.14), bias, min(13, 97 / len(bias)), gid=f"bias-{at}")
        _text(axes, layout.captions[first_unit + at], unit.caption, 13, gid=f"sum-{at}")


def _number(value: float | None) -> str:
    return "?" if value is None else signed(value)


def _box(axes: Any, centre: Any, name: str, svg_id: str) -> None:
    style: dict[str, Any] = {"boxstyle": "round,pad=0,rounding_size=0.1", "fc": "#f1f1f1", "ec": INK}
    axes.add_artist(FancyBboxPatch(centre - BOX / 2, *BOX, **style, lw=1.5, zorder=2, gid=svg_id))
    _text(axes, centre, name, min(15, 100 / max(len(name), 1)), weight="bold")


def _text(axes: Any, place: Any, text: str, size: float, **style: Any) -> None:
    axes.text(*place, text, size=size, ha="center", va="center_baseline", zorder=3, **style)


def _sources(model: Model) -> list[str]:
    read = {source for unit in model.units for source in unit.weights}
    return [*model.sources, *(unit.name for unit in model.units if unit.name in read)]


def _grid_picture(model: Model, units: list[UnitLabels]) -> Picture:
    size = [2.6 + 0.62 * (len(_sources(model)) + 1), 2.0 + 0.42 * len(units)]
    return Picture(partial(_draw_grid, model, units), *np.clip(size, (8, 5.4), (19, 11)))


def _draw_grid(model: Model, units: list[UnitLabels], area: Area) -> None:
    sources, names = _sources(model), [unit.name for unit in model.units]
    column = {source: at for at, source in enumerate(sources)}
    weights = np.zeros((len(names), len(sources) + 1))
    for at, unit in enumerate(units):
        for source, weight in unit.weights.items():
            weights[at, column[source]] = weight or 0
    shades = weights / np.maximum(np.abs(weights).max(axis=1, keepdims=True), 1)
    axes = area.axes(2.0, 1.4, 0.4, 0.1)
    colours = LinearSegmentedColormap.from_list("", ["#eb9655", "white", "#5aa9d6"], N=255)
    axes.imshow(shades, cmap=colours, vmin=-1, vmax=1, aspect="auto", interpolation="none")
    shown = {name: f"{name} → {output}" for output, name in model.outputs.items() if name != output}
    for axis, texts, tilt in (
        (axes.xaxis, [*sources, "bias"], 90),
        (axes.yaxis, [shown.get(name, name) for name in names], 0),
    ):
        ticks, cut = range(len(texts) - 1, -1, -len(texts) // _MOST_NAMED_CELLS), labels(texts, 13)
        texts = [cut[texts[at]] for at in ticks]
        axis.set_ticks(ticks, texts, size=13, rotation=tilt if max(map(len, texts)) > 4 else 0)
    if max(weights.shape) > _MOST_NAMED_CELLS:
        return
    signals = [*model.sources, *names]
    for row, unit in enumerate(units):
        cells = {
            f"weight-{signals.index(source)}-{row}": (column[source], weight)
            for source, weight in unit.weights.items()
            if model.units[row].weights[source]
        }
        for svg_id, (at, value) in (cells | {f"bias-{row}": (len(sources), unit.bias)}).items():
            _text(axes, (at, row), text := _number(value), min(14, 52 / len(text)), gid=svg_id)
