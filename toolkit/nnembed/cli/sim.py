"""The command `nnembed sim`."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

import nnembed
from nnembed.cli.observer import note
from nnembed.cli.options import fault_option, firmware_option, kit_command
from nnembed.core.errors import HaltError
from nnembed.core.wording import counted

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")


@kit_command
@click.option("--count", type=int, default=1, metavar="N", help="How many kits.  [default: 1]")
@click.option("--bootloader", metavar="HEX", help="Serve Arduinos that can be flashed: blank, with no SPEC.")
@firmware_option
@fault_option
def command(source: str | None, **options: Any) -> None:
    """Serve virtual kits on loopback, until stopped.

    Prints a pyserial URL for each kit, which --port takes. A Pico can be flashed there, and so can an Arduino
    that has a --bootloader. A fault that ends in @N is for the Nth kit alone. Exits 1 if --firmware halts
    the emulator.

    \b
    Examples:
      nnembed sim full-adder --board uno --fault stuck:b=1
      nnembed sim --board uno --firmware blink.ino.hex
      nnembed sim --board uno --count 30 --bootloader optiboot_atmega328.hex --fault mute@7
    """
    with _until_stopped() as pause, nnembed.simulate(source, **options) as kits:
        click.echo("\n".join(kit.url for kit in kits))
        note(f"Serving {counted(len(kits), 'virtual kit')} ({kits[0].board.title}). Ctrl-C stops.")
        halts: dict[str, str] = {}
        while pause():
            for number, kit in enumerate(kits, 1):
                if (halt := kit.halt) and halt != halts.get(kit.url):
                    note(f"Kit {number} ({kit.url}): {'it has stopped.' if kit.stops_at_halt else halt}")
                halts[kit.url] = halt
                kit.require_running()


@contextmanager
def _until_stopped() -> Iterator[Callable[[], bool]]:
    """Lets Ctrl-C, Ctrl-Break or SIGTERM end the block quietly.

    It gives a function that waits for a moment, and tells whether to go on.
    """
    stopped = False

    def stop(*_: object) -> None:
        nonlocal stopped
        if not stopped:  # A second signal must not cut the clean-up short.
            stopped = True
            raise KeyboardInterrupt

    def pause() -> bool:
        time.sleep(0.2)
        return not stopped  # A library may have swallowed the interrupt.

    handlers = {number: signal.getsignal(number) for number in signal.Signals if number.name in _STOP_SIGNALS}
    try:
        for number in handlers:
            signal.signal(number, stop)
        yield pause
    except BaseException as error:  # An import that is interrupted may raise anything.
        if not stopped or isinstance(error, HaltError):
            raise
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_IGN if stopped else handler)
