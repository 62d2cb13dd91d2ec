"""For each output: how one unit learns it step by step, and why that can or cannot succeed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnembed.core.options import Training
from nnembed.core.problem import Floats, TruthTable
from nnembed.learn.one_unit.run import Run
from nnembed.learn.rules.backprop import Descent
from nnembed.learn.rules.perceptron import perceptron
from nnembed.learn.synth.proof import inseparability_proof
from nnembed.learn.synth.single_unit import smallest_unit
from nnembed.views.explanation import proof_table
from nnembed.views.mistakes import row_text
from nnembed.views.model import unit_text, vector
from nnembed.views.plot.boundary import boundary_frames
from nnembed.views.plot.canvas import inline_svg
from nnembed.views.text import counted
from nnembed.views.trace import TraceTable, descent_table, run_table

MOST_LESSONS = 4
MOST_VERDICTS = 8
_MOST_FRAMES = 40
_MOST_STEPS_REPLAYED = 2_000  # a longer run is shown by its epochs
_MOST_TRACE_ROWS = 48
_MOST_TRACED_INPUTS = 5  # a wider trace fits no page
_EPOCHS_SHOWN_IF_HOPELESS = 3
_LEARNED_IN_FULL_UP_TO = 8  # inputs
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
    runs, count = [], MOST_LESSONS if len(table.inputs) <= _MOST_TRACED_INPUTS else 1
    for column, verdict in enumerate(verdicts[:count]):
        to_the_end = verdict.unit and len(table.inputs) <= _LEARNED_IN_FULL_UP_TO
        runs.append(
            perceptron(
                table, column, Training() if to_the_end else Training(epochs=_EPOCHS_SHOWN_IF_HOPELESS)
            )
        )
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


def descent_summary(descent: Descent, table: TruthTable) -> TraceTable:
    """The error and the wrong rows at a few epochs. Nobody works the weights of these on paper."""
    whole = descent_table(descent, table)
    rows = [whole.rows[at][:3] for at in _spread(len(whole.rows), _DESCENT_ROWS)]
    return replace(whole, header=whole.header[:3], rows=rows)


def _spread(count: int, most: int) -> list[int]:
    """All of them or, of too many, the first and last and some evenly between."""
    return [round(at) for at in np.linspace(0, count - 1, min(count, most))]


def _vector(values: Floats) -> str:
    """Never broken across lines."""
    return vector(values).replace("-", "−").replace(" ", "\N{NO-BREAK SPACE}")


def _start(run: Run) -> Frame:
    return Frame(f"At the start, the weights and bias are {_vector(run.history[0])}.", 0)


def _updates(run: Run) -> tuple[list[Frame], Floats]:
    steps, input_count = run.steps(), len(run.examples.table.inputs)
    moved = np.flatnonzero(steps.changes.any(axis=1))
    frames = [
        Frame(
            f"Update {count} of {len(moved)}: in epoch {steps.epochs[at]}, row "
            f"{''.join(row_text(steps.rows[at], input_count))} adds {_vector(steps.changes[at])}, "
            f"giving {_vector(steps.weights[at])}.",
            at + 1,
        )
        for count, at in enumerate(moved.tolist(), 1)
    ]
    return [_start(run), *frames], np.vstack([run.history[0], steps.weights[moved]])


def _epochs(run: Run) -> tuple[list[Frame], Floats]:
    frames = [
        Frame(f"After epoch {epoch} of {run.epochs}, the weights and bias are {_vector(weights)}.", None)
        for epoch, weights in enumerate(run.history[1:], 1)
    ]
    return [_start(run), *frames], run.history


def _trace(run: Run) -> TraceTable | None:
    """As many whole epochs as fit."""
    if len(run.examples.table.inputs) > _MOST_TRACED_INPUTS or not run.step_count:
        return None
    return run_table(replace(run, history=run.history[: _MOST_TRACE_ROWS // len(run.examples.rows) + 1]))


def _outcome(run: Run) -> str:
    wrong, after = int(run.examples.wrong(run.weights).sum()), f"After {counted(run.epochs, 'epoch')}"
    if not wrong:
        return f"{after}, every row is right."
    outlook = (
        "More epochs would put that right." if run.examples.are_separable() else "More epochs cannot help."
    )
    return f"{after}, the unit still gets {counted(wrong, 'row')} wrong. {outlook}"
