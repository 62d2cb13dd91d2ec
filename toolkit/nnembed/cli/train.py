"""nnembed train, and what other commands share with it."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nnembed.cli.options import note, read_spec, spec_options
from nnembed.cli.plot import check_plot, plot_options, save_plot

if TYPE_CHECKING:
    from nnembed.api.train import Trained
    from nnembed.settings import Progress
    from nnembed.spec.spec import Spec

_QUIET_SECONDS = 1.0  # most training ends sooner, and then needs no bar


@click.command()
@spec_options
@click.option("--trace", is_flag=True, help="Show each step of the rule, as on paper.")
@click.option("--json", "as_json", is_flag=True, help="Print the model file.")
@click.option("-o", "--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the model file.")
@plot_options
def command(
    source: str | None,
    trace: bool,
    as_json: bool,
    out: Path | None,
    plot: Path | None,
    pictures: tuple[str, ...],
    **options: Any,
) -> None:
    """Learn a table or a data set, and quantize it.

    A rule that ends without matching the table still prints its result, but saves no model and exits 1.

    \b
    Examples:
      nnembed train full-adder -o model.json
      nnembed train and --rule perceptron --trace --plot and.svg
    """
    spec = read_spec(source, **options)
    _check_request(spec, trace, out)
    check_plot(spec, plot, pictures)
    trained = train_with_progress(spec, finish=True)
    if as_json:
        click.echo(trained.json(trace), nl=False)
        if trained.synthesis:
            note(method_text(trained))
        elif trained.classifier:
            note(_report(trained, trace))
    else:
        click.echo(_report(trained, trace))
    if out and trained.wrong_rows:
        note(f"{out} was not written, since the model is wrong.")
    elif out:
        trained.save(out)
        note(f"Saved {out}.")
    save_plot(trained, plot, pictures)
    trained.checked_model()


def train_with_progress(spec: "Spec", finish: bool = False) -> "Trained":
    from nnembed.api.train import train

    with _progress_bar(spec.training.effort == "high") as progress:
        trained = train(spec, progress=progress, finish=finish)
    for caution in trained.classifier.cautions if trained.classifier else ():
        note(caution)
    return trained


def method_text(trained: "Trained") -> str:
    from nnembed.views.training import descent_text, runs_text, synthesis_text

    if trained.synthesis:
        return synthesis_text(trained.synthesis, trained.spec.training)
    if trained.descent:
        return descent_text(trained.descent)
    return runs_text(trained.runs) if trained.runs else "The weights were given, so nothing was trained."


def network_text(trained: "Trained") -> str:
    from nnembed.views.model import model_text, size_text

    model = f"The integer model has {size_text(trained.model)}:\n{model_text(trained.model)}"
    parts = [model, method_text(trained)] if trained.synthesis else [method_text(trained), model]
    return "\n\n".join(parts)


def _report(trained: "Trained", trace: bool) -> str:
    if trained.model.is_classifier:
        from nnembed.views.classifier import classifier_text, shape_text

        if not trained.classifier:
            return shape_text(trained.model)
        with _progress_bar(False) as progress:
            return classifier_text(trained.classifier, trained.classifier.hold_out(progress))
    parts = [network_text(trained)]
    if trace:
        from nnembed.views.trace import trace_text

        parts.insert(0, trace_text(trained.runs, trained.descent, trained.table))
    if trained.spec.problem and not trained.wrong_rows:
        parts.append(f"It matches the table on all {len(trained.table.values):,} rows.")
    return "\n\n".join(parts)


def _check_request(spec: "Spec", trace: bool, out: Path | None) -> None:
    """Before training, which may take minutes."""
    from nnembed.api.train import check_steps
    from nnembed.model_file import check_model_path

    if trace:
        check_steps(spec, "a trace")
    if out:
        check_model_path(out)


@contextmanager
def _progress_bar(is_long: bool) -> "Iterator[Progress]":
    """A short run never imports rich, which would add a tenth to its time."""
    due = time.monotonic() + (0 if is_long else _QUIET_SECONDS)
    bars: list[Any] = []

    def show(fraction: float, units: int) -> None:
        if not bars and time.monotonic() >= due:
            from rich import console, progress

            if is_long:
                note("Searching for fewer units. Ctrl-C ends the search and keeps the best network so far.")
            bar = progress.Progress(
                *(progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()),
                progress.TextColumn("{task.description}"),
                console=console.Console(stderr=True),
                transient=True,
                disable=not sys.stderr.isatty(),
            )
            bar.add_task("", total=1)
            bars.append(stack.enter_context(bar))
        for bar in bars:
            bar.update(bar.task_ids[0], completed=fraction, description=f"units: {units}")

    with ExitStack() as stack:
        yield show
