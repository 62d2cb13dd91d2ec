"""What `flash` and `verify` share: a batch of kits, a build for each board among them, and the reports."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from os import PathLike
from typing import Unpack

from msgspec import structs

from nnembed.core.board import Board, find_board
from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.spec import Spec, SpecSource
from nnembed.core.wording import counted
from nnembed.firmware.builder import build_in_memory, saved_if_possible
from nnembed.firmware.manifest import Build
from nnembed.formats.reading import read_spec
from nnembed.kits.batch.job import Job
from nnembed.kits.batch.pool import WORKERS, Work, run_pool
from nnembed.kits.batch.watch import Watcher
from nnembed.kits.discovery.devices import Device, Port, named_kits
from nnembed.kits.result import KitResult
from nnembed.kits.verify import Checker
from nnembed.learn.learning import Learning
from nnembed.views.report.file import Paths, open_reports, save_reports

_OPENING_SECONDS = 0.015  # The ports get this head start, since a kit starts up only once its port is open.

BatchProgress = Callable[[Sequence[Job]], None]
# Ports are device names, pyserial URLs, Picos' drives or what `find_kits` returned. A function may stand
# for them, which finds the kits for the spec's board.
Ports = Port | Iterable[Port] | Callable[[str | None], list[Device]]


class BatchOptions(Options, total=False):
    """The keywords that `flash` and `verify` take, beyond those for reading and training a spec."""

    expect: int | None  # The run fails if there are fewer kits than this.
    reports: Paths
    new_report: bool  # This drops the reports' earlier batches.
    jobs: int  # So many kits are worked on at a time.
    progress: BatchProgress | None  # This is called ten times a second, with a Job for each kit.


@dataclass(frozen=True)
class Batch:
    """What `flash` and `verify` return: a result for each kit. It is true only if `passed` is."""

    kits: tuple[KitResult, ...]
    problems: tuple[str, ...] = ()  # These concern the whole run, such as too few kits.
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether there are kits, all of them passed, and the run itself had no problem."""
        return bool(self.kits) and not self.problems and all(self.kits)

    def __bool__(self) -> bool:
        return self.passed


class Builds:
    """Trains once, and builds once for each board that is asked for, from any thread.

    If the spec names a board, that is built at once, so that bad input is refused before a kit is touched.
    A `folder` takes the place of build/BOARD, and so serves one board.
    """

    def __init__(self, spec: Spec, folder: str | PathLike[str] | None = None) -> None:
        self.board = find_board(spec.board) if spec.board else None
        self.spec = replace(spec, model=Learning.of(spec).model_to_build())
        self._folder = folder
        self._built: dict[str, Build] = {}
        self._lock = threading.Lock()
        if self.board:
            self(self.board)

    def __call__(self, board: Board) -> Build:
        """Returns the build for `board`, which is compiled and saved the first time that it is asked for."""
        with self._lock:
            if board.name not in self._built:
                spec = replace(self.spec, board=self.spec.board or board.name)
                self._built[board.name] = saved_if_possible(build_in_memory(spec, self._folder))
            return self._built[board.name]


class BatchRun:
    """One run of `flash` or `verify`: it holds the spec, works on the kits, and writes the reports.

    Making one raises InputError for a bad option or report, before training and before results can be lost.
    """

    def __init__(
        self,
        source: SpecSource,
        expect: int | None = None,
        reports: Paths = (),
        new_report: bool = False,
        jobs: int = WORKERS,
        progress: BatchProgress | None = None,
        **options: Unpack[Options],
    ) -> None:
        self.spec = read_spec(source, **options)
        if jobs < 1 or (expect is not None and expect < 1):
            raise InputError("jobs and expect must be 1 or more.")
        self.expect, self._jobs, self._progress = expect, jobs, progress
        self._reports = open_reports(reports, self.spec.name, new_report)

    def prepare(self, ports: Ports) -> tuple[Builds, list[Device]]:
        """Trains the spec, and returns its builds and the kits to work on.

        If `ports` is a function, it is called only after training, so that its list is still true when used.
        """
        kits = [] if callable(ports) else named_kits(ports)
        builds = Builds(self.spec)
        return builds, ports(self.spec.board) if callable(ports) else kits

    def run(self, work: Work, kits: Sequence[Device], watcher: Watcher | None = None) -> Batch:
        """Does `work` on each kit, and on any that `watcher` finds later, and returns the results.

        Each result is saved to the reports as it comes, in the order of the kits.
        """
        results: list[KitResult] = []

        def look(jobs: Sequence[Job]) -> None:
            known = len(results)
            while len(results) < len(jobs) and (result := jobs[len(results)].result) is not None:
                results.append(_flag_twin(result, results))
            if known < len(results):
                for report in self._reports:
                    report.try_to_save(results)
            if self._progress:
                self._progress(jobs)

        loading = threading.Timer(_OPENING_SECONDS, self._load_checks)
        loading.start()
        run_pool(work, kits, workers=self._jobs, arrivals=watcher or (lambda _: None), look=look)
        loading.join()

        problems = [missing] if (missing := shortage(len(results), self.expect)) else []
        # A report must not pass where the run did not.
        rows = [*results, *(KitResult(port="", name="(missing)", problems=(text,)) for text in problems)]
        notes, unsaved = save_reports(self._reports, rows)
        return Batch(tuple(results), (*problems, *unsaved), tuple(notes))

    def _load_checks(self) -> None:
        """Imports what the checks will need, while the kits are starting up and nothing else can be done."""
        with suppress(Exception):  # A failure comes again in a kit's own thread, and is reported from there.
            Checker.find(self.spec)
            import_module("numpy.ma")
            import_module("numpy.random")


def shortage(found: int, expect: int | None = None) -> str | None:
    """Returns a message if no kit was found, or fewer than `expect`, and otherwise None."""
    if expect is not None and found < expect:
        return (
            f"expected {counted(expect, 'kit')}, but found {found}. Run `nnembed doctor`. Some computers "
            "stop at 32 USB devices, hubs included: do the rest as a second batch, with the same --report."
        )
    return None if found else "no kit was found. Run `nnembed doctor`, which looks for the reason."


def _flag_twin(result: KitResult, earlier: Sequence[KitResult]) -> KitResult:
    """Returns the result with a note for each earlier kit that has the same name or flash id."""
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
