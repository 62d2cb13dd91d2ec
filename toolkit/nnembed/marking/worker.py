"""Runs as a child process of `pool.py`. It reads pickles from stdin, and answers each with a mark.

Before a mark it may send any number of None, as signs of life. In place of one it may send a SpecError.
"""

import pickle
import sys
import time
from contextlib import suppress
from dataclasses import replace

from nnembed.core.options import Observer
from nnembed.marking.judging import mark_files
from nnembed.marking.task import SpecError

_SIGN_SECONDS = 0.1  # Signs of life are at least this far apart.


class _SignsOfLife(Observer):
    _last = 0.0

    def emulating(self) -> None:
        if time.monotonic() - self._last > _SIGN_SECONDS:
            self._last = time.monotonic()
            _send(None)


def _send(answer: object) -> None:
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def serve() -> None:
    """Reads the spec and a scratch folder from stdin, and then marks submissions until stdin closes."""
    spec, scratch = pickle.load(sys.stdin.buffer)
    spec = replace(spec, observer=_SignsOfLife())
    with suppress(EOFError, BrokenPipeError):
        while True:
            try:
                _send(mark_files(pickle.load(sys.stdin.buffer), spec, scratch))
            except SpecError as error:
                _send(error)


if __name__ == "__main__":
    serve()
