"""Lays out the steps of training for a page: how one unit learns an output, or how backpropagation starts."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from nnembed.core.problem import Floats
from nnembed.core.wording import counted
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run
from nnembed.views.lab.answer_key import Blank
from nnembed.views.lab.grid import GridCell, GridLine, NumberGrid, asked
from nnembed.views.lab.method import paper_number
from nnembed.views.model import vector
from nnembed.views.plot.canvas import labels
from nnembed.views.trace import TraceTable, epoch_table, plain_numbers, run_table, unit_table

MOST_LESSONS = 4
_MOST_TRACE_ROWS = 48
_STEPS_OF_A_LONG_EPOCH = 24
_MOST_LATER_EPOCHS = 20
MOST_TRACED_INPUTS = 5  # A wider trace fits a page only with each vector in a single cell.
_MOST_PLOTTED_ROWS = 512
_DESCENT_ROWS = 12


@dataclass(frozen=True)
class Lesson:
    """Holds the trace of one unit that learns one output, as a page shows it."""

    run: Run
    is_wide: bool  # A wide trace has each vector in a single cell.
    title: str
    trace: NumberGrid
    # Each stop of the slider has a caption, the weights, and their line of the trace.
    frames: list[dict[str, Any]]
    outcome: str
    is_right: Blank | None  # This asks whether the trace's last weights get every row right.

    @property
    def output(self) -> str:
        """The name of the output that the unit learns."""
        return self.run.examples.output

    def script_data(self, has_bit_inputs: bool, is_blank: bool) -> dict[str, Any]:
        """Returns what training.js draws: a sample of the rows, and the weights after each update.

        With `is_blank`, as on a worksheet, the weights are left out.
        """
        examples, response = self.run.examples, self.run.examples.response
        shown = np.random.default_rng(0).permutation(len(examples.rows))[:_MOST_PLOTTED_ROWS]
        return {
            "names": list(labels(examples.patterns.input_names).values()),
            "low": examples.patterns.lows.input if has_bit_inputs else None,
            "points": plain_numbers(examples.inputs[shown, :-1]),
            "wanted": examples.is_true[shown].astype(int).tolist(),
            "threshold": response.threshold,
            "deadBand": response.dead_band or 0,
            "isStrict": response.is_strict,
            "frames": [] if is_blank else self.frames,
        }


def longest_trace(run: Run) -> int:
    """Returns how many of the run's steps a page can show: whole epochs, or the start of a long one."""
    rows = len(run.examples.rows)
    return min(_MOST_TRACE_ROWS // rows * rows or _STEPS_OF_A_LONG_EPOCH, run.step_count)


def lesson_of(run: Run, at: int, count: int, ends_with_steps: bool) -> Lesson:
    """Makes a lesson with a trace of the run's first `count` steps. `at` goes into its blanks' ids.

    The weights after some later epochs follow, unless the trace `ends_with_steps`, as a worksheet's does.
    """
    rows, output = len(run.examples.rows), run.examples.output
    is_wide = len(run.examples.patterns.input_names) > MOST_TRACED_INPUTS
    trace, steps = run_table(run, is_wide, count), run.steps(count)
    grid = _grid(trace, f"trace-{at}", 1, f"Learning {output}")
    moved = np.flatnonzero(steps.changes.any(axis=1))

    frames = [_frame(f"At the start, the weights and bias are {_vector(run.history[0])}.", run.history[0], 0)]
    for update, step in enumerate(moved.tolist(), 1):
        row = run.examples.patterns.row_name(steps.rows[step])
        caption = (
            f"Update {update}: in epoch {steps.epochs[step]}, row {row} adds "
            f"{_vector(steps.changes[step])}, giving {_vector(steps.weights[step])}."
        )
        frames.append(_frame(caption, steps.weights[step], step + 1))
    lines = list(grid.lines)
    for epoch in [] if ends_with_steps else _later_epochs(count // rows + 1, run.epochs):
        weights = as_on_paper(run.history[epoch])
        caption = f"After epoch {epoch} of {run.epochs}, the weights and bias are {_vector(weights)}."
        frames.append(_frame(caption, weights, len(lines)))
        lines.append(_epoch_line(run, epoch, is_wide, len(lines), len(trace.header)))

    last = steps.weights[-1] if ends_with_steps else run.weights
    wrong = int(run.examples.wrong(last).sum())
    outcome = _outcome(run, count if ends_with_steps else run.step_count, wrong)
    is_right = Blank(
        f"right-{at}", f"Learning {output}, whether every row is right", "no" if wrong else "yes"
    )
    return Lesson(run, is_wide, trace.title, replace(grid, lines=lines), frames, outcome, is_right)


def descent_summary(descent: Descent) -> NumberGrid:
    """Returns the error and the wrong rows at a few epochs, without weights, which nobody works by hand."""
    whole = epoch_table(descent)
    shown = np.linspace(0, len(whole.rows) - 1, min(len(whole.rows), _DESCENT_ROWS)).round().astype(int)
    lines = [GridLine([GridCell(text.replace("-", "−")) for text in whole.rows[at][:3]]) for at in shown]
    return NumberGrid(list(map(GridCell, whole.header[:3])), lines)


def descent_steps(descent: Descent, most: int) -> tuple[str, NumberGrid] | None:
    """Returns the title and a grid of up to `most` steps of plain descent, with a line for each unit.

    It returns None for another optimiser, or if not even one step fits a page.
    """
    units = len(descent.units())
    count = min(_MOST_TRACE_ROWS // units - 1, descent.rows_in_an_epoch, most)
    if descent.optimiser != "plain" or count < 1:
        return None
    trace = unit_table(descent, islice(descent.steps(), count))
    grid = _grid(trace, "descent", units, "Backpropagation")
    return trace.title.replace("\n", " "), grid


def _grid(trace: TraceTable, prefix: str, lines_per_step: int, title: str) -> NumberGrid:
    """Lays a trace out as a grid. Its blanks' ids start with `prefix`, and their places with `title`."""
    cut, lines, ids = labels(trace.header, 14), list[GridLine](), []
    for line, row in enumerate(trace.rows):
        texts, step = [text.replace("-", "−") for text in row], line // lines_per_step
        ids.append([f"{prefix}-{line}-{at}" for at in range(len(row))])
        place = f"{title}, step {step} (epoch {row[0]})"
        if trace.unit_column:
            place += f", unit {row[trace.unit_column]}"
        cells = [
            asked(text, ids[-1][at], f"{place}, {trace.header[at]}")
            if text and step and at >= trace.given
            else GridCell(text)
            for at, text in enumerate(texts)
        ]
        is_first = line % lines_per_step == 0
        is_ruled = line and is_first and (lines_per_step > 1 or row[0] != trace.rows[line - 1][0])
        attributes = {"data-step": line, "class": "epoch" if is_ruled else None}
        lines.append(GridLine(cells, attributes, str(step) if step else ""))
    header = [GridCell(cut[heading]) for heading in trace.header]
    return NumberGrid(header, lines, "step", [line[trace.given :] for line in ids])


def _later_epochs(first: int, last: int) -> list[int]:
    """Picks epochs to show, ever further apart, since most is learned early."""
    if last - first < _MOST_LATER_EPOCHS:
        return list(range(first, last + 1))
    return sorted({round(epoch) for epoch in np.geomspace(first, last, _MOST_LATER_EPOCHS)})


def _epoch_line(run: Run, epoch: int, is_wide: bool, step: int, columns: int) -> GridLine:
    weights = as_on_paper(run.history[epoch])[: None if run.examples.has_bias else -1]
    texts = list(map(paper_number, weights))
    if is_wide:
        texts = [f"({', '.join(texts)})"]
    texts = [f"end of {epoch}", *[""] * (columns - 1 - len(texts)), *texts]
    return GridLine(list(map(GridCell, texts)), {"data-step": step, "class": "epoch"})


def _frame(caption: str, weights: Floats, step: int) -> dict[str, Any]:
    return {"caption": caption, "weights": plain_numbers(weights), "step": step}


def _vector(values: Floats) -> str:
    """Writes a vector for a caption. A short one is never broken across lines."""
    text = vector(values).replace("-", "−")
    return text if len(values) > MOST_TRACED_INPUTS - 1 else text.replace(" ", "\N{NO-BREAK SPACE}")


def _outcome(run: Run, steps: int, wrong: int) -> str:
    epochs, more = divmod(steps, len(run.examples.rows))
    after = f"After {counted(steps, 'step') if more else counted(epochs, 'epoch')}"
    if not wrong:
        return f"{after}, every row is right."
    ends_wrong = run.examples.wrong(run.weights).any()
    # What follows the colon in the advice is about options, which a student does not choose.
    outlook = run.advice().partition(":")[0] if ends_wrong else "More epochs will help"
    return f"{after}, the unit still gets {counted(wrong, 'row')} wrong. {outlook}."
