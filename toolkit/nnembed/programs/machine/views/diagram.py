"""Draws a state diagram, with the states in a ring and arrows for the transitions."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from nnembed.core.machine import Machine
from nnembed.core.problem import Floats
from nnembed.programs.machine.views.lines import table_lines
from nnembed.views.plot.canvas import BLUE, GREY, INK, PALE_BLUE, Area, Picture, labels

MOST_STATES = 16
_RADIUS = 0.55
_MARGIN = 1.75  # Loops and their labels need this much room beyond the ring.
_MOST_LABEL_LINES = 3
_ALONG = np.linspace(0, 1, 81)[:, None]


def state_diagram(machine: Machine) -> Picture:
    """Draws the machine. A Moore output stands in its state, and a Mealy one on the arrows, after a slash."""
    count = len(machine.states)
    ring = max(1.5, 1.15 / math.sin(math.pi / count)) if count > 1 else 0.0
    turns = math.pi - 2 * math.pi * np.arange(count) / count
    outward = np.column_stack([np.cos(turns), np.sin(turns)])
    size = np.abs(ring * outward).max(axis=0) + _MARGIN
    size[0] = max(size[0] + 0.3, 3.2)
    return Picture(partial(_draw, machine, ring, outward, size), 2 * size[0], 2 * size[1] + 0.5)


def _draw(machine: Machine, ring: float, outward: Floats, size: Floats, area: Area) -> None:
    axes = area.axes(0, 0.5, 0, 0, xlim=(-size[0], size[0]), ylim=(-size[1], size[1]))
    axes.set_axis_off()
    places, is_moore = ring * outward, machine.moore_outputs
    conditions: dict[tuple[int, int], list[str]] = {}
    for line in table_lines(machine):
        if line.successor >= 0:
            mealy = "".join(compress(line.outputs, ~is_moore))
            text = f"{line.condition}/{mealy}" if mealy else line.condition
            conditions.setdefault((line.state, line.successor), []).append(text)

    taken = list(places)  # A circle or a label stands at each of these.
    for (start, end), texts in conditions.items():
        curve = _loop(places[start], outward[start]) if start == end else _arc(places[start], places[end])
        clear = np.linalg.norm(curve[:, None] - places[[start, end]], axis=2).min(axis=1) > _RADIUS + 0.02
        axes.add_artist(
            FancyArrowPatch(path=Path(curve[clear]), arrowstyle="-|>", mutation_scale=16, color=GREY, lw=1.5)
        )
        spots = curve[[40]] + 0.3 * outward[start] if start == end else curve[clear][10:-10:3]
        room = np.linalg.norm(spots[:, None] - np.array(taken), axis=2).min(axis=1).clip(max=1.0)
        taken.append(spots[np.argmax(room - 0.01 * abs(np.arange(len(spots)) - len(spots) / 2))])
        shown = [*texts[: _MOST_LABEL_LINES - 1], "…"] if len(texts) > _MOST_LABEL_LINES else texts
        backing = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none"}
        axes.text(*taken[-1], "\n".join(shown), size=13, color=BLUE, ha="center", va="center", bbox=backing)

    for state, name in enumerate(labels(machine.states, 11).values()):
        axes.add_artist(Circle(places[state], _RADIUS, fc=PALE_BLUE if state == 0 else "white", ec=INK, lw=2))
        on, cared = machine.values[state].any(axis=0), machine.care[state].any(axis=0)
        digits = "".join(np.where(cared, np.where(on, "1", "0"), "-")[is_moore])
        text = textwrap.fill(name, 9, break_long_words=False)
        if digits not in ("", name):
            text += f"\n{digits}"
        axes.text(*places[state], text, size=13, ha="center", va="center")
    area.line(_key(machine), area.height - 0.2, size=13)


def _key(machine: Machine) -> str:
    """Says which signals the digits on the arrows and in the states stand for."""
    mealy = _names(list(compress(machine.outputs, ~machine.moore_outputs)))
    moore = _names(list(compress(machine.outputs, machine.moore_outputs)))
    keys = []
    if inputs := _names(machine.inputs):
        keys.append(f"arrows: {inputs} / {mealy}" if mealy else f"arrows: {inputs}")
    if moore:
        keys.append(f"states: {moore}")
    return f"{'; '.join(keys)}; the first state is shaded"


def _names(names: Sequence[str]) -> str:
    return " ".join(labels(names).values()) if len(names) <= 8 else f"{len(names)} signals"


def _arc(start: Floats, end: Floats) -> Floats:
    """Returns the points of a curve that bends to its left, so that the arrow back takes the other side."""
    chord = end - start
    left = np.array([-chord[1], chord[0]]) / np.linalg.norm(chord)
    return np.asarray(start + _ALONG * chord + _ALONG * (1 - _ALONG) * 1.1 * left)


def _loop(place: Floats, outward: Floats) -> Floats:
    turns = math.atan2(-outward[1], -outward[0]) - 2 * math.pi * _ALONG
    return np.asarray(place + (_RADIUS + 0.2) * outward + 0.36 * np.hstack([np.cos(turns), np.sin(turns)]))
