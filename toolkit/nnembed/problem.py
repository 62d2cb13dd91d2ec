"""What is to be learned: a truth table or a data set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnembed.errors import InputError

MAX_INPUTS = 16
MAX_OUTPUTS = 64

Bits = NDArray[np.bool_]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


def row_bits(rows: ArrayLike, input_count: int) -> Bits:
    """The inputs of each numbered row, first input as the most significant bit."""
    bits: Bits = (np.asarray(rows, np.int64)[..., None] >> np.arange(input_count)[::-1]) & 1 == 1
    return bits


def row_numbers(bits: ArrayLike) -> Integers:
    """The inverse of `row_bits`."""
    matrix = np.asarray(bits, np.int64)
    return matrix @ (1 << np.arange(matrix.shape[-1])[::-1])


def all_rows(input_count: int) -> Bits:
    return row_bits(np.arange(1 << input_count), input_count)


def check_signals(inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Refuses a table by its names alone, so that readers can call it before they make any row."""
    for kind, names, limit in (("input", inputs, MAX_INPUTS), ("output", outputs, MAX_OUTPUTS)):
        if not names:
            raise InputError(f"a table needs at least one {kind}.")
        if len(names) > limit:
            raise InputError(f"{len(names)} {kind}s are more than the limit of {limit}.")
    for name, count in Counter([*inputs, *outputs]).items():
        if count > 1:
            raise InputError(f"{count} signals are named {name!r}. Give each its own name.")


@dataclass(frozen=True, eq=False)
class TruthTable:
    """Both arrays have a row for every combination of inputs and a column for each output."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    values: Bits  # False wherever `care` is False
    care: Bits

    def __post_init__(self) -> None:
        check_signals(self.inputs, self.outputs)

    def wrong(self, answers: Bits) -> Bits:
        """Where the answers contradict the table."""
        contradictions: Bits = (answers != self.values) & self.care
        return contradictions


@dataclass(frozen=True, eq=False)
class DataSet:
    features: tuple[str, ...]
    label: str  # the name of the column that holds the classes
    classes: tuple[str, ...]
    readings: Floats  # rows × features
    labels: Integers  # each row's index into `classes`
    adc_bits: int | None = None  # set when the readings are raw counts of an ADC
