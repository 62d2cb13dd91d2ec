"""Runs the emulators' JavaScript in a few child processes, which all emulated chips share.

V8 is a poor guest. It cannot outlive a fork, it is configured once by whoever starts it first, and on a
processor with memory protection keys it crashes when the wrong thread touches it. In a process of its own,
none of that depends on the program that uses nnembed.
"""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from io import BufferedReader, BufferedWriter
from itertools import count
from pathlib import Path
from typing import cast
from weakref import WeakValueDictionary

from nnembed.core.errors import CheckError

_WORKER = Path(__file__).with_name("v8_worker.py")
_MOST_PROCESSES = min(os.cpu_count() or 1, 8)


class _Process:
    """One child process in which V8 has loaded a `bundle`, for any thread.

    It stays to the end, so that the next chip starts at once.
    """

    def __init__(self, bundle: Path) -> None:
        mini_racer = find_spec("py_mini_racer")
        assert mini_racer and mini_racer.origin
        packages = Path(mini_racer.origin).absolute().parents[1]
        # Ctrl-C is not for the worker: a kit must live on while its owner decides what to do.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-S", _WORKER, packages, bundle],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=packages.anchor,  # Windows cannot delete a folder that a process is in.
            start_new_session=True,
            creationflags=flags,
        )
        self._requests = cast(BufferedWriter, self._child.stdin)
        self._answers = cast(BufferedReader, self._child.stdout)
        self._next_in_line, self._turn = threading.Lock(), threading.Lock()
        self._in_step = True
        atexit.register(self._stop)

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    def evaluate(self, script: str) -> str:
        with ExitStack() as stack:
            # Without this queue, a busy chip would take the turn again before any other woke up.
            with self._next_in_line:
                stack.enter_context(self._turn)
            if not self._in_step:
                self._skip_old_answers()
            self._in_step = False
            self._write(script)
            answer = self._read()
            self._in_step = True
        if answer.startswith("!"):
            raise RuntimeError(f"the emulator failed, which is a bug in nnembed: {answer[1:]}")
        return answer[1:]

    def disown(self) -> None:
        """Lets go of the process in a forked child.

        It passes the buffers by, which a lost thread may have locked.
        """
        atexit.unregister(self._stop)
        self._requests.raw.close()
        self._answers.raw.close()
        self._next_in_line, self._turn = threading.Lock(), threading.Lock()
        self._child.returncode = 0  # The process is the parent's to wait for.

    def _skip_old_answers(self) -> None:
        """Gets back in step after Ctrl-C, which may have cut a request or its answer short."""
        marker = os.urandom(8).hex()
        self._write(f"\n'{marker}'")
        while self._read() != f"={marker}":
            pass

    def _write(self, script: str) -> None:
        with suppress(OSError, ValueError):  # The next read will say that the process has gone.
            self._requests.write(f"{script}\n".encode())
            self._requests.flush()

    def _read(self) -> str:
        line = b"" if self._answers.closed else self._answers.readline()
        if not line.endswith(b"\n"):
            raise CheckError("the emulator's process has ended. Start the virtual kit again.")
        return line[:-1].decode(errors="replace")

    def _stop(self) -> None:
        self._child.kill()
        with self._turn:
            self._requests.raw.close()
            self._answers.raw.close()
        self._child.wait()


class Slot:
    """A place for one emulated chip in one of the processes that run its `bundle`.

    Scripts know it as `chip`. Dropping the slot frees it.
    """

    def __init__(self, bundle: Path) -> None:
        with _lock:
            self._number = next(number for number in count() if number not in _slots)
            place = bundle, self._number % _MOST_PROCESSES
            if place not in _processes or not _processes[place].is_running:
                _processes[place] = _Process(bundle)
            self._process = _processes[place]
            _slots[self._number] = self

    def evaluate(self, script: str) -> str:
        """Runs one line of JavaScript in which `chip` is this slot's, and returns its value as text."""
        return self._process.evaluate(f"var chip = (globalThis.chips ??= [])[{self._number}]; {script}")

    def assignment(self, expression: str) -> str:
        """Returns the JavaScript statement that puts the value of an expression in this slot.

        It runs nothing.
        """
        return f"chip = chips[{self._number}] = {expression}"


_lock = threading.Lock()
_processes: dict[tuple[Path, int], _Process] = {}
_slots: WeakValueDictionary[int, Slot] = WeakValueDictionary()


def _leave_processes_to_parent() -> None:
    for process in _processes.values():
        process.disown()
    _processes.clear()
    _slots.clear()
    _lock.release()


if sys.platform != "win32":
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_leave_processes_to_parent
    )
