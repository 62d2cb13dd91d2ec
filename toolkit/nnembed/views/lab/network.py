"""The network as the page holds it, with weights that a student can type, and its table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nnembed.core.activation import ACTIVATIONS, CURVES
from nnembed.core.model import Model, Unit
from nnembed.core.problem import TruthTable
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run
from nnembed.programs.gates.explanation import input_weights
from nnembed.views.lab.answer_key import Blank
from nnembed.views.lab.exercises import MOST_SUM_COLUMNS, Exercises
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid
from nnembed.views.lab.readout import readout_of
from nnembed.views.lab.weight_questions import answer_of
from nnembed.views.plot.canvas import Picture, labels, signed
from nnembed.views.plot.network import Written, bare_network_picture
from nnembed.views.trace import plain_numbers

MOST_UNITS = 48

_Column = list[GridCell]  # a heading, and a cell for each row


@dataclass(frozen=True)
class PageUnit:
    """None stands for a number that the student is to find."""

    name: str
    weights: dict[str, float | None]
    threshold: float | None  # The weighted inputs must reach this: `firing_sum` less the bias.
    built: Unit | None = None  # if it is one of the model's
    is_live: bool = True  # if not, its sums are an exercise, and the page must not work them out
    low: int = 0  # an input that is false
    is_strict: bool = False
    # A worksheet shows sums as the rule's trace has them, and the rule may not fire at 0.
    firing_sum: float = 0
    has_bias: bool = True
    blanks: Sequence[Blank] = ()  # A unit has blanks if its weights are asked for.

    @property
    def bias(self) -> float | None:
        if not self.has_bias:
            return 0
        return None if self.threshold is None else self.firing_sum - self.threshold


@dataclass(frozen=True)
class PageNetwork:
    table: TruthTable
    units: Sequence[PageUnit]
    outputs: dict[str, str]
    model: Model | None  # if the page shows all of one

    @cached_property
    def shape(self) -> Model:
        units = (Unit(unit.name, dict.fromkeys(unit.weights, 1), 0) for unit in self.units)
        return Model(self.table.inputs, tuple(units), self.outputs)

    def without_numbers(self) -> "PageNetwork":
        units = [PageUnit(unit.name, dict.fromkeys(unit.weights), None) for unit in self.units]
        return replace(self, units=units)

    def picture(self) -> Picture:
        written = [Written(unit.weights, unit.bias, "Σ") for unit in self.units]
        return bare_network_picture(self.shape, written)

    def data(self, rows: Sequence[int]) -> dict[str, Any]:
        """For network.js. A signal goes by its place among the inputs and then the units."""
        table, names = self.table, [unit.name for unit in self.units]
        place = {name: at for at, name in enumerate([*table.inputs, *names])}
        units = [_unit_data(unit, place) for unit in self.units]
        return {
            "inputs": list(labels(table.inputs).values()),
            "units": units,
            "outputs": [names.index(name) for name in self.outputs.values()],
            "curves": {
                name: CURVES[name].tolist() for name in CURVES if any(u["activation"] == name for u in units)
            },
            "wanted": {
                row: [int(v) if c else None for v, c in zip(table.values[row], table.care[row], strict=True)]
                for row in rows
            },
            "readout": self.readout,
        }

    @cached_property
    def readout(self) -> dict[str, Any] | None:
        return readout_of(self.table)

    def grid(self, exercises: Exercises) -> NumberGrid:
        """The model's own sums and outputs are written in. All others are left to the page's script."""
        groups = [self._input_columns, self._sum_columns, self._wanted_columns, self._output_columns]
        columns = [column for group in groups for column in _ruled(group(exercises))]
        if self.readout:
            columns += _ruled([_readout_column(exercises.rows)])
        numbers = [GridCell("Row"), *(GridCell(str(row), "row") for row in exercises.rows)]
        header, *lines = zip(numbers, *columns, strict=True)
        return NumberGrid(
            header,
            [GridLine(cells, {"data-row": row}) for row, cells in zip(exercises.rows, lines, strict=True)],
        )

    @cached_property
    def _labels(self) -> dict[str, str]:
        return labels([*self.table.inputs, *self.outputs, *(unit.name for unit in self.units)])

    def _input_columns(self, exercises: Exercises) -> Iterator[_Column]:
        for name, bits in zip(self.table.inputs, exercises.bits.T, strict=True):
            yield [GridCell(self._labels[name], "input"), *(GridCell(f"{bit:d}") for bit in bits)]

    def _sum_columns(self, exercises: Exercises) -> Iterator[_Column]:
        sums = self.model.evaluate(exercises.bits)[0] if self.model else None
        for at, unit in enumerate(self.units[:MOST_SUM_COLUMNS]):
            column, live = [GridCell(f"Σ {self._labels[unit.name]}")], f"sum-{at}" * unit.is_live
            for line, row in enumerate(exercises.rows):
                text = "" if sums is None else signed(int(sums[line, at]))
                column.append(GridCell(text, blank=exercises.sums.get((row, unit.name)), live=live))
            yield column

    def _wanted_columns(self, exercises: Exercises) -> Iterator[_Column]:
        """A whole model gives just these, so they are not shown beside it."""
        table = self.table
        for at, name in enumerate(() if self.model else table.outputs):
            texts = (f"{table.values[row, at]:d}" if table.care[row, at] else "x" for row in exercises.rows)
            yield [GridCell(self._labels[name], "output"), *(GridCell(text, "bit") for text in texts)]

    def _output_columns(self, exercises: Exercises) -> Iterator[_Column]:
        answers = self.model.answers(exercises.bits) if self.model else None
        live = {unit.name for unit in self.units if unit.is_live}
        for at, (name, unit) in enumerate(self.outputs.items()):
            if unit in live:
                texts = (
                    [""] * len(exercises.rows) if answers is None else [f"{bit:d}" for bit in answers[:, at]]
                )
                heading = self._labels[name] + " now" * (answers is None)
                yield [
                    GridCell(heading, "output"),
                    *(GridCell(text, "bit", live=f"output-{at}") for text in texts),
                ]


def as_built(table: TruthTable, model: Model) -> PageNetwork:
    """In a single layer each unit lists every input, so that any weights can be typed."""
    is_one_layer = all(input_weights(unit, table.inputs) is not None for unit in model.units)
    units = []
    for unit in model.units:
        sources = table.inputs if is_one_layer else [name for name, weight in unit.weights.items() if weight]
        units.append(
            PageUnit(unit.name, {name: unit.weights.get(name, 0) for name in sources}, -unit.bias, unit)
        )
    return PageNetwork(table, units, model.outputs, model)


def as_it_starts(table: TruthTable, runs: Sequence[Run]) -> PageNetwork:
    """In the rule's own values, as on paper."""
    units = [_trained_unit(table, run, run.history[0]) for run in runs]
    return PageNetwork(table, units, {name: name for name in table.outputs}, None)


def _trained_unit(table: TruthTable, run: Run, numbers: Iterable[float]) -> PageUnit:
    """Makes a unit from its numbers, which are a weight for each input and then any bias."""
    examples, (*weights, bias) = run.examples, [*numbers, 0][: len(table.inputs) + 1]
    *weights, threshold = plain_numbers(
        as_on_paper(np.array([*weights, examples.response.firing_sum - bias]))
    )
    return PageUnit(
        examples.output,
        dict(zip(table.inputs, weights, strict=True)),
        threshold,
        low=examples.patterns.lows.input,
        is_strict=examples.response.is_strict,
    )


def for_a_key(table: TruthTable, exercises: Exercises) -> PageNetwork:
    """Returns the handout's network, in the same values, with the answers written in."""
    if exercises.network:
        return as_built(table, exercises.network)
    units = []
    for run in exercises.runs:
        examples, question = run.examples, exercises.asked_units.get(run.examples.output)
        unit = _trained_unit(table, run, answer_of(question.blanks) if question else run.history[0])
        units.append(replace(unit, firing_sum=examples.response.firing_sum, has_bias=examples.has_bias))
    return PageNetwork(table, units, {name: name for name in table.outputs}, None)


def for_a_worksheet(table: TruthTable, exercises: Exercises) -> PageNetwork:
    """With no trace of the weights that are an answer, not even of which are 0."""
    whole, asked = for_a_key(table, exercises), exercises.asked_units
    units = [
        replace(
            unit,
            weights=dict.fromkeys(table.inputs),
            threshold=None,
            built=None,
            blanks=asked[unit.name].blanks,
        )
        if unit.name in asked
        else replace(unit, is_live=not exercises.network)
        for unit in whole.units
    ]
    return replace(whole, units=units, model=None)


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


def _readout_column(rows: Sequence[int]) -> _Column:
    return [GridCell("shows"), *(GridCell("", live="readout") for _ in rows)]


def _ruled(columns: Iterable[_Column]) -> Iterator[_Column]:
    """With a rule before the first."""
    for at, column in enumerate(columns):
        yield column if at else [cell._replace(classes=f"{cell.classes} rule".strip()) for cell in column]
