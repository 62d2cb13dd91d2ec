"""Reads single key presses, without waiting for Enter, from a terminal or a pipe.

Arrows, PageDown and the like are left out. Each arrives as several characters, and one of them may be a q.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

END_OF_INPUT = "\x04"

# It waits up to so many seconds for a key, and gives None if none comes.
NextKey = Callable[[float], str | None]

_ESCAPE_SEQUENCE = re.compile(r"\x1b+[\[O]")
_UNFINISHED = re.compile(r"\x1b+(\[\[|[\[O][0-?]*)?")  # On the Linux console, F1 is ESC [ [ A.
_WINDOWS_PREFIXES = (b"\x00", b"\xe0")
_POLL_SECONDS = 0.01  # No typist notices so short a delay.


@contextmanager
def keyboard() -> Iterator[NextKey]:
    """Gives a function that waits for the next key. The key after the last one is END_OF_INPUT.

    Ctrl-C still interrupts, and the terminal is put back as it was, however the `with` block ends.
    """
    keys: SimpleQueue[str] = SimpleQueue()

    def listen(typed: Iterable[bytes]) -> None:
        with suppress(OSError, ValueError):  # A stdin that was closed raises these.
            for key in _without_escape_sequences(typed):
                keys.put(key)
        keys.put(END_OF_INPUT)

    def next_key(seconds: float) -> str | None:
        try:
            key = keys.get(timeout=seconds)
        except Empty:
            return None
        if key == "\x03":  # On Windows, Ctrl-C may arrive as a key.
            raise KeyboardInterrupt
        return key

    with _typed_bytes() as typed:
        Thread(target=listen, args=[typed], daemon=True).start()
        yield next_key


def _without_escape_sequences(typed: Iterable[bytes]) -> Iterator[str]:
    pending = ""
    for byte in typed:
        pending += byte.decode("latin-1")
        if not _UNFINISHED.fullmatch(pending):
            if not _ESCAPE_SEQUENCE.match(pending):
                yield pending[-1]
            pending = ""


@contextmanager
def _typed_bytes() -> Iterator[Iterable[bytes]]:
    # It reads unbuffered, since a thread in a buffered read holds a lock that Python needs in order to exit.
    stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    typed = iter(lambda: stream.read(1), b"")
    if not sys.stdin.isatty():
        yield typed
    elif sys.platform == "win32":
        finished = Event()
        try:
            yield _console_bytes(finished)
        finally:
            finished.set()
    else:
        import termios
        import tty

        settings = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin)
            yield typed
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, settings)


if sys.platform == "win32":
    import msvcrt

    def _console_bytes(finished: Event) -> Iterator[bytes]:
        """Yields typed bytes. It polls, since a thread that waits in `getch` would leave the echo off."""
        while not finished.wait(_POLL_SECONDS):
            while msvcrt.kbhit():
                byte = msvcrt.getch()
                if byte in _WINDOWS_PREFIXES and msvcrt.kbhit():  # On its own, 0xE0 is a letter.
                    msvcrt.getch()
                else:
                    yield byte
