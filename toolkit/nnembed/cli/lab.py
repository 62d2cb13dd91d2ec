"""The command `nnembed lab`."""

from itertools import cycle
from typing import Any

import click

import nnembed
from nnembed.cli.options import FILE, kit_command


@kit_command
@click.option("-o", "--out", "path", type=FILE, default="lab.html", show_default=True, help="The page.")
@click.option("--worksheet", is_flag=True, help="Leave the tables blank, and write an answer key beside it.")
@click.option("--title", metavar="TEXT", help="The page's heading.  [default: the SPEC's name]")
@click.option(
    "--question", "questions", metavar="TEXT", multiple=True, help="Add your own question. Repeats."
)
@click.option(
    "--variants", type=int, metavar="N", help="Write N worksheets, each with its own starting weights."
)
def command(source: str | None, **options: Any) -> None:
    """Write a lab sheet: one page that works offline and on paper.

    \b
    Examples:
      nnembed lab full-adder --board uno -o lab.html
      nnembed lab and --rule perceptron --board pico --worksheet
      nnembed lab and --rule perceptron --epochs 1 --board uno --variants 30 -o class/and.html
    """
    paths = nnembed.lab(source, **options)
    editions = cycle(["worksheet", "answer key"] if len(paths) > 1 else ["lab sheet"])
    for path, edition in zip(paths, editions, strict=False):
        click.echo(f"Wrote the {edition}: {path}")
