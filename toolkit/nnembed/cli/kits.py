"""nnembed kits"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from nnembed.cli.fleet import kit_chooser, kit_options
from nnembed.cli.observer import note
from nnembed.cli.options import declared
from nnembed.core.errors import CheckError

if TYPE_CHECKING:
    from nnembed.kits.result import KitResult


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
    from nnembed.api.find_kits import find_kits, find_other_devices
    from nnembed.views.fleet import kits_text

    if devices := [*find_kits(board), *find_other_devices(board)]:
        click.echo(kits_text(devices))
    else:
        note("No kit is plugged in. If one is, `nnembed doctor` looks for the reason.")


@command.command("name")
@click.argument("name", required=False)
@kit_options
@declared("board")
def name_command(name: str | None, ports: tuple[str, ...], every: bool, yes: bool, board: str | None) -> None:
    """Show kits' names, or store NAME, which survives flashing.

    A # in NAME numbers the kits that have no name yet. An empty NAME removes one.

    \b
    Examples:
      nnembed kits name "bench 7" --port COM7
      nnembed kits name "bench #" --all
    """
    from nnembed.api.names import name_kits

    _finish(name_kits(kit_chooser("open", ports, every, yes)(board), name))


@command.command("blink")
@click.argument("name", required=False)
@kit_options
@declared("board")
@click.option("--seconds", type=click.FloatRange(0, 3600), default=5.0, help="For how long.  [default: 5]")
def blink_command(
    name: str | None, ports: tuple[str, ...], every: bool, yes: bool, board: str | None, seconds: float
) -> None:
    """Blink kits to find them, or only the one called NAME.

    \b
    Examples:
      nnembed kits blink --port COM7
      nnembed kits blink "bench 07" --all
    """
    from nnembed.api.names import blink, name_kits
    from nnembed.core.errors import choices

    kits = kit_chooser("open", ports, every, yes)(board)
    if name and kits:
        names = [result.name for result in name_kits(kits)]
        kits = [kit for kit, found in zip(kits, names, strict=True) if found == name]
        if not kits:
            known = choices(name, filter(None, names)) if any(names) else "None of them has a name."
            raise CheckError(f"no kit is called {name!r}. {known}")
    _finish(blink(kits, seconds))


def _finish(results: "Sequence[KitResult]") -> None:
    from nnembed.bench.fleet import shortage
    from nnembed.views.fleet import names_text

    if missing := shortage(len(results), None):
        raise CheckError(missing)
    click.echo(names_text(results))
    if any(result.problems for result in results):
        click.get_current_context().exit(1)
