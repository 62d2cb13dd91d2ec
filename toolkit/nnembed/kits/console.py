"""Gives a user's test a pyserial port on which to talk to a kit."""

from collections.abc import Callable
from typing import Any

from serial import SerialBase


class Console(SerialBase):
    """A pyserial port whose time-out is counted in the kit's time, and not in the computer's.

    `send` passes bytes to the kit. `collect` returns what the kit has sent, at once. `listen` first lets
    `step_seconds` of the kit's time pass, and then does the same.
    """

    def __init__(
        self,
        send: Callable[[bytes], object],
        collect: Callable[[], bytes],
        listen: Callable[[], bytes],
        step_seconds: float,
    ) -> None:
        super().__init__(timeout=2.0)
        self._send, self._collect, self._listen, self._step_seconds = send, collect, listen, step_seconds
        self._unread = b""
        self.is_open = True

    @property
    def in_waiting(self) -> int:
        self._unread += self._collect()
        return len(self._unread)

    def write(self, data: Any) -> int:
        if isinstance(data, str):
            raise TypeError(f"a serial port takes bytes, as in {data.encode()!r}")
        self._send(bytes(data))
        return len(data)

    def read(self, size: int = 1) -> bytes:
        self._listen_until(lambda: len(self._unread) >= size)
        return self._take(size)

    def read_until(self, expected: bytes = b"\n", size: int | None = None) -> bytes:
        """Reads through `expected`, or `size` bytes, or until the time-out.

        The method that this replaces counts the computer's time, which an emulator need not keep up with.
        """
        self._listen_until(lambda: expected in self._unread or len(self._unread) >= (size or float("inf")))
        line = b"".join(self._unread.partition(expected)[:2])
        return self._take(len(line[:size]))

    def readline(self, size: int | None = None) -> bytes:
        return self.read_until(size=size if size and size > 0 else None)

    def reset_input_buffer(self) -> None:
        self._take(self.in_waiting)

    def _listen_until(self, is_done: Callable[[], bool]) -> None:
        self._unread += self._collect()
        waited = 0.0
        while not is_done() and (self.timeout is None or waited < self.timeout):
            self._unread += self._listen()
            waited += self._step_seconds

    def _take(self, size: int) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def _reconfigure_port(self) -> None:
        """Does nothing, since the line follows the chip's own settings."""
