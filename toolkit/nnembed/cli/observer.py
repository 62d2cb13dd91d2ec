"""Notes and the training's progress. They go to stderr, so that stdout holds only results."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from nnembed.core.options import Observer, TrainingProgress

_QUIET_SECONDS = 1.0  # most training ends sooner, and then needs no bar


def note(text: str) -> None:
    click.echo(text, err=True)


class Terminal(Observer):
    note = staticmethod(note)

    @contextmanager
    def training(self, is_long: bool = False) -> Iterator[TrainingProgress]:
        """A short run never imports rich, which would add a tenth to its time."""
        due = time.monotonic() + (0 if is_long else _QUIET_SECONDS)
        bars: list[Any] = []

        def show(fraction: float, units: int) -> None:
            if not bars and time.monotonic() >= due:
                from rich import console, progress

                if is_long:
                    note(
                        "Searching for fewer units. Ctrl-C ends the search and keeps the best network so far."
                    )
                bar = progress.Progress(
                    *(progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()),
                    progress.TextColumn("{task.description}"),
                    console=console.Console(stderr=True),
                    transient=True,
                    disable=not sys.stderr.isatty(),
                )
                bar.add_task("", total=1)
                bars.append(stack.enter_context(bar))
            for bar in bars:
                bar.update(bar.task_ids[0], completed=fraction, description=f"units: {units}")

        with ExitStack() as stack:
            yield show
