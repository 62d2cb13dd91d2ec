"""Single key presses, without waiting for Enter, from a terminal or a pipe."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Thread

END_OF_INPUT = "\x04"

NextKey = Callable[[float], str | None]  # waits up to that many seconds


@contextmanager
def keyboard() -> Iterator[NextKey]:
    """Ctrl-C still interrupts, and the terminal is put back as it was, however the block ends."""
    keys: SimpleQueue[str] = SimpleQueue()

    def listen(read: Callable[[], bytes]) -> None:
        with suppress(OSError, ValueError):  # stdin was closed
            while key := read():
                keys.put(key.decode("latin-1"))
        keys.put(END_OF_INPUT)

    def next_key(seconds: float) -> str | None:
        try:
            key = keys.get(timeout=seconds)
        except Empty:
            return None
        if key == "\x03":  # on Windows it comes as a key
            raise KeyboardInterrupt
        return key

    with _key_source() as read:
        Thread(target=listen, args=[read], daemon=True).start()
        yield next_key


@contextmanager
def _key_source() -> Iterator[Callable[[], bytes]]:
    # Unbuffered: a thread that waits in a buffered read holds a lock that Python needs in order to exit.
    stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    if not sys.stdin.isatty():
        yield lambda: stream.read(1)
    elif sys.platform == "win32":
        import msvcrt

        yield msvcrt.getch
    else:
        import termios
        import tty

        settings = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin)
            yield lambda: stream.read(1)
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, settings)
