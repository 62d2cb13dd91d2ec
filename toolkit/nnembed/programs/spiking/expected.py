"""Works out, from the model alone, all that a kit must say of a take."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nnembed.core.neurons import NeuronState
from nnembed.core.problem import Bits, Integers
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import Take
from nnembed.programs.spiking.requests import NO_CLASS


@dataclass(frozen=True)
class Expected:
    """What a model does in one take. Neurons are numbered straight through all the layers."""

    spikes: Bits  # These are steps × neurons. An integrator never spikes.
    numbers: Integers  # These are steps × neurons × 2: the current and the potential after each step.
    totals: Integers

    @staticmethod
    def of(model: SpikingModel, take: Take, potentials: Integers | None = None) -> "Expected":
        """Runs the take, from these potentials in place of the model's own."""
        states, names = started(model, potentials), [layer.name for layer in model.layers]
        spikes, numbers, totals = [], [], np.zeros(len(model.outputs), np.int64)
        for given in model.steps(take[:, None], states):
            spikes.append(np.concatenate([given[name][0] for name in names]))
            numbers.append(numbers_in(states))
            totals += given[names[model.output_layer]][0]
        return Expected((np.array(spikes) != 0) & can_spike(model), np.array(numbers), totals)

    def digests(self) -> list[int]:
        """Returns the digest that a kit has after each step."""
        digests = [0]
        for numbers in self.numbers:
            digests.append(folded(digests[-1], numbers.ravel().tolist()))
        return digests[1:]


def live_results(model: SpikingModel, played: Take, count: int) -> tuple[int, int]:
    """Returns the class and the digest of a kit that has read so many rows. The last played row stays."""
    rows, chosen, digest = played[np.minimum(np.arange(count), len(played) - 1)], NO_CLASS, 0
    for first in range(0, count + 1, model.take_steps):
        numbers, totals = numbers_in(started(model)), np.zeros(len(model.outputs), np.int64)
        if len(take := rows[first : first + model.take_steps]):
            expected = Expected.of(model, take)
            numbers, totals = expected.numbers[-1], expected.totals
        digest = folded(digest, [*numbers.ravel().tolist(), *totals.tolist()])
        if len(take) == model.take_steps:
            chosen = int(totals.argmax())
    return chosen, digest


def folded(digest: int, numbers: Iterable[int]) -> int:
    """Returns the digest with these numbers folded in, as fold() in inspection.h does it."""
    for number in numbers:
        digest = (257 * digest + number) % 2**32
        digest ^= digest >> 16
    return digest


def started(model: SpikingModel, potentials: Integers | None = None) -> list[NeuronState]:
    """Returns each layer's state at the start of a take, with these potentials if any are given."""
    states = [NeuronState(layer.neurons) for layer in model.layers]
    if potentials is not None:
        for state, place in zip(states, layer_places(model), strict=True):
            state.potential = potentials[None, place]
    return states


def numbers_in(states: list[NeuronState]) -> Integers:
    """Returns each neuron's current and potential as a kit holds them, as neurons × 2.

    A kit's current has already leaked for the next step, and been given its bias.
    """
    currents = [
        each.share(state.current[0], each.array(each.current_kept)) + each.array(each.bias)
        for state, each in ((state, state.neurons) for state in states)
    ]
    return np.stack([np.concatenate(currents), np.concatenate([state.potential[0] for state in states])], 1)


def layer_places(model: SpikingModel) -> list[slice]:
    """Returns the numbers that each layer's neurons have."""
    ends = np.cumsum([len(layer.neurons) for layer in model.layers]).tolist()
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def can_spike(model: SpikingModel) -> Bits:
    """Tells, for each neuron, whether it has a threshold."""
    layers = [layer.neurons for layer in model.layers]
    return np.repeat([each.threshold is not None for each in layers], [len(each) for each in layers])


def spikes_in(model: SpikingModel, bits: Bits) -> Bits:
    """Turns a kit's bits, in which each spiking layer starts a new byte, into steps × neurons."""
    spikes, first = np.zeros((len(bits), layer_places(model)[-1].stop), bool), 0
    for layer, place in zip(model.layers, layer_places(model), strict=True):
        if layer.neurons.threshold is not None:
            spikes[:, place] = bits[:, first : first + len(layer.neurons)]
            first += -(-len(layer.neurons) // 8) * 8
    return spikes


def weight_rows(model: SpikingModel) -> Iterable[Integers]:
    """Yields, for each input and then each neuron, what request X makes it add to every neuron's current."""
    for name, size in model.sizes.items():
        rows = [layer.weights.get(name) or np.zeros((size, len(layer.neurons))) for layer in model.layers]
        yield from np.hstack(rows).astype(np.int64) * (-1 if name in model.integrators else 1)


def neuron_name(model: SpikingModel, number: int) -> str:
    """Returns words such as "neuron 3 of the layer 'lif1'". A layer's neurons count from 0."""
    layer, place = next(p for p in zip(model.layers, layer_places(model), strict=True) if number < p[1].stop)
    return f"neuron {number - place.start} of the layer {layer.name!r}"
