"""Presents a truth table as the patterns that a rule learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nnembed.core.conversion import ConversionSteps
from nnembed.core.model import Model
from nnembed.core.options import Training, TrainingProgress, Values
from nnembed.core.problem import Floats, TruthTable, row_bits
from nnembed.core.values import values_of
from nnembed.learn.learned import Learned
from nnembed.learn.mlp.network import Network
from nnembed.learn.one_unit.response import Response
from nnembed.learn.patterns import Patterns, PatternSource, chosen_lows
from nnembed.learn.quantize.gate_network import quantize_network
from nnembed.learn.quantize.gate_unit import quantize_units
from nnembed.learn.synth.single_unit import smallest_unit


@dataclass(frozen=True, eq=False)
class TablePatterns(Patterns):
    """The rows of a truth table, in the order in which its file lists them."""

    table: TruthTable

    inseparable_advice = (
        "no single unit computes this, as `nnembed explain` proves. Use --rule backprop or --rule exact."
    )
    other_method = "--rule exact"

    def row_name(self, row: int) -> str:
        """Returns the row's inputs as binary digits, such as "011"."""
        return f"{row:0{len(self.input_names)}b}"

    def are_separable(self, column: int) -> bool:
        """Tells whether one unit with a bias can give the output in this column."""
        return smallest_unit(self.table, column) is not None

    def model_of_units(self, units: Sequence[Floats], response: Response) -> tuple[Model, ConversionSteps]:
        return quantize_units(self, units, response)

    def model_of_network(self, network: Network) -> tuple[Model, ConversionSteps, int]:
        model, conversion, answers = quantize_network(network, self.table)
        return model, conversion, int(self.table.wrong(answers).sum())


def table_patterns(table: TruthTable, training: Training, usual: Values) -> TablePatterns:
    """Returns the table's rows as numbers for a learning rule, with 1 for true and 0 or −1 for false.

    The number for false comes from --values, or else from the table's file, or else from `usual`.
    """
    in_file = None if training.values else values_of(table.written)
    (lows, origin), rows = chosen_lows(training.values, in_file, usual), table.order()
    inputs = np.where(row_bits(2 * rows, len(table.inputs) + 1), 1.0, float(lows.input))
    inputs[:, -1] = training.threshold is None  # With a fixed threshold it is 0, so no rule moves the bias.
    targets, care = np.where(table.values[rows], 1.0, float(lows.target)), table.care[rows]
    return TablePatterns(
        table.inputs, table.outputs, rows, inputs, targets, care, lows, origin, 0, False, table
    )


def for_tables(
    train: Callable[[PatternSource, Training, TrainingProgress | None], Learned],
) -> Callable[[TruthTable, Training, TrainingProgress | None], Learned]:
    """Turns a function that learns patterns into one that learns a truth table."""
    return lambda table, training, progress: train(partial(table_patterns, table), training, progress)
