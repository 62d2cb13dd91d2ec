"""The pictures of a gate network."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.model import Model
from nnembed.core.problem import Bits, Floats, TruthTable, all_rows
from nnembed.learn.learned import Learned
from nnembed.learn.one_unit.run import Run, runs_of
from nnembed.programs.gates.explanation import input_weights, output_unit
from nnembed.programs.gates.learn import table_of
from nnembed.views.plot.boundary import finish_rows, sums_picture, unit_picture, write_titles
from nnembed.views.plot.canvas import INK, PALE_BLUE, Area, Picture
from nnembed.views.plot.sheet import MAX_BOUNDARIES, SheetPlotter
from nnembed.views.plot.spaces import Cube, NumberLine, Points, Space, Square
from nnembed.views.trace import require_steps

_SPACES: dict[int, type[Space]] = {1: NumberLine, 2: Square, 3: Cube}
_HEAD_START = {"step": 0.5}


class GatePlotter(SheetPlotter):
    """Draws a boundary among the table's rows for each output."""

    def check(self, pictures: Sequence[str]) -> None:
        """Raises InputError if the error picture is asked for, and the spec is not trained step by step."""
        if "error" in pictures:
            require_steps(self.spec, "the error picture")

    def boundaries(self, learned: Learned) -> list[Picture]:
        """Returns a picture of the decision boundary of each of the table's first few outputs."""
        table, runs = table_of(self.spec), runs_of(learned)
        columns = range(min(len(table.outputs), MAX_BOUNDARIES))
        return [boundary_picture(table, at, learned.model, runs[at] if runs else None) for at in columns]


def boundary_picture(table: TruthTable, column: int, model: Model, run: Run | None = None) -> Picture:
    """Draws the boundary of one output among the table's rows and, given its run, some earlier boundaries.

    Where the inputs are too many for that, it draws a histogram of the sums of the output's unit.
    """
    output, rows = table.outputs[column], all_rows(len(table.inputs))
    unit, low = output_unit(model, output), run.examples.patterns.lows.input if run else 0
    places = np.where(rows, 1.0, low)
    points = Points(output, table.inputs, places, table.values[:, column], table.care[:, column], low)
    weights = run.boundary if run else input_weights(unit, table.inputs)
    wrong = table.wrong(model.table().values)[:, column]
    if weights is not None and len(table.inputs) in _SPACES:
        return unit_picture(_SPACES[len(table.inputs)], points, weights, wrong, run)
    if len(table.inputs) == 2:
        return Picture(partial(_draw_regions, points, model, wrong))
    return sums_picture(points, unit.name, model.evaluate(rows[points.cared])[0][:, model.units.index(unit)])


def _draw_regions(points: Points, model: Model, wrong: Bits, area: Area) -> None:
    """Shades where a network of two inputs fires, by running it between the rows too.

    A hard limit is drawn half a step early. That changes no row, and keeps rows off the edges of regions.
    """
    is_hard = model.units[0].activation == "step"
    write_titles(
        area, points, "With hard limits drawn at sum = −½" if is_hard else "The hidden units shape it"
    )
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
    finish_rows(area, space, points, wrong, keys)


def _fires_between_rows(model: Model, output: str, grid: Sequence[Floats]) -> Bits:
    values: dict[str, Any] = dict(zip(model.inputs, grid, strict=True))
    for unit in model.units:
        bias = np.full_like(grid[0], unit.bias + _HEAD_START.get(unit.activation, 0))
        sums = sum((weight * values[name] for name, weight in unit.weights.items()), bias)
        whole = np.sign(sums) if unit.activation == "signum" else np.floor(sums / 2**unit.shift)
        values[unit.name] = ACTIVATIONS[unit.activation].apply(whole.astype(np.int64))
    unit = output_unit(model, output)
    return np.asarray(values[unit.name] >= ACTIVATIONS[unit.activation].true_from)
