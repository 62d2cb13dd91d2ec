"""Draws the decision boundary of one output among its rows."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from nnembed.core.problem import Bits, Floats
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run
from nnembed.views.model import sum_text
from nnembed.views.plot.canvas import BLUE, INK, VERMILION, Area, Picture, label, labels, signed
from nnembed.views.plot.spaces import (
    BAND_EDGE,
    BOUNDARY,
    EARLIER,
    FALSE_ROW,
    FREE_ROW,
    TRUE_ROW,
    WRONG_ROW,
    Points,
    Space,
)
from nnembed.views.trace import MAX_STEPS

_MOST_EARLIER = {1: 6, 2: 8, 3: 2}  # A picture of so many inputs has room for so many earlier boundaries.
_MOST_BARS = 60


def unit_picture(kind: type[Space], points: Points, weights: Floats, wrong: Bits, run: Run | None) -> Picture:
    """Draws a unit's boundary among the rows, on this kind of axes, and rings the `wrong` rows.

    Given the unit's training `run`, it adds some earlier boundaries and any dead band.
    """

    def draw(area: Area) -> None:
        write_titles(area, points, _equation(points, weights))
        space, keys = kind(area, points), {}
        earlier = _earlier(run, _MOST_EARLIER[len(points.names)]) if run else []
        for age, before in enumerate(earlier, 1):
            space.boundary(before, **EARLIER, alpha=0.3 + 0.7 * age / len(earlier))
            keys["earlier"] = Line2D([], [], **EARLIER)
        space.unit(weights)
        if run and (dead_band := run.examples.response.dead_band):
            for edge in (dead_band, -dead_band):
                space.boundary(as_on_paper(np.append(weights[:-1], weights[-1] - edge)), **BAND_EDGE)
            keys["dead band"] = Line2D([], [], **BAND_EDGE)
        finish_rows(area, space, points, wrong, keys)

    return Picture(draw)


def sums_picture(points: Points, unit: str, sums: Any) -> Picture:
    """Draws a histogram of one unit's sums on the specified rows, with the true rows above the false ones.

    That shows a boundary among any number of inputs edge on: along its normal, a row's place is its sum.
    """

    def draw(area: Area) -> None:
        write_titles(area, points, f"The rows by the sum of unit {label(unit)}")
        _histogram(area, sums, points.true[points.cared])
        _legend(area, {"true": Patch(color=BLUE), "false": Patch(color=VERMILION)})

    return Picture(draw)


def write_titles(area: Area, points: Points, subtitle: str) -> None:
    """Writes the title of a boundary's picture, which names the output, and the subtitle below it."""
    area.title(f"Decision boundary of {label(points.output)}", subtitle)


def finish_rows(area: Area, space: Space, points: Points, wrong: Bits, keys: Mapping[str, Artist]) -> None:
    """Draws a ring round each wrong row, and a legend of the rows' markers and the entries in `keys`."""
    space.mark(wrong, WRONG_ROW)
    rows = {"true": Line2D([], [], **TRUE_ROW), "false": Line2D([], [], **FALSE_ROW)}
    if not points.cared.all():
        rows["either"] = Line2D([], [], **FREE_ROW)
    ringed = {"wrong": Line2D([], [], **WRONG_ROW)} if wrong.any() else {}
    _legend(area, {**rows, **keys, **ringed})


def _earlier(run: Run, most: int) -> list[Floats]:
    """Returns the weights of up to `most` distinct boundaries from along the run, oldest first."""
    path = run.steps().weights if run.step_count <= MAX_STEPS else run.history
    path = np.vstack([run.history[0], path])
    path[:, -1] -= run.examples.response.threshold
    path = path[path[:, :-1].any(axis=1)]
    lines = (path / np.linalg.norm(path[:, :-1], axis=1, keepdims=True)).round(1)
    firsts = np.sort(np.unique(lines, axis=0, return_index=True)[1])
    moved = [path[at] for at in firsts if (lines[at] != lines[-1]).any()]
    return [moved[at] for at in np.linspace(0, len(moved) - 1, min(most, len(moved))).astype(int)]


def _histogram(area: Area, sums: Any, true: Bits) -> None:
    axes = area.axes(1.1, 1.3, 0.4, 1.05, xlabel="sum, which grows along the normal w")
    axes.set_ylabel("false rows (down), true rows (up)")
    axes.axhline(0, color=INK, lw=1)
    axes.axvline(0, **BOUNDARY)
    axes.locator_params(integer=True, nbins=6)
    axes.yaxis.set_major_formatter(lambda count, _: f"{abs(count):.0f}")
    # No bar straddles 0, so a row is always drawn on its own side.
    reach, whole = np.abs(sums).max(initial=0) or 1, (sums == np.rint(sums)).all()
    width = np.ceil(2 * reach / _MOST_BARS) if whole else 2 * reach / _MOST_BARS
    places = (sums // width + 0.5) * width
    for rows, sign, colour in ((true, 1, BLUE), (~true, -1, VERMILION)):
        centres, counts = np.unique(places[rows], return_counts=True)
        axes.bar(centres, sign * counts, 0.9 * width, color=colour)
    axes.update_datalim([(-4 * width, 0), (4 * width, 0)])
    axes.autoscale_view()


def _equation(points: Points, weights: Floats) -> str:
    if not weights[:-1].any():
        reason = f"every sum is {signed(weights[-1])}" if weights[-1] else "the weights are all 0"
        return f"No boundary: {reason}"
    rounded = [float(f"{weight:.3g}") for weight in weights]
    terms = sum_text(zip(labels(points.names, 8).values(), rounded[:-1], strict=True), rounded[-1])
    return label(re.sub("^-|(?<= )-(?= )", "−", f"{terms} = 0"), 52)


def _legend(area: Area, keys: Mapping[str, Artist]) -> None:
    place = {
        "bbox_to_anchor": (area.left + area.width / 2, area.bottom + 0.3),
        "bbox_transform": area.figure.dpi_scale_trans,
    }
    spacing = {"columnspacing": 0.9, "handletextpad": 0.4, "handlelength": 1.5, "markerscale": 0.75}
    area.figure.legend(keys.values(), keys, loc="center", ncols=len(keys), **place, **spacing)
