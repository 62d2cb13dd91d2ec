"""The table that a student fills in on paper, as text and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import Floats, TruthTable
from nnembed.learn.mlp.quantize import unit_names
from nnembed.learn.one_unit.run import Run
from nnembed.learn.rules.backprop import Descent
from nnembed.views.model import number
from nnembed.views.text import printable, text_table
from nnembed.views.training import values_text

MAX_STEPS = 100_000
_MOST_WEIGHT_COLUMNS = 20
_FORMULAS = {"hebb": "t × x", "perceptron": "(t - y) × x", "delta": "(t - y) × x, where y is the sum"}


@dataclass(frozen=True)
class TraceTable:
    title: str
    header: list[str]
    rows: list[list[str]]  # the first holds the starting weights
    given: int  # how many leading columns a worksheet fills in


def run_table(run: Run) -> TraceTable:
    examples, steps = run.examples, run.steps()
    inputs = examples.table.inputs
    weights = [*(f"w({name})" for name in inputs), "bias"]
    header = ["epoch", *inputs, "t", "sum", "y", *(f"Δ{name}" for name in weights), *weights]
    columns = [steps.epochs, steps.inputs[:, :-1], steps.targets, steps.sums, steps.outputs]
    start = ["start", *[""] * (len(header) - len(weights) - 1), *map(number, run.history[0])]
    rows = _cells(np.column_stack([*columns, steps.changes, steps.weights]))
    title = (
        f"{examples.output}: Δw = {number(run.rate)} × {_FORMULAS[run.rule]}, "
        f"with values {values_text(examples.bipolar)}"
    )
    return TraceTable(title, header, [start, *rows], given=len(inputs) + 2)


def descent_table(descent: Descent, table: TruthTable) -> TraceTable:
    """Backpropagation adds up the rows' gradients before it moves, so this has a line for each epoch."""
    header = ["epoch", "error", "wrong rows"]
    columns = [np.arange(len(descent.errors)), descent.errors, descent.wrong_counts]
    if 0 < descent.history.shape[1] <= _MOST_WEIGHT_COLUMNS:
        header += [
            f"{unit}({source})" for unit, sources in _units(descent, table) for source in (*sources, "bias")
        ]
        columns.append(descent.history)
    rows = _cells(np.column_stack(columns))
    rows[0][0] = "start"
    return TraceTable(
        f"Backpropagation at rate {number(descent.rate)}, with inputs -1 and +1", header, rows, 1
    )


def trace_text(runs: Sequence[Run], descent: Descent | None, table: TruthTable) -> str:
    _check_length(runs)
    traces = [descent_table(descent, table)] if descent else map(run_table, runs)
    return "\n\n".join(
        f"{printable(trace.title)}\n{text_table(trace.header, trace.rows, right=range(len(trace.header)))}"
        for trace in traces
    )


def trace_entries(runs: Sequence[Run], descent: Descent | None, table: TruthTable) -> list[dict[str, Any]]:
    _check_length(runs)
    return (
        list(_epoch_entries(descent, table))
        if descent
        else [entry for run in runs for entry in _row_entries(run)]
    )


def _row_entries(run: Run) -> Iterator[dict[str, Any]]:
    steps = run.steps()
    columns = {
        "epoch": steps.epochs,
        "row": steps.rows,
        "inputs": steps.inputs[:, :-1],
        "target": steps.targets,
        "sum": steps.sums,
        "y": steps.outputs,
        "weight_changes": steps.changes[:, :-1],
        "bias_change": steps.changes[:, -1],
        "weights": steps.weights[:, :-1],
        "bias": steps.weights[:, -1],
    }
    for values in zip(*map(plain_numbers, columns.values()), strict=True):
        yield {"output": run.examples.output, **dict(zip(columns, values, strict=True))}


def _epoch_entries(descent: Descent, table: TruthTable) -> Iterator[dict[str, Any]]:
    units = list(_units(descent, table))
    for epoch in range(1, len(descent.errors)):
        entry = {"epoch": epoch, "error": round(float(descent.errors[epoch]), 6)}
        weights = iter(descent.history[epoch].round(6).tolist())
        recorded = {
            unit: {"weights": [next(weights) for _ in sources], "bias": next(weights)}
            for unit, sources in (units if descent.history.size else [])
        }
        yield {**entry, "wrong_rows": int(descent.wrong_counts[epoch]), "units": recorded}


def _units(descent: Descent, table: TruthTable) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each unit's name and sources, in the order of the network's weights."""
    layers = unit_names(descent.network, table)
    return ((unit, layers[depth]) for depth, units in enumerate(layers[1:]) for unit in units)


def plain_numbers(values: Any) -> Any:
    """Nested lists for JSON: of integers if all the values are whole."""
    return (values.astype(np.int64) if (values == np.rint(values)).all() else values).tolist()


def _cells(values: Floats) -> list[list[str]]:
    distinct, places = np.unique(values, return_inverse=True)
    cells: list[list[str]] = np.array([number(value) for value in distinct.tolist()], object)[places].tolist()
    return cells


def _check_length(runs: Sequence[Run]) -> None:
    if (count := sum(run.step_count for run in runs)) > MAX_STEPS:
        raise InputError(
            f"this trace has {count:,} steps, and the limit is {MAX_STEPS:,}. "
            "Shorten it with --epochs, or pick an output with --outputs."
        )
