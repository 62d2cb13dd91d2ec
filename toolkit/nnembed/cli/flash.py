"""The command `nnembed flash`."""

from typing import Any

import click

import nnembed
from nnembed.cli.observer import note_each
from nnembed.cli.options import fleet_options, kit_command
from nnembed.core.errors import InputError
from nnembed.views.text import printable


@kit_command
@fleet_options
@click.option("--watch", is_flag=True, help="Take each kit as it is plugged in, until Ctrl-C or --expect.")
@click.option("--rewired", is_flag=True, help="Let a present input become an output: the wires have moved.")
@click.option("--force", is_flag=True, help="Also write to kits that are already current.")
@click.option("--restore", "backup", metavar="FILE", help="Put a saved HEX or UF2 back on the kit at --port.")
def command(
    source: str | None, ports: tuple[str, ...], every: bool, yes: bool, backup: str | None, **options: Any
) -> None:
    """Build if stale, flash kits, and check each one.

    With no board, each kit gets the image for its chip. Firmware that is not nnembed's is saved first.

    \b
    Examples:
      nnembed flash xor --port COM3
      nnembed flash full-adder --all --expect 30 --report class.html
    """
    from nnembed.cli.fleet import finish, kit_chooser, live_rows

    if backup is None:
        choose = kit_chooser("flash", ports, every, yes, options["expect"], options["watch"])
        with live_rows() as progress:
            batch = nnembed.flash(source, choose, progress=progress, **options)
        finish(batch)
    elif len(ports) != 1 or source or every or any(options[name] for name in ("watch", "reports", "expect")):
        raise InputError("--restore takes one --port, and no SPEC, --all, --watch, --expect or --report.")
    else:
        board, rewired = options["board"], options["rewired"]
        with live_rows() as progress:
            notes = nnembed.restore(backup, ports[0], board=board, rewired=rewired, progress=progress)
        note_each(f"Note: {text}" for text in notes)
        click.echo(printable(f"Restored {backup} to {ports[0]}."))
