"""What `flash` and `verify` share: a batch of kits, a build for each board among them, and the reports."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from msgspec import structs

from nnembed.api.build import build_in_memory
from nnembed.api.train import train
from nnembed.errors import InputError
from nnembed.firmware.board import Board, find_board
from nnembed.firmware.builder import saved_if_possible
from nnembed.firmware.manifest import Build
from nnembed.kits.discovery import Port, named_kits
from nnembed.kits.job import Job
from nnembed.kits.pool import WORKERS, Work, run_pool
from nnembed.kits.result import KitResult
from nnembed.kits.watch import Watcher
from nnembed.spec.spec import Spec
from nnembed.views.report.file import Report
from nnembed.views.text import counted

Progress = Callable[[Sequence[Job]], None]
Reports = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass(frozen=True)
class Batch:
    """The outcome of one run. It is true only if it passed."""

    kits: tuple[KitResult, ...]
    problems: tuple[str, ...] = ()  # of the run as a whole, such as too few kits
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return bool(self.kits) and not self.problems and all(kit.passed for kit in self.kits)

    def __bool__(self) -> bool:
        return self.passed


class Builds:
    """Trains once, and builds once for each board that is asked for, from any thread.

    If the spec names a board, that is built at once, so that bad input is refused before a kit is touched.
    A `folder` takes the place of build/BOARD, and so serves one board.
    """

    def __init__(self, spec: Spec, folder: str | PathLike[str] | None = None) -> None:
        self.board = find_board(spec.board) if spec.board else None
        self.spec = replace(spec, model=train(spec).checked_model())
        self._folder = folder
        self._built: dict[str, Build] = {}
        self._lock = threading.Lock()
        if self.board:
            self(self.board)

    def __call__(self, board: Board) -> Build:
        with self._lock:
            if board.name not in self._built:
                spec = replace(self.spec, board=self.spec.board or board.name)
                self._built[board.name] = saved_if_possible(build_in_memory(spec, self._folder))
            return self._built[board.name]


def run_batch(
    work: Work,
    spec: Spec,
    ports: Port | Iterable[Port],
    *,
    watcher: Watcher | None = None,
    expect: int | None = None,
    reports: Reports = (),
    new_report: bool = False,
    jobs: int = WORKERS,
    progress: Progress | None = None,
) -> Batch:
    """Runs `work` on each kit. Results reach the reports as they come, in the order of the kits."""
    if jobs < 1 or (expect is not None and expect < 1):
        raise InputError("jobs and expect must be 1 or more.")
    kits = named_kits(ports)
    files = open_reports(reports, spec.name, new_report)
    results: list[KitResult] = []

    def look(all_jobs: Sequence[Job]) -> None:
        known = len(results)
        while len(results) < len(all_jobs) and (result := all_jobs[len(results)].result) is not None:
            results.append(_flag_twin(result, results))
        if known < len(results):
            for file in files:
                file.try_to_save(results)
        if progress:
            progress(all_jobs)

    run_pool(work, kits, workers=jobs, arrivals=watcher or (lambda _: None), look=look)

    problems = list(filter(None, [shortage(len(results), expect)]))
    # A report must not pass where the run did not.
    rows = [*results, *(KitResult(port="", name="(missing)", problems=(text,)) for text in problems)]
    notes = []
    for file in files:
        if failure := file.try_to_save(rows):
            problems.append(f"{failure} {file.save_elsewhere(rows)}")
        else:
            notes.append(
                f"Wrote {file.path}." if file.batch == 1 else f"Added batch {file.batch} to {file.path}."
            )
    return Batch(tuple(results), tuple(problems), tuple(notes))


def open_reports(reports: Reports, spec_name: str, afresh: bool) -> list[Report]:
    """Refuses a file that could not take a report, before there are results to lose."""
    paths = [Path(path) for path in ([reports] if isinstance(reports, str | PathLike) else reports)]
    return [Report(path, spec_name, afresh) for path in {path.resolve(): path for path in paths}.values()]


def shortage(found: int, expect: int | None) -> str | None:
    if expect is not None and found < expect:
        return (
            f"expected {counted(expect, 'kit')}, but found {found}. Run `nnembed doctor`. Some computers "
            "stop at 32 USB devices, hubs included: do the rest as a second batch, with the same --report."
        )
    return None if found else "no kit was found. Run `nnembed doctor`, which looks for the reason."


def _flag_twin(result: KitResult, earlier: Sequence[KitResult]) -> KitResult:
    notes = [
        f"it has the same {what} as the kit on {other.port}."
        for other in earlier
        for what, mine, theirs in (
            ("name", result.name, other.name),
            ("flash id", result.unique_id, other.unique_id),
        )
        if mine and mine == theirs
    ]
    return structs.replace(result, notes=(*result.notes, *notes))
