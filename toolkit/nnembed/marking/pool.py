"""Marks submissions in child processes, so that one which never ends, or eats the memory, can be stopped."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Generator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

import psutil

from nnembed.core.errors import InputError
from nnembed.core.options import Observer
from nnembed.core.spec import Spec
from nnembed.marking.mark import Mark, sentence, unjudged
from nnembed.marking.submissions import Submission
from nnembed.marking.task import SpecError, check_wiring

# A compiler or a reader that hangs is stopped after so much processor time. A program in an emulator never
# is: its limits are in the chip's time, and each sign of life from the emulator starts this count again.
WORK_SECONDS = 60.0
_IDLE_FACTOR = 8  # A process that uses no processor time may take so many times as long.
_MOST_BYTES = 2 * 2**30
_LOOK_SECONDS = 0.25


def mark_all(submissions: Mapping[int, Submission], spec: Spec, jobs: int) -> Generator[tuple[int, Mark]]:
    """Marks `jobs` submissions at a time, and yields the key and the mark of each as soon as it is ready.

    Raises SpecError if the spec's own wiring is at fault.
    """
    count = min(jobs, len(submissions))
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def mark(submission: Submission) -> Mark:
        worker = idle.get()
        try:
            return worker.mark(submission)
        finally:
            idle.put(worker)

    if spec.signals:  # A spec with no wiring of its own must fit a board only if a program is handed in.
        check_wiring(spec)
    with ExitStack() as stack:
        scratch = stack.enter_context(TemporaryDirectory(prefix="nnembed-", ignore_cleanup_errors=True))
        threads = stack.enter_context(ThreadPoolExecutor(count))
        for number in range(count):
            (folder := Path(scratch, str(number))).mkdir()
            idle.put(stack.enter_context(closing(_Worker(replace(spec, observer=Observer()), folder))))
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        places = {threads.submit(mark, submission): at for at, submission in submissions.items()}
        for done in as_completed(places):
            yield places[done], done.result()


class _Worker:
    """A child process that marks one submission at a time. It is started again after it has been stopped."""

    def __init__(self, spec: Spec, scratch: Path) -> None:
        self._greeting = pickle.dumps((spec, scratch))
        self._signs_of_life = 0
        self._talker = ThreadPoolExecutor(1)
        self._child: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def mark(self, submission: Submission) -> Mark:
        try:
            files = {item.path: item.read() for item in (submission.main, *submission.companions)}
            return self._watch(pickle.dumps(files))
        except InputError as error:
            return unjudged(sentence(error.cause))

    def close(self) -> None:
        self._is_closed = True
        self._stop()
        self._talker.shutdown()

    def _watch(self, request: bytes) -> Mark:
        """Sends the child a request and returns its mark, or stops it and raises InputError at a limit."""
        if self._is_closed:
            raise InputError("was not marked, since the run was stopped.")
        if self._child is None:
            self._child, request = _start_worker(), self._greeting + request
        child = self._child
        started, (used, _), signs = time.monotonic(), _usage(child), self._signs_of_life
        answer: Future[Mark] = self._talker.submit(self._ask, child, request)
        while True:
            try:
                return answer.result(_LOOK_SECONDS)
            except TimeoutError:
                seconds, size = _usage(child)
                if signs != self._signs_of_life:
                    started, used, signs = time.monotonic(), seconds, self._signs_of_life
                waited = time.monotonic() - started
                worked = min(seconds - used, waited)  # Under Wine, every process reports this one's time.
                if max(worked, waited / _IDLE_FACTOR) > WORK_SECONDS:
                    cause = (
                        f"could not be judged in {WORK_SECONDS:.0f} s, so the work on it was cut short. "
                        "Look for something that never ends."
                    )
                elif size > _MOST_BYTES:
                    cause = f"could not be judged in {_MOST_BYTES // 2**30} GB of memory. Make it simpler."
                else:
                    continue
            except (OSError, ValueError, EOFError, pickle.UnpicklingError):
                cause = (
                    "could not be judged: reading or running it ended in a crash. Show it to your teacher."
                )
            self._stop()
            raise InputError(f"the file {cause}")

    def _ask(self, child: "subprocess.Popen[bytes]", request: bytes) -> Mark:
        assert child.stdin and child.stdout
        child.stdin.write(request)
        child.stdin.flush()
        answer: Mark | SpecError | None = None
        while answer is None:
            answer = pickle.load(child.stdout)
            self._signs_of_life += 1
        if isinstance(answer, SpecError):
            raise answer
        return answer

    def _stop(self) -> None:
        child, self._child = self._child, None
        if child:
            for process in _family(child):
                with suppress(psutil.Error):
                    process.kill()
            # Leaving this closes the child's pipes, and waits for it.
            with suppress(OSError, ValueError), child:
                pass


def _start_worker() -> "subprocess.Popen[bytes]":
    """Starts worker.py. It does not use multiprocessing, which would run the user's own script again."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
    )


def _family(child: "subprocess.Popen[bytes]") -> list[psutil.Process]:
    """Returns the worker's process and its descendants, such as an emulator or a compiler."""
    with suppress(psutil.Error):
        worker = psutil.Process(child.pid)
        return [worker, *worker.children(recursive=True)]
    return []


def _usage(child: "subprocess.Popen[bytes]") -> tuple[float, int]:
    """Returns the seconds of processor time and the bytes of memory that the worker's family has used."""
    seconds, size = 0.0, 0
    for process in _family(child):
        with suppress(psutil.Error):
            seconds, size = seconds + sum(process.cpu_times()[:4]), size + process.memory_info().rss
    return seconds, size
