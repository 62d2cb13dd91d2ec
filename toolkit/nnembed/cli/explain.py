"""nnembed explain."""

from pathlib import Path
from typing import Any

import click

from nnembed.cli.options import spec_command
from nnembed.cli.train import plot_options, save_plot


@spec_command("clock")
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

    from nnembed.api.explain import explain
    from nnembed.api.read import read
    from nnembed.api.train import check_outputs
    from nnembed.views.conversion import conversion_json
    from nnembed.views.explanation import explanation_json, explanation_text
    from nnembed.views.training import network_text

    spec = read(source, **options)
    check_outputs(spec, plot, pictures)
    found = explain(spec)
    trained = found.trained
    if views := trained.views:
        text, content = views.explanation(trained, spec)
        text = f"{views.report(trained, spec)}\n\n{text}"
    else:
        facts = (trained.table, trained.model, list(found.verdicts.values()))
        text = "" if as_json else f"{network_text(trained, spec.training)}\n\n{explanation_text(*facts)}"
        content = explanation_json(*facts) if as_json else {}
    content |= {"conversion": conversion_json(trained.conversion)}
    click.echo(msgspec.json.format(msgspec.json.encode(content).decode(), indent=2) if as_json else text)
    save_plot(trained, plot, pictures)
    trained.checked_model()
