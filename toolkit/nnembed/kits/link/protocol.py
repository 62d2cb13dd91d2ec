"""Speaks the host's end of the protocol (docs/protocol.md): checked requests, repeated until answered."""

import re
import time
from binascii import crc_hqx
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from nnembed.core.chip import all_chips
from nnembed.core.errors import CheckError
from nnembed.core.problem import Bits
from nnembed.kits.link.identity import parse_identity
from nnembed.kits.link.serial_port import BAUD, POLL_SECONDS, SerialPort, open_port

# One reply may take this long. A board that has just been reset is silent for up to 2 s.
TIMEOUT_SECONDS = 6.0

_LEAST_RETRY_SECONDS = 0.1  # This is several times the 16 ms for which a serial chip may hold bytes back.
_FRAMING = len("#SS*CCCC\n")
_LONGEST_REPLY = 1 << 16
_OWN = "To check a sketch of your own, use verify --sim --firmware FILE."


class LinkError(CheckError):
    """The kit gave no usable reply."""


class RefusedError(LinkError):
    """The kit answered that it does not know the command, or that the arguments are wrong."""


class Link:
    """A conversation with one kit over an open port. It begins with the handshake, which sets `identity`."""

    def __init__(self, port: SerialPort, timeout: float = TIMEOUT_SECONDS) -> None:
        if port.timeout != POLL_SECONDS:  # Over a network, setting the timeout renegotiates the whole port.
            port.timeout = POLL_SECONDS
        self.port, self.timeout = port, timeout
        self.repeats = 0  # This counts the requests that were sent again since the handshake.
        self.retry_seconds = _LEAST_RETRY_SECONDS  # A request is sent again after a silence of this length.
        self._sequence = 0
        self._backlog = 0  # This many characters may yet come, in answer to repeats of the last request.
        self._holds = 32  # Any kit can take a request of this length, and the handshake gives its own limit.
        self.identity = parse_identity(self.request("I"))
        self._holds, self.repeats = self.identity.holds, 0

    @property
    def url(self) -> str:
        """The device name or URL of the port."""
        return str(self.port.port)

    @property
    def max_payload(self) -> int:
        """The most bytes of arguments that one request may carry."""
        return (self._holds - len(":SSL*CCCC\n")) // 2

    def request(self, letter: str, payload: bytes = b"", digits: int | None = None) -> str:
        """Sends a command until a sound reply comes, and returns the reply's body.

        `digits` is the body's length in hexadecimal digits, if that is known, which is then checked and
        speeds up reading. Raises RefusedError if the kit refuses the command, and LinkError if no usable
        reply comes.
        """
        if len(payload) > self.max_payload:
            raise LinkError(f"the kit holds {self._holds} characters, too few for command {letter}.")
        self._sequence = (self._sequence + 1) % 256
        text = f"{self._sequence:02X}{letter}{payload.hex().upper()}".encode()
        try:
            body = self._exchange(text, digits or 0)
        except OSError as error:  # The exceptions of pyserial are among these.
            raise LinkError(
                f"the connection to the kit was lost ({error}). Check its cable, and that no other program "
                "is using it."
            ) from None
        if body == "!":
            raise RefusedError(f"the kit's firmware refused command {letter}. Flash the kit again.")
        if digits is not None and not re.fullmatch(f"[0-9A-F]{{{digits}}}", body):
            raise LinkError(f"the kit answered command {letter} with {len(body)} digits, not {digits}.")
        return body

    def request_bits(self, letter: str, payload: bytes, count: int) -> Bits:
        """Sends a command whose reply is a run of `count` bits, and returns them as an array of booleans."""
        body = self.request(letter, payload, digits=-(-count // 4))
        packed = np.frombuffer(bytes.fromhex(body + "0" * (len(body) % 2)), np.uint8)
        return np.unpackbits(packed, count=count).astype(np.bool_)

    def request_record(self, letter: str, payload: bytes, layout: np.dtype[np.void]) -> np.void:
        """Sends a command whose reply has the fields of this layout, and returns them."""
        body = self.request(letter, payload, digits=2 * layout.itemsize)
        record: np.void = np.frombuffer(bytes.fromhex(body), layout)[0]
        return record

    def _exchange(self, text: bytes, digits: int) -> str:
        """Sends the very same frame each time, so that a late reply to an early try is as good as any."""
        check = crc_hqx(text, 0xFFFF)
        frame = b":%s*%04X\n" % (text, check)
        started = last_active = last_progress = time.monotonic()
        heard, damaged, repeats = b"", False, self.repeats
        self.port.write(frame)
        while time.monotonic() - last_progress < self.timeout:
            partial = heard[heard.rfind(b"\n") + 1 :]
            if fresh := self.port.read(max(1, digits + _FRAMING - len(partial))):
                last_active, heard = time.monotonic(), heard[-_LONGEST_REPLY:] + fresh
                # A slow kit is still at work, while a port that babbles soon says more than was asked for.
                if len(heard) < digits + self._backlog:
                    last_progress = last_active
                # Junk may come before a reply, and may itself look like the start of one.
                for line in re.findall(rb"(?=#(%s[^\r\n]*)[\r\n])" % text[:2], partial + fresh):
                    if line.isascii() and line[-5:] == b"*%04X" % crc_hqx(line[:-5], check):
                        if self.repeats == repeats:  # After a repeat, nobody knows which try this answers.
                            self._set_retry_seconds(2 * (last_active - started))
                        self._backlog = (self.repeats - repeats) * (len(line) + 3)
                        return str(line[2:-5], "ascii")
                    damaged = True
            # Waiting for silence keeps a second request out of the buffer of a kit that is still answering.
            elif damaged or time.monotonic() - last_active > self.retry_seconds:
                if not damaged:
                    self._set_retry_seconds(1.5 * self.retry_seconds)
                # A bootloader may be listening in the kit's place. A kit drops whatever precedes a request.
                wake = b"".join(dict.fromkeys(chip.leave_bootloader for chip in all_chips()))
                self.port.write(wake + frame if len(wake + frame) <= self._holds else frame)
                last_active, damaged = time.monotonic(), False
                self.repeats += 1
        raise LinkError(self._failure(text, heard.strip()))

    def _set_retry_seconds(self, seconds: float) -> None:
        self.retry_seconds = max(_LEAST_RETRY_SECONDS, min(seconds, self.timeout / 3))

    def _failure(self, text: bytes, heard: bytes) -> str:
        waited = f"in {self.timeout:g} s"
        if text[2:3] != b"I":
            cause = "every reply was damaged" if b"#" + text[:2] in heard else "the kit stopped answering"
            return f"{cause}: nothing usable came {waited}. Check its cable and its power."
        if heard:
            return (
                f"no nnembed kit answered {waited}; the port sent {heard[-40:]!r}. "
                f"Flash it, or check --port. {_OWN}"
            )
        return f"no answer {waited}. Check the port and the cable, and flash the kit if it is new. {_OWN}"


@contextmanager
def open_link(url: str, timeout: float = TIMEOUT_SECONDS) -> Iterator[Link]:
    """Opens a device name or a pyserial URL, shakes hands, and yields the link until the block ends."""
    with open_port(url, BAUD) as port:
        yield Link(port, timeout)
