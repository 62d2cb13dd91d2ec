"""nnembed train."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nnembed.cli.observer import Terminal, note
from nnembed.cli.options import spec_command, together

if TYPE_CHECKING:
    from nnembed.api.train import Trained

plot_options = together(
    click.option(
        "--plot",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Draw to an SVG or PNG file, or write a state machine's waves to a VCD file.",
    ),
    click.option(
        "--picture",
        "pictures",
        type=click.Choice(["boundary", "error", "network", "activations", "states", "timing", "raster"]),
        multiple=True,
        help="What --plot draws; may repeat.  [default: all that apply, but for activations]",
    ),
)


class _Reporter(Terminal):
    def report(self, text: str) -> None:
        click.echo(text)


@spec_command("clock")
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

    A rule that ends without matching its rows still prints its result, but saves no model and exits 1.

    \b
    Examples:
      nnembed train full-adder -o model.json
      nnembed train readings.csv --label last --test more.csv
      nnembed train and --rule perceptron --trace --plot and.svg
    """
    from nnembed.api.read import read
    from nnembed.api.train import check_outputs, train
    from nnembed.views.training import method_text

    spec = read(source, **options if as_json else options | {"observer": _Reporter()})
    check_outputs(spec, plot, pictures, trace, out)
    trained = train(spec, finish=True)
    if as_json:
        click.echo(trained.json(trace), nl=False)
        if trained.synthesis:
            note(method_text(trained, spec.training))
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


def _report(trained: "Trained", trace: bool) -> str:
    if views := trained.views:
        return views.report(trained, trained.spec)
    from nnembed.programs.classifier.views.text import classifier_text, evaluation_text, shape_text

    if trained.classifier:
        return classifier_text(trained.classifier, trained.evaluation)
    judged = [evaluation_text(trained.evaluation)] if trained.spec.test and trained.evaluation else []
    if not (trained.spec.has_table or trained.runs or trained.descent):
        return "\n\n".join([shape_text(trained.model), *judged])
    from nnembed.core.problem import DataSet, TruthTable
    from nnembed.views.rows import match_text
    from nnembed.views.training import network_text

    parts = [network_text(trained, trained.spec.training)]
    if trace:
        from nnembed.views.trace import trace_text

        parts.insert(0, trace_text(trained.runs, trained.descent))
    if isinstance(trained.spec.problem, TruthTable | DataSet) and not trained.wrong_rows:
        parts.append(match_text(trained.spec.problem))
    return "\n\n".join([*parts, *judged])


def save_plot(trained: "Trained", plot: Path | None, pictures: tuple[str, ...]) -> None:
    if plot:
        trained.plot(plot, pictures)
        note(f"Drew {plot}.")
