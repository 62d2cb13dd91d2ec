"""nnembed lab."""

from itertools import cycle
from pathlib import Path
from typing import Any

import click

from nnembed.cli.options import spec_command


@spec_command("board", "engine", "clock", "on_chip")
@click.option(
    "-o",
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="lab.html",
    show_default=True,
    help="The page.",
)
@click.option("--worksheet", is_flag=True, help="Leave the tables blank, and write an answer key beside it.")
@click.option("--title", metavar="TEXT", help="The page's heading.  [default: the SPEC's name]")
@click.option(
    "--question", "questions", metavar="TEXT", multiple=True, help="Add your own question. Repeats."
)
@click.option(
    "--variants", type=int, metavar="N", help="Write N worksheets, each with its own starting weights."
)
def command(source: str | None, out: Path, worksheet: bool, variants: int | None, **options: Any) -> None:
    """Write a lab sheet: one page that works offline and on paper.

    \b
    Examples:
      nnembed lab full-adder --board uno -o lab.html
      nnembed lab and --rule perceptron --board pico --worksheet
      nnembed lab and --rule perceptron --epochs 1 --board uno --variants 30 -o class/and.html
    """
    from nnembed.api.lab import lab

    paths = lab(source, path=out, worksheet=worksheet, variants=variants, **options)
    editions = cycle(["worksheet", "answer key"] if len(paths) > 1 else ["lab sheet"])
    for path, edition in zip(paths, editions, strict=False):
        click.echo(f"Wrote the {edition}: {path}")
