"""Talks to the person at the bench: the one who works the buttons for --guided, or wires up a tester."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click
from rich.console import Console
from rich.live import Live
from rich.text import Text

from nnembed.cli.keys import END_OF_INPUT, NextKey, keyboard
from nnembed.cli.observer import note
from nnembed.firmware.manifest import Wire
from nnembed.kits.batch.job import Job
from nnembed.kits.person import GaveUpError, Prompt
from nnembed.kits.tester.lines import Tester
from nnembed.views.text import printable
from nnembed.views.verification import cable_text

_INTRODUCTION = (
    "Work the buttons as asked. A row ticks off once the kit sees it.\n"
    "If it does not, keep holding the buttons and press Enter. q stops."
)


class Student:
    """The `Person` of `verify --guided`, who reads each request on stderr and answers with single keys.

    Its questions raise GaveUpError after q, Ctrl-C or the end of the input.
    """

    def __init__(self, next_key: NextKey, live: Live) -> None:
        self._next_key, self._live = next_key, live
        self._step: Prompt | None = None
        self.stopping = False  # Another thread sets this after Ctrl-C.

    def insists(self, step: Prompt, wait_seconds: float) -> bool:
        """Shows the step, waits up to `wait_seconds` for a key, and tells whether that was Enter."""
        if self._step is None:
            self._say(_INTRODUCTION)
        if step != self._step:
            self._step = step
            self._show(f"[ ] {_request(step)}  (the kit sees {_values(step, step.seen)})")
        return self._key(wait_seconds) in ("\r", "\n")

    def sees_lit(self, output: Wire) -> bool:
        """Asks whether this output's LED is lit, waits for y or n, and returns True for y."""
        assert self._step
        self._show(f"[ ] {_request(self._step)}  Is the LED of {output.name} ({output.pin}) lit? [y/n]")
        while (key := self._key(0.2)) not in ("y", "n"):
            pass
        return key == "y"

    def tick_off(self, step: Prompt) -> None:
        """Prints the finished step with a tick or, if the kit saw another row, with that row."""
        self._live.update("", refresh=True)
        if step.seen == step.asked:
            self._say(f"[x] {_request(step)}")
        else:
            self._say(f"[!] {_request(step)}  The kit saw {_values(step, step.seen)}.")

    def follow(self, jobs: Sequence[Job]) -> None:
        """Takes the run's progress, from another thread, so as to stop asking after Ctrl-C."""
        self.stopping = any(job.stopping.is_set() for job in jobs)

    def _key(self, seconds: float) -> str:
        key = (self._next_key(seconds) or "").lower()
        if self.stopping or key in ("q", END_OF_INPUT):
            raise GaveUpError
        return key

    def _show(self, line: str) -> None:
        if self._live.console.is_terminal:
            self._live.update(Text(printable(line), "bold"), refresh=True)
        else:
            self._say(line)

    def _say(self, lines: str) -> None:
        self._live.console.print(Text(lines), soft_wrap=True)


@contextmanager
def student() -> Iterator[Student]:
    """Gives a Student at this terminal, and takes over the keyboard until the `with` block ends."""
    with (
        keyboard() as next_key,
        Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live,
    ):
        yield Student(next_key, live)


def ask_to_wire(tester: Tester, wait: bool) -> None:
    """Prints which wires join the tester to the kit and, with `wait`, returns only after Enter."""
    note(cable_text(tester) + "\n")
    if wait:
        click.prompt("Press Enter when they are wired", "", show_default=False, err=True)


def _request(step: Prompt) -> str:
    action = f"Hold {', '.join(step.pressed)} only" if step.pressed else "Release every button"
    return printable(f"{step.number}/{step.count}  {action}: {_values(step, step.asked)}.")


def _values(step: Prompt, values: tuple[bool, ...] | None) -> str:
    pairs = zip(step.inputs, values or (), strict=True)
    return printable(" ".join(f"{wire.name}={value:d}" for wire, value in pairs))
