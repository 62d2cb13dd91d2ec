"""The command `nnembed boards`."""

import click

import nnembed


@click.command()
@click.argument("name", metavar="[BOARD]", required=False)
def command(name: str | None) -> None:
    """List the boards, or show one board's pins.

    \b
    Examples:
      nnembed boards
      nnembed boards uno
    """
    from nnembed.core.board import find_board
    from nnembed.views.boards import board_text, boards_text

    click.echo(boards_text(nnembed.boards()) if name is None else board_text(find_board(name)))
