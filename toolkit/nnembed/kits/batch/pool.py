"""Works on many kits at once. Whatever happens to one kit is that kit's result, and the rest go on."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from nnembed.core.errors import HaltError, NnembedError
from nnembed.kits.batch.job import INTERRUPTED, Job
from nnembed.kits.discovery.devices import Device
from nnembed.kits.result import KitResult

WORKERS = 16  # A large hub has this many sockets. The serial lines set the pace, and the processor does not.
_LOOK_SECONDS = 0.1  # At this pace the progress rows look live.

Work = Callable[[Job], KitResult]
# Given the jobs so far, such a function returns new kits, or None once no more are to come.
Arrivals = Callable[[Sequence[Job]], Iterable[Device] | None]


def run_pool(
    work: Work,
    kits: Iterable[Device],
    *,
    workers: int = WORKERS,
    arrivals: Arrivals = lambda jobs: None,
    look: Callable[[Sequence[Job]], None] = lambda jobs: None,
) -> list[KitResult]:
    """Does `work` on each kit and each later arrival in parallel, and returns the results in that order.

    `look` is given the jobs in the calling thread, ten times a second.

    Ctrl-C stops the kits that have not been written to, and waits for the others. A second one does not wait.
    """
    stopping, changed = threading.Event(), threading.Event()
    jobs = [Job(kit, stopping) for kit in kits]
    started: list[Job] = []

    def run(job: Job) -> None:
        job.result = _outcome(work, job)
        changed.set()

    try:
        while (fresh := arrivals(jobs)) is not None or not _finished(jobs):
            jobs += (Job(kit, stopping) for kit in fresh or ())
            running = [job for job in started if not job.finished]
            starting = jobs[len(started) :][: workers - len(running)]
            for job in running + starting:
                job.kits_at_work = len(running + starting)
            for job in starting:
                # The thread is a daemon, so that a driver that hangs cannot keep the program alive.
                threading.Thread(target=run, args=[job], daemon=True).start()
                started.append(job)
            look(jobs)
            changed.wait(_LOOK_SECONDS)
            changed.clear()
    except KeyboardInterrupt:
        stopping.set()
        with suppress(KeyboardInterrupt):
            while not _finished(started):
                look(jobs)
                time.sleep(_LOOK_SECONDS)
    finally:
        stopping.set()
    results = [job.failure(INTERRUPTED) if job.result is None else job.result for job in jobs]
    for job, result in zip(jobs, results, strict=True):
        job.result = result
    look(jobs)
    return results


def _finished(jobs: Iterable[Job]) -> bool:
    return all(job.finished for job in jobs)


def _outcome(work: Work, job: Job) -> KitResult:
    try:
        return job.complete(work(job))
    except NnembedError as error:
        return replace(job.failure(str(error)), is_halted=isinstance(error, HaltError))
    except Exception as error:  # Drivers raise all sorts of errors through pyserial.
        return job.failure(f"unexpected {type(error).__name__}: {error}. Plug the kit in again.")
