"""The integer model of a trained spiking network: layers of neurons that name the class of a take."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from nnembed.core.errors import InputError
from nnembed.core.model import Model, Unit
from nnembed.core.neurons import Neurons, NeuronState, Width
from nnembed.core.problem import Bits, Integers, check_distinct
from nnembed.core.takes import Take, totals_over

INPUT = "input"  # A layer's weights on the network's inputs stand under this name.
MAX_INPUTS, MAX_NEURONS, MAX_CLASSES = 4096, 4096, 254


class Layer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Some neurons, and the weights by which the inputs and other layers drive them."""

    name: str
    neurons: Neurons
    # By the source's name, this has a row for each of its neurons, with a weight on each of these. A spike
    # adds its row. An integrator adds the share of each weight that its charge is. An earlier layer is read
    # as it is at this step. This layer or a later one is read as it was at the last, and is silent at first.
    weights: dict[str, tuple[tuple[int, ...], ...]]


class SpikingModel(Model, frozen=True, kw_only=True):
    """A network that takes a row of spikes at each step. The neurons of one layer are its classes."""

    kind: ClassVar[str] = "spiking"

    units: tuple[Unit, ...] = ()  # Its neurons stand in `layers` instead.
    outputs: dict[str, str]  # Each class, in the order of its neuron, maps to the name of that layer.
    layers: tuple[Layer, ...]  # They are stepped in this order.
    take_steps: int  # A kit that reads its pins names a class after so many steps, and starts afresh.
    clock: str | None = None  # At this rate, such as "200Hz", a kit reads its pins. With none, it does not.
    # These typical takes serve `explain` and `verify`. Each has a text for each input, with a digit a step.
    examples: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        check_distinct([*self.inputs, *self.outputs])
        self._check_shapes()
        for layer in self.layers:
            self._check_currents(layer)

    @property
    def file_format(self) -> int:
        return 5

    @property
    def bits(self) -> Width:
        """The width of every weight, current and potential."""
        return self.layers[0].neurons.bits

    @property
    def output_layer(self) -> int:
        """The index of the layer whose neurons are the classes."""
        return [layer.name for layer in self.layers].index(next(iter(self.outputs.values())))

    @property
    def sizes(self) -> dict[str, int]:
        """The number of inputs, and of each layer's neurons, by the name under which a layer reads them."""
        return {INPUT: len(self.inputs)} | {layer.name: len(layer.neurons) for layer in self.layers}

    @property
    def integrators(self) -> set[str]:
        """The names of the layers that give charges, and not spikes."""
        return {layer.name for layer in self.layers if layer.neurons.threshold is None}

    @property
    def connections(self) -> int:
        return sum(int(np.count_nonzero(rows)) for layer in self.layers for rows in layer.weights.values())

    @property
    def example_takes(self) -> list[Take]:
        """The examples, each as steps × inputs."""
        return [np.array(list(map(list, each))).T == "1" for each in self.examples]

    def is_delayed(self, source: str, layer: Layer) -> bool:
        """Tells whether the layer reads that source as it was at the step before."""
        order = list(self.sizes)
        return order.index(source) >= order.index(layer.name)

    def steps(self, rows: Bits, states: Sequence[NeuronState] = ()) -> Iterator[dict[str, NDArray[Any]]]:
        """Runs takes of one length, given as steps × takes × inputs, and yields what happens at each step.

        That is the inputs and each layer's spikes or charges, as takes × neurons, by name. A caller that
        gives each layer's `states` can set them first, and read them after each step.
        """
        count = rows.shape[1]
        states = states or [NeuronState(layer.neurons, count) for layer in self.layers]
        # Sums of these weights are exact in floats, which multiply many times as fast as integers do.
        weights = [{name: np.array(w, float) for name, w in layer.weights.items()} for layer in self.layers]
        graded = self.integrators
        given: dict[str, NDArray[Any]] = {name: np.zeros((count, n), int) for name, n in self.sizes.items()}
        for row in rows:
            given = given | {INPUT: row}
            for layer, state, matrices in zip(self.layers, states, weights, strict=True):
                drive = np.zeros(state.potential.shape)
                for name, matrix in matrices.items():
                    if name in graded:
                        for charges, own in zip(given[name].T, matrix.astype(np.int64), strict=True):
                            drive += layer.neurons.share(own, charges[:, None])
                    else:
                        drive += given[name].astype(float) @ matrix
                given[layer.name] = state.step(drive.astype(np.int64))
            yield given

    def run(self, take: Take) -> dict[str, NDArray[Any]]:
        """Returns each layer's spikes or charges for one take, as steps × neurons, by the layer's name."""
        steps = list(self.steps(np.asarray(take, bool)[:, None]))
        return {layer.name: np.array([step[layer.name][0] for step in steps]) for layer in self.layers}

    def totals(self, takes: Sequence[Take]) -> Integers:
        """Returns takes × classes: how often each class spiked or, for integrators, its charges' sum."""
        name = self.layers[self.output_layer].name
        return totals_over(takes, lambda rows: (step[name] for step in self.steps(rows)))

    def choose(self, takes: Sequence[Take]) -> Integers:
        """Returns each take's class, as an index into `outputs`. The first of equal totals wins."""
        return np.asarray(self.totals(takes).argmax(axis=1))

    def _check_shapes(self) -> None:
        sizes, named = self.sizes, set(self.outputs.values())
        check_size(len(self.inputs), sum(len(layer.neurons) for layer in self.layers), len(self.outputs))
        if len(sizes) != len(self.layers) + 1 or self.units:
            raise InputError("a spiking network has layers, each with a name of its own, and no units.")
        if len(named) != 1 or INPUT in named or sizes.get(named.pop()) != len(self.outputs):
            raise InputError("the outputs must all name one layer, which has a neuron for each of them.")
        for layer in self.layers:
            if layer.neurons.bits != self.bits:
                raise InputError("all the layers must have the same number of bits.")
            for name, rows in layer.weights.items():
                if len(rows) != sizes.get(name) or {len(row) for row in rows} != {len(layer.neurons)}:
                    raise InputError(f"the weights from {name!r} to {layer.name!r} do not fit those two.")
        for texts in self.examples:
            lengths = {len(text) for text in texts}
            if (
                len(texts) != len(self.inputs)
                or len(lengths) > 1
                or 0 in lengths
                or "".join(texts).strip("01")
            ):
                raise InputError("an example needs a text of 0s and 1s for each input, all of one length.")
        if not 0 < self.take_steps < 2**32:
            raise InputError(f"a take cannot have {self.take_steps:,} steps.")

    def _check_currents(self, layer: Layer) -> None:
        """Raises InputError unless no spikes, for however long, can take a current past its limits.

        A current within the limits leaks to within its share of them, so one step's drive must fit the rest.
        That holds for any part of the drive too, in whatever order it is added.
        """
        neurons, graded = layer.neurons, self.integrators
        bias = neurons.array(neurons.bias).astype(float)
        up, down = np.maximum(bias, 0), np.maximum(-bias, 0)
        for name, rows in layer.weights.items():
            weights = np.array(rows, float)
            up += (abs(weights) if name in graded else np.maximum(weights, 0)).sum(axis=0)
            down += (abs(weights) if name in graded else np.maximum(-weights, 0)).sum(axis=0)
        left = neurons.share(np.array(neurons.most), neurons.array(neurons.current_kept))
        if np.any(np.maximum(up, down) > neurons.most - left):
            raise InputError(f"a current of the layer {layer.name!r} could overflow. Import the graph again.")


def check_size(inputs: int, neurons: int, classes: int) -> None:
    """Raises InputError if a spiking network of this size is past the limits."""
    for count, most, noun in (
        (inputs, MAX_INPUTS, "inputs"),
        (neurons, MAX_NEURONS, "neurons"),
        (classes, MAX_CLASSES, "outputs"),
    ):
        if not 0 < count <= most:
            raise InputError(f"a spiking network may have 1 to {most:,} {noun}, not {count:,}.")
