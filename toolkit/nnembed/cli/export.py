"""nnembed export."""

from pathlib import Path
from typing import Any, Literal

import click

from nnembed.cli.observer import note
from nnembed.cli.options import spec_command


@spec_command("board", "clock")
@click.option(
    "--format",
    "form",
    type=click.Choice(["c", "arduino"]),
    default="c",
    show_default=True,
    help="What to write.",
)
@click.option(
    "--name", default="model", show_default=True, help="Names the C files, and starts each name in them."
)
@click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder.  [default: build/c or build/sketch]",
)
def command(
    source: str | None, form: Literal["c", "arduino"], name: str, out: Path | None, **options: Any
) -> None:
    """Write the network as portable C, or as a sketch for any Arduino.

    The C is one header and one source, with no dependencies. The sketch speaks the kits' protocol, so
    `nnembed verify --port` can check it; it is wired as --board would be, by default the Uno.
    It also says how much flash and RAM a classifier takes on that board, scaling included.

    \b
    Examples:
      nnembed export model.json --format c -o src
      nnembed export full-adder --format arduino -o adder
    """
    from nnembed.api.export import export
    from nnembed.views.text import printable

    written = export(source, format=form, folder=out, name=name, **options)
    for text in written.notes:
        note(printable(text))
    for path in written.files:
        click.echo(printable(path))
    if written.cost:
        from nnembed.views.cost import cost_text

        note(cost_text(written.cost, is_sketch=form == "arduino"))
