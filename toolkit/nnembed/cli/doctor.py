"""The command `nnembed doctor`."""

import click

import nnembed
from nnembed.cli.options import declared


@click.command()
@click.option("--port", "ports", multiple=True, metavar="P", help="Also open this port, and greet its kit.")
@declared("board")
def command(ports: tuple[str, ...], board: str | None) -> None:
    """Find out why a kit cannot be reached.

    Checks permissions, busy ports, drivers, brltty, ModemManager and drives. Opens no port but --port.

    \b
    Example:
      nnembed doctor
    """
    from nnembed.views.text import printable

    findings = nnembed.doctor(ports, board)
    for finding in findings:
        click.echo(f"{finding.level:8} {printable(finding.text)}")
    if any(finding.level == "problem" for finding in findings):
        click.get_current_context().exit(1)
