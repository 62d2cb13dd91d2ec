"""nnembed build, and what other commands share with it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nnembed.cli.options import build_options, note, read_spec
from nnembed.cli.train import train_with_progress

if TYPE_CHECKING:
    from nnembed.spec.spec import Spec


@click.command()
@build_options
@click.option(
    "-o", "--out", type=click.Path(file_okay=False, path_type=Path), help="The folder.  [default: build/B]"
)
def command(source: str | None, out: Path | None, **options: Any) -> None:
    """Train, generate C and compile it for a board.

    \b
    Example:
      nnembed build full-adder --board uno
    """
    from nnembed.api.build import board_of, build
    from nnembed.views.build import build_text
    from nnembed.views.command_line import arguments_text

    spec = read_spec(source, **options)
    board_of(spec)  # before training, which may take minutes
    built = build(trained_spec(spec), folder=out)
    for text in built.notes:
        note(text)
    click.echo(build_text(built))

    same = arguments_text("starter" if spec.is_starter else source, options)  # flash wants it named
    click.echo(f"\nTry it without a board:  nnembed verify {same}--sim")
    click.echo(f"Put it on your boards:   nnembed flash {same}--all")


def trained_spec(spec: "Spec") -> "Spec":
    """The spec with its model filled in, after a progress bar if training is slow."""
    return replace(spec, model=train_with_progress(spec).checked_model())
