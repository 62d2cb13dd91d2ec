"""nnembed verify"""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from nnembed.cli.fleet import finish, fleet_options, kit_chooser, live_rows
from nnembed.cli.observer import note
from nnembed.cli.options import spec_command
from nnembed.cli.sim import fault_option, firmware_option
from nnembed.core.errors import InputError

if TYPE_CHECKING:
    from nnembed.kits.batch.job import Job
    from nnembed.kits.tester.lines import Tester


@spec_command("board", "engine", "clock", "on_chip")
@click.option("--sim", is_flag=True, help="Check a virtual kit: the real image, in an emulator.")
@firmware_option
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
    source: str | None, ports: tuple[str, ...], every: bool, yes: bool, guided: bool, **options: Any
) -> None:
    """Compare kits with the model, row by row.

    Exits 1 if a row is wrong or not answered, or if a kit's pins are not those of the spec. With no --board,
    each kit's handshake names its own. Firmware that nnembed did not write is judged at its pins alone: a
    file with --sim --firmware, or a real kit with --tester and no --port.

    \b
    Examples:
      nnembed verify full-adder --board uno --sim
      nnembed verify xor --board uno --sim --firmware xor.ino.hex
      nnembed verify full-adder --port COM3 --pins
      nnembed verify full-adder --all --expect 30 --report class.csv
    """
    from nnembed.api.verify import verify
    from nnembed.cli.guide import student

    sim, can_ask = options["sim"], not yes and sys.stdin.isatty()
    has_ports = bool(ports or every)
    if sim == has_ports and (sim or not (options["tester"] or options["firmware"])):
        raise InputError("which kits? Give one of --sim, --port and --all.")
    with student() if guided else nullcontext() as person, live_rows() as rows:

        def progress(jobs: "Sequence[Job]") -> None:
            if person:
                person.stopping = any(job.stopping.is_set() for job in jobs)
            else:
                rows(jobs)

        batch = verify(
            source,
            kit_chooser("verify", ports, every, yes, options["expect"]) if has_ports else (),
            person=person,
            confirm=(lambda question: yes or click.confirm(question, err=True)) if yes or can_ask else None,
            wire_up=lambda ready: _wire_up(ready, wait=can_ask and not sim),
            progress=progress,
            **options,
        )
    finish(batch)


def _wire_up(tester: "Tester", wait: bool) -> None:
    from nnembed.views.verification import cable_text

    note(cable_text(tester) + "\n")
    if wait:
        click.prompt("Press Enter when they are wired", "", show_default=False, err=True)
