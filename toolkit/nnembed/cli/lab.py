"""nnembed lab."""

from pathlib import Path
from typing import Any

import click

from nnembed.cli.options import build_options, read_spec
from nnembed.cli.train import train_with_progress


@click.command()
@build_options
@click.option(
    "-o",
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="lab.html",
    show_default=True,
    help="The page.",
)
@click.option("--worksheet", is_flag=True, help="Leave the tables blank, and write an answer key beside it.")
def command(source: str | None, out: Path, worksheet: bool, **options: Any) -> None:
    """Write a lab sheet: one page that works offline and on paper.

    \b
    Examples:
      nnembed lab full-adder --board uno -o lab.html
      nnembed lab and --rule perceptron --board pico --worksheet
    """
    from nnembed.api.lab import planned_pages, write_pages

    spec = read_spec(source, **options)
    pages = planned_pages(spec, out, worksheet)
    write_pages(train_with_progress(spec), pages, source, options)
    for path, edition in pages.items():
        click.echo(f"Wrote the {edition}: {path}")
