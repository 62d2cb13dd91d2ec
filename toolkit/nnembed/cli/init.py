from pathlib import Path

import click

from nnembed.cli.observer import note


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write a commented nnembed.toml: the spec, rule, board and pins.

    \b
    Example:
      nnembed init my-kit
    """
    from nnembed.api.init import init

    click.echo(f"Wrote {init(folder)}")
    note("Edit it, then run this in its folder: nnembed verify --sim")
