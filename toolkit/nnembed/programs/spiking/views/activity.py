"""Counts a network's spikes and synaptic operations, by the method of the benchmark suite NeuroBench."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.problem import Bits, Integers
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import Take, totals_over


@dataclass(frozen=True)
class Activity:
    """Holds means over some takes. An operation is one weight's use, and neither a bias nor a leak is one."""

    steps: float
    spikes: dict[str, float]  # So many of the inputs, and of each layer's values, are not 0 in a take.
    effective_acs: float  # A spike meets a weight that is not 0, which is then added.
    effective_macs: float  # An integrator's charge meets such a weight, and the two are multiplied.
    dense: float  # This counts every weight at every step, as a kernel that skips nothing would work.
    activation_sparsity: float  # At this share of their steps, the spiking neurons are silent.
    connection_sparsity: float  # This share of the weights is 0.


def activity_of(model: SpikingModel, takes: Sequence[Take]) -> Activity:
    """Runs the takes, and returns the network's activity in a mean one."""
    synapses = [
        (name, model.is_delayed(name, layer), np.count_nonzero(rows, axis=1))
        for layer in model.layers
        for name, rows in layer.weights.items()
    ]

    def counts(rows: Bits) -> Iterator[Integers]:
        before = {name: np.zeros((rows.shape[1], size), bool) for name, size in model.sizes.items()}
        for step in model.steps(rows):
            now = {name: step[name] != 0 for name in model.sizes}
            used = [(before if is_delayed else now)[name] @ fan_out for name, is_delayed, fan_out in synapses]
            yield np.column_stack([*(each.sum(axis=1) for each in now.values()), *used])
            before = now

    means, sizes = totals_over(takes, counts).mean(axis=0).tolist(), model.sizes
    spikes, steps = dict(zip(sizes, means, strict=False)), float(np.mean(list(map(len, takes))))
    used = list(zip((name for name, *_ in synapses), means[len(sizes) :], strict=True))
    weights = sum(sizes[name] * len(layer.neurons) for layer in model.layers for name in layer.weights)
    spiking = [layer.name for layer in model.layers if layer.name not in model.integrators]
    chances = steps * sum(sizes[name] for name in spiking)
    return Activity(
        steps,
        spikes,
        effective_acs=sum(count for name, count in used if name not in model.integrators),
        effective_macs=sum(count for name, count in used if name in model.integrators),
        dense=steps * weights,
        activation_sparsity=1 - sum(spikes[name] for name in spiking) / chances if chances else 0,
        connection_sparsity=1 - model.connections / weights if weights else 0,
    )
