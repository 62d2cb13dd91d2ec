"""The integer model of a classifier, which reads scaled measurements and scores each class."""

from typing import ClassVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnembed.core.errors import InputError
from nnembed.core.model import MAX_BYTE_WEIGHT, Model
from nnembed.core.options import ActivationName
from nnembed.core.problem import MAX_FEATURES, Bits, Integers, as_readings, check_classes, check_features
from nnembed.core.scaling import FEATURE_RANGE, Scaling, reading_type

MAX_CLASSIFIER_WEIGHT = 0x010101 * MAX_BYTE_WEIGHT  # A weight is stored in at most three signed bytes.
MAX_SOURCES = 2 * MAX_FEATURES
CLASSIFIER_ACTIVATIONS: tuple[ActivationName, ...] = ("relu", "sigmoid", "tanh")  # Hidden units have these.


class ClassifierModel(Model, frozen=True):
    """A network that reads features, each scaled to a byte, and gives a score for each class."""

    kind: ClassVar[str] = "classifier"

    label: str  # This names the column that holds the classes.
    scaling: dict[str, Scaling] = msgspec.field(default_factory=dict)  # Each of `sources` has one.
    adc_bits: int | None = None  # This is set when `scaling` expects raw counts of such an ADC.

    def __post_init__(self) -> None:
        self._check_connections()
        self._check_widths()
        self.bounds()

    @property
    def sources(self) -> tuple[str, ...]:
        """The names of the bytes that the first units read: one for each feature, then any further ones."""
        return (*self.inputs, *(name for name, scaling in self.scaling.items() if scaling.of))

    @property
    def file_format(self) -> int:
        """The oldest format of model.json for this model: 3 if a weight or a feature exceeds a byte."""
        is_wide = any(scaling.of or scaling.is_fraction for scaling in self.scaling.values())
        return 3 if is_wide or self.largest_weight > MAX_BYTE_WEIGHT else super().file_format

    def source_ranges(self) -> dict[str, tuple[int, int]]:
        """Returns the range of a byte, 0 to 255, for each of `sources`."""
        return dict.fromkeys(self.sources, FEATURE_RANGE)

    def answers(self, inputs: ArrayLike) -> Bits:
        """Returns what the output pins show for rows of `sources`: only the chosen class's pin is on."""
        return np.asarray(self.scores(inputs).argmax(axis=1)[:, None] == np.arange(len(self.outputs)))

    def features(self, readings: ArrayLike) -> NDArray[np.uint8]:
        """Scales rows of readings, which come in the order of `inputs`, to the bytes in `sources`."""
        with np.errstate(over="ignore"):
            rows = as_readings(readings, len(self.inputs)).astype(reading_type(self.scaling.values()))
        return np.column_stack([each.position(rows[:, at]).astype(np.uint8) for at, each in self.scalings()])

    def scalings(self) -> list[tuple[int, Scaling]]:
        """Lists, for each of `sources`, the index of the feature that it is made from and its scaling."""
        numbers = {name: at for at, name in enumerate(self.inputs)}
        return [(numbers[self.scaling[name].of or name], self.scaling[name]) for name in self.sources]

    def classify(self, readings: ArrayLike) -> Integers:
        """Returns each row's class, as an index into `outputs`. The first of the highest scores wins."""
        return np.asarray(self.scores(self.features(readings)).argmax(axis=1))

    def _check_widths(self) -> None:
        """The firmware needs every value that a unit reads to fit a byte, and every weight to fit three."""
        check_features(self.inputs, self.adc_bits)
        check_classes(list(self.outputs))
        features = set(self.inputs)
        if not len(set(self.sources)) == len(self.sources) <= MAX_SOURCES:
            raise InputError(f"the features may have {MAX_SOURCES:,} bytes, each with a name of its own.")
        for name in self.sources:
            scaling = self.scaling.get(name)
            if not scaling or not scaling.suits(self.adc_bits) or (scaling.of or name) not in features:
                raise InputError(f"feature {name!r} has no usable offset and scale. Train the model again.")
        scores = set(self.outputs.values())
        if len(self.units) - len(scores) > MAX_FEATURES:  # Their values are the next layer's features.
            raise InputError(f"a classifier may have at most {MAX_FEATURES:,} hidden units.")
        for unit in self.units:
            if unit.name in scores and (unit.activation, unit.shift) != ("linear", 0):
                raise InputError(
                    f"unit {unit.name!r} gives a class's score, so make it linear, with no shift."
                )
            if unit.name not in scores and unit.activation not in CLASSIFIER_ACTIVATIONS:
                raise InputError(f"hidden unit {unit.name!r} must be {' or '.join(CLASSIFIER_ACTIVATIONS)}.")
            if not scores.isdisjoint(unit.weights):
                raise InputError(f"unit {unit.name!r} reads a score. It may read features and hidden units.")
            if any(abs(weight) > MAX_CLASSIFIER_WEIGHT for weight in unit.weights.values()):
                raise InputError(f"unit {unit.name!r} has a weight beyond ±{MAX_CLASSIFIER_WEIGHT:,}.")
