"""The command `nnembed predict`."""

from typing import Any

import click

import nnembed
from nnembed.cli.observer import note
from nnembed.cli.options import spec_command


@spec_command()
@click.argument("rows", metavar="ROWS", required=False)
def command(source: str | None, rows: str | None, **options: Any) -> None:
    """Print each row's class, or a gate network's outputs, one row a line.

    ROWS is a sheet or a folder. Columns are matched to the model's inputs by name, and any others are
    ignored. A row with a missing value gets a question mark. If the rows' classes are there too, the
    accuracy goes to stderr. A model that was trained with --window gives a line for each window,
    and a spiking network one for each take.

    \b
    Example:
      nnembed predict model.json rows.csv
    """
    from nnembed.learn.prediction import NO_CLASS
    from nnembed.views.text import printable

    if rows is None:  # A single argument is ROWS, since only SPEC may be left out.
        source, rows = None, source
    if rows is None or (source is None and rows.lower().endswith((".json", ".toml"))):
        raise click.UsageError("Missing argument 'ROWS': the sheet of readings to classify.")
    labels = nnembed.predict(source, rows, **options)
    shown = {label: printable(label) for label in set(labels)}
    click.echo("\n".join(map(shown.__getitem__, labels)))
    if count := labels.count(NO_CLASS):
        note(f"Values are missing in {count:,} of the {len(labels):,} rows, which are shown as {NO_CLASS}.")
