"""Backpropagation, until the integer model is right on every row.

Gradient descent can settle in a hollow that is not the answer. So a try that stalls gives way to one from
new random weights and, unless the hidden sizes were given, to a wider one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnembed.core.activation import ON_PAPER
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.options import MAX_EPOCHS, ActivationName, Training, TrainingProgress
from nnembed.core.problem import Floats, Integers, TruthTable, all_rows
from nnembed.learn.mlp.adam import Adam
from nnembed.learn.mlp.network import Network
from nnembed.learn.mlp.quantize import quantize_network
from nnembed.learn.rule import Learned, Rule, activation_of
from nnembed.learn.synth.single_unit import smallest_unit

MAX_HIDDEN_UNITS = 256
MAX_HIDDEN_LAYERS = 4
MAX_RECORDED_WEIGHTS = 100  # a larger network's weights are not kept for each epoch

_BATCH = 256  # a table of up to this many rows makes one update an epoch
_RATE, _RATE_IN_BATCHES = 0.05, 0.02  # a batch's gradient is noisy, so its steps are shorter
_STALL, _STALL_IN_BATCHES = 200, 1000  # a try has stalled if so many updates take no tenth off its error
_MARGIN = 1.0  # how far past 0 every output's sum must be before rounding is tried
_TRIES = 20  # the width doubles every second one, and so reaches the limit from any start
_WORK = 6e10  # in products of a weight and a value, so that the result does not depend on the machine's speed
_WORK_OF_AN_UPDATE = 3e5  # what Python itself spends on one, however small the network


@dataclass(frozen=True, eq=False)
class Descent:
    """The best try. Each record has an entry for the start, then one after each epoch."""

    network: Network
    rate: float
    errors: Floats  # cross-entropy
    wrong_counts: Integers  # of rows, before quantization
    history: Floats  # has no columns past MAX_RECORDED_WEIGHTS
    tries: int
    advice: str  # whether more epochs can help, should the model be wrong

    @property
    def epochs(self) -> int:
        return len(self.errors) - 1


@dataclass(frozen=True, eq=False)
class _Try:
    network: Network
    model: Model
    mistakes: int  # of the integer model
    records: list[tuple[float, int, Floats]]


def backprop(table: TruthTable, training: Training, progress: TrainingProgress | None = None) -> Learned:
    """`training.epochs` bounds all the tries together."""
    activation = activation_of(training, "the rule backprop", ("tanh", "sigmoid", "relu", "linear"))
    trainer = _Trainer(table, training, progress)
    hopeless = activation == "linear" and not all(
        smallest_unit(table, at) for at in range(len(table.outputs))
    )
    tries = []
    for network in trainer.networks(activation):
        tries.append(trainer.descend(network))
        if hopeless or trainer.is_spent or not tries[-1].mistakes:
            break
    if hopeless:
        advice = (
            "More epochs cannot help: linear layers add up to one unit, and no single unit computes this. "
            "Use --activation tanh, sigmoid or relu."
        )
    elif not trainer.epochs_left:
        advice = "More epochs can help: they ran out first. Raise --epochs."
    else:
        advice = (
            "More epochs will not help: every try stalled, or reached the limit on work. "
            "Change --hidden, --activation or --rate, or use --rule exact."
        )
    best = min(tries, key=lambda each: each.mistakes)
    errors, wrong_counts, history = map(np.array, zip(*best.records, strict=True))
    descent = Descent(best.network, trainer.rate, errors, wrong_counts, history, len(tries), advice)
    return Learned(best.model, descent=descent)


class _Trainer:
    """What the tries share: the rows, the random numbers and the budget."""

    def __init__(self, table: TruthTable, training: Training, progress: TrainingProgress | None) -> None:
        hidden = training.hidden or ()
        if sum(hidden) > MAX_HIDDEN_UNITS or len(hidden) > MAX_HIDDEN_LAYERS:
            raise InputError(
                f"--hidden is past the limit of {MAX_HIDDEN_UNITS} units in {MAX_HIDDEN_LAYERS} layers."
            )
        self.table, self.training, self.progress = table, training, progress
        rows = table.care.any(axis=1) | ~table.care.any()  # a table of only don't-cares keeps its rows
        self.inputs = 2.0 * all_rows(len(table.inputs))[rows] - 1
        self.targets = ((2.0 * table.values - 1) * table.care)[rows]
        self.batches = -(-len(self.inputs) // _BATCH)
        rate, stall = (_RATE, _STALL) if self.batches == 1 else (_RATE_IN_BATCHES, _STALL_IN_BATCHES)
        self.rate = training.rate or rate
        self.stall_epochs = stall * max(rate / self.rate, 1) / self.batches
        self.random = np.random.default_rng(training.seed)
        self.epochs_left, self.work = training.epochs or MAX_EPOCHS, 0.0

    @property
    def is_spent(self) -> bool:
        return not self.epochs_left or self.work >= _WORK

    def networks(self, activation: ActivationName) -> Iterator[Network]:
        inputs, outputs, start = len(self.table.inputs), len(self.table.outputs), self.training.start
        for number in range(_TRIES if start is None else 1):
            width = min(max(2, inputs, outputs) << number // 2, MAX_HIDDEN_UNITS)
            sizes = (inputs, *(self.training.hidden or [width]), outputs)
            yield (
                given_network(sizes, activation, start)
                if start
                else random_network(sizes, activation, self.random)
            )

    def descend(self, start: Network) -> _Try:
        records: list[tuple[float, int, Floats]] = []
        adam = Adam(start, epsilon=1e-9)
        network, is_recorded = adam.network, len(adam.parameters) <= MAX_RECORDED_WEIGHTS
        lowest, lowest_at, next_rounding = np.inf, 0, 0.0
        while True:
            epoch, sums = len(records), network.forward(self.inputs)[-1]
            margins = np.where(self.targets, sums * self.targets, np.inf).min(axis=1)
            error = cross_entropy(sums, self.targets)
            weights = np.concatenate(network.units(), axis=None) if is_recorded else np.empty(0)
            records.append((error, int((margins <= 0).sum()), weights))
            if error < 0.9 * lowest:
                lowest, lowest_at = error, epoch
            is_over = self.is_spent or epoch - lowest_at > self.stall_epochs
            if is_over or (margins.min() >= _MARGIN and epoch >= next_rounding):
                model, mistakes = quantize_network(network, self.table)
                if is_over or not mistakes:
                    return _Try(network, model, mistakes, records)
                next_rounding = 1.2 * epoch
            self._epoch(adam)

    def _epoch(self, adam: Adam) -> None:
        for rows in np.array_split(self.random.permutation(len(self.inputs)), self.batches):
            differentiate(adam.network, self.inputs[rows], self.targets[rows], adam.gradient)
            adam.step(self.rate)
        self.epochs_left -= 1
        self.work += len(self.inputs) * len(adam.parameters) + self.batches * _WORK_OF_AN_UPDATE
        if self.progress:
            self.progress(min(self.work / _WORK, 1), sum(adam.network.sizes[1:]))


def random_network(sizes: Sequence[int], activation: ActivationName, random: np.random.Generator) -> Network:
    layers = [random.normal(0, (n + 1) ** -0.5, (units, n + 1)) for n, units in pairwise(sizes)]
    # Small first weights make the network nearly linear, and a table with no linear part then gives it
    # no slope to follow. So each first unit starts as a vote of the inputs, with its own threshold.
    first, steepness = layers[0], 2 if activation == "sigmoid" else 1
    first[:, :-1] = steepness * np.sign(first[:, :-1])
    first[:, -1] *= steepness * 0.7 * first.shape[1]
    return Network.of_units(layers, activation)


def given_network(sizes: Sequence[int], activation: ActivationName, start: Sequence[float]) -> Network:
    shapes = [(units, sources + 1) for sources, units in pairwise(sizes)]
    ends = np.cumsum([units * numbers for units, numbers in shapes])
    if len(start) != ends[-1]:
        raise InputError(
            f"--start has {len(start)} numbers, and this network needs {ends[-1]}: "
            "unit by unit, the weights and then the bias."
        )
    return Network.of_units(list(map(np.reshape, np.split(np.array(start), ends[:-1]), shapes)), activation)


def cross_entropy(sums: Floats, targets: Floats) -> float:
    """The mean error of a row, for sigmoid outputs. A target is ±1, or 0 for a don't-care, which is free."""
    return float(np.logaddexp(0, -targets * sums)[targets != 0].sum() / len(sums))


def differentiate(network: Network, inputs: Floats, targets: Floats, gradient: Network) -> None:
    """Fills in the gradient of `cross_entropy`."""
    values = network.forward(inputs)
    network.backward(
        values, -targets * ON_PAPER["sigmoid"].value(-targets * values[-1]) / len(inputs), gradient
    )


_SETTINGS = ("rate", "epochs", "start", "activation", "hidden", "seed")
PROVIDES = (Rule("backprop", "Backpropagation", _SETTINGS, backprop),)
