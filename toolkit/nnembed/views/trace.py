"""Writes the steps of training as the table that a student fills in on paper, and as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import Floats
from nnembed.core.spec import Spec
from nnembed.learn.learned import Learned
from nnembed.learn.mlp.descent import Descent, descent_of
from nnembed.learn.mlp.plain import RowStep, output_activation
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run, Steps, runs_of
from nnembed.views.model import PLACES_ON_PAPER, number, on_paper, vector
from nnembed.views.text import printable, text_table
from nnembed.views.training import patterns_text, response_text

MAX_STEPS = 100_000
_MOST_WEIGHTS = 4_000_000  # All the steps together may list this many.
_MOST_WEIGHT_COLUMNS = 20


@dataclass(frozen=True)
class TraceTable:
    """Holds the steps of training as rows of text, for a terminal or a page to lay out."""

    title: str
    header: list[str]
    rows: list[list[str]]  # The rows that hold the starting weights begin with "start".
    given: int  # A worksheet gives this many leading columns, and asks for the rest.
    unit_column: int | None = None  # Where each unit has its own line, this column names the unit.


def run_table(run: Run, as_vectors: bool = False, count: int | None = None) -> TraceTable:
    """Tabulates a one-unit rule's first `count` steps, or all of them, after its starting weights.

    With `as_vectors`, the inputs, the changes and the weights each take a single column.
    """
    examples, steps = run.examples, run.steps(count)
    inputs = examples.patterns.input_names
    names = [f"w({name})" for name in inputs] + (["bias"] if examples.has_bias else [])

    def spread(headings: Sequence[str], folded: str, values: Floats) -> list[tuple[str, list[str]]]:
        cells = _cells(values[:, : len(headings)])
        if as_vectors:
            return [(folded, [f"({', '.join(row)})" for row in cells])]
        return [(heading, [row[at] for row in cells]) for at, heading in enumerate(headings)]

    given = [
        ("epoch", _cells(steps.epochs)),
        *spread(inputs, "x", steps.inputs),
        ("t", _cells(steps.targets)),
    ]
    worked = [("sum", _cells(steps.sums)), ("y", _cells(steps.outputs))]
    if run.rule == "delta":
        worked += zip(["(t-y)²", "Σ(t-y)²"], map(_cells, _squared_errors(run, steps)), strict=True)
    worked += spread([f"Δ{name}" for name in names], "Δw", steps.changes)
    columns = [(heading, ["", *cells]) for heading, cells in given + worked]
    columns += spread(names, "w", np.vstack([run.history[0], steps.weights]))
    rows = [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]
    rows[0][0] = "start"
    title = (
        f"{examples.output}: Δw = {on_paper(run.rate)} × {run.formula}, "
        f"with {patterns_text(examples.patterns)}. {response_text(examples)}"
    )
    return TraceTable(title.strip(), [heading for heading, _ in columns], rows, len(given))


def _squared_errors(run: Run, steps: Steps) -> tuple[Floats, Floats]:
    """Returns each step's squared error, and the total so far in its epoch."""
    squares = np.square(steps.targets - steps.sums)
    # The last epoch may be cut short.
    epochs = np.resize(squares, (steps.epochs.max(initial=0), len(run.examples.rows)))
    return as_on_paper(squares), as_on_paper(epochs.cumsum(axis=1).ravel()[: len(squares)])


def epoch_table(descent: Descent) -> TraceTable:
    """Tabulates a descent with a line for each epoch, since Adam adds up all the rows before it moves."""
    header = ["epoch", "error", "wrong rows"]
    columns = [np.arange(len(descent.errors)), descent.errors, descent.wrong_counts]
    if 0 < descent.history.shape[1] <= _MOST_WEIGHT_COLUMNS:
        header += [f"{unit}({source})" for unit, sources in descent.units() for source in (*sources, "bias")]
        columns.append(descent.history)
    rows = _cells(np.column_stack(columns), places=4)
    rows[0][0] = "start"
    title = (
        f"Backpropagation by Adam on the cross-entropy, at rate {number(descent.rate)}, with "
        f"{patterns_text(descent.patterns)}. For steps that can be worked by hand, give --optimiser plain."
    )
    return TraceTable(title, header, rows, 1)


def unit_table(descent: Descent, steps: Iterable[tuple[int, RowStep]]) -> TraceTable:
    """Tabulates these steps of plain descent, with a line for each unit at each step."""
    patterns, names = descent.patterns, [name for name, _ in descent.units()]
    starts = (unit for layer in descent.start.units() for unit in layer)
    rows = [
        ["start", "", name, *[""] * 5, vector(weights, PLACES_ON_PAPER)]
        for name, weights in zip(names, starts, strict=True)
    ]
    for epoch, step in steps:
        cared = zip(patterns.targets[step.row], patterns.care[step.row], strict=True)
        targets = [on_paper(target) if care else "x" for target, care in cared]
        targets = [""] * (len(names) - len(targets)) + targets
        for at, (*worked, weights) in enumerate(_unit_steps(step)):
            inputs = vector(patterns.inputs[step.row, :-1], PLACES_ON_PAPER) if at == 0 else ""
            error = on_paper(step.error) if at == len(names) - 1 else ""
            cells = [*map(on_paper, worked), error, vector(weights, PLACES_ON_PAPER)]
            rows.append([str(epoch), inputs, names[at], targets[at], *cells])
    hidden = descent.network.activation
    title = (
        f"Backpropagation by plain gradient descent on E = ½ Σ(t - y)², with {patterns_text(patterns)}.\n"
        f"The hidden units are {hidden}, and the outputs {output_activation(hidden)}. "
        f"Δw = {on_paper(descent.rate)} × δ × x, "
        "where δ = (t - y) f′ for an output, and f′ Σ w δ for a hidden unit."
    )
    header = ["epoch", "x", "unit", "t", "sum", "y", "δ", "E", "weights, bias"]
    return TraceTable(title, header, rows, given=4, unit_column=2)


def _unit_steps(step: RowStep) -> Iterator[tuple[float, float, float, list[float]]]:
    """Yields each unit's sum, output, delta and new weights."""
    sums, outputs, deltas = (np.concatenate(each).tolist() for each in (step.sums, step.outputs, step.deltas))
    return zip(sums, outputs, deltas, (unit for layer in step.units for unit in layer.tolist()), strict=True)


def require_steps(spec: Spec, wanted: str) -> None:
    """Raises InputError unless the spec is to be learned by a rule that has steps, such as the perceptron.

    A finished model and the exact search have none. The message names `wanted`, which needs the steps.
    """
    if spec.model or spec.training.rule in (None, "exact"):
        raise InputError(f"{wanted} needs rows to learn, and --rule hebb, perceptron, delta or backprop.")


def trace_text(learned: Learned) -> str:
    """Writes each step of the rule as a table, as on paper. Raises InputError if the steps are too many."""
    runs, descent = _traceable(learned)
    if descent:
        trace = epoch_table(descent) if descent.optimiser == "adam" else unit_table(descent, descent.steps())
        return _table_text(trace, trace.title.split("\n"))
    return "\n\n".join(_table_text(trace, [trace.title]) for trace in map(run_table, runs))


def _table_text(trace: TraceTable, title_lines: list[str]) -> str:
    table = text_table(trace.header, trace.rows, right=range(len(trace.header)))
    return "\n".join([*map(printable, title_lines), table])


def trace_entries(learned: Learned) -> list[dict[str, Any]]:
    """Returns a dict for each step of training, or each epoch of Adam, for a model file's "trace".

    Raises InputError if the steps are too many.
    """
    runs, descent = _traceable(learned)
    if descent:
        return list(_epoch_entries(descent) if descent.optimiser == "adam" else _unit_entries(descent))
    return [entry for run in runs for entry in _row_entries(run)]


def _row_entries(run: Run) -> Iterator[dict[str, Any]]:
    steps = run.steps()
    columns = {
        "epoch": steps.epochs,
        "row": steps.rows,
        "inputs": steps.inputs[:, :-1],
        "target": steps.targets,
        "sum": steps.sums,
        "y": steps.outputs,
        **({"squared_error": _squared_errors(run, steps)[0]} if run.rule == "delta" else {}),
        "weight_changes": steps.changes[:, :-1],
        "bias_change": steps.changes[:, -1],
        "weights": steps.weights[:, :-1],
        "bias": steps.weights[:, -1],
    }
    for values in zip(*map(plain_numbers, columns.values()), strict=True):
        yield {"output": run.examples.output, **dict(zip(columns, values, strict=True))}


def _epoch_entries(descent: Descent) -> Iterator[dict[str, Any]]:
    units = descent.units()
    for epoch in range(1, len(descent.errors)):
        entry = {"epoch": epoch, "error": round(float(descent.errors[epoch]), 6)}
        weights = iter(descent.history[epoch].round(6).tolist())
        recorded = {
            unit: {"weights": [next(weights) for _ in sources], "bias": next(weights)}
            for unit, sources in (units if descent.history.size else [])
        }
        yield {**entry, "wrong_rows": int(descent.wrong_counts[epoch]), "units": recorded}


def _unit_entries(descent: Descent) -> Iterator[dict[str, Any]]:
    patterns, names = descent.patterns, [name for name, _ in descent.units()]
    for epoch, step in descent.steps():
        cared = zip(plain_numbers(patterns.targets[step.row]), patterns.care[step.row], strict=True)
        yield {
            "epoch": epoch,
            "row": int(patterns.rows[step.row]),
            "inputs": plain_numbers(patterns.inputs[step.row, :-1]),
            "targets": [target if care else None for target, care in cared],
            "error": step.error,
            "units": {
                name: {"sum": total, "y": y, "delta": delta, "weights": weights[:-1], "bias": weights[-1]}
                for name, (total, y, delta, weights) in zip(names, _unit_steps(step), strict=True)
            },
        }


def plain_numbers(values: Any) -> Any:
    """Turns an array into nested lists for JSON. They hold integers if all the values are whole."""
    is_whole = (values == np.rint(values)).all() and np.abs(values).max(initial=0) < 2**53
    return (values.astype(np.int64) if is_whole else values).tolist()


def _cells(values: Any, places: int = PLACES_ON_PAPER) -> Any:
    """Writes an array's numbers as nested lists of text, in the array's shape."""
    distinct, where = np.unique(values, return_inverse=True)
    return np.array([number(value, places) for value in distinct.tolist()], object)[where].tolist()


def _traceable(learned: Learned) -> tuple[Sequence[Run], Descent | None]:
    """Returns the runs or the descent that made the model, or raises InputError if they are too long."""
    runs, descent = runs_of(learned), descent_of(learned)
    count, width = sum(run.step_count for run in runs), len(runs[0].weights) if runs else 1
    if descent and descent.optimiser == "plain":
        count, width = descent.epochs * descent.rows_in_an_epoch, len(descent.start.packed()[0])
    if count > (limit := min(MAX_STEPS, _MOST_WEIGHTS // width)):
        raise InputError(
            f"this trace has {count:,} steps, and the limit is {limit:,}. "
            "Shorten it with --epochs, or pick one of a table's outputs with --outputs."
        )
    return runs, descent
