"""nnembed verify"""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from nnembed.cli.build import trained_spec
from nnembed.cli.fleet import choose_kits, finish, fleet_options, live_rows
from nnembed.cli.options import build_options, note, read_spec
from nnembed.cli.sim import fault_option

if TYPE_CHECKING:
    from nnembed.api.fleet import Progress
    from nnembed.kits.job import Job
    from nnembed.kits.tester import Tester


@click.command("verify")
@build_options
@click.option("--sim", is_flag=True, help="Check a virtual kit: the real image, in an emulator.")
@fault_option
@fleet_options
@click.option("--pins", is_flag=True, help="Also check a real kit's pins. Its outputs will toggle.")
@click.option("--guided", is_flag=True, help="Also check the wiring, with a person at the buttons.")
@click.option(
    "--tester",
    metavar="P",
    help="Also check the wiring, with a second board on port P. With --sim, P is a board's name.",
)
@click.option("--tester-board", metavar="B", help="What the second board is, if it cannot be told.")
def command(
    source: str | None,
    sim: bool,
    faults: tuple[str, ...],
    ports: tuple[str, ...],
    every: bool,
    yes: bool,
    expect: int | None,
    reports: tuple[str, ...],
    new_report: bool,
    jobs: int,
    pins: bool,
    guided: bool,
    tester: str | None,
    tester_board: str | None,
    **options: Any,
) -> None:
    """Compare kits with the model, row by row.

    Exits 1 if a row is wrong or not answered, or if a kit's pins are not those of the spec. With no --board,
    each kit's handshake names its own.

    \b
    Examples:
      nnembed verify full-adder --board uno --sim
      nnembed verify full-adder --port COM3 --pins
      nnembed verify full-adder --all --expect 30 --report class.csv
    """
    from nnembed.api.build import board_of
    from nnembed.api.verify import verify
    from nnembed.errors import InputError

    if sim == bool(ports or every):
        raise InputError("which kits? Give one of --sim, --port and --all.")
    spec = read_spec(source, **options)
    if sim or spec.board:
        board_of(spec)  # before training, which may take minutes
    kits = [] if sim else choose_kits("verify", ports, every, yes, board=spec.board, expect=expect)
    spec = trained_spec(spec)
    can_ask = not yes and sys.stdin.isatty()

    with ExitStack() as stack:
        person = None
        rows: Progress | None = None
        if guided:
            from nnembed.cli.guide import student

            person = stack.enter_context(student())

        def progress(all_jobs: "Sequence[Job]") -> None:
            nonlocal rows
            if person:
                person.stopping = any(job.stopping.is_set() for job in all_jobs)
            else:  # only now, when every question has been asked
                rows = rows or stack.enter_context(live_rows())
                rows(all_jobs)

        batch = verify(
            spec,
            kits,
            sim=sim,
            faults=faults,
            pins=pins,
            person=person,
            tester=tester,
            tester_board=tester_board,
            confirm=(lambda question: yes or click.confirm(question, err=True)) if yes or can_ask else None,
            wire_up=lambda ready: _wire_up(ready, wait=can_ask and not sim),
            expect=expect,
            reports=reports,
            new_report=new_report,
            jobs=jobs,
            progress=progress,
        )
    finish(batch)


def _wire_up(tester: "Tester", wait: bool) -> None:
    from nnembed.views.verification import cable_text

    note(cable_text(tester) + "\n")
    if wait:
        click.prompt("Press Enter when they are wired", "", show_default=False, err=True)
