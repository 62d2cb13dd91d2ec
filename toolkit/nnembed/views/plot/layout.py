"""Places a small network's boxes, circles, arrows and weights, so that none hides another."""

from dataclasses import dataclass
from math import dist

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import Bits, Floats, Integers

Link = tuple[int, int, int | None]  # A link has an arrow's source, target and weight.

RADIUS = 0.46
BOX = np.array([1.1, 0.52])
_BOX_PITCH, _CIRCLE_PITCH, _WIDEST_PITCH = 0.72, 1.5, 2.3
_ALONG = np.linspace(0, 1, 61)[:, None]
_BULGES = np.array([_ALONG * (1 - _ALONG) * (0, bend) for bend in sorted(range(-12, 13), key=abs)])
_ROOM = 0.2  # An arrow keeps this far from a node that it passes.
_UNDER_A_TITLE = (7.0, 5.4)


@dataclass(frozen=True, eq=False)
class Arrow:
    """Holds the curve of one connection, and the place for its weight."""

    source: int  # Nodes are numbered: first the inputs, then the units, and then the outputs.
    target: int
    weight: int | None  # An arrow from a unit to its output has None.
    points: Floats
    label_at: Floats


@dataclass(frozen=True, eq=False)
class Diagram:
    """Holds the size of a network's drawing and the places of its parts, in inches."""

    width: float
    height: float
    places: Floats  # Each node has its centre here, and the centre of its caption in `captions`.
    captions: Floats
    arrows: list[Arrow]


def lay_out(model: Model, least_size: tuple[float, float] = _UNDER_A_TITLE) -> Diagram:
    """Places the network's nodes in columns by depth, and routes its arrows as straight as it can."""
    depth = model.depths()
    node = {name: at for at, name in enumerate(depth)}
    links: list[Link] = [
        (node[source], node[unit.name], weight)
        for unit in model.units
        for source, weight in unit.weights.items()
        if weight
    ]
    links += [(node[name], len(node) + at, None) for at, name in enumerate(model.outputs.values())]
    columns = np.array([*depth.values(), *[model.depth + 1] * len(model.outputs)])
    return min((_layout(columns, links, sway, least_size) for sway in (0.9, -0.9, 0)), key=_detours)


def _detours(layout: Diagram) -> float:
    """Measures how far the arrows stray from straight lines."""
    curves = (arrow.points for arrow in layout.arrows)
    extra = (np.linalg.norm(np.diff(c, axis=0), axis=1).sum() - dist(c[0], c[-1]) for c in curves)
    return round(sum(extra), 2)


def _layout(columns: Integers, links: list[Link], sway: float, least_size: tuple[float, float]) -> Diagram:
    places, width, height = _places(columns, links, sway, *least_size)
    is_circle = (columns > 0) & (columns < columns.max())
    # Arrows crowd the side of a circle that faces the middle, so its caption goes on the other.
    captions = places + np.outer(np.where(places[:, 1] > height / 2 + 0.1, 1, -1), (0, RADIUS + 0.17))
    curves = [_route(places, captions, is_circle, link, height) for link in links]
    taken = [*places, *captions[is_circle]]
    arrows = []
    for at, (link, curve) in enumerate(zip(links, curves, strict=True)):
        spot = _label_spot(curve, np.array(taken), curves[:at] + curves[at + 1 :])
        if link[2] is not None:
            taken.append(spot)
        arrows.append(Arrow(*link, curve, spot))
    return Diagram(width, height, places, captions, arrows)


def _places(
    columns: Integers, links: list[Link], sway: float, least_width: float, least_height: float
) -> tuple[Floats, float, float]:
    last, counts = int(columns.max()), np.bincount(columns)
    pitches = np.array([_BOX_PITCH, *[_CIRCLE_PITCH] * (last - 1), _BOX_PITCH])
    height = max(least_height, float((counts * pitches).max()) + 0.7, min(len(links) * 0.25, 9))
    arriving = np.bincount([columns[target] for _, target, _ in links], minlength=last + 1)
    gaps = [0.85, *np.clip(2.2 + 0.09 * arriving[1:last], 0, 4.2), 1.7]
    places = np.column_stack([np.cumsum(gaps)[columns], np.zeros(len(columns))])
    skipped = {at for source, target, _ in links for at in range(columns[source] + 1, columns[target])}
    for column, count in enumerate(counts):
        pitch = min((height - 0.5) / count, _WIDEST_PITCH)
        heights = height / 2 + pitch * ((count - 1) / 2 - np.arange(count))
        if column in skipped:  # Columns step up and down in turn, out of the way of the arrows that pass.
            heights += (height - 0.8 - heights[0]) * (sway if column % 2 else -sway)
        members = np.flatnonzero(columns == column)
        if column == last:  # The outputs follow their units, so that their arrows need not cross.
            wanted = places[[source for source, _, weight in links if weight is None], 1]
            members = members[np.argsort(-wanted, kind="stable")]
            if count == 1 or np.diff(np.sort(wanted)).min() >= _BOX_PITCH:
                heights = np.sort(wanted)[::-1]
        places[members, 1] = heights
    width = max(float(places[:, 0].max()) + 0.85, least_width)
    places[:, 0] += (width - places[:, 0].max() - 0.85) / 2
    return places, width, height


def _route(places: Floats, captions: Floats, is_circle: Bits, link: Link, height: float) -> Floats:
    """Returns the straightest curve that clears the other nodes, cut off at the rims of its own two."""
    source, target, _ = link
    start = places[source] + (0 if is_circle[source] else (BOX[0] / 2, 0))
    end = places[target] - (0 if is_circle[target] else (BOX[0] / 2, 0))
    others = is_circle.copy()
    others[[source, target]] = False
    obstacles = np.vstack([places[others], 0.6 * places[others] + 0.4 * captions[others]])

    curves = start + (end - start) * _ALONG + _BULGES
    from_nodes = _distances(curves.reshape(-1, 2), obstacles).reshape(len(curves), -1) - RADIUS
    from_edges = np.minimum(curves[..., 1], height - curves[..., 1])
    points: Floats = curves[np.argmax(np.minimum(from_nodes, from_edges).min(axis=1).clip(max=_ROOM))]
    for node, order in ((source, 1), (target, -1)):
        if is_circle[node]:
            centre, outward = places[node], points[::order]
            outside = outward[np.linalg.norm(outward - centre, axis=1) > RADIUS + 0.05]
            rim = centre + RADIUS * (outside[0] - centre) / np.linalg.norm(outside[0] - centre)
            points = np.vstack([rim, outside])[::order]
    return points


def _label_spot(curve: Floats, taken: Floats, others: list[Floats]) -> Floats:
    """Picks a weight's place: clear of nodes and labels first, then of other arrows, then near the middle."""
    spots = curve[len(curve) // 8 : -len(curve) // 6]
    room = 3 * np.minimum(_distances(spots, taken), 0.55)
    room += np.minimum(_distances(spots, np.vstack([np.empty((0, 2)), *others])), 0.3) * 2
    return np.asarray(spots[np.argmax(room - 0.05 * np.abs(np.linspace(-1, 1, len(spots))))])


def _distances(points: Floats, others: Floats) -> Floats:
    """Returns the distance from each point to the nearest of the others."""
    return np.asarray(np.linalg.norm(points[:, None] - others, axis=2).min(axis=1, initial=np.inf))
