"""Draws rows as points, and a unit's boundary among them, for 1, 2 and 3 inputs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
from matplotlib.patches import FancyArrowPatch, Polygon
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from nnembed.core.problem import Bits, Floats
from nnembed.views.plot.canvas import BLUE, GREEN, GREY, INK, PALE_BLUE, VERMILION, Area, labels, signed

Style = dict[str, Any]

TRUE_ROW: Style = {"marker": "o", "ms": 17, "mfc": BLUE, "mec": "white", "mew": 1.5, "ls": ""}
FALSE_ROW: Style = {"marker": "s", "ms": 13, "mfc": "white", "mec": VERMILION, "mew": 3, "ls": ""}
FREE_ROW: Style = {"marker": "x", "ms": 10, "mec": GREY, "mew": 2, "ls": ""}
WRONG_ROW: Style = {"marker": "o", "ms": 27, "mfc": "none", "mec": INK, "mew": 1.5, "ls": ""}
BOUNDARY: Style = {"color": INK, "lw": 3}
BAND_EDGE: Style = {"color": INK, "lw": 1.5, "ls": ":"}
EARLIER: Style = {"color": GREY, "lw": 1.3, "ls": "--"}
_NORMAL_NAME: Style = {
    "color": GREEN,
    "size": 17,
    "weight": "bold",
    "ha": "center",
    "va": "center",
    "zorder": 8,
}
_MOST_AVOIDED = 500  # The arrow is placed clear of at most this many rows.
_MOST_AT_FULL_SIZE = 12
_MOST_MARKED = 2000  # More rows of one kind would only make the file large.
_MOST_STRETCH = 4  # Features whose ranges differ by less share one scale, so that angles are true.


@dataclass(frozen=True, eq=False)
class Points:
    """Holds one output's rows as points, in the values that a rule sees."""

    output: str
    names: Sequence[str]
    places: Floats  # The array is rows × inputs.
    true: Bits
    cared: Bits
    low: int = 0  # Among the corners of a table, a false input lies here.


class Space(ABC):
    """Draws axes with one output's rows on them. Its methods take weights with the bias last."""

    axes: Any

    def __init__(self, area: Area, rows: Points) -> None:
        self.points, self.span = rows.places, 1.0 - rows.low
        self.ticks = ([1 - self.span, 1], [signed(1 - self.span), "1"])
        self.open(area, list(labels(rows.names).values()))
        self.mark(rows.true, TRUE_ROW)
        self.mark(rows.cared & ~rows.true, FALSE_ROW)
        self.mark(~rows.cared, FREE_ROW)

    @abstractmethod
    def open(self, area: Area, names: list[str]) -> None:
        """Creates `self.axes` in the area, and labels them with the inputs' names."""

    @abstractmethod
    def boundary(self, weights: Floats, **style: Any) -> None:
        """Draws the decision boundary of these weights, where the sum is 0, in this matplotlib style."""

    @abstractmethod
    def unit(self, weights: Floats) -> None:
        """Draws a unit's decision boundary, and its weight vector as an arrow at right angles to it."""

    def normal(self, weights: Floats) -> Floats:
        """Returns the weight vector's direction, at a length that fits the picture."""
        return np.asarray(weights[:-1] / np.linalg.norm(weights[:-1]) * 0.4 * self.span)

    def mark(self, rows: Bits, style: Style) -> None:
        """Draws a marker of this style on each row for which `rows` is true."""
        self.axes.plot(*self.points[rows].T, **style, zorder=6)


class Square(Space):
    """Shows two binary inputs as the corners of a square. The boundary is a line."""

    shows_normal = True

    def open(self, area: Area, names: list[str]) -> None:
        self.ends = (1 - 1.75 * self.span, 1 + 0.75 * self.span)
        self.axes = area.axes(1.1, 1.3, 1.0, 0.95, xlim=self.ends, ylim=self.ends, aspect="equal")
        self.axes.set_xticks(*self.ticks)
        self.axes.set_yticks(*self.ticks)
        self.axes.set_xlabel(names[0], weight="bold", labelpad=-6)
        self.axes.set_ylabel(names[-1], weight="bold")
        self.axes.grid(color="#d8d8d8")

    def in_view(self, weights: Floats) -> Floats:
        """Returns the weights converted to the two coordinates of the axes. Here they need no change."""
        return weights

    def boundary(self, weights: Floats, **style: Any) -> None:
        self.axes.plot(*_cut(self.in_view(weights), self.ends).T, **style, zorder=3)

    def unit(self, weights: Floats) -> None:
        """Draws the boundary, shades the side on which the unit fires, and adds the weight vector's arrow."""
        self.boundary(weights, **BOUNDARY)
        weights = self.in_view(weights)
        line, corners = _cut(weights, self.ends), np.array(list(product(self.ends, repeat=2)))
        firing = np.vstack([line, corners[corners @ weights[:-1] + weights[-1] >= 0]])
        if len(firing) and weights.any():
            self.axes.add_patch(
                Polygon(_in_polygon_order(firing, np.eye(2)), color=PALE_BLUE, lw=0, zorder=0)
            )
        if len(line) and self.shows_normal:
            normal = self.normal(weights)
            foot = self._clear_foot(line, normal)
            arrow: Style = {"arrowstyle": "-|>", "color": GREEN, "lw": 3, "mutation_scale": 24, "shrinkA": 0}
            self.axes.add_artist(
                FancyArrowPatch(tuple(foot), tuple(foot + normal), **arrow, zorder=7, clip_on=False)
            )
            self.axes.text(*foot + 1.2 * normal, "w", **_NORMAL_NAME)

    def _clear_foot(self, line: Floats, normal: Floats) -> Floats:
        """Picks where on the line the arrow starts: near the middle, but not over a row or off the edge."""
        feet = np.linspace(line[0], line[-1], 21)
        arrows = feet[:, None] + np.linspace(0, 1.3, 5)[:, None] * normal
        from_rows = np.linalg.norm(arrows[:, :, None] - self.points[:_MOST_AVOIDED], axis=3).min(axis=(1, 2))
        from_edge = np.minimum(arrows - self.ends[0], self.ends[1] - arrows).min(axis=(1, 2))
        room = np.minimum(np.minimum(from_rows, from_edge + 0.2 * self.span), 0.25 * self.span)
        return np.asarray(feet[np.argmax(room - 0.01 * np.abs(np.linspace(-1, 1, len(feet))))])


class Plane(Square):
    """Shows two real features. They are drawn within the unit square, under ticks of their own values."""

    def open(self, area: Area, names: list[str]) -> None:
        """Creates the axes with ticks in the features' own values, and rescales the points to fit them."""
        super().open(area, names)
        lows, highs = self.points.min(axis=0), self.points.max(axis=0)
        widths = np.where(highs > lows, highs - lows, (highs - lows).max() or 1)
        self.shows_normal = bool(widths.max() <= _MOST_STRETCH * widths.min())
        self._widths = np.full(2, widths.max()) if self.shows_normal else widths
        self._corner = (lows + highs - self._widths) / 2
        self.points = (self.points - self._corner) / self._widths
        self.ends, self.span = (-0.25, 1.25), 0.6
        for axis, corner, width in zip(
            (self.axes.xaxis, self.axes.yaxis), self._corner, self._widths, strict=True
        ):
            ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*corner + width * np.array(self.ends))
            axis.set_ticks((ticks - corner) / width, [f"{tick:.6g}".replace("-", "−") for tick in ticks])
        self.axes.set(xlim=self.ends, ylim=self.ends)
        self.axes.xaxis.labelpad = 2

    def mark(self, rows: Bits, style: Style) -> None:
        """Draws a marker on each row for which `rows` is true.

        The more points there are, the smaller the markers. Of over 2,000 rows, an even sample is drawn.
        """
        size = max(min((_MOST_AT_FULL_SIZE / len(self.points)) ** 0.4, 1), 0.25)
        shown = self.points[rows][:: int(rows.sum()) // _MOST_MARKED + 1]
        self.axes.plot(*shown.T, **style | {"ms": style["ms"] * size, "mew": style["mew"] * size}, zorder=6)

    def in_view(self, weights: Floats) -> Floats:
        """Returns the weights rescaled as the points were, so that they give the same boundary."""
        return np.append(weights[:-1] * self._widths, weights[-1] + weights[:-1] @ self._corner)


class NumberLine(Square):
    """Shows one binary input. The boundary is a point, which is drawn as an upright line."""

    def open(self, area: Area, names: list[str]) -> None:
        """Creates axes with only a horizontal line, and puts the two points on it."""
        super().open(area, names)
        self.points = np.column_stack([self.points, np.full(2, sum(self.ends) / 2)])
        self.axes.set(ylabel="", yticks=[])
        self.axes.spines["left"].set_visible(False)
        self.axes.axhline(sum(self.ends) / 2, color=GREY, lw=1.5)

    def in_view(self, weights: Floats) -> Floats:
        """Returns the weight and the bias with a weight of 0 between them, for the unused vertical axis."""
        return np.array([weights[0], 0, weights[-1]])


class Cube(Space):
    """Shows three binary inputs as the corners of a cube. The boundary is a plane."""

    def open(self, area: Area, names: list[str]) -> None:
        """Creates 3D axes, and draws the cube's edges and each corner's input values."""
        self.ends = (1 - 1.1 * self.span, 1 + 0.1 * self.span)
        self.axes = area.axes(0.3, 0.5, 0.3, 0.8, projection="3d", computed_zorder=False, proj_type="ortho")
        self.axes.set(xlim=self.ends, ylim=self.ends, zlim=self.ends, box_aspect=(1, 1, 1))
        self.axes.view_init(elev=18, azim=-62)
        self.axes.set_axis_off()
        for first, second in combinations(self.points, 2):
            if (first != second).sum() == 1:
                self.axes.plot(*np.array([first, second]).T, color="#aaaaaa", lw=1.2, zorder=1)
        style = {"size": 12, "ha": "center", "va": "center", "zorder": 6.5}
        backing = {"fc": "white", "lw": 0, "alpha": 0.85, "pad": 1}
        for x, y, z in self.points:
            height = z + (0.14 if z == 1 else -0.14) * self.span
            self.axes.text(x, y, height, " ".join(map(signed, (x, y, z))), bbox=backing, **style)
        area.line(f"corners: {' '.join(names)}", area.height - 0.62, size=12)

    def _face(self, weights: Floats) -> None:
        """Turns the cube so that this plane is seen at a slant, and no corner hides another."""
        normal = weights[:-1] / (np.linalg.norm(weights[:-1]) or 1)
        azimuths, elevation = np.radians([-62, -28, -118, -152]), np.radians(18)
        eyes = np.cos(elevation) * np.column_stack([np.cos(azimuths), np.sin(azimuths)])
        slants = np.abs(eyes @ normal[:2] + np.sin(elevation) * normal[2])
        self.axes.view_init(elev=18, azim=np.degrees(azimuths[np.argmin(np.abs(slants - 0.35))]))

    def boundary(self, weights: Floats, **style: Any) -> None:
        if len(corners := self._polygon(weights)):
            self.axes.plot(*np.vstack([corners, corners[:1]]).T, **style, zorder=3)

    def unit(self, weights: Floats) -> None:
        """Turns the cube so that the boundary shows well, and draws its plane and the weight vector."""
        self._face(weights)
        if len(corners := self._polygon(weights)):
            self.axes.add_collection3d(
                Poly3DCollection([corners], color=BLUE, alpha=0.18, lw=0, zorder=2), autolim=False
            )
            self.boundary(weights, color=INK, lw=2)
            foot, normal = corners.mean(axis=0), self.normal(weights)
            self.axes.quiver(*foot, *normal, color=GREEN, lw=3, arrow_length_ratio=0.25, zorder=7)
            self.axes.text(*foot + 1.2 * normal, "w", **_NORMAL_NAME)

    def _polygon(self, weights: Floats) -> Floats:
        points = _cut(weights, self.ends)
        return _in_polygon_order(points, np.linalg.svd(weights[None, :-1])[2][1:]) if len(points) else points


def _cut(weights: Floats, ends: tuple[float, float]) -> Floats:
    """Returns the points at which the boundary crosses the edges of the box that is in view."""
    corners = np.array(list(product(ends, repeat=len(weights) - 1)))
    sums = corners @ weights[:-1] + weights[-1]
    crossings = [
        corners[one] + (corners[other] - corners[one]) * sums[one] / (sums[one] - sums[other])
        for one, other in combinations(range(len(corners)), 2)
        if (one ^ other).bit_count() == 1 and (sums[one] >= 0) != (sums[other] >= 0)
    ]
    return np.reshape(crossings, (-1, len(weights) - 1))


def _in_polygon_order(points: Floats, plane: Floats) -> Floats:
    """Sorts a convex polygon's corners in order round it. `plane` holds two directions that span it."""
    across, up = plane @ (points - points.mean(axis=0)).T
    return points[np.argsort(np.arctan2(up, across))]
