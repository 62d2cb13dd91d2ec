"""The problems that a network may learn, such as a truth table or a data set, and their limits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnembed.core.errors import InputError
from nnembed.core.values import WrittenLows

MAX_INPUTS = 16
MAX_OUTPUTS = 64
MAX_FEATURES = 1024
MAX_CLASSES = 64
MAX_ADC_BITS = 16
MAX_READING = 1e30  # This is well within single precision.
WIDE_PATTERNS = "A sheet of wider patterns, such as letters, is read with --label or --targets."

Bits = NDArray[np.bool_]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


def row_bits(rows: ArrayLike, input_count: int) -> Bits:
    """Turns row numbers into rows of input bits. The first input is the most significant bit."""
    bits: Bits = (np.asarray(rows, np.int64)[..., None] >> np.arange(input_count)[::-1]) & 1 == 1
    return bits


def row_numbers(bits: ArrayLike) -> Integers:
    """Turns rows of input bits into row numbers, as the inverse of `row_bits`."""
    matrix = np.asarray(bits, np.int64)
    return matrix @ (1 << np.arange(matrix.shape[-1])[::-1])


def all_rows(input_count: int) -> Bits:
    """Returns every combination of so many input bits, counting upward."""
    return row_bits(np.arange(1 << input_count), input_count)


def check_signals(inputs: Sequence[str], outputs: Sequence[str], *, needs_input: bool = True) -> None:
    """Raises InputError for too few or too many signals, or a repeated name.

    It needs only the names, so a reader can call it before it makes any row.
    """
    for kind, names, limit in (("input", inputs, MAX_INPUTS), ("output", outputs, MAX_OUTPUTS)):
        if not names and (needs_input or kind == "output"):
            raise InputError(f"a table needs at least one {kind}.")
        if len(names) > limit:
            hint = f" {WIDE_PATTERNS}" if kind == "input" else ""
            raise InputError(f"{len(names)} {kind}s are more than the limit of {limit}.{hint}")
    check_distinct([*inputs, *outputs])


def check_distinct(signals: Sequence[str]) -> None:
    """Raises InputError if two of the signals have the same name."""
    for name, count in Counter(signals).items():
        if count > 1:
            raise InputError(f"{count} signals are named {name!r}. Give each its own name.")


def check_features(features: Sequence[str], adc_bits: int | None) -> None:
    """Raises InputError for too few or too many features, a repeated name, or an impossible ADC."""
    if not 1 <= len(features) <= MAX_FEATURES:
        raise InputError(f"a classifier takes 1 to {MAX_FEATURES:,} features, not {len(features):,}.")
    for name, count in Counter(features).items():
        if count > 1:
            raise InputError(f"{count} features are named {name!r}. Give each its own name.")
    if adc_bits is not None and not 1 <= adc_bits <= MAX_ADC_BITS:
        raise InputError(f"an ADC may have 1 to {MAX_ADC_BITS} bits, not {adc_bits}.")


def check_counts(readings: Floats, adc_bits: int | None) -> None:
    """Raises InputError if the readings are meant to be counts of this ADC, and some are out of its range."""
    if adc_bits and ((readings < 0) | (readings > 2**adc_bits - 1)).any():
        raise InputError(
            f"some readings lie outside 0 to {2**adc_bits - 1}, the counts of a {adc_bits}-bit ADC."
        )


def check_classes(classes: Sequence[str]) -> None:
    """Raises InputError for too few or too many classes, or a repeated name."""
    if not 2 <= len(set(classes)) == len(classes) <= MAX_CLASSES:
        raise InputError(f"a classifier takes 2 to {MAX_CLASSES} classes, each with a name of its own.")


def frame_columns(rows: object) -> list[str]:
    """Returns a data frame's column names. An array, or a frame with numbered columns, has none."""
    names = list(getattr(rows, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def as_readings(rows: ArrayLike, feature_count: int) -> Floats:
    """Returns one row or many as an array of rows × features.

    Raises InputError if a value is no number or is NaN, or if a row has another number of features.
    """
    try:
        readings = np.atleast_2d(np.asarray(rows, np.float64))
    except (TypeError, ValueError) as error:
        raise InputError(f"readings must be rows of numbers: {error}.") from None
    if readings.shape[1:] != (feature_count,):
        raise InputError(f"each row needs {feature_count} readings, but the rows' shape is {readings.shape}.")
    if np.isnan(readings).any():
        row, column = np.argwhere(np.isnan(readings))[0]
        raise InputError(f"the reading at [{row}, {column}] is missing (NaN). Fill it in, or drop its row.")
    return readings


class Problem(Protocol):
    """Something that a network is to learn, such as a truth table, a data set or a state machine."""

    kind: ClassVar[str]  # This kind of program learns it, unless the user chooses another.

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the network's inputs."""

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the network's outputs."""


@dataclass(frozen=True, eq=False)
class TruthTable:
    """A Boolean function, which may have don't-cares.

    `values` and `care` have a row for every combination of inputs, and a column for each output.
    """

    kind: ClassVar[str] = "gates"

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    values: Bits  # A value is False wherever `care` is False.
    care: Bits
    listed: Integers | None = None  # A file listed these rows, in this order and with these repeats.
    written: WrittenLows = field(default_factory=WrittenLows)

    def __post_init__(self) -> None:
        check_signals(self.inputs, self.outputs)

    def only(self, columns: Sequence[int]) -> "TruthTable":
        """Returns the table of just the outputs at these indices."""
        outputs = tuple(self.outputs[at] for at in columns)
        return replace(self, outputs=outputs, values=self.values[:, columns], care=self.care[:, columns])

    def order(self) -> Integers:
        """Returns the row numbers as the file lists them, followed by any others that specify an output.

        If no file listed them, it returns all the row numbers, counting upward.
        """
        if self.listed is None:
            return np.arange(len(self.values))
        is_implied = np.asarray(self.care.any(axis=1))
        is_implied[self.listed] = False
        return np.append(self.listed, np.flatnonzero(is_implied))

    def wrong(self, answers: Bits) -> Bits:
        """Returns, as rows × outputs, where the answers contradict the table. A don't-care is never wrong."""
        contradictions: Bits = (answers != self.values) & self.care
        return contradictions


@dataclass(frozen=True, eq=False)
class Targets:
    """Holds what a rule's units are to give for each row of a data set, and how their sums choose a class."""

    names: tuple[str, ...]
    values: Floats  # The targets are rows × units.
    votes: Integers  # These are units × classes, with a 1 where the unit's sum counts toward the class.


@dataclass(frozen=True, eq=False)
class DataSet:
    """Rows of measurements, each with its class."""

    kind: ClassVar[str] = "classifier"

    features: tuple[str, ...]
    label: str  # This names the column that holds the classes.
    classes: tuple[str, ...]
    readings: Floats  # The readings are rows × features.
    labels: Integers  # Each row has an index into `classes`.
    adc_bits: int | None = None  # This is set when the readings are raw counts of an ADC.
    targets: Targets | None = None  # A sheet may give targets in place of classes.
    # This numbers each row's person, file or take, where the rows of one belong together.
    groups: Integers | None = None
    notes: tuple[str, ...] = ()  # These say what its reader set aside or left out.
    group_column: str | None = None  # The groups come from this column, if from any.
    group_names: frozenset[str] = frozenset()  # These are the different cells of that column.

    def __post_init__(self) -> None:
        check_features(self.features, self.adc_bits)
        check_classes(self.classes)
        rows = len(as_readings(self.readings, len(self.features)))
        found, known = set(np.unique(self.labels)), set(range(len(self.classes)))
        if self.labels.shape != (rows,) or not (found <= known if self.targets else found == known):
            raise InputError("each row needs the number of its class, and each class needs a row.")
        if self.groups is not None and np.shape(self.groups) != (rows,):
            raise InputError("groups needs a number for each row.")
        check_counts(self.readings, self.adc_bits)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the features."""
        return self.features

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the classes."""
        return self.classes

    def only(self, rows: Bits | Integers) -> "DataSet":
        """Returns the data set with just these rows."""
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, readings=self.readings[rows], labels=self.labels[rows], groups=groups)


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to try a model on, with a column for each of its inputs."""

    name: str  # This names their file or folder.
    readings: Floats  # NaN stands for a missing value.
    classes: tuple[str, ...]  # The model's classes come first, and then any others that the rows have.
    labels: Integers  # Each row has an index into `classes`, or -1 if it has no class.
    notes: tuple[str, ...] = ()

    @property
    def is_complete(self) -> Bits:
        """Whether each row has all of its readings."""
        return np.asarray(~np.isnan(self.readings).any(axis=1))
