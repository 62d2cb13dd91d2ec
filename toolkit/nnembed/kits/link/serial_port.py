"""Opens a device, a pyserial URL, or the port of a serial number or a kit's name, for this program alone."""

import re
import sys
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import serial

from nnembed.core.errors import InputError
from nnembed.kits.link.network_port import NetworkPort
from nnembed.kits.link.port_errors import DRIVER_ERRORS, BusyPortError, MissingPortError, port_error

if sys.platform != "win32":
    import fcntl
    import termios

BAUD = 115200
POLL_SECONDS = 0.02  # Every port has this read timeout.
BUSY_SECONDS = 3.0  # This is long enough for ModemManager, or the last run, to let go of a port.
WINDOWS_PORT = re.compile(r"(?:\\\\\.\\)?(COM\d+)", re.IGNORECASE)
_WRITE_SECONDS = 2.0  # The longest request takes a tenth of this.
_NETWORK_SCHEMES = ("socket", "rfc2217")
_OPENING_ERRORS: tuple[type[Exception], ...] = (*DRIVER_ERRORS, ValueError)
_NO_SUCH_KIT = (
    "and no kit is known here by that serial number or name. `nnembed kits` lists ports and serial numbers, "
    "and `nnembed kits name --all` reads the names."
)


class _Device(serial.Serial):
    """A local port that no other program can open meanwhile.

    Windows never shares a port. Elsewhere pyserial's lock binds only those programs that ask for it.
    """

    if sys.platform != "win32":

        def open(self) -> None:
            super().open()
            self._set_sharing(termios.TIOCEXCL)

        def close(self) -> None:
            if self.is_open:
                self._set_sharing(termios.TIOCNXCL)
            super().close()

        def _set_sharing(self, request: int) -> None:
            with suppress(OSError):  # The kit has been pulled out.
                fcntl.ioctl(self.fileno(), request)


SerialPort = serial.SerialBase | NetworkPort


def open_port(url: str, baud: int) -> SerialPort:
    """Opens a port with DTR on, which resets some boards and which others wait for.

    A busy port is waited for briefly. Raises InputError if `url` cannot be a port, and PortError if the port
    will not open.
    """
    check_url(url)
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            return _open(url, baud)
        except _OPENING_ERRORS as error:
            failure = port_error(url, error)
            if isinstance(failure, MissingPortError) and is_plain_word(url):
                raise MissingPortError(f"there is no port {url}, {_NO_SUCH_KIT}") from None
            if not isinstance(failure, BusyPortError) or time.monotonic() > deadline:
                raise failure from None
            time.sleep(0.2)


def set_baud(port: SerialPort, baud: int) -> None:
    """Changes a port's speed, unless it has that speed already: over a network, setting it takes a while."""
    if port.baudrate != baud:
        port.baudrate = baud


def wait_for(port: SerialPort, wanted: bytes, seconds: float, prompt: bytes = b"") -> bool:
    """Reads up to the end of `wanted`, and tells whether it came in time. What precedes it is dropped.

    Any `prompt` is sent each time that the port is silent.
    """
    heard, deadline = b"", time.monotonic() + seconds
    while not heard.endswith(wanted) and time.monotonic() < deadline:
        if not (fresh := port.read(1)) and prompt:
            port.write(prompt)
        heard = heard[-len(wanted) :] + fresh
    return heard.endswith(wanted)


def is_plain_word(port: str) -> bool:
    """Tells whether a text is no URL, absolute path or COM port, and so may be a serial number or a name."""
    return not ("://" in port or WINDOWS_PORT.fullmatch(port) or port.startswith(("/", "\\")))


def check_url(url: str) -> None:
    """Raises InputError if this text could never be opened as a port. It opens nothing."""
    try:
        parts = urlsplit(url if "://" in url else "")
        if not url or not url.isprintable():
            raise ValueError("it is empty or holds a control character")
        if parts.scheme in _NETWORK_SCHEMES and not (parts.hostname and parts.port):
            raise ValueError("it lacks a host or a port number")
        if parts.scheme not in ("", *_NETWORK_SCHEMES):
            serial.serial_for_url(url, do_not_open=True)
    except (ValueError, serial.SerialException) as error:
        raise InputError(
            f"{url!r} is not a port: {error}. Give a device, such as COM3 or /dev/ttyUSB0, "
            "or a pyserial URL, such as rfc2217://bench:4000."
        ) from None


def _open(url: str, baud: int) -> SerialPort:
    scheme = urlsplit(url).scheme if "://" in url else ""
    if scheme in _NETWORK_SCHEMES:
        return NetworkPort(url, baud, POLL_SECONDS)
    settings: dict[str, Any] = {"timeout": POLL_SECONDS, "write_timeout": _WRITE_SECONDS, "exclusive": True}
    return serial.serial_for_url(url, baud, **settings) if scheme else _Device(url, baud, **settings)
