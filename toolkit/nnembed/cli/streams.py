"""Makes stdin, stdout and stderr behave alike on every system."""

import io
import os
import sys
from typing import TextIO


class _NullDevice(io.FileIO):
    def isatty(self) -> bool:
        return False


def prepare_streams() -> None:
    """Makes sure that each standard stream exists, that `isatty` is truthful, and that output is UTF-8."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None or _poses_as_terminal(stream):  # A service may start a program with no streams.
            setattr(sys, name, io.TextIOWrapper(_NullDevice(os.devnull, mode), "utf-8"))
    # Windows encodes redirected output in a code page that has neither Δ nor most users' names.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def drop_unwritable_output() -> None:
    """Discards output that cannot be flushed. Python would try it again on exit, and complain at length."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _poses_as_terminal(stream: TextIO) -> bool:
    """Tells whether the stream is Windows's NUL, which claims to be a terminal but has no console mode."""
    if sys.platform == "win32":
        import msvcrt
        from ctypes import byref, windll, wintypes

        if stream.isatty():
            handle = wintypes.HANDLE(msvcrt.get_osfhandle(stream.fileno()))
            return not windll.kernel32.GetConsoleMode(handle, byref(wintypes.DWORD()))
    return False
