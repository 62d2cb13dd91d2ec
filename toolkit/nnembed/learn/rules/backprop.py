"""Trains a multilayer network by backpropagation, until the integer model is right on every row.

Gradient descent can settle in a local minimum. So a try that stalls gives way to one from new random weights
and, unless the hidden sizes were given, to a wider one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nnembed.core.activation import ON_PAPER
from nnembed.core.conversion import ConversionStep
from nnembed.core.errors import InputError
from nnembed.core.options import MAX_EPOCHS, ActivationName, Optimiser, Training, TrainingProgress
from nnembed.core.problem import Floats
from nnembed.learn.mlp.adam import Adam
from nnembed.learn.mlp.descent import MAX_RECORDED_WEIGHTS, Descent
from nnembed.learn.mlp.network import Network
from nnembed.learn.mlp.plain import PlainDescent, middle_sum
from nnembed.learn.patterns import Patterns, PatternSource, drawn_weights, refuse_start_with_seed
from nnembed.learn.rule import Rule, activation_of
from nnembed.learn.table_patterns import for_tables

MAX_HIDDEN_UNITS = 256
MAX_HIDDEN_LAYERS = 4

_BATCH = 256  # With Adam, a table of up to this many rows makes one update an epoch.
_RATE, _RATE_IN_BATCHES = 0.05, 0.02  # A batch's gradient is noisy, so its steps are shorter.
# A try has stalled if this many updates fail to take a tenth off its error.
_STALL, _STALL_IN_BATCHES = 200, 1000
_MARGIN = 1.0  # Every output's sum must be this far past its middle before rounding is tried.
_PLAIN_RATE, _PLAIN_SIGMOID_RATE = 0.1, 0.5  # A sigmoid's slope is a quarter at most.
_PLAIN_STALL = 20_000  # From small weights, XOR's error stays flat for thousands of updates.
_PLAIN_MARGIN = 0.25  # A linear output with targets of 0 and 1 never gets further than 0.5.
_RUNAWAY = 1e6  # A weight of this size means that training has diverged.
_TRIES = 20  # The width doubles at every second try, and so reaches the limit from any start.
_WORK = 6e10  # Work is counted in multiplications, so that the result does not depend on the machine's speed.
_WORK_OF_AN_UPDATE = 3e5  # Python itself spends this much on an update, however small the network is.


def backprop(source: PatternSource, training: Training, progress: TrainingProgress | None) -> Descent:
    """Trains networks until one rounds to a model that is right, and returns the try with fewest mistakes.

    `training.epochs` bounds all the tries together. Plain descent runs just that many, in a single try.
    """
    activation, patterns = _activation_and_patterns(source, training)
    trainer = _Trainer(patterns, training, activation, progress)
    columns = range(len(patterns.output_names))
    hopeless = activation == "linear" and any(patterns.are_separable(at) is False for at in columns)
    tries = []
    for network in trainer.networks():
        tries.append(trainer.descend(network))
        if hopeless or trainer.is_spent or trainer.runs_away or not tries[-1].mistakes:
            break
    if hopeless:
        advice = (
            "More epochs cannot help: linear layers add up to one unit, and no single unit computes this. "
            "Use --activation tanh, sigmoid or relu."
        )
    elif trainer.runs_away:
        advice = (
            f"More epochs cannot help: at rate {trainer.rate:g} the weights grow without end. Lower --rate."
        )
    elif not trainer.epochs_left:
        advice = "More epochs can help: they ran out first. Raise --epochs."
    else:
        advice = (
            "More epochs will not help: every try stalled, or reached the limit on work. "
            f"Change --hidden, --activation or --rate, or use {patterns.other_method}."
        )
    return replace(min(tries, key=lambda each: each.mistakes), tries=len(tries), advice=advice)


def _activation_and_patterns(source: PatternSource, training: Training) -> tuple[ActivationName, Patterns]:
    activation = activation_of(training, "the rule backprop", ("tanh", "sigmoid", "relu", "linear"))
    if training.optimiser != "plain":
        patterns = source(training, "bipolar")
        patterns.refuse_real_targets("Adam's cross-entropy")
        return activation, patterns
    refuse_start_with_seed(training)  # Plain descent has no other random choice.
    patterns = source(training, "bipolar" if training.activation == "tanh" else "binary")
    if training.activation == "sigmoid" and patterns.lows.target:
        raise InputError(
            "a sigmoid lies between 0 and 1, so it cannot reach a negative target. "
            "Use --activation tanh, or targets of 0 and 1, as with --values binary."
        )
    return training.activation or ("tanh" if patterns.lows.target else "sigmoid"), patterns


class _Trainer:
    """Runs the tries, which share the rows, the random numbers and the budget."""

    def __init__(
        self,
        patterns: Patterns,
        training: Training,
        activation: ActivationName,
        progress: TrainingProgress | None,
    ) -> None:
        hidden = training.hidden or ()
        if sum(hidden) > MAX_HIDDEN_UNITS or len(hidden) > MAX_HIDDEN_LAYERS:
            raise InputError(
                f"--hidden is past the limit of {MAX_HIDDEN_UNITS} units in {MAX_HIDDEN_LAYERS} layers."
            )
        self.patterns, self.training = patterns, training
        self.activation, self.progress = activation, progress
        care, self.is_plain = patterns.care, training.optimiser == "plain"
        # A table that has only don't-cares keeps all its rows.
        self.rows = np.flatnonzero(care.any(axis=1) | ~care.any())
        self.inputs = patterns.inputs[self.rows, :-1]
        self.signs = (np.where(patterns.targets > patterns.middle, 1.0, -1.0) * care)[self.rows]
        if self.is_plain:
            self.updates, self.margin = len(self.rows), _PLAIN_MARGIN
            rate, stall = _PLAIN_SIGMOID_RATE if activation == "sigmoid" else _PLAIN_RATE, _PLAIN_STALL
        else:
            self.updates, self.margin = -(-len(self.rows) // _BATCH), _MARGIN
            rate, stall = (_RATE, _STALL) if self.updates == 1 else (_RATE_IN_BATCHES, _STALL_IN_BATCHES)
        self.middle = middle_sum(activation, patterns) if self.is_plain else 0.0
        self.rate = training.rate or rate
        self.stall_epochs = stall * max(rate / self.rate, 1) / self.updates
        self.runs_every_epoch = self.is_plain and training.epochs is not None
        self.rng = np.random.default_rng(training.seed)
        self.epochs_left, self.work, self.runs_away = training.epochs or MAX_EPOCHS, 0.0, False

    @property
    def is_spent(self) -> bool:
        """Whether the epochs or the budget of work have run out."""
        return not self.epochs_left or (self.work >= _WORK and not self.runs_every_epoch)

    def networks(self) -> Iterator[Network]:
        """Yields the starting network of each try."""
        inputs, outputs, start = self.inputs.shape[1], self.signs.shape[1], self.training.start
        for number in range(_TRIES if start is None else 1):
            width = min(max(2, inputs, outputs) << number // 2, MAX_HIDDEN_UNITS)
            sizes = (inputs, *(self.training.hidden or [width]), outputs)
            if start:
                yield _given_network(sizes, self.activation, start)
            elif self.is_plain:
                layers = [drawn_weights(self.rng, (units, n + 1)) for n, units in pairwise(sizes)]
                yield Network.of_units(layers, self.activation)
            else:
                yield self._for_the_inputs(random_network(sizes, self.activation, self.rng))

    @np.errstate(over="ignore", invalid="ignore")  # Too high a rate overflows, and `_RUNAWAY` catches that.
    def descend(self, start: Network) -> Descent:
        """Trains one network until its integer model is right, or it stalls, diverges or runs out of work."""
        records: list[tuple[float, int, Floats]] = []
        method = PlainDescent(start, self.patterns, self.rate) if self.is_plain else Adam(start, epsilon=1e-9)
        network, is_recorded = method.network, len(method.parameters) <= MAX_RECORDED_WEIGHTS
        lowest, lowest_at, next_rounding = np.inf, 0, 0.0
        while True:
            epoch, sums = len(records), network.forward(self.inputs)[-1]
            margins = np.where(self.signs, (sums - self.middle) * self.signs, np.inf).min(axis=1)
            error = (
                cross_entropy(sums, self.signs) if isinstance(method, Adam) else method.error(sums, self.rows)
            )
            weights = np.concatenate(network.units(), axis=None) if is_recorded else np.empty(0)
            records.append((error, int((margins <= 0).sum()), weights))
            if error < 0.9 * lowest:
                lowest, lowest_at = error, epoch
            may_stop = not self.runs_every_epoch
            is_over = self.is_spent or (may_stop and epoch - lowest_at > self.stall_epochs)
            if is_over or (may_stop and margins.min() >= self.margin and epoch >= next_rounding):
                attempt = self._result(start, network, records)
                if is_over or not attempt.mistakes:
                    return attempt
                next_rounding = 1.2 * epoch
            self._epoch(method)
            if self.runs_away:
                return self._result(start, network, records)

    def _epoch(self, method: Adam | PlainDescent) -> None:
        if isinstance(method, Adam):
            for rows in np.array_split(self.rng.permutation(len(self.inputs)), self.updates):
                differentiate(method.network, self.inputs[rows], self.signs[rows], method.gradient)
                method.step(self.rate)
        else:
            before = method.parameters.copy()
            method.epoch()
            if not (np.abs(method.parameters) < _RUNAWAY).all():
                method.parameters[:], self.runs_away = before, True
        self.epochs_left -= 1
        self.work += len(self.inputs) * len(method.parameters) + self.updates * _WORK_OF_AN_UPDATE
        if self.progress:
            epochs = self.training.epochs or MAX_EPOCHS
            done = 1 - self.epochs_left / epochs if self.runs_every_epoch else self.work / _WORK
            self.progress(min(done, 1), sum(method.network.sizes[1:]))

    def _for_the_inputs(self, network: Network) -> Network:
        """Stretches a random network, which suits inputs from −1 to +1, over the inputs' own range."""
        if self.patterns.stored_low is None:
            low, high = self.inputs.min(axis=0), self.inputs.max(axis=0)
        else:
            low, high = np.full(self.inputs.shape[1], self.patterns.lows.input), np.ones(self.inputs.shape[1])
        return network.scaled(2 / np.where(high > low, high - low, 2)).shifted(-(low + high) / 2)

    def _result(self, start: Network, network: Network, records: list[tuple[float, int, Floats]]) -> Descent:
        """Rounds the network to an integer model, and returns that with the record of this try."""
        patterns, layers = self.patterns, network.units()
        layers[0] = patterns.over_stored_inputs(layers[0])
        layers[-1][:, -1] -= self.middle
        stored = Network.of_units(layers, network.activation)
        changes = {
            "The first layer is rewritten for the model's inputs, so that each sum stays the same.": (
                patterns.stored_low not in (None, patterns.lows.input)
            ),
            f"An output is true above a sum of {self.middle:.4g}, which comes off its bias.": self.middle,
            "Linear layers multiply out to one.": network.activation == "linear",
        }
        if network.activation == "linear":
            # If the layers were rounded apart, the rounding could act as a nonlinearity.
            stored = stored.multiplied_out()
        model, rounding, mistakes = patterns.model_of_network(stored)
        steps = (*(ConversionStep(None, how) for how, applies in changes.items() if applies), *rounding)
        errors, wrong, history = map(np.array, zip(*records, strict=True))
        optimiser: Optimiser = self.training.optimiser or "adam"
        descent = Descent(
            model, patterns, optimiser, self.rate, start, network, errors, wrong, history, mistakes
        )
        return replace(descent, conversion=steps)


def random_network(sizes: Sequence[int], activation: ActivationName, rng: np.random.Generator) -> Network:
    """Returns random starting weights for inputs from −1 to +1. `sizes` begins with the number of inputs."""
    layers = [rng.normal(0, (n + 1) ** -0.5, (units, n + 1)) for n, units in pairwise(sizes)]
    # Small first weights make the network nearly linear, and a table with no linear part then gives it
    # no slope to follow. So each first unit starts as a vote of the inputs, with its own threshold.
    first, steepness = layers[0], 2 if activation == "sigmoid" else 1
    first[:, :-1] = steepness * np.sign(first[:, :-1])
    first[:, -1] *= steepness * 0.7 * first.shape[1]
    return Network.of_units(layers, activation)


def _given_network(sizes: Sequence[int], activation: ActivationName, start: Sequence[float]) -> Network:
    shapes = [(units, sources + 1) for sources, units in pairwise(sizes)]
    ends = np.cumsum([units * numbers for units, numbers in shapes])
    if len(start) != ends[-1]:
        raise InputError(
            f"--start has {len(start)} numbers, and this network needs {ends[-1]}: "
            "unit by unit, the weights and then the bias."
        )
    return Network.of_units(list(map(np.reshape, np.split(np.array(start), ends[:-1]), shapes)), activation)


def cross_entropy(sums: Floats, targets: Floats) -> float:
    """Returns the cross-entropy of sigmoid outputs with these sums, added over outputs and averaged by row.

    A target is ±1, or 0 for a don't-care.
    """
    return float(np.logaddexp(0, -targets * sums)[targets != 0].sum() / len(sums))


def differentiate(network: Network, inputs: Floats, targets: Floats, gradient: Network) -> None:
    """Writes the gradient of `cross_entropy` on these rows into the arrays of `gradient`."""
    values = network.forward(inputs)
    deltas = -targets * ON_PAPER["sigmoid"].value(-targets * values[-1]) / len(inputs)
    network.backward(values, deltas, gradient)


_SETTINGS = ("values", "rate", "epochs", "start", "activation", "hidden", "seed", "optimiser")
PROVIDES = (Rule("backprop", "Backpropagation", _SETTINGS, for_tables(backprop), backprop),)
