"""The command `nnembed verify`."""

import sys
from contextlib import nullcontext
from typing import Any

import click

import nnembed
from nnembed.cli.options import fault_option, firmware_option, fleet_options, kit_command
from nnembed.core.errors import InputError


@kit_command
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
    from nnembed.cli.fleet import finish, kit_chooser, live_rows
    from nnembed.cli.guide import ask_to_wire, student

    sim, can_ask = options["sim"], not yes and sys.stdin.isatty()
    has_ports = bool(ports or every)
    if sim == has_ports and (sim or not (options["tester"] or options["firmware"])):
        raise InputError("which kits? Give one of --sim, --port and --all.")
    with student() if guided else nullcontext() as person, live_rows() as rows:
        batch = nnembed.verify(
            source,
            kit_chooser("verify", ports, every, yes, options["expect"]) if has_ports else (),
            person=person,
            confirm=(lambda question: yes or click.confirm(question, err=True)) if yes or can_ask else None,
            wire_up=lambda ready: ask_to_wire(ready, wait=can_ask and not sim),
            progress=person.follow if person else rows,
            **options,
        )
    finish(batch)
