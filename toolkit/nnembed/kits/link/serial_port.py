"""Opens a device, a pyserial URL, or the port of a serial number or a kit's name, for this program alone."""

import re
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import serial
from serial import rfc2217
from serial.urlhandler import protocol_socket

from nnembed.core.errors import InputError
from nnembed.kits.link.port_errors import DRIVER_ERRORS, BusyPortError, MissingPortError, port_error

POLL_SECONDS = 0.02  # every port's read timeout
BUSY_SECONDS = 3.0  # long enough for ModemManager, or the last run, to let go
WINDOWS_PORT = re.compile(r"(?:\\\\\.\\)?(COM\d+)", re.IGNORECASE)
_WRITE_SECONDS = 2.0
_OPENING_ERRORS: tuple[type[Exception], ...] = (*DRIVER_ERRORS, ValueError)
_NO_SUCH_KIT = (
    "and no kit is known here by that serial number or name. `nnembed kits` lists ports and serial numbers, "
    "and `nnembed kits name --all` reads the names."
)


class _Device(serial.Serial):
    """Windows never shares a port. Elsewhere pyserial's lock binds only those programs that ask for it."""

    if sys.platform != "win32":

        def open(self) -> None:
            import termios

            super().open()
            self._set_sharing(termios.TIOCEXCL)

        def close(self) -> None:
            import termios

            if self.is_open:
                self._set_sharing(termios.TIOCNXCL)
            super().close()

        def _set_sharing(self, request: int) -> None:
            import fcntl

            with suppress(OSError):  # the kit has been pulled out
                fcntl.ioctl(self.fileno(), request)


class _Socket(protocol_socket.Serial):
    def open(self) -> None:
        super().open()
        with socket.socket(fileno=socket.dup(self.fileno())) as twin:
            twin.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a short request would wait

    def close(self) -> None:
        _close_without_pause(self, super().close)


class _Telnet(rfc2217.Serial):
    """Does not wait 50 ms for the echo of each control, as pyserial would: TCP keeps them in order anyway."""

    def rfc2217_set_control(self, value: bytes) -> None:
        self.rfc2217_send_subnegotiation(rfc2217.SET_CONTROL, value)

    def rfc2217_send_purge(self, value: bytes) -> None:
        self.rfc2217_send_subnegotiation(rfc2217.PURGE_DATA, value)

    def telnet_send_option(self, action: bytes, option: bytes) -> None:
        with suppress(OSError):  # in answering a server that has hung up; the next read says so
            super().telnet_send_option(action, option)

    def close(self) -> None:
        _close_without_pause(self, super().close)


def _close_without_pause(port: serial.SerialBase, close: Callable[[], None]) -> None:
    """pyserial closes a network port at once, and then sleeps for 0.3 s, which nobody need wait for."""
    if port.is_open:
        closing = threading.Thread(target=close, daemon=True)
        closing.start()
        while port.is_open and closing.is_alive():
            closing.join(0.001)


_KINDS: dict[str, Any] = {"": _Device, "socket": _Socket, "rfc2217": _Telnet}


def open_port(url: str, baud: int) -> serial.SerialBase:
    """An open port with DTR asserted, which a Pico waits for and which resets an Arduino."""
    if is_plain_word(url):
        from nnembed.kits.discovery.devices import look_up  # late, since it opens ports itself

        check_url(url)
        url = kit.port if (kit := look_up(url)) else url
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        port = _closed_port(url)
        port.baudrate, port.timeout, port.exclusive, port.dtr = baud, POLL_SECONDS, True, True
        if not isinstance(port, rfc2217.Serial):
            port.write_timeout = _WRITE_SECONDS
        try:
            port.open()
        except _OPENING_ERRORS as error:
            failure = port_error(url, error)
            if isinstance(failure, MissingPortError) and is_plain_word(url):
                raise MissingPortError(f"there is no port {url}, {_NO_SUCH_KIT}") from None
            if not isinstance(failure, BusyPortError) or time.monotonic() > deadline:
                raise failure from None
            time.sleep(0.2)
        else:
            return port


def is_plain_word(port: str) -> bool:
    """Whether it may be a serial number or a kit's name."""
    return not ("://" in port or WINDOWS_PORT.fullmatch(port) or port.startswith(("/", "\\")))


def check_url(url: str) -> None:
    """Refuses a port that could never be opened, without opening it."""
    _closed_port(url)


def _closed_port(url: str) -> serial.Serial:
    try:
        parts = urlsplit(url if "://" in url else "")
        if not url or not url.isprintable():
            raise ValueError("it is empty or holds a control character")
        if parts.scheme in ("socket", "rfc2217") and not (parts.hostname and parts.port):
            raise ValueError("it lacks a host or a port number")
        if parts.scheme not in _KINDS:
            return serial.serial_for_url(url, do_not_open=True)
    except (ValueError, serial.SerialException) as error:
        raise InputError(
            f"{url!r} is not a port: {error}. Give a device, such as COM3 or /dev/ttyUSB0, "
            "or a pyserial URL, such as rfc2217://bench:4000."
        ) from None
    port: serial.Serial = _KINDS[parts.scheme]()
    port.port = url
    return port
