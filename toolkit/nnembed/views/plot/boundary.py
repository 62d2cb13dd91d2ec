"""The decision boundary of one output."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.model import Model
from nnembed.core.problem import Bits, Floats, TruthTable, all_rows
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run
from nnembed.learn.table_patterns import TablePatterns
from nnembed.programs.gates.explanation import input_weights, output_unit
from nnembed.views.model import sum_text
from nnembed.views.plot.canvas import BLUE, INK, PALE_BLUE, VERMILION, Area, Picture, label, labels, signed
from nnembed.views.plot.spaces import (
    BAND_EDGE,
    BOUNDARY,
    EARLIER,
    FALSE_ROW,
    FREE_ROW,
    TRUE_ROW,
    WRONG_ROW,
    Cube,
    NumberLine,
    Plane,
    Points,
    Space,
    Square,
)
from nnembed.views.trace import MAX_STEPS

_SPACES = {1: NumberLine, 2: Square, 3: Cube}
_MOST_EARLIER = {1: 6, 2: 8, 3: 2}
_MOST_BARS = 60
_HEAD_START = {"step": 0.5}


def boundary_picture(table: TruthTable, column: int, model: Model, run: Run | None = None) -> Picture:
    """Where the output's unit ended up and, given its run, some of the places it had been."""
    weights = run.boundary if run else input_weights(output_unit(model, table.outputs[column]), table.inputs)
    points = _points(run) if run else Points.of_table(table, column)
    wrong = table.wrong(model.table().values)[:, column]
    if weights is not None and len(table.inputs) in _SPACES:
        return Picture(partial(_draw_unit, points, weights, wrong, run))
    if len(table.inputs) == 2:
        return Picture(partial(_draw_regions, points, model, wrong))
    unit = output_unit(model, points.output)
    sums = model.evaluate(all_rows(len(table.inputs))[points.cared])[0][:, model.units.index(unit)]
    return Picture(partial(_draw_sums, points, unit.name, sums))


def patterns_picture(run: Run) -> Picture:
    """The boundary of a unit that has learned a data set."""
    examples, points = run.examples, _points(run)
    if len(points.names) == 2:
        return Picture(partial(_draw_unit, points, run.boundary, examples.wrong(run.weights), run))
    return Picture(partial(_draw_sums, points, points.output, _sums(run, run.weights)))


def _points(run: Run) -> Points:
    examples, patterns = run.examples, run.examples.patterns
    if isinstance(patterns, TablePatterns):
        return Points.of_table(patterns.table, examples.column, patterns.lows.input)
    cared = patterns.care[:, examples.column]
    return Points(
        examples.output, patterns.input_names, examples.inputs[:, :-1], examples.is_true, cared, None
    )


def _sums(run: Run, weights: Floats) -> Floats:
    return as_on_paper(run.examples.inputs @ weights - run.examples.response.threshold)


def _lowered(weights: Floats, threshold: float) -> Floats:
    """Weights whose sum is 0 where that of these is the threshold."""
    return as_on_paper(np.append(weights[:-1], weights[-1] - threshold))


def _unit(space: Space, weights: Floats, dead_band: float | None) -> None:
    space.unit(weights)
    for edge in (dead_band, -dead_band) if dead_band else ():
        space.boundary(_lowered(weights, edge), **BAND_EDGE)


def _open(area: Area, points: Points, weights: Floats) -> Space | None:
    kind = (
        _SPACES.get(len(points.names))
        if points.low is not None
        else Plane
        if len(points.names) == 2
        else None
    )
    space = kind(area, points) if kind else None
    if isinstance(space, Cube):
        space.face(weights)
    return space


def _draw_unit(points: Points, weights: Floats, wrong: Bits, run: Run | None, area: Area) -> None:
    area.title(_title(points))
    area.subtitle(_equation(points, weights))
    space = _open(area, points, weights)
    assert space
    keys: dict[str, Any] = {}
    earlier = _earlier(run, _MOST_EARLIER[len(points.names)]) if run else []
    for age, before in enumerate(earlier, 1):
        space.boundary(before, **EARLIER, alpha=0.3 + 0.7 * age / len(earlier))
        keys["earlier"] = Line2D([], [], **EARLIER)
    if dead_band := run.examples.response.dead_band if run else None:
        keys["dead band"] = Line2D([], [], **BAND_EDGE)
    _unit(space, weights, dead_band)
    _legend(area, points, keys | _mark_wrong(space, wrong))


def _earlier(run: Run, most: int) -> list[Floats]:
    """Distinct boundaries from along the run, oldest first."""
    path = run.steps().weights if run.step_count <= MAX_STEPS else run.history
    path = np.vstack([run.history[0], path])
    path[:, -1] -= run.examples.response.threshold
    path = path[path[:, :-1].any(axis=1)]
    lines = (path / np.linalg.norm(path[:, :-1], axis=1, keepdims=True)).round(1)
    firsts = np.sort(np.unique(lines, axis=0, return_index=True)[1])
    moved = [path[at] for at in firsts if (lines[at] != lines[-1]).any()]
    return [moved[at] for at in np.linspace(0, len(moved) - 1, min(most, len(moved))).astype(int)]


def _draw_regions(points: Points, model: Model, wrong: Bits, area: Area) -> None:
    """Several units over two inputs: the model is run between the rows too.

    A hard limit is drawn half a step early. That changes no row, and keeps rows off the edges of regions.
    """
    area.title(_title(points))
    is_hard = model.units[0].activation == "step"
    area.subtitle("With hard limits drawn at sum = −½" if is_hard else "The hidden units shape it")
    space = Square(area, points)
    across = np.linspace(*space.ends, 400)
    grid = np.meshgrid(across, across)
    firing = _fires_between_rows(model, points.output, grid)
    if firing.any():
        space.axes.contourf(*grid, firing, [0.5, 1.5], colors=PALE_BLUE, zorder=0)
    for unit in model.units:
        if (weights := input_weights(unit, points.names)) is not None:
            weights[-1] += _HEAD_START.get(unit.activation, 0)
            space.boundary(weights, color=INK, lw=1.8, ls="--")
    keys = {"output is 1": Patch(color=PALE_BLUE), "first units": Line2D([], [], color=INK, lw=1.8, ls="--")}
    _legend(area, points, keys | _mark_wrong(space, wrong))


def _fires_between_rows(model: Model, output: str, grid: Sequence[Floats]) -> Bits:
    values: dict[str, Any] = dict(zip(model.inputs, grid, strict=True))
    for unit in model.units:
        bias = np.full_like(grid[0], unit.bias + _HEAD_START.get(unit.activation, 0))
        sums = sum((weight * values[name] for name, weight in unit.weights.items()), bias)
        whole = np.sign(sums) if unit.activation == "signum" else np.floor(sums / 2**unit.shift)
        values[unit.name] = ACTIVATIONS[unit.activation].apply(whole.astype(np.int64))
    unit = output_unit(model, output)
    return np.asarray(values[unit.name] >= ACTIVATIONS[unit.activation].true_from)


def _draw_sums(points: Points, unit: str, sums: Any, area: Area) -> None:
    """Any number of inputs can be seen edge on: along the normal, a row's place is its sum."""
    area.title(_title(points))
    area.subtitle(f"The rows by the sum of unit {label(unit)}")
    _histogram(_histogram_axes(area), sums, points.true[points.cared])
    _legend(area, points, {})


def _histogram_axes(area: Area) -> Any:
    axes = area.axes(1.1, 1.3, 0.4, 1.05, xlabel="sum, which grows along the normal w")
    axes.set_ylabel("false rows (down), true rows (up)")
    axes.axhline(0, color=INK, lw=1)
    axes.axvline(0, **BOUNDARY)
    axes.locator_params(integer=True, nbins=6)
    axes.yaxis.set_major_formatter(lambda count, _: f"{abs(count):.0f}")
    return axes


def _histogram(axes: Any, sums: Any, true: Bits) -> None:
    """No bar straddles 0, so a row is always drawn on its own side."""
    reach, whole = np.abs(sums).max(initial=0) or 1, (sums == np.rint(sums)).all()
    width = np.ceil(2 * reach / _MOST_BARS) if whole else 2 * reach / _MOST_BARS
    places = (sums // width + 0.5) * width
    for rows, sign, colour in ((true, 1, BLUE), (~true, -1, VERMILION)):
        centres, counts = np.unique(places[rows], return_counts=True)
        axes.bar(centres, sign * counts, 0.9 * width, color=colour)
    axes.update_datalim([(-4 * width, 0), (4 * width, 0)])
    axes.autoscale_view()


def _mark_wrong(space: Space, wrong: Bits) -> dict[str, Any]:
    space.mark(wrong, WRONG_ROW)
    return {"wrong": Line2D([], [], **WRONG_ROW)} if wrong.any() else {}


def _title(points: Points) -> str:
    return f"Decision boundary of {label(points.output)}"


def _equation(points: Points, weights: Floats) -> str:
    if not weights[:-1].any():
        return (
            f"No boundary: every sum is {signed(weights[-1])}"
            if weights[-1]
            else "No boundary: the weights are all 0"
        )
    rounded = [float(f"{weight:.3g}") for weight in weights]
    terms = sum_text(zip(labels(points.names, 8).values(), rounded[:-1], strict=True), rounded[-1])
    return label(f"{terms} = 0".replace(" - ", " − ").replace("-", "−", terms.startswith("-")), 52)


def _legend(area: Area, points: Points, more: dict[str, Any]) -> None:
    keys: dict[str, Any] = {"true": Line2D([], [], **TRUE_ROW), "false": Line2D([], [], **FALSE_ROW)}
    if area.figure.axes[-1].containers:
        keys = {"true": Patch(color=BLUE), "false": Patch(color=VERMILION)}
    elif not points.cared.all():
        keys["either"] = Line2D([], [], **FREE_ROW)
    keys |= more
    place = {
        "bbox_to_anchor": (area.left + area.width / 2, area.bottom + 0.3),
        "bbox_transform": area.figure.dpi_scale_trans,
    }
    spacing = {"columnspacing": 0.9, "handletextpad": 0.4, "handlelength": 1.5, "markerscale": 0.75}
    area.figure.legend(keys.values(), keys, loc="center", ncols=len(keys), **place, **spacing)
