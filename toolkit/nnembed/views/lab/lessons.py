"""For each output: how one unit learns it step by step, and why that can or cannot succeed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from nnembed.core.options import Training
from nnembed.core.problem import Floats, TruthTable
from nnembed.core.registry import RULES
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.run import Run
from nnembed.learn.synth.proof import inseparability_proof
from nnembed.learn.synth.single_unit import smallest_unit
from nnembed.views.explanation import proof_table
from nnembed.views.mistakes import row_text
from nnembed.views.model import unit_text, vector
from nnembed.views.plot.boundary import boundary_frames
from nnembed.views.plot.canvas import inline_svg
from nnembed.views.text import counted
from nnembed.views.trace import TraceTable, epoch_table, run_table, unit_table

MOST_LESSONS = 4
MOST_VERDICTS = 8
_MOST_FRAMES = 40
_MOST_STEPS_REPLAYED = 2_000  # a longer run is shown by its epochs
_MOST_TRACE_ROWS = 48
_MOST_TRACED_INPUTS = 5  # a wider trace fits a page only with its vectors in single cells
_EPOCHS_SHOWN_IF_HOPELESS = 3
_LEARNED_IN_FULL_UP_TO = 256  # rows
_DESCENT_ROWS = 12


@dataclass(frozen=True)
class Separability:
    output: str
    unit: str | None  # the smallest that is enough
    proof: tuple[list[str], list[list[object]]] | None


@dataclass(frozen=True)
class Frame:
    caption: str
    step: int | None  # its row of the trace


@dataclass(frozen=True)
class Lesson:
    output: str
    picture: str
    frames: list[Frame]
    trace: TraceTable | None
    step_count: int
    outcome: str


def one_unit_verdicts(table: TruthTable) -> list[Separability]:
    verdicts = []
    for column, output in enumerate(table.outputs[:MOST_VERDICTS]):
        unit = smallest_unit(table, column)
        proof = None if unit else inseparability_proof(table, column)
        verdicts.append(
            Separability(output, unit_text(unit) if unit else None, proof and proof_table(table, proof))
        )
    return verdicts


def demonstrations(table: TruthTable, verdicts: Sequence[Separability]) -> list[Run]:
    """For a network that no one-unit rule made, the perceptron rule tries the outputs all the same."""
    runs: list[Run] = []
    count = MOST_LESSONS if len(table.inputs) <= _MOST_TRACED_INPUTS else 1
    for column, verdict in enumerate(verdicts[:count]):
        to_the_end = verdict.unit and table.care[:, column].sum() <= _LEARNED_IN_FULL_UP_TO
        training = Training() if to_the_end else Training(epochs=_EPOCHS_SHOWN_IF_HOPELESS)
        if table.written.is_mixed:  # the sheet is wanted for another rule, which does not mind
            training = training.changed(values="binary")
        runs += RULES["perceptron"].train(table.only([column]), training, None).runs
    return [run for run in runs if run.step_count]


def lesson(run: Run, prefix: str, is_blank: bool) -> Lesson:
    """A blank lesson's picture has the rows, and no boundary."""
    is_short = run.step_count <= _MOST_STEPS_REPLAYED
    frames, weights = _updates(run) if is_short else _epochs(run)
    kept = _spread(len(frames), _MOST_FRAMES)
    picture = inline_svg(boundary_frames(run, weights[[] if is_blank else kept]), prefix)
    return Lesson(
        run.examples.output, picture, [frames[at] for at in kept], _trace(run), run.step_count, _outcome(run)
    )


def descent_summary(descent: Descent) -> TraceTable:
    """The error and the wrong rows at a few epochs. Nobody works the weights of these on paper."""
    whole = epoch_table(descent)
    rows = [whole.rows[at][:3] for at in _spread(len(whole.rows), _DESCENT_ROWS)]
    return replace(whole, header=whole.header[:3], rows=rows)


def descent_steps(descent: Descent) -> TraceTable | None:
    """Of plain descent: as many rows of the first epoch as fit, with a line for each unit."""
    count = min(_MOST_TRACE_ROWS // len(descent.units()) - 1, descent.rows_in_an_epoch)
    if descent.optimiser != "plain" or count < 1:
        return None
    return unit_table(descent, islice(descent.steps(), count))


def _spread(count: int, most: int) -> list[int]:
    """All of them or, of too many, the first and last and some evenly between."""
    return [round(at) for at in np.linspace(0, count - 1, min(count, most))]


def _vector(values: Floats) -> str:
    """A short one is never broken across lines."""
    text = vector(values).replace("-", "−")
    return text if len(values) > _MOST_TRACED_INPUTS + 1 else text.replace(" ", "\N{NO-BREAK SPACE}")


def _start(run: Run) -> Frame:
    return Frame(f"At the start, the weights and bias are {_vector(run.history[0])}.", 0)


def _updates(run: Run) -> tuple[list[Frame], Floats]:
    steps = run.steps()
    moved = np.flatnonzero(steps.changes.any(axis=1))
    frames = [
        Frame(
            f"Update {count} of {len(moved)}: in epoch {steps.epochs[at]}, row "
            f"{_row_name(run, steps.rows[at])} adds {_vector(steps.changes[at])}, "
            f"giving {_vector(steps.weights[at])}.",
            at + 1,
        )
        for count, at in enumerate(moved.tolist(), 1)
    ]
    return [_start(run), *frames], np.vstack([run.history[0], steps.weights[moved]])


def _row_name(run: Run, row: int) -> str:
    problem = run.examples.patterns.problem
    return row_text(row, len(problem.inputs)) if isinstance(problem, TruthTable) else str(row + 1)


def _epochs(run: Run) -> tuple[list[Frame], Floats]:
    frames = [
        Frame(f"After epoch {epoch} of {run.epochs}, the weights and bias are {_vector(weights)}.", None)
        for epoch, weights in enumerate(run.history[1:], 1)
    ]
    return [_start(run), *frames], run.history


def _trace(run: Run) -> TraceTable | None:
    """As many whole epochs as fit."""
    if not run.step_count or not (epochs := _MOST_TRACE_ROWS // len(run.examples.rows)):
        return None
    is_wide = len(run.examples.patterns.input_names) > _MOST_TRACED_INPUTS
    return run_table(replace(run, history=run.history[: epochs + 1]), as_vectors=is_wide)


def _outcome(run: Run) -> str:
    wrong, after = int(run.examples.wrong(run.weights).sum()), f"After {counted(run.epochs, 'epoch')}"
    if not wrong:
        return f"{after}, every row is right."
    outlook = run.advice().partition(":")[0]  # the rest is about options
    return f"{after}, the unit still gets {counted(wrong, 'row')} wrong. {outlook}."
