"""Holds a gate network as a page shows it, with weights that a student can type, and its table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nnembed.core.activation import ACTIVATIONS, CURVES
from nnembed.core.model import Model, Unit
from nnembed.core.problem import Bits, TruthTable, row_bits
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run
from nnembed.programs.gates.explanation import input_weights
from nnembed.programs.gates.views.lab.readout import readout_of
from nnembed.programs.gates.views.lab.sums import MOST_SUM_COLUMNS, Sums
from nnembed.programs.gates.views.lab.weight_questions import answer_of
from nnembed.views.lab.answer_key import Blank, WeightsQuestion
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid
from nnembed.views.plot.canvas import Picture, labels, signed
from nnembed.views.plot.network import UnitLabels, bare_network_picture
from nnembed.views.trace import plain_numbers

_Column = list[GridCell]  # A column has a heading, and then a cell for each row.


@dataclass(frozen=True)
class PageUnit:
    """Holds one unit as the page shows it. None stands for a number that the student is to find."""

    name: str
    weights: dict[str, float | None]
    threshold: float | None  # The weighted inputs must reach this: `firing_sum` less the bias.
    built: Unit | None = None  # A unit of the integer model has this.
    is_live: bool = True  # The page works its sums out. It must not where they are an exercise.
    low: int = 0  # A false input counts as this number.
    is_strict: bool = False  # The unit fires only above its threshold, and not at it.
    # A worksheet shows sums as the rule's trace has them, and the rule may not fire at 0.
    firing_sum: float = 0
    has_bias: bool = True
    blanks: Sequence[Blank] = ()  # A unit has blanks if its weights are asked for.

    @property
    def bias(self) -> float | None:
        """The bias that the threshold amounts to, or None if the student is to find it."""
        if not self.has_bias:
            return 0
        return None if self.threshold is None else self.firing_sum - self.threshold


@dataclass(frozen=True)
class PageNetwork:
    """Holds the network that one page shows, and makes its drawing, its table and its script's data."""

    table: TruthTable
    units: Sequence[PageUnit]
    outputs: dict[str, str]  # This maps each output's name to that of its unit.
    model: Model | None  # The page shows the whole of this model, or else it is None.

    def without_numbers(self) -> "PageNetwork":
        """Returns the network with its connections only, so that every number is drawn as a question mark."""
        units = [PageUnit(unit.name, dict.fromkeys(unit.weights), None) for unit in self.units]
        return replace(self, units=units)

    def without_answers(self, asked: Mapping[str, WeightsQuestion]) -> "PageNetwork":
        """Returns the network for a worksheet. Nothing shows an asked unit's weights, or even which are 0."""
        unknown = dict.fromkeys(self.table.inputs)
        units = [
            replace(unit, weights=unknown, threshold=None, built=None, blanks=asked[unit.name].blanks)
            if unit.name in asked
            else replace(unit, is_live=not self.model)
            for unit in self.units
        ]
        return replace(self, units=units, model=None)

    def picture(self) -> Picture:
        """Draws the units with their weights."""
        shape = tuple(Unit(unit.name, dict.fromkeys(unit.weights, 1), 0) for unit in self.units)
        written = [UnitLabels(unit.weights, unit.bias, "Σ") for unit in self.units]
        return bare_network_picture(Model(self.table.inputs, shape, self.outputs), written)

    def script_data(self, rows: Sequence[int]) -> dict[str, Any]:
        """Returns the data with which the page's script, network.js, runs the units and checks these rows.

        It numbers the signals: first the inputs, and then the units.
        """
        table, names = self.table, [unit.name for unit in self.units]
        place = {name: at for at, name in enumerate([*table.inputs, *names])}
        units = [_unit_data(unit, place) for unit in self.units]
        activations = {unit["activation"] for unit in units}
        return {
            "inputs": list(labels(table.inputs).values()),
            "units": units,
            "outputs": [names.index(name) for name in self.outputs.values()],
            "curves": {name: CURVES[name].tolist() for name in CURVES if name in activations},
            "wanted": {
                row: [int(v) if c else None for v, c in zip(table.values[row], table.care[row], strict=True)]
                for row in rows
            },
            "readout": self.readout,
        }

    @cached_property
    def readout(self) -> dict[str, Any] | None:
        """How the page shows the outputs together, as a digit or a sum, or None if they are neither."""
        return readout_of(self.table)

    def grid(self, rows: Sequence[int], asked: Sums) -> NumberGrid:
        """Returns these rows of the truth table, with the units' sums, of which the `asked` ones are blanks.

        A whole model's sums and outputs are written in. Any others are left to the page's script.
        """
        bits = row_bits(rows, len(self.table.inputs))
        groups = [
            self._input_columns(bits),
            self._sum_columns(rows, bits, asked),
            () if self.model else self._wanted_columns(rows),  # A whole model's outputs are just these.
            self._output_columns(bits),
            [[GridCell("shows"), *[GridCell("", live="readout")] * len(rows)]] if self.readout else (),
        ]
        numbers = [GridCell("Row"), *(GridCell(str(row), "row") for row in rows)]
        header, *lines = zip(numbers, *(column for group in groups for column in _ruled(group)), strict=True)
        return NumberGrid(
            header, [GridLine(cells, {"data-row": row}) for row, cells in zip(rows, lines, strict=True)]
        )

    @cached_property
    def _labels(self) -> dict[str, str]:
        return labels([*self.table.inputs, *self.outputs, *(unit.name for unit in self.units)])

    def _input_columns(self, bits: Bits) -> Iterator[_Column]:
        for name, column in zip(self.table.inputs, bits.T, strict=True):
            yield [GridCell(self._labels[name], "input"), *(GridCell(f"{bit:d}") for bit in column)]

    def _sum_columns(self, rows: Sequence[int], bits: Bits, asked: Sums) -> Iterator[_Column]:
        sums = self.model.evaluate(bits)[0] if self.model else None
        for at, unit in enumerate(self.units[:MOST_SUM_COLUMNS]):
            column, live = [GridCell(f"Σ {self._labels[unit.name]}")], f"sum-{at}" if unit.is_live else ""
            for line, row in enumerate(rows):
                text = "" if sums is None else signed(int(sums[line, at]))
                column.append(GridCell(text, blank=asked.get(row, {}).get(unit.name), live=live))
            yield column

    def _wanted_columns(self, rows: Sequence[int]) -> Iterator[_Column]:
        table = self.table
        for at, name in enumerate(table.outputs):
            texts = (f"{table.values[row, at]:d}" if table.care[row, at] else "x" for row in rows)
            yield [GridCell(self._labels[name], "output"), *(GridCell(text, "bit") for text in texts)]

    def _output_columns(self, bits: Bits) -> Iterator[_Column]:
        answers = self.model.answers(bits) if self.model else None
        live = {unit.name for unit in self.units if unit.is_live}
        for at, (name, unit) in enumerate(self.outputs.items()):
            if unit in live:
                texts = [""] * len(bits) if answers is None else [f"{bit:d}" for bit in answers[:, at]]
                heading = GridCell(self._labels[name] + ("" if self.model else " now"), "output")
                yield [heading, *(GridCell(text, "bit", live=f"output-{at}") for text in texts)]


def as_built(table: TruthTable, model: Model) -> PageNetwork:
    """Returns an integer model as the page shows it, with its weights and thresholds filled in.

    In a network of one layer, even a weight of 0 gets a field to type in.
    """
    is_one_layer = all(input_weights(unit, table.inputs) is not None for unit in model.units)
    units = []
    for unit in model.units:
        zeros = dict.fromkeys(table.inputs, 0) if is_one_layer else {}
        weights = {name: weight for name, weight in unit.weights.items() if weight}
        units.append(PageUnit(unit.name, {**zeros, **weights}, -unit.bias, unit))
    return PageNetwork(table, units, model.outputs, model)


def as_traced(
    table: TruthTable, runs: Sequence[Run], asked: Mapping[str, WeightsQuestion], is_lab_sheet: bool
) -> PageNetwork:
    """Returns the page's network for a rule's runs, with one unit for each, in the rule's own values.

    An `asked` unit has the answer key's weights, and any other has its starting weights. A lab sheet shows
    threshold units, and other pages show the bias and the sums as the rule's trace does.
    """
    units = []
    for run in runs:
        examples, name, response = run.examples, run.examples.output, run.examples.response
        numbers = answer_of(asked[name].blanks) if name in asked else run.history[0]
        *weights, bias = [*numbers, 0][: len(table.inputs) + 1]  # An answer may have no bias.
        *weights, threshold = plain_numbers(as_on_paper(np.array([*weights, response.firing_sum - bias])))
        by_input, low = dict(zip(table.inputs, weights, strict=True)), examples.patterns.lows.input
        unit = PageUnit(name, by_input, threshold, low=low, is_strict=response.is_strict)
        if not is_lab_sheet:
            unit = replace(unit, firing_sum=response.firing_sum, has_bias=examples.has_bias)
        units.append(unit)
    return PageNetwork(table, units, {name: name for name in table.outputs}, None)


def _unit_data(unit: PageUnit, place: dict[str, int]) -> dict[str, Any]:
    activation, shift = (unit.built.activation, unit.built.shift) if unit.built else ("step", 0)
    return {
        "name": unit.name,
        "sources": [place[name] for name in unit.weights],
        "numbers": [*unit.weights.values(), unit.threshold] if unit.is_live else None,
        "activation": activation,
        "shift": shift,
        "trueFrom": ACTIVATIONS[activation].true_from,
        "low": unit.low,
        "isStrict": unit.is_strict,
        "firingSum": unit.firing_sum,
        "hasBias": unit.has_bias,
    }


def _ruled(columns: Iterable[_Column]) -> Iterator[_Column]:
    """Yields the columns, with a vertical line drawn before the first."""
    for at, column in enumerate(columns):
        yield column if at else [cell._replace(classes=f"{cell.classes} rule".strip()) for cell in column]
