"""Trains a classifier on a data set, and measures it on rows that it has not seen."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.model import CLASSIFIER_ACTIVATIONS, Model
from nnembed.core.options import ActivationName, Training, TrainingProgress
from nnembed.core.problem import MAX_FEATURES, DataSet, Floats, Integers
from nnembed.learn.classifier.cautions import cautions
from nnembed.learn.classifier.descent import BATCH, SoftmaxTrainer
from nnembed.learn.classifier.rounding import Names, fit_grid, integer_model
from nnembed.learn.classifier.scaling import FEATURE_STEP, fit_scaling, positions
from nnembed.learn.mlp.network import Network
from nnembed.learn.rule import activation_of, refuse_unused

USUAL_BITS = 8
MAX_HIDDEN_LAYERS = 8
MAX_WEIGHTS = 200_000
_ROUNDED_RATE = 0.1  # as a share of the first phase's
_HELD_OUT_SHARE = 0.3  # the usual split in textbooks


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How a model fares on rows that were kept from its training."""

    float_accuracy: float  # with neither features nor weights rounded
    confusion: Integers  # of the integer model: rows of each true class × the class that it chose

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def integer_accuracy(self) -> float:
        return int(self.confusion.trace()) / self.rows


@dataclass(frozen=True, eq=False)
class ClassifierResult:
    data: DataSet
    training: Training
    model: Model  # trained on all the rows
    errors: Floats  # points of the error curve: the epochs done, and the cross-entropy

    @property
    def bits(self) -> int:
        return self.training.bits or USUAL_BITS

    @property
    def cautions(self) -> list[str]:
        """What a good accuracy may hide, or a poor one may come from."""
        return cautions(self.data, self.model)

    @cached_property
    def held_out(self) -> HeldOut | None:
        return self.hold_out()

    def hold_out(self, progress: TrainingProgress | None = None) -> HeldOut | None:
        """From a second training, without 30% of each class. None if no class has a row to spare."""
        data, random = self.data, np.random.default_rng(self.training.seed)
        held = np.zeros(len(data.labels), bool)
        for label in range(len(data.classes)):
            rows = random.permutation(np.flatnonzero(data.labels == label))
            held[rows[: round(_HELD_OUT_SHARE * len(rows))]] = True
        if not held.any():
            return None
        kept = replace(data, readings=data.readings[~held], labels=data.labels[~held])
        network, model, _ = _fit(kept, self.training, progress)
        readings, labels = data.readings[held], data.labels[held]
        real_scores = network.forward(positions(list(model.scaling.values()), readings) * FEATURE_STEP)[-1]
        confusion = np.zeros((len(data.classes),) * 2, np.int64)
        np.add.at(confusion, (labels, model.classify(readings)), 1)
        return HeldOut(float(np.mean(real_scores.argmax(axis=1) == labels)), confusion)


def train_classifier(
    data: DataSet, training: Training, progress: TrainingProgress | None = None
) -> ClassifierResult:
    if data.targets:
        raise InputError(
            "--targets is for a learning rule. Add --rule, or name a column of classes with --label."
        )
    refuse_unused(training, "a classifier", ("hidden", "activation", "bits", "epochs", "rate", "seed"))
    check_size([len(data.features), *(training.hidden or ()), len(data.classes)])
    return ClassifierResult(data, training, *_fit(data, training, progress)[1:])


def check_size(layer_sizes: list[int]) -> None:
    weights = sum(sources * units for sources, units in pairwise(layer_sizes))
    hidden = layer_sizes[1:-1]
    if sum(hidden) > MAX_FEATURES or len(hidden) > MAX_HIDDEN_LAYERS:
        raise InputError(
            f"a classifier may have at most {MAX_FEATURES:,} hidden units, in {MAX_HIDDEN_LAYERS} layers."
        )
    if weights > MAX_WEIGHTS:
        raise InputError(f"{weights:,} weights are more than the limit of {MAX_WEIGHTS:,}. Use fewer units.")


def _activation(training: Training) -> ActivationName:
    if training.activation and not training.hidden:
        raise InputError("--activation is for hidden units. Leave it out, or add --hidden N.")
    return activation_of(training, "a classifier", CLASSIFIER_ACTIVATIONS)


@np.errstate(under="ignore")  # a hopeless class's share vanishes, and some libraries make that an error
def _fit(
    data: DataSet, training: Training, progress: TrainingProgress | None
) -> tuple[Network, Model, Floats]:
    """First in real numbers; then on from there, with features and weights rounded as on the chip."""
    random, bits = np.random.default_rng(training.seed), training.bits or USUAL_BITS
    scalings = fit_scaling(data.readings, data.labels, data.adc_bits)
    unrounded = positions(scalings, data.readings)
    batches = -(-len(unrounded) // BATCH)
    epochs, least_updates, usual_rate = (20, 2000, 0.02) if training.hidden else (8, 800, 0.1)
    updates = training.epochs * batches if training.epochs else max(least_updates, epochs * batches)
    rate, rounded_updates = training.rate or usual_rate, -(-updates // 2)
    sizes, done = [*(training.hidden or ()), len(data.classes)], count(1)

    def on_update() -> None:
        if progress:
            progress(next(done) / (updates + rounded_updates), sum(sizes))

    trainer = SoftmaxTrainer(unrounded * FEATURE_STEP, data.labels, random)
    real = trainer.run(trainer.start(sizes, _activation(training)), updates, rate, on_update)
    errors = [((update - 1) / batches, error) for update, error in trainer.errors.items()]

    # Differences between classes need finer weights than the scores themselves do.
    is_relative = bits > 4 or len(data.classes) == 2
    network = real.relative() if is_relative else real
    grid = fit_grid(network, bits)
    inputs = np.floor(unrounded) * FEATURE_STEP
    trainer = SoftmaxTrainer(inputs, data.labels, random)
    network = trainer.run(network, rounded_updates, rate * _ROUNDED_RATE, on_update, grid, is_relative)
    errors += [((updates + update - 1) / batches, error) for update, error in trainer.errors.items()]

    names = Names(data.features, data.label, data.classes, data.adc_bits)
    return real, integer_model(network, grid, inputs, names, scalings), np.array(errors)
