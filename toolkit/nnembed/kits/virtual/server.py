"""Serves a serial port on a loopback socket, for one client at a time.

A client that opens with a Telnet command speaks RFC 2217, and sets the baud rate and DTR. Any other, such as
avrdude's `net:`, gets raw bytes at the chip's own rate. Connecting raises DTR, as opening a port does.
"""

import selectors
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from serial.rfc2217 import IAC, SE, PortManager

from nnembed.kits.link.network_port import SIGNATURE

HOST = "127.0.0.1"
ANY_BAUD = 0

# Neither needs a file descriptor of its own, of which macOS allows 256, and neither is shared after a fork.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class _Settings:
    """Stands in for as much of a pyserial port as PortManager touches."""

    baudrate, bytesize, parity, stopbits = ANY_BAUD, 8, "N", 1
    cts = dsr = cd = dtr = rts = True
    ri = xonxoff = rtscts = break_condition = False

    def __init__(self, set_line: Callable[[int, bool], None]) -> None:
        self.set_line = set_line

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("baudrate", "dtr"):
            self.set_line(self.baudrate, self.dtr)

    def reset_input_buffer(self) -> None:
        """Does nothing, since bytes are passed on as they come."""

    reset_output_buffer = reset_input_buffer


class SerialServer:
    """Listens on a free loopback `port`, and passes bytes to and from one client.

    `set_line` is given the baud rate and DTR as they change. An RFC 2217 client is sent the `signature`. Any
    thread may call `wake`, but only one may use the rest.
    """

    def __init__(self, set_line: Callable[[int, bool], None], signature: str = "") -> None:
        self.port = 0
        self._set_line, self._signature = set_line, signature
        self._selector = _Selector()
        self._listener_lock = threading.RLock()
        self._listener: socket.socket | None = None
        self._client: socket.socket | None = None
        self._telnet: PortManager | None = None
        self._has_spoken = False
        self.listen()

    @property
    def connected(self) -> bool:
        """Whether a client has the port open."""
        return self._client is not None

    def listen(self) -> None:
        """Starts to accept a client, on the same port as before if there was one."""
        self._listener = socket.create_server((HOST, self.port))
        self.port = self._listener.getsockname()[1]
        self._selector.register(self._listener, selectors.EVENT_READ)

    def vanish(self) -> None:
        """Drops the client, and refuses others until `listen`."""
        with self._listener_lock:
            if self._listener:
                self._selector.unregister(self._listener)
                self._listener.close()
                self._listener = None
        self._hang_up()

    def disown(self) -> None:
        """Closes a forked child's copies of the sockets, which would otherwise outlast the parent's."""
        for copy in filter(None, (self._listener, self._client)):
            copy.close()

    def wake(self) -> None:
        """Ends a wait in `receive`, by calling as a client."""
        with self._listener_lock, suppress(OSError), socket.socket() as caller:
            if self._listener:
                caller.settimeout(0.1)
                caller.connect((HOST, self.port))

    def receive(self, timeout: float) -> bytes:
        """Returns the client's next bytes, or none if the time runs out or a client comes or goes."""
        ready = {key.fileobj for key, _ in self._selector.select(timeout)}
        # The client comes first, since it may be leaving to make way for the next.
        if self._client and self._client in ready:
            return self._read(self._client)
        if self._listener and self._listener in ready:
            with suppress(ConnectionError):
                self._admit(self._listener.accept()[0])
        return b""

    def send(self, data: bytes) -> None:
        """Sends the kit's bytes to the client, escaped if the client speaks RFC 2217."""
        self.write(data.replace(IAC, IAC + IAC) if self._telnet else data)

    def write(self, data: bytes) -> None:
        """Sends bytes to the client with no Telnet escapes, as PortManager needs.

        As on a real port, what a client leaves unread is lost in the end.
        """
        if self._client and data:
            with suppress(OSError):
                self._client.send(data)

    def _admit(self, client: socket.socket) -> None:
        if self._client:
            client.close()
            return
        client.setblocking(False)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._selector.register(client, selectors.EVENT_READ)
        self._client, self._telnet, self._has_spoken = client, None, False
        self._set_line(ANY_BAUD, True)

    def _read(self, client: socket.socket) -> bytes:
        # PortManager raises the last three of these when it meets bad Telnet.
        with suppress(OSError, KeyError, TypeError, struct.error):
            if data := client.recv(4096):
                if not self._has_spoken and data.startswith(IAC):
                    self._telnet = PortManager(_Settings(self._set_line), self)  # type: ignore[arg-type]
                    self.write(SIGNATURE + self._signature.encode() + IAC + SE)
                self._has_spoken = True
                return b"".join(self._telnet.filter(data)) if self._telnet else data
        self._hang_up()
        return b""

    def _hang_up(self) -> None:
        if self._client:
            self._selector.unregister(self._client)
            self._client.close()
            self._client = None
            self._set_line(ANY_BAUD, False)
