"""nnembed monitor"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

from nnembed.cli.observer import note
from nnembed.cli.options import spec_command
from nnembed.cli.sim import fault_option

if TYPE_CHECKING:
    from nnembed.api.connect import Kit
    from nnembed.views.monitor import Panel

_POLL_SECONDS = 0.05  # 20 frames a second look live


@spec_command("board", "engine", "on_chip", "kind")
@click.option("--port", metavar="P", help="The kit's device name or pyserial URL.")
@click.option("--sim", is_flag=True, help="Watch a virtual kit, whose inputs the keys toggle.")
@fault_option
def command(source: str | None, port: str | None, sim: bool, faults: tuple[str, ...], **options: Any) -> None:
    """Watch a kit's inputs, unit sums and outputs, until q or Ctrl-C.

    Inputs and outputs are read from the kit's pads. The sums are the model's, and are shown only if the kit
    agrees with the model on every row. Into a file or a pipe, it prints a line for each change.

    \b
    Example:
      nnembed monitor full-adder --board uno --sim
    """
    from nnembed.api.connect import connect
    from nnembed.api.read import read
    from nnembed.core.errors import InputError

    if sim == (port is not None):
        raise InputError("which kit? Give one of --sim and --port.")
    spec = read(source, **options)
    if not spec.has_table:
        raise InputError("monitor shows gates, and this is a classifier. `nnembed record` shows its sensors.")
    with suppress(KeyboardInterrupt), connect(spec, port=port, faults=faults) as kit:
        _watch(kit)


def _watch(kit: "Kit") -> None:
    from nnembed.cli.keys import END_OF_INPUT, keyboard
    from nnembed.programs.gates.requests import read_pads
    from nnembed.views.monitor import keys_for

    keys = keys_for(kit.model.inputs) if kit.pads else {}
    held = dict.fromkeys(kit.model.inputs, 0)
    panel = _panel(kit, keys)
    with _screen(panel) as show, keyboard() as next_key:
        while True:
            if kit.pads:
                kit.press(held)
            show([int(bit) for side in read_pads(kit.link) for bit in side])
            key = next_key(_POLL_SECONDS) or ""
            if key == "q" or (key == END_OF_INPUT and kit.pads):  # nothing else can move a virtual kit
                return
            if key in keys:
                held[keys[key]] ^= 1


def _panel(kit: "Kit", keys: Mapping[str, str]) -> "Panel":
    """Under the kit's own pin names and with no sums, unless it is known to be running this model."""
    from nnembed.kits.verify import require_kind
    from nnembed.views.monitor import Panel
    from nnembed.views.text import printable

    identity = kit.link.identity
    require_kind(identity, kit.kind)
    logic = kit.check(pads=None)  # without its pads, where a planted fault would show
    if not logic.passed:
        note(printable(f"The kit does not match {kit.spec.name} ({logic.summary}). Showing its pins only."))
    return Panel(identity, kit.model if logic.passed else None, keys)


@contextmanager
def _screen(panel: "Panel") -> Iterator[Callable[[list[int]], None]]:
    """Gives a function that shows the pads' values, if they have changed."""
    from rich.live import Live
    from rich.text import Text

    shown: list[int] = []
    live = Live(auto_refresh=False) if sys.stdout.isatty() else None

    def show(values: list[int]) -> None:
        if values != shown and live:
            frame = Text(f"{panel.frame(values, live.console.height - 3)}\n\nq quits.", no_wrap=True)
            frame.highlight_words(["● 1"], "bold green")
            live.update(frame, refresh=True)
        elif values != shown:
            click.echo(panel.line(values))
        shown[:] = values

    with live or nullcontext():
        yield show
