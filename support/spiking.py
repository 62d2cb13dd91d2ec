"""Makes seeded random spiking models, which between them use every field, and takes to run them on."""

import numpy as np

from nnembed.core.neurons import Neurons
from nnembed.core.spiking_model import INPUT, Layer, SpikingModel


def random_model(seed, bits=None, inputs=None, sizes=None, **fields):
    """Returns a model whose currents can just reach their limits. `sizes` has each layer's number of neurons.

    Whatever is not given is left to chance. `fields` go to the model, as `clock` may.
    """
    rng = np.random.default_rng(seed)
    bits, inputs = bits or (16, 32)[seed % 2], inputs or int(rng.choice([1, 3, 8, 9, 12]))
    sizes = sizes or rng.choice([1, 2, 3, 4, 7, 8, 9, 17], rng.integers(1, 5)).tolist()
    names = [f"lif{number}" for number in range(len(sizes))]
    counts, layers = {INPUT: inputs} | dict(zip(names, sizes, strict=True)), []
    integrators = {name for name in names if rng.random() < 0.25}
    for before, name in zip([INPUT, *names], names, strict=False):
        neurons = _random_neurons(rng, bits, counts[name], name not in integrators)
        # A large layer on a large one would not fit a small board.
        others = [each for each in counts if rng.random() < 0.4 and counts[each] * counts[name] < 2000]
        shapes = {each: (counts[each], counts[name]) for each in [before, *others]}
        layers.append(Layer(name, neurons, _random_weights(rng, neurons, shapes, integrators)))
    small = [name for name in names if counts[name] <= 254]
    output = small[-1] if rng.random() < 0.8 else small[0]
    take = rng.random((inputs, 24)) < 0.3
    return SpikingModel(
        inputs=tuple(f"x{number}" for number in range(inputs)),
        outputs={f"c{number}": output for number in range(counts[output])},
        layers=tuple(layers),
        **{"take_steps": 24, "examples": (tuple("".join(map(str, row * 1)) for row in take),)} | fields,
    )


def random_take(model, seed=0, steps=60):
    """Returns steps × inputs, in stretches that run from silence to a spike on every input."""
    rng = np.random.default_rng(seed)
    chances = np.repeat(rng.permutation([0, 0.1, 0.3, 0.6, 1, 1]), -(-steps // 6))[:steps]
    return rng.random((steps, len(model.inputs))) < chances[:, None]


def _random_neurons(rng, bits, size, spikes):
    one = 1 << bits - 1
    is_unsigned, subtracts, doubles = (rng.random(3) < [0.25, 0.5 * spikes, 0.3 * spikes]).tolist()
    least = 0 if is_unsigned else -one

    def numbers(low, high, ends=(), absent=0.0):
        """They are all alike, or each is its own. Now and then one is among the `ends` of its range."""
        if rng.random() < absent:
            return ()
        values = rng.integers(low, high + 1, size)
        if ends:
            values = np.where(rng.random(size) < 0.2, rng.choice(ends, size), values)
        return tuple((values if rng.random() < 0.6 else values[:1].repeat(size)).tolist())

    lowest = 0 if subtracts or doubles else least
    current_kept = numbers(0, one * 3 // 4, [0], absent=0.3)
    return Neurons(
        bits=bits,
        kept=numbers(one // 2, one, [0, one, one, one - 1]),
        threshold=numbers(lowest // 64, one // 4, [lowest, one - 1, one - 2]) if spikes else None,
        bias=numbers(-one // 32, one // 32, absent=0.4),
        current_kept=current_kept,
        lost=numbers(-one // 64, one // 64, [1 - one, one - 1], absent=0.6),
        start=numbers(least, one - 1, [least, one - 1], absent=0.5),
        reset=numbers(lowest // 4, one // 4, [lowest, one - 1], absent=0.3),
        subtracts=subtracts,
        doubles_threshold=doubles,
        refractory=int(rng.choice([0, 0, 0, 1, 3, 254])),
        is_unsigned=is_unsigned,
    )


def _random_weights(rng, neurons, shapes, integrators):
    """Each neuron leans to one sign, so that potentials reach both of their limits."""
    lean = rng.choice([-0.8, 0, 0.4, 0.8], len(neurons))
    drawn = {name: rng.uniform(-1, 1, shape) + lean for name, shape in shapes.items()}
    reach = [
        sum(
            (abs(each) if name in integrators else np.maximum(sign * each, 0)).sum(0)
            for name, each in drawn.items()
        )
        for sign in (1, -1)
    ]
    left = neurons.share(np.array(neurons.most), neurons.array(neurons.current_kept))
    scale = (neurons.most - left - abs(neurons.array(neurons.bias)) - 1) / np.maximum(*reach)
    return {name: tuple(map(tuple, (each * scale).astype(np.int64).tolist())) for name, each in drawn.items()}
