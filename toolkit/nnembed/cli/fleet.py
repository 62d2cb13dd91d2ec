"""What the commands that work on many kits share: choosing the kits, showing progress, and the ending.

It loads heavy libraries, so a command imports it only when it runs.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import click

import nnembed
from nnembed.api.find_kits import find_kits
from nnembed.bench.attached import find_other_devices
from nnembed.bench.fleet import Batch, BatchProgress, shortage
from nnembed.cli.observer import conclude, note
from nnembed.core.errors import CheckError, InputError
from nnembed.core.wording import counted
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.devices import Device, named_kits, only_one
from nnembed.kits.discovery.known_kits import is_known_name
from nnembed.kits.link.serial_port import is_plain_word
from nnembed.views.fleet import batch_text, job_lines, kits_text, names_text
from nnembed.views.text import printable

_RESETS = "Opening a port resets the device on it, and 3D printers and CNC machines have the same USB chips."
_OVERWRITES = "Firmware that nnembed did not make is saved before it is overwritten."
_STOPPING = "Stopping, once the kits that are being written are done. Ctrl-C again stops at once."


def kit_chooser(
    verb: str, ports: Sequence[str], every: bool, yes: bool, expect: int | None = None, watch: bool = False
) -> Callable[[str | None], list[Device]]:
    """Returns a function that takes a board's name, or None for any, and returns the kits to work on.

    Those are the kits on `ports` or, with `every`, all that are plugged in. For `every` and `watch`, it
    first asks whether to `verb` them, unless `yes` is set. Contradictory options raise InputError at once.
    """
    if ports and (every or watch):
        raise InputError(f"give --port or {'--all' if every else '--watch'}, not both.")
    if not (ports or every or watch):
        raise InputError("which kits? Give --port, or --all. `nnembed kits` lists what is plugged in.")

    def ask(board: str | None) -> list[Device]:
        attached = find_kits(board)
        kits = attached if every else []
        if others := find_other_devices(board):
            note(f"Passing over {counted(len(others), 'device')}:\n{kits_text(others)}\n")
        if kits:
            note(kits_text(kits) + "\n")
        elif attached:
            devices = counted(len(attached), "device")
            note(f"Leaving alone the {devices} plugged in now; --all would take them too.")
        if not (yes or _has_terminal()):
            flag = "--watch" if watch else "--all"
            raise InputError(
                f"{flag} asks before it opens a port, and there is no terminal to ask on. Add --yes."
            )
        if not yes and (kits or watch):
            if not watch and (missing := shortage(len(kits), expect)):
                note(f"Warning: {missing}")
            note(f"{_RESETS}\n{_OVERWRITES}" if verb == "flash" else _RESETS)
            targets = [counted(len(kits), "device")] if kits else []
            if watch:
                targets.append("each kit that is plugged in from now on")
            if not click.confirm(f"{verb.capitalize()} {' and '.join(targets)}?", err=True):
                raise CheckError(
                    "nothing was touched. Unplug what is not a kit, or name the kits with --port."
                )
        if watch:
            note("Plug the kits in. Ctrl-C stops.")
        return kits

    return partial(_find_by_name, named_kits(ports), yes) if ports else ask


@contextmanager
def live_rows() -> Iterator[BatchProgress]:
    """Gives a function that shows a batch's progress on stderr, until the `with` block ends.

    A terminal gets a row for each kit, which is redrawn. A file gets a line as each of several kits finishes.
    """
    asked: dict[Job, str] = {}

    def fresh_requests(jobs: Sequence[Job]) -> list[str]:
        requests = {job: job.request for job in jobs}
        fresh = [printable(text) for job, text in requests.items() if text and text != asked.get(job)]
        asked.update(requests)
        return fresh

    if not sys.stderr.isatty():
        told: set[Job] = set()

        def tell(jobs: Sequence[Job]) -> None:
            for request in fresh_requests(jobs):
                note(request)
            finished = [job for job in jobs if job.finished and job not in told]
            told.update(finished)
            if len(jobs) > 1 or not all(job.finished for job in jobs):
                for line, _ in job_lines(finished, len(finished)):
                    note(line)

        yield tell
        return

    from rich.console import Console, Group
    from rich.live import Live
    from rich.text import Text

    live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
    with ExitStack() as stack:

        def draw(jobs: Sequence[Job]) -> None:
            if not live.is_started:  # It starts only now, when every question has been asked.
                stack.enter_context(live)
            for request in fresh_requests(jobs):
                live.console.print(Text(request), soft_wrap=True)
            passed = [bool(job.result) for job in jobs if job.finished]
            lines = job_lines(jobs, max(1, live.console.height - 2))
            footer = f"{sum(passed)} passed, {passed.count(False)} failed, {len(jobs) - len(passed)} to go."
            if any(job.stopping.is_set() for job in jobs):
                footer = _STOPPING
            rows = []
            for line, result in [*lines, (footer, None)]:
                colour = "" if result is None else "green" if result.passed else "red"
                rows.append(Text(line, colour, no_wrap=True, overflow="ellipsis"))
            live.update(Group(*rows), refresh=True)

        yield draw


def finish(batch: Batch) -> None:
    """Prints a batch's results, notes and problems, and exits with status 1 unless it passed."""
    if batch.kits:
        click.echo(batch_text(batch.kits))
    conclude(batch)


def finish_names(results: Sequence[nnembed.KitResult]) -> None:
    """Prints each kit's name and what was done to it. Exits with status 1 if one failed or there are none."""
    if missing := shortage(len(results)):
        raise CheckError(missing)
    click.echo(names_text(results))
    if any(result.problems for result in results):
        click.get_current_context().exit(1)


def _find_by_name(kits: list[Device], yes: bool, board: str | None) -> list[Device]:
    """Returns the kits, after looking among those plugged in for any that the user gave by name.

    That opens every kit's port, and so needs consent. With `yes` nobody is there to notice a typing error,
    so it looks only for a name that some kit has had on this computer.
    """
    words = [
        kit.port for kit in kits if not kit.usb_id and is_plain_word(kit.port) and not Path(kit.port).exists()
    ]
    if yes:
        words = list(filter(is_known_name, words))
    candidates = [kit for kit in find_kits(board) if not kit.is_drive] if words else []
    if not candidates or not (yes or _has_terminal()):
        return kits
    if not yes:
        note(f"{kits_text(candidates)}\n\n{_RESETS}")
        wanted = " and ".join(map(repr, words))
        if not click.confirm(f"Open {counted(len(candidates), 'device')} to look for {wanted}?", err=True):
            raise CheckError("nothing was touched. Give the kit's port, which `nnembed kits` lists.")
    called: dict[str, list[Device]] = {}
    for kit, result in zip(candidates, nnembed.name_kits(candidates), strict=True):
        called.setdefault(result.name, []).append(kit)
    found = {word: only_one(called[word], f"the name {word!r}") for word in words if word in called}
    return named_kits(found.get(kit.port, kit) for kit in kits)


def _has_terminal() -> bool:
    return sys.stdin.isatty()
