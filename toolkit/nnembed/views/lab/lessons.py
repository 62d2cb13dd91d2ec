"""For each output: how one unit learns it, step by step."""

from collections.abc import Callable, Sequence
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
from nnembed.views.model import PLACES_ON_PAPER, number, vector
from nnembed.views.plot.canvas import labels
from nnembed.views.trace import TraceTable, epoch_table, plain_numbers, run_table, unit_table

MOST_LESSONS = 4
_MOST_TRACE_ROWS = 48
_STEPS_OF_A_LONG_EPOCH = 24
_MOST_LATER_EPOCHS = 20
MOST_TRACED_INPUTS = 5  # a wider trace fits a page only with its vectors in single cells
_MOST_PLOTTED_ROWS = 512
_DESCENT_ROWS = 12


@dataclass(frozen=True)
class Lesson:
    run: Run
    is_wide: bool  # A wide trace has each vector in a single cell.
    title: str
    trace: NumberGrid
    frames: list[dict[str, Any]]  # the slider's stops: a caption, the weights, and their line of the trace
    outcome: str
    is_right: Blank | None  # This asks whether the trace's last weights get every row right.

    @property
    def output(self) -> str:
        """The name of the output that the unit learns."""
        return self.run.examples.output

    def script_data(self, has_bit_inputs: bool, is_blank: bool) -> dict[str, Any]:
        """Returns what training.js draws: a sample of the rows and, unless the page is blank, the frames."""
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
    """Returns the most steps that a page shows: whole epochs, or the start of a long one."""
    rows = len(run.examples.rows)
    return min(_MOST_TRACE_ROWS // rows * rows or _STEPS_OF_A_LONG_EPOCH, run.step_count)


def lesson_of(run: Run, at: int, count: int, ends_with_steps: bool) -> Lesson:
    """Makes a lesson with a trace of `count` steps.

    Later epochs follow, unless a student is to work it out.
    """
    rows, output = len(run.examples.rows), run.examples.output
    is_wide = len(run.examples.patterns.input_names) > MOST_TRACED_INPUTS
    trace, steps = run_table(run, is_wide, count), run.steps(count)
    grid = _grid(trace, f"trace-{at}", 1, lambda _, step, heading: f"Learning {output}, {step}, {heading}")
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
    """The error and the wrong rows at a few epochs. Nobody works the weights of these on paper."""
    whole = epoch_table(descent)
    shown = np.linspace(0, len(whole.rows) - 1, min(len(whole.rows), _DESCENT_ROWS)).round().astype(int)
    rows = [whole.rows[at][:3] for at in shown]
    lines = [GridLine([GridCell(text.replace("-", "−")) for text in row]) for row in rows]
    return NumberGrid(list(map(GridCell, whole.header[:3])), lines)


def descent_steps(descent: Descent, most: int) -> tuple[str, NumberGrid] | None:
    """Returns the title and first steps of plain descent, one line a unit, or None if no step fits a page."""
    units = len(descent.units())
    count = min(_MOST_TRACE_ROWS // units - 1, descent.rows_in_an_epoch, most)
    if descent.optimiser != "plain" or count < 1:
        return None
    trace = unit_table(descent, islice(descent.steps(), count))
    grid = _grid(
        trace,
        "descent",
        units,
        lambda row, step, heading: f"Backpropagation, {step}, unit {row[2]}, {heading}",
    )
    return trace.title.replace("\n", " "), grid


def _grid(
    trace: TraceTable, prefix: str, lines_per_step: int, place: Callable[[Sequence[str], str, str], str]
) -> NumberGrid:
    """Lays a trace out as a grid. `place` names a cell, given its line, its step and its heading."""
    cut, lines, ids = labels(trace.header, 14), list[GridLine](), []
    for line, row in enumerate(trace.rows):
        texts, step = [text.replace("-", "−") for text in row], line // lines_per_step
        ids.append([f"{prefix}-{line}-{at}" for at in range(len(row))])
        cells = [
            asked(text, ids[-1][at], place(row, f"step {step} (epoch {row[0]})", trace.header[at]))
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
    """Ever further apart, since most is learned early."""
    if last - first < _MOST_LATER_EPOCHS:
        return list(range(first, last + 1))
    return sorted({round(epoch) for epoch in np.geomspace(first, last, _MOST_LATER_EPOCHS)})


def _epoch_line(run: Run, epoch: int, is_wide: bool, step: int, columns: int) -> GridLine:
    weights = as_on_paper(run.history[epoch])[: None if run.examples.has_bias else -1]
    texts = (
        [vector(weights, PLACES_ON_PAPER)] if is_wide else [number(each, PLACES_ON_PAPER) for each in weights]
    )
    texts = [f"end of {epoch}", *[""] * (columns - 1 - len(texts)), *texts]
    return GridLine(
        [GridCell(text.replace("-", "−")) for text in texts], {"data-step": step, "class": "epoch"}
    )


def _frame(caption: str, weights: Floats, step: int) -> dict[str, Any]:
    return {"caption": caption, "weights": plain_numbers(weights), "step": step}


def _vector(values: Floats) -> str:
    """A short one is never broken across lines."""
    text = vector(values).replace("-", "−")
    return text if len(values) > MOST_TRACED_INPUTS - 1 else text.replace(" ", "\N{NO-BREAK SPACE}")


def _outcome(run: Run, steps: int, wrong: int) -> str:
    epochs, more = divmod(steps, len(run.examples.rows))
    after = f"After {counted(steps, 'step') if more else counted(epochs, 'epoch')}"
    if not wrong:
        return f"{after}, every row is right."
    ends_wrong = run.examples.wrong(run.weights).any()
    outlook = (
        run.advice().partition(":")[0] if ends_wrong else "More epochs will help"
    )  # the rest is about options
    return f"{after}, the unit still gets {counted(wrong, 'row')} wrong. {outlook}."
