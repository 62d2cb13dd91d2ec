"""Gives a user's test a pyserial port on which to talk to a kit, and keeps a log of what passes."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, AnyStr, NamedTuple

from serial import SerialBase

from nnembed.core.errors import InputError, KitTimeoutError, NnembedError
from nnembed.core.wording import counted

_LOG_BYTES = 8192  # The log keeps so many of the latest bytes.
_SHOWN_BYTES = 500  # A time-out shows so many of the last bytes that were heard.
_QUIET_STEPS = 5  # A kit that has been silent for so many pauses has finished what it was saying.
_SEARCH_SHARE = 256  # A long text is searched again only once it has grown by one part in so many.


class SerialLine(NamedTuple):
    """The ways in which a console reaches one kit."""

    send: Callable[[bytes], object]
    collect: Callable[[], bytes]  # This returns what the kit has sent, at once.
    pause: Callable[[], None]  # This lets a moment of the kit's time pass.
    clock: Callable[[], float]  # This tells the kit's time.
    check: Callable[[], None] = lambda: None  # This raises if the kit has halted.
    is_quick: bool = True  # If not, `collect` takes a moment, so it is not called just to order the log.


class Console(SerialBase):
    """A pyserial port whose time-out is counted in the kit's time, and not in the computer's."""

    def __init__(self, line: SerialLine) -> None:
        super().__init__(timeout=2.0)
        self._line = line
        self._unread = bytearray()
        self._log: list[tuple[str, bytearray]] = []  # Each entry has a speaker, and what they said in a row.
        self._logged = self._dropped = 0  # The log has taken so many bytes, and lost so many from its start.
        self.is_open = True

    @property
    def in_waiting(self) -> int:
        """The number of bytes that the kit has sent and the test has not read. No time passes."""
        self._collect()
        return len(self._unread)

    def write(self, data: Any) -> int:
        """Sends bytes to the kit, and returns their number."""
        if isinstance(data, str):
            raise TypeError(f"a serial port takes bytes, as in {data.encode()!r}")
        if self._line.is_quick:
            self._collect()
        self._line.send(bytes(data))
        self._note("test", bytes(data))
        return len(data)

    def read(self, size: int = 1) -> bytes:
        """Lets the kit's time pass until `size` bytes have come, or until the time-out, and returns them."""
        self._listen_until(lambda: len(self._unread) >= size, self.timeout)
        return self._take(size)

    def read_until(self, expected: bytes = b"\n", size: int | None = None) -> bytes:
        """Reads through `expected`, or `size` bytes, or until the time-out.

        The method that this replaces counts the computer's time, which an emulator need not keep up with.
        """
        self._listen_until(
            lambda: expected in self._unread or len(self._unread) >= (size or math.inf), self.timeout
        )
        end = self._unread.find(expected)
        return self._take(
            min(len(self._unread) if end < 0 else end + len(expected), size or len(self._unread))
        )

    def readline(self, size: int | None = None) -> bytes:
        """Reads through the next newline, or `size` bytes, or until the time-out."""
        return self.read_until(size=size if size and size > 0 else None)

    def reset_input_buffer(self) -> None:
        """Drops what the kit has sent so far. It stays in the log."""
        self._take(self.in_waiting)

    def expect(self, pattern: AnyStr | re.Pattern[AnyStr], timeout: float | None) -> re.Match[AnyStr]:
        """Reads until the regular expression matches, and returns the match. What follows it stays unread.

        A match that reaches the last byte may yet grow, as a number does, so it waits until the kit has
        gone on or fallen silent. Raises KitTimeoutError if nothing has matched within `timeout` seconds.
        """
        __tracebackhide__ = True
        try:
            wanted = re.compile(pattern)
        except (re.error, TypeError) as error:
            raise InputError(f"{pattern!r} is not a regular expression: {error}.") from None
        is_text, searched, heard, quiet_steps = isinstance(wanted.pattern, str), 0, 0, 0

        def search() -> re.Match[Any] | None:
            text: Any = self._unread.decode(errors="surrogateescape") if is_text else bytes(self._unread)
            return wanted.search(text)

        def is_done() -> bool:
            nonlocal searched, heard, quiet_steps
            quiet_steps, heard = quiet_steps + 1 if len(self._unread) == heard else 0, len(self._unread)
            if heard - searched <= searched // _SEARCH_SHARE and quiet_steps != _QUIET_STEPS:
                return False
            searched, match = heard, search()
            has_ended = quiet_steps == _QUIET_STEPS or self._unread.endswith(b"\n")
            return bool(match and (has_ended or match.end() < len(match.string)))

        self._listen_until(is_done, timeout)
        if not (match := search()):
            last = bytes(self._unread[-_SHOWN_BYTES:])
            sent = f"{'…' if len(last) < len(self._unread) else ''}{last!r}" if last else "nothing"
            raise KitTimeoutError(
                f"nothing matched {wanted.pattern!r} within {timeout:g} s. The kit sent {sent}."
            )
        taken = match.string[: match.end()]
        self._take(len(taken.encode(errors="surrogateescape") if is_text else taken))
        return match

    def log(self) -> str:
        """Returns the last lines that have passed in both directions, whether or not they were read."""
        with suppress(NnembedError, OSError):  # The kit has halted, or has gone.
            self._collect()
        lines = [f"({self._dropped:,} earlier bytes are left out)"] if self._dropped else []
        for speaker, data in self._log:
            lines += (
                f"{speaker:4}> {repr(line)[2:-1]}" for line in re.findall(rb"[^\n]*\n|[^\n]+", bytes(data))
            )
        if self._unread:
            lines.append(f"(the test did not read the kit's last {counted(len(self._unread), 'byte')})")
        return "\n".join(lines)

    def _collect(self) -> None:
        if data := self._line.collect():
            self._unread += data
            self._note("kit", data)
        self._line.check()

    def _note(self, speaker: str, data: bytes) -> None:
        if not (self._log and self._log[-1][0] == speaker):
            self._log.append((speaker, bytearray()))
        self._log[-1][1].extend(data)
        self._logged += len(data)
        while (excess := self._logged - self._dropped - _LOG_BYTES) > 0:
            oldest = self._log[0][1]
            self._dropped += min(excess, len(oldest))
            del oldest[:excess]
            if not oldest:
                del self._log[0]

    def _listen_until(self, is_done: Callable[[], bool], timeout: float | None) -> None:
        self._collect()
        deadline = self._line.clock() + (math.inf if timeout is None else timeout)
        while not is_done() and self._line.clock() < deadline:
            self._line.pause()
            self._collect()

    def _take(self, size: int) -> bytes:
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def _reconfigure_port(self) -> None:
        """Does nothing, since the line follows the chip's own settings."""
