"""Chooses the takes with which a kit is checked. The same model always gets the same."""

from typing import NamedTuple

import numpy as np

from nnembed.core.problem import Integers
from nnembed.core.spec import Spec
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import Take, Takes, disturbed_copies
from nnembed.programs.spiking.expected import layer_places, started
from nnembed.programs.spiking.requests import MessageSizes

# A serial line carries the spikes of the examples in 0.4 s, and those of each made-up take in far less.
_EXAMPLE_BYTES, _MADE_UP_BYTES = 2200, 130
_LEAST_STEPS = 8


class TrialTake(NamedTuple):
    """A take for a check, and the words for it in a message."""

    title: str
    rows: Take
    potentials: Integers | None = None  # The neurons start with these, in place of their own.


def typical_takes(spec: Spec, model: SpikingModel) -> list[Take]:
    """Returns the takes of --test or else the model's examples. If it has none, some noise stands in."""
    if isinstance(spec.test, Takes):
        return spec.test.takes
    noise = np.random.default_rng(0).random((min(model.take_steps, 100), len(model.inputs))) < 0.2
    return model.example_takes or [noise]


def given_takes(spec: Spec, model: SpikingModel) -> list[TrialTake]:
    """Returns all the takes of --test, or else as much of the examples as can be sent in a moment."""
    if isinstance(spec.test, Takes):
        return [TrialTake(f"test take {number:,}", take) for number, take in enumerate(spec.test.takes, 1)]
    examples, left = model.example_takes, _steps_in(model, _EXAMPLE_BYTES)
    takes = [TrialTake("example 1", take[:left]) for take in examples[:1]]
    for number, take in enumerate(examples[1:], 2):
        if sum(len(each.rows) for each in takes) + len(take) <= left:
            takes.append(TrialTake(f"example {number}", take))
    return takes


def made_up_takes(spec: Spec, model: SpikingModel) -> list[TrialTake]:
    """Returns short takes that are disturbed, dense or extreme, and then some from forced potentials."""
    rng, steps, width = np.random.default_rng(0), _steps_in(model, _MADE_UP_BYTES), len(model.inputs)
    copies = disturbed_copies(typical_takes(spec, model)[-1:], 2, rng)
    silence, flood = np.zeros((2, width), bool), np.ones((steps, width), bool)
    layers = [layer.neurons for layer in model.layers]
    lowest, highest = (
        np.concatenate([np.full(len(each), getattr(each, limit)) for each in layers])
        for limit in ("least", "most")
    )
    past_rest = np.ones((max(each.refractory for each in layers) + 1, width), bool)
    return [
        *(TrialTake("a disturbed take", _busiest(copy, steps)) for copy in copies),
        TrialTake("a dense take", rng.random((steps, width)) < 0.5),
        TrialTake("a take in which every input spikes", np.concatenate([flood, silence])),
        TrialTake("a take that starts at the thresholds", silence, _charged(model, 0)),
        TrialTake(
            "a take that starts just over the thresholds",
            np.vstack([silence[:1], past_rest]),
            _charged(model, 1),
        ),
        TrialTake("a take that starts at the lowest potentials", silence, lowest),
        TrialTake("a take that starts at the highest potentials", flood[:3], highest),
    ]


def fitted(take: Take, steps: int) -> Take:
    """Returns the take, cut short or filled up with silence to so many steps."""
    return np.pad(take[:steps], ((0, max(steps - len(take), 0)), (0, 0)))


def _steps_in(model: SpikingModel, line_bytes: int) -> int:
    sizes = MessageSizes.of(model)
    return max(line_bytes // max(sizes.row_bytes + sizes.spike_bytes, 8), _LEAST_STEPS)


def _busiest(take: Take, steps: int) -> Take:
    """Returns the run of so many steps that has the most spikes."""
    first = int(np.convolve(take.sum(axis=1), np.ones(min(steps, len(take))), "valid").argmax())
    return take[first : first + steps]


def _charged(model: SpikingModel, excess: int) -> Integers:
    """Returns potentials from which a silent step takes each neuron's charge so far over its threshold."""
    potentials = np.concatenate([state.potential[0] for state in started(model)])
    for at, (layer, place) in enumerate(zip(model.layers, layer_places(model), strict=True)):
        neurons, states = layer.neurons, started(model, potentials)
        next(model.steps(np.zeros((1, 1, len(model.inputs)), bool), states))  # Earlier layers drive this one.
        wanted = neurons.array(neurons.threshold) + excess - states[at].current[0]
        potentials[place] = np.clip(wanted, neurons.least, neurons.most)
    return potentials
