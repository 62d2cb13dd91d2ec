"""Presents a data set as the patterns that a rule learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.conversion import ConversionStep, ConversionSteps
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.options import Training, Values
from nnembed.core.problem import DataSet, Floats
from nnembed.core.values import WrittenLows, values_of
from nnembed.learn.mlp.network import Network
from nnembed.learn.one_unit.response import Response
from nnembed.learn.patterns import Patterns, chosen_lows
from nnembed.programs.classifier.quantize import from_rule
from nnembed.programs.classifier.quantize.ranges import check_magnitudes


@dataclass(frozen=True, eq=False)
class DataPatterns(Patterns):
    """The rows of a data set, with a target for each class, or with the targets that its sheet gives."""

    data: DataSet

    inseparable_advice = (
        "no single unit separates these rows. "
        "Use --rule backprop or, for classes that overlap, --label with no --rule."
    )
    other_method = "--label with no --rule"

    def values_remark(self) -> str:
        """Returns a phrase that says which of two classes has the target 1, if that is not obvious.

        Otherwise it returns "".
        """
        classes = self.data.classes
        if self.data.targets or len(classes) != 2 or classes[1] == "1":
            return ""
        return f", where the target is 1 for {classes[1]!r}"

    def model_of_units(self, units: Sequence[Floats], response: Response) -> tuple[Model, ConversionSteps]:
        return from_rule.classifier_of_units(self.data, self, units, response)

    def model_of_network(self, network: Network) -> tuple[Model, ConversionSteps, int]:
        how = (
            "Each first weight is divided by its feature's scale. Each unit's weights are then scaled up and "
            "rounded to 8 bits, and the output units' sums become the classes' scores."
        )
        model = from_rule.classifier_of_network(self.data, network)
        mistakes = int((model.classify(self.data.readings) != self.data.labels).sum())
        return model, (ConversionStep(None, how),), mistakes


def data_patterns(data: DataSet, training: Training, usual: Values) -> DataPatterns:
    """Returns the data set's rows as the inputs and targets that a learning rule trains on.

    Real numbers stay as they are. False becomes 0 or −1, as --values, the file or else `usual` says. Raises
    InputError if --values has nothing to change.
    """
    check_magnitudes(data.readings)
    given = from_rule.targets_of(data)
    input_lows = _lows(data.readings)
    target_lows = _lows(given.values) if data.targets else _class_lows(data.classes)
    if target_lows is None and training.values and input_lows is None:
        raise InputError("--values has nothing to change: the inputs and the targets are real. Leave it out.")
    written = WrittenLows(input_lows or frozenset(), target_lows or frozenset())
    in_file = values_of(written)
    if not in_file and (target_lows is None or (input_lows is None and target_lows)):
        in_file = "binary"  # Beside real numbers, 0 and 1 are meant as they stand.
    lows, origin = chosen_lows(training.values, in_file, usual)
    inputs, targets = data.readings, given.values
    if input_lows is not None:
        inputs = np.where(inputs > 0, 1.0, lows.input)
    if target_lows is None:
        lows = lows._replace(target=-1 if (targets < 0).any() else 0)
    else:
        targets = np.where(targets > 0, 1.0, lows.target)
    return DataPatterns(
        data.features,
        given.names,
        np.arange(len(inputs)),
        np.column_stack([inputs, np.full(len(inputs), float(training.threshold is None))]),
        targets,
        np.ones(targets.shape, bool),
        lows,
        origin,
        stored_low=None if input_lows is None else min(input_lows, default=lows.input),
        has_real_targets=target_lows is None,
        data=data,
    )


def _lows(numbers: Floats) -> frozenset[int] | None:
    """Returns the set of the 0 or −1 that stands for false here, or None if these are not truth values."""
    others = numbers[numbers != 1]
    if not len(others):
        return frozenset()
    return frozenset([int(others[0])]) if others[0] in (0, -1) and (others == others[0]).all() else None


def _class_lows(classes: tuple[str, ...]) -> frozenset[int]:
    """Returns the number for false if the classes are named 0 and 1, or −1 and 1. Other names give none."""
    try:
        numbers = [float(name.replace("−", "-")) for name in classes]
    except ValueError:
        return frozenset()
    return _lows(np.array(numbers)) or frozenset()
