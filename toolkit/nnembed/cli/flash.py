"""nnembed flash"""

from typing import Any

import click

from nnembed.cli.build import trained_spec
from nnembed.cli.fleet import choose_kits, finish, fleet_options, live_rows
from nnembed.cli.options import build_options, note
from nnembed.errors import InputError


@click.command()
@build_options
@fleet_options
@click.option("--watch", is_flag=True, help="Take each kit as it is plugged in, until Ctrl-C or --expect.")
@click.option("--rewired", is_flag=True, help="Let a present input become an output: the wires have moved.")
@click.option("--force", is_flag=True, help="Also write to kits that are already current.")
@click.option("--restore", "backup", metavar="HEX", help="Put saved firmware back on the Arduino at --port.")
def command(
    source: str | None,
    ports: tuple[str, ...],
    every: bool,
    yes: bool,
    expect: int | None,
    reports: tuple[str, ...],
    new_report: bool,
    jobs: int,
    watch: bool,
    rewired: bool,
    force: bool,
    backup: str | None,
    **options: Any,
) -> None:
    """Build if stale, flash kits, and check each one.

    With no board, each kit gets the image for its chip. An Arduino's own firmware is saved first.

    \b
    Examples:
      nnembed flash xor --port COM3
      nnembed flash full-adder --all --expect 30 --report class.html
    """
    from nnembed.api.flash import flash, refuse_starter
    from nnembed.api.fleet import open_reports
    from nnembed.api.read import read

    if backup is not None:
        if len(ports) != 1 or source or every or watch or reports or expect:
            raise InputError("--restore takes one --port, and no SPEC, --all, --watch, --expect or --report.")
        _restore(backup, ports[0], options["board"], rewired)
        return

    spec = refuse_starter(read(source, **options))
    open_reports(reports, spec.name, new_report)  # before training, which may take minutes
    spec = trained_spec(spec)  # before the question, so that the list is still true when it is acted on
    kits = choose_kits("flash", ports, every, yes, board=spec.board, expect=expect, watch=watch)
    if watch:
        note("Plug the kits in. Ctrl-C stops.")
    with live_rows() as progress:
        batch = flash(
            spec,
            kits,
            watch=watch,
            rewired=rewired,
            force=force,
            expect=expect,
            reports=reports,
            new_report=new_report,
            jobs=jobs,
            progress=progress,
        )
    finish(batch)


def _restore(backup: str, port: str, board: str | None, rewired: bool) -> None:
    from nnembed.api.flash import restore
    from nnembed.views.text import printable

    with live_rows() as progress:
        notes = restore(backup, port, board=board, rewired=rewired, progress=progress)
    for text in notes:
        note(printable(f"Note: {text}"))
    click.echo(printable(f"Restored {backup} to {port}, and read it back."))
