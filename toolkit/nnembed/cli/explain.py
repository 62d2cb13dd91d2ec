"""The command `nnembed explain`."""

from pathlib import Path
from typing import Any, cast

import click

import nnembed
from nnembed.cli.options import plot_options, spec_command
from nnembed.cli.train import save_plot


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

    from nnembed.core.conversion import conversion_json
    from nnembed.views.outputs import check_outputs

    spec = nnembed.read(source, **options)
    check_outputs(spec, plot, pictures)
    found = nnembed.explain(spec)
    trained = cast(nnembed.Trained, found.trained)
    if as_json:
        facts = found.facts() | {"conversion": conversion_json(trained.learned.conversion)}
        click.echo(msgspec.json.format(msgspec.json.encode(facts).decode(), indent=2))
    else:
        click.echo(found.text())
    save_plot(trained, plot, pictures)
    trained.checked_model()
