"""nnembed monitor"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

from nnembed.cli.observer import note
from nnembed.cli.options import spec_command
from nnembed.cli.sim import fault_option

if TYPE_CHECKING:
    from nnembed.bench.kit import Kit
    from nnembed.views.monitor import Panel, Reading

_POLL_SECONDS = 0.05  # 20 frames a second look live


@spec_command("board", "engine", "clock", "on_chip")
@click.option("--port", metavar="P", help="The kit's device name or pyserial URL.")
@click.option("--sim", is_flag=True, help="Watch a virtual kit, whose buttons the keys toggle.")
@fault_option
def command(source: str | None, port: str | None, sim: bool, faults: tuple[str, ...], **options: Any) -> None:
    """Watch a kit's inputs, unit sums and outputs, until q or Ctrl-C.

    Inputs and outputs are read from the kit's pads. The sums are the model's, and are shown only if the kit
    agrees with the model on every row. A kit that learns shows its own weights. Into a file or a pipe, it
    prints a line for each change.

    \b
    Examples:
      nnembed monitor and --rule perceptron --on-chip --port COM3
      nnembed monitor full-adder --board uno --sim
    """
    from nnembed.api.connect import connect
    from nnembed.api.read import read
    from nnembed.core.errors import InputError
    from nnembed.kits.capabilities import Buttons

    if sim == (port is not None):
        raise InputError("which kit? Give one of --sim and --port.")
    spec = read(source, **options)
    Buttons.of(spec)  # This refuses a kind that has none, before anything is built.
    with suppress(KeyboardInterrupt), connect(spec, port=port, faults=faults) as kit:
        _watch(kit)


def _watch(kit: "Kit") -> None:
    from nnembed.cli.keys import END_OF_INPUT, keyboard
    from nnembed.kits.controls import hold_buttons
    from nnembed.views.monitor import Panel, keys_for

    inputs = kit.model.inputs
    controls = [wire.name for wire in kit.build.manifest.controls] if kit.build else []
    keys, held = keys_for(inputs, controls) if kit.pads else {}, [0] * (len(inputs) + len(controls))
    is_known = _runs_the_spec(kit)
    panel = Panel(kit.link.identity, kit.model if is_known else None, controls, keys)
    with _screen(panel) as show, keyboard() as next_key:
        while True:
            if kit.pads and kit.build:
                hold_buttons(kit.pads, kit.build, held[: len(inputs)], held[len(inputs) :])
            show(_reading(kit, is_known))
            key = next_key(_POLL_SECONDS) or ""
            if key == "q" or (key == END_OF_INPUT and kit.pads):  # nothing else can move a virtual kit
                return
            if key in keys:
                held[keys[key]] ^= 1


def _runs_the_spec(kit: "Kit") -> bool:
    """If not, it is shown under its own pin names and with no sums."""
    from nnembed.kits.verify import require_kind
    from nnembed.views.text import printable

    require_kind(kit.link.identity, kit.spec.program_kind)
    logic = kit.check(pads=None)  # without its pads, where a planted fault would show
    if not logic.passed:
        note(printable(f"The kit does not match {kit.spec.name} ({logic.summary}). Showing its pins only."))
    return logic.passed


def _reading(kit: "Kit", is_known: bool) -> "Reading":
    from nnembed.kits.capabilities import Buttons, Memory
    from nnembed.kits.controls import read_controls
    from nnembed.views.monitor import Reading

    inputs, outputs = (side.astype(int).tolist() for side in Buttons.of(kit.spec).read(kit.link))
    memory = Memory.find(kit.spec) if is_known else None
    held = memory.read(kit.link, kit.build, inputs) if memory and kit.build else {}
    return Reading(inputs, outputs, read_controls(kit.link), held)


@contextmanager
def _screen(panel: "Panel") -> Iterator[Callable[["Reading"], None]]:
    """Gives a function that shows a reading, if it has changed."""
    from rich.live import Live
    from rich.text import Text

    shown = None
    live = Live(auto_refresh=False) if sys.stdout.isatty() else None

    def show(reading: "Reading") -> None:
        nonlocal shown
        if reading != shown and live:
            frame = Text(f"{panel.frame(reading, live.console.height - 3)}\n\nq quits.", no_wrap=True)
            frame.highlight_words(["● 1"], "bold green")
            live.update(frame, refresh=True)
        elif reading != shown:
            click.echo(panel.line(reading))
        shown = reading

    with live or nullcontext():
        yield show
