"""The command `nnembed monitor`."""

import sys
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

import nnembed
from nnembed.cli.keys import END_OF_INPUT, keyboard
from nnembed.cli.options import fault_option, kit_command
from nnembed.core.errors import InputError

if TYPE_CHECKING:
    from nnembed.bench.monitor import Monitor, SensorMonitor

_POLL_SECONDS = 0.05  # Twenty frames a second look live.


@kit_command
@click.option("--port", metavar="P", help="The kit's device name or pyserial URL.")
@click.option("--sim", is_flag=True, help="Watch a virtual kit, whose buttons the keys toggle.")
@fault_option
def command(source: str | None, port: str | None, sim: bool, faults: tuple[str, ...], **options: Any) -> None:
    """Watch a kit's inputs, unit sums and outputs, until q or Ctrl-C.

    Inputs and outputs are read from the kit's pads. The sums are the model's, and are shown only if the kit
    agrees with the model on every row. A kit that learns shows its own weights. Into a file or a pipe, it
    prints a line for each change. A kit that classifies windows or spikes gets a line whenever its class
    changes.

    \b
    Examples:
      nnembed monitor and --rule perceptron --on-chip --port COM3
      nnembed monitor full-adder --board uno --sim
    """
    from nnembed.bench.monitor import Monitor, SensorMonitor
    from nnembed.kits.capabilities import Buttons, Sampling

    if sim == (port is not None):
        raise InputError("which kit? Give one of --sim and --port.")
    spec = nnembed.read(source, **options)
    inputs = Sampling.find(spec) or Buttons.of(spec)
    with suppress(KeyboardInterrupt), nnembed.connect(spec, port=port, faults=faults) as kit:
        if isinstance(inputs, Sampling):
            _follow(SensorMonitor(kit, inputs))
        else:  # Only keys can move a virtual kit, so there is nothing more to see once they have ended.
            _watch(Monitor(kit, inputs), ["q", END_OF_INPUT] if sim else ["q"])


def _follow(monitor: "SensorMonitor") -> None:
    """Prints each line that differs from the last, until q, or until the keys and a virtual sensor end."""
    shown, key, has_keys = None, "", True
    with keyboard() as next_key:
        while key != "q" and (has_keys or not monitor.is_over):
            if (line := monitor.read()) != shown:
                click.echo(line)
            shown, key = line, next_key(_POLL_SECONDS) or ""
            has_keys &= key != END_OF_INPUT


def _watch(monitor: "Monitor", last_keys: list[str]) -> None:
    """Shows each reading that differs from the one before, until one of `last_keys` is pressed."""
    from rich.live import Live
    from rich.text import Text

    live, shown, key = Live(auto_refresh=False) if sys.stdout.isatty() else None, None, ""
    with live or nullcontext(), keyboard() as next_key:
        while key not in last_keys:
            monitor.toggle(key)
            reading = monitor.read()
            if reading != shown and live:
                frame = monitor.panel.frame(reading, live.console.height - 3)
                text = Text(f"{frame}\n\nq quits.", no_wrap=True)
                text.highlight_words(["● 1"], "bold green")
                live.update(text, refresh=True)
            elif reading != shown:
                click.echo(monitor.panel.line(reading))
            shown, key = reading, next_key(_POLL_SECONDS) or ""
