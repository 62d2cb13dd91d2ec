"""The command `nnembed init`."""

from pathlib import Path

import click

import nnembed
from nnembed.cli.observer import note
from nnembed.cli.options import FOLDER


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".", type=FOLDER)
def command(folder: Path) -> None:
    """Write a commented nnembed.toml: the spec, rule, board and pins.

    \b
    Example:
      nnembed init my-kit
    """
    click.echo(f"Wrote {nnembed.init(folder)}")
    note("Edit it, then run this in its folder: nnembed verify --sim")
