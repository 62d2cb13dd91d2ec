"""The command `nnembed build`."""

from pathlib import Path
from typing import Any

import click

import nnembed
from nnembed.cli.observer import note
from nnembed.cli.options import FOLDER, kit_command


@kit_command
@click.option("-o", "--out", type=FOLDER, help="The folder.  [default: build/B]")
def command(source: str | None, out: Path | None, **options: Any) -> None:
    """Train, generate C and compile it for a board.

    \b
    Example:
      nnembed build full-adder --board uno
    """
    from nnembed.views.build import build_text
    from nnembed.views.command_line import arguments_text

    spec = nnembed.read(source, **options)
    built = nnembed.build(spec, folder=out)
    for text in built.notes:
        note(text)
    click.echo(build_text(built))

    # `flash` refuses the starter kit unless it is named.
    same = arguments_text("starter" if spec.is_starter else source, options)
    click.echo(f"\nTry it without a board:  nnembed verify {same}--sim")
    click.echo(f"Put it on your boards:   nnembed flash {same}--all")
