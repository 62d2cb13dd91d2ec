"""The command `nnembed kits`."""

from typing import Any

import click

import nnembed
from nnembed.cli.observer import note
from nnembed.cli.options import declared, kit_options
from nnembed.core.errors import CheckError, choices


@click.group(invoke_without_command=True)
@declared("board")
@click.pass_context
def command(context: click.Context, board: str | None) -> None:
    """List the kits and other USB serial devices, opening no port.

    \b
    Examples:
      nnembed kits
      nnembed kits name "bench #" --all
      nnembed kits blink --port COM7
    """
    if context.invoked_subcommand:
        return
    from nnembed.bench.attached import find_other_devices
    from nnembed.views.fleet import kits_text

    if devices := [*nnembed.find_kits(board), *find_other_devices(board)]:
        click.echo(kits_text(devices))
    else:
        note("No kit is plugged in. If one is, `nnembed doctor` looks for the reason.")


@command.command("name")
@click.argument("name", required=False)
@kit_options
@declared("board")
def name_command(name: str | None, board: str | None, **choice: Any) -> None:
    """Show kits' names, or store NAME, which survives flashing.

    A # in NAME numbers the kits that have no name yet. An empty NAME removes one.

    \b
    Examples:
      nnembed kits name "bench 7" --port COM7
      nnembed kits name "bench #" --all
    """
    from nnembed.cli.fleet import finish_names, kit_chooser

    finish_names(nnembed.name_kits(kit_chooser("open", **choice)(board), name))


@command.command("blink")
@click.argument("name", required=False)
@kit_options
@declared("board")
@click.option("--seconds", type=click.FloatRange(0, 3600), default=5.0, help="For how long.  [default: 5]")
def blink_command(name: str | None, board: str | None, seconds: float, **choice: Any) -> None:
    """Blink kits to find them, or only the one called NAME.

    \b
    Examples:
      nnembed kits blink --port COM7
      nnembed kits blink "bench 07" --all
    """
    from nnembed.cli.fleet import finish_names, kit_chooser

    kits = kit_chooser("open", **choice)(board)
    if name and kits:
        names = [result.name for result in nnembed.name_kits(kits)]
        kits = [kit for kit, found in zip(kits, names, strict=True) if found == name]
        if not kits:
            known = choices(name, filter(None, names)) if any(names) else "None of them has a name."
            raise CheckError(f"no kit is called {name!r}. {known}")
    finish_names(nnembed.blink(kits, seconds))
