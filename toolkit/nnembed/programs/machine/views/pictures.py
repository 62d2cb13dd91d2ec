"""The pictures of a network with memory."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.model import Model
from nnembed.core.problem import MAX_INPUTS, MAX_OUTPUTS
from nnembed.formats.project.hand_neuron import potential_name
from nnembed.formats.tables.next_state import next_name
from nnembed.programs.machine.views.diagram import MOST_STATES, state_diagram
from nnembed.programs.machine.views.trace import MachineTrace, neurons_of
from nnembed.views.plot.canvas import BLUE, GREY, INK, VERMILION, Area, Picture, labels
from nnembed.views.plot.network import network_picture

_MOST_TICKS, _MOST_SPIKING_TICKS = 20, 48
_LANE = 0.5  # Lengths are in inches.
_WIDTH = 9.0


def pictures_of(
    model: MachineModel, machine: Machine | None, wanted: Sequence[str] = ()
) -> dict[str, Picture]:
    """Returns the `wanted` pictures by name or, if none is named, those that suit the network.

    Raises InputError if a wanted picture cannot be drawn for this network.
    """
    spikes, opened = bool(neurons_of(model)), open_loop(model)
    obstacles = {}
    if not machine or len(machine.states) > MOST_STATES:
        obstacles["states"] = (
            f"has more than {MOST_STATES} states" if machine else "has too many states to list"
        )
    if not spikes:
        obstacles["raster"] = "has no spiking neurons"
    if not opened:
        obstacles["network"] = "has too many inputs and stored values"
    if refused := next((name for name in wanted if name in obstacles), None):
        raise InputError(f"the picture {refused!r} cannot be drawn, since the network {obstacles[refused]}.")
    usual = ["raster"] if spikes else [n for n in ("states", "timing", "network") if n not in obstacles]
    makers = {
        "timing": lambda: timing_diagram(MachineTrace.of(model, machine, _MOST_TICKS)),
        "raster": lambda: spike_raster(MachineTrace.of(model, machine, _MOST_SPIKING_TICKS)),
        "network": lambda: network_picture(opened or model),
    }
    if machine:
        makers["states"] = lambda: state_diagram(machine)
    return {name: makers[name]() for name in wanted or usual}


def open_loop(model: MachineModel) -> Model | None:
    """Returns the units as a model without memory, or None if its signals would be too many or none.

    The stored values are further inputs, and their next values are further outputs.
    """
    outputs = {name: unit for name, unit in model.outputs.items() if unit not in model.memory}
    outputs |= {next_name(name): stored.next for name, stored in model.memory.items()}
    fits = 0 < len(model.sources) <= MAX_INPUTS and len(outputs) <= MAX_OUTPUTS
    return Model(model.sources, model.units, outputs) if fits else None


def timing_diagram(trace: MachineTrace) -> Picture:
    """Draws the clock, the inputs and the outputs of a trace as waves."""
    model, ticks = trace.model, len(trace.inputs)
    outputs = np.stack([trace.before, trace.after], axis=1).reshape(2 * ticks, -1)
    lanes = [("clock", GREY, np.tile([0, 1], ticks))]
    lanes += (
        (name, INK, column.repeat(2)) for name, column in zip(model.inputs, trace.inputs.T, strict=True)
    )
    lanes += ((name, BLUE, column) for name, column in zip(model.outputs, outputs.T, strict=True))

    def draw(area: Area) -> None:
        axes = _lanes(area, [name for name, _, _ in lanes], ticks)
        for at, (_, colour, values) in enumerate(lanes):
            axes.stairs(
                0.6 * values - at - 0.3, np.arange(2 * ticks + 1) / 2 + 0.5, baseline=None, color=colour, lw=2
            )
        axes.vlines(range(1, ticks + 1), -len(lanes), 1, color=GREY, lw=0.5, ls=":")

    return Picture(draw, _WIDTH, _LANE * len(lanes) + 1.0)


def spike_raster(trace: MachineTrace) -> Picture:
    """Draws a bar for each spike of an input or a neuron, with each neuron's potential under its spikes."""
    names = [*trace.model.inputs, *neurons_of(trace.model)]
    return Picture(partial(_draw_raster, trace, names), _WIDTH, 1.3 * _LANE * len(names) + 1.0)


def _draw_raster(trace: MachineTrace, names: list[str], area: Area) -> None:
    ticks, input_count = np.arange(1, len(trace.inputs) + 1), len(trace.model.inputs)
    axes = _lanes(area, names, len(ticks))
    for at, name in enumerate(names):
        spikes = trace.inputs[:, at] if at < input_count else trace.stored(name)[1:] > 0
        axes.vlines(
            ticks[spikes], -at - 0.35, -at + 0.35, color=INK if at < input_count else VERMILION, lw=2.5
        )
        if at >= input_count:
            potential = trace.stored(potential_name(name))[1:]
            axes.plot(ticks, 0.55 * potential / max(potential.max(), 1) - at - 0.35, color=BLUE, lw=1.2)


def _lanes(area: Area, names: list[str], ticks: int) -> Any:
    axes = area.axes(
        1.5, 0.75, 0.3, 0.2, xlim=(0.5, ticks + 0.5), ylim=(0.5 - len(names), 0.5), xlabel="tick"
    )
    cut = labels(names)
    axes.set_yticks(-np.arange(len(names)), [cut[name] for name in names])
    axes.set_xticks(range(0, ticks + 1, 1 + ticks // 12)[1:])
    return axes
