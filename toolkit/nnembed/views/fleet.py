"""Describes kits as text: what is attached, how far each has come, and how the batch ended."""

from collections.abc import Sequence

from msgspec.structs import replace

from nnembed.core.wording import counted
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.devices import Device
from nnembed.kits.result import KitResult
from nnembed.views.text import printable, text_table
from nnembed.views.verification import result_text

_BAR_CHARS = 20


def kits_text(kits: Sequence[Device]) -> str:
    """Returns a table of the attached devices, followed by any notes on them."""
    table = _table(
        ["Port", "USB socket", "USB id", "Serial number", "Looks like"],
        [[kit.port, kit.location, kit.usb_id, kit.serial_number, kit.description] for kit in kits],
    )
    notes = (f"{', '.join(ports)}: {note}" for note, ports in _ports_by_note(kits).items())
    return "\n".join([table, *map(printable, notes)])


def names_text(results: Sequence[KitResult]) -> str:
    """Returns a table of each kit's name, board and build, with any problems and notes."""
    table = _table(
        ["Port", "USB socket", "Name", "Board", "Build", "Flash id", "Action", "Problem"],
        [
            [
                *(kit.port, kit.location, kit.name, kit.board_text, kit.build_id),
                *(kit.unique_id, kit.action, " ".join(kit.problems)),
            ]
            for kit in results
        ],
    )
    return "\n".join([table, *_note_lines(results, len(results))])


def job_lines(jobs: Sequence[Job], most: int) -> list[tuple[str, KitResult | None]]:
    """Returns a line of progress for each job, with its result if it has one.

    If there are more than `most` jobs, the finished ones are left out first, and then the waiting ones.
    """
    shown = sorted(jobs, key=lambda job: (bool(job.result), not job.finished and job.stage == "waiting"))
    kept = set(shown[:most])
    labels = {job: printable(_label(job)) for job in jobs}
    width = max(map(len, labels.values()), default=0)
    return [(f"{labels[job]:{width}}  {_state(job)}", job.result) for job in jobs if job in kept]


def batch_text(results: Sequence[KitResult]) -> str:
    """Returns the report on a batch: one kit in full, or else a table, each failure in full and a tally.

    The failures come late, because that is where the eye comes to rest.
    """
    results = [replace(kit, board=kit.board_text) for kit in results]
    if len(results) == 1:
        return result_text(results[0])
    table = _table(
        ["Result", "Port", "USB socket", "Name", "Board", "Build", "Action", "Checks"],
        [
            [
                *(kit.verdict.upper(), kit.port, kit.location, kit.name, kit.board),
                *(kit.build_id, kit.action, kit.summary if kit.passed else "see below"),
            ]
            for kit in results
        ],
    )
    note_lines = _note_lines([kit for kit in results if kit.passed], len(results))
    alike: dict[KitResult, list[str]] = {}  # Kits that failed in just the same way share one report.
    for kit in results:
        if not kit.passed:
            alike.setdefault(replace(kit, port="", location="", unique_id=""), []).append(kit.port)
    failures = (result_text(replace(kit, port=", ".join(ports))) for kit, ports in alike.items())
    tally = f"{sum(kit.passed for kit in results)} of {len(results)} kits passed."
    return "\n\n".join(filter(None, [table, "\n".join(note_lines), *failures, tally]))


def _note_lines(results: Sequence[KitResult], kit_count: int) -> list[str]:
    """Gives each note once, with the ports of the kits that it is about, unless those are all of them."""
    lines = []
    for note, ports in _ports_by_note(results).items():
        about = counted(kit_count, "kit") if len(ports) == kit_count > 1 else ", ".join(ports)
        lines.append(printable(f"note, {about}: {note}"))
    return lines


def _ports_by_note(kits: Sequence[Device | KitResult]) -> dict[str, list[str]]:
    ports: dict[str, list[str]] = {}
    for kit in kits:
        for note in kit.notes:
            ports.setdefault(note, []).append(kit.port)
    return ports


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Returns a text table without the columns that are empty."""
    used = [at for at in range(len(header)) if any(row[at] for row in rows)]
    return text_table([header[at] for at in used], ([row[at] for at in used] for row in rows))


def _label(job: Job) -> str:
    return "  ".join(filter(None, [job.device.port, job.device.location, job.nameplate.name]))


def _state(job: Job) -> str:
    if (result := job.result) is not None:
        done = ", ".join(filter(None, [result.action, result.summary]))
        return printable(f"{result.verdict.upper()} {done if result.passed else result.summary}")
    if (fraction := job.fraction) is None:
        return job.stage
    return f"{job.stage:12} {'█' * round(fraction * _BAR_CHARS):░<{_BAR_CHARS}} {fraction:4.0%}"
