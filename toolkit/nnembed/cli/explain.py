"""nnembed explain."""

from pathlib import Path
from typing import Any

import click

from nnembed.cli.options import read_spec, spec_options
from nnembed.cli.plot import check_plot, plot_options, save_plot
from nnembed.cli.train import network_text, train_with_progress


@click.command()
@spec_options
@click.option("--json", "as_json", is_flag=True, help="Print the answers as JSON.")
@plot_options
def command(
    source: str | None, as_json: bool, plot: Path | None, pictures: tuple[str, ...], **options: Any
) -> None:
    """Show each unit's sums, and why one unit is or is not enough.

    Where one is not, it gives a proof. Where one is, it shows the smallest weights beside the model's.

    \b
    Examples:
      nnembed explain xor
      nnembed explain or --rule hebb
    """
    import msgspec

    from nnembed.api.explain import check_explainable, explain
    from nnembed.views.explanation import explanation_json, explanation_text

    spec = read_spec(source, **options)
    check_explainable(spec)
    check_plot(spec, plot, pictures)
    trained = train_with_progress(spec)
    facts = (trained.table, trained.model, list(explain(trained).verdicts.values()))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(explanation_json(*facts)).decode(), indent=2))
    else:
        click.echo(f"{network_text(trained)}\n\n{explanation_text(*facts)}")
    save_plot(trained, plot, pictures)
    trained.checked_model()
