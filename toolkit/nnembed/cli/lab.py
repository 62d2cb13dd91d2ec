"""nnembed lab."""

from pathlib import Path
from typing import Any

import click

from nnembed.cli.options import spec_command


@spec_command("board", "engine", "on_chip", "kind")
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
    from nnembed.api.lab import lab

    paths = lab(source, path=out, worksheet=worksheet, **options)
    for edition, path in zip(["worksheet", "answer key"] if worksheet else ["lab sheet"], paths, strict=True):
        click.echo(f"Wrote the {edition}: {path}")
