"""Reaches a serial port behind a socket:// or rfc2217:// URL.

pyserial's own clients sleep for 0.7 s in opening and closing one, which is longer than flashing a kit takes.
"""

import re
import socket
import time
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

from serial import rfc2217 as telnet

# The server's text follows this, up to IAC SE.
SIGNATURE = telnet.IAC + telnet.SB + telnet.COM_PORT_OPTION + b"\x64"
VIRTUAL = "nnembed virtual "  # The name of a chip follows this in a virtual kit's signature.

_SERVER_SECONDS = 5.0  # A server has this long to connect, to take a write, or to confirm its settings.
_OURS = (telnet.BINARY, telnet.SGA, telnet.COM_PORT_OPTION)
_REFUSALS = {telnet.DO: telnet.WONT, telnet.WILL: telnet.DONT}
# These ask for 8 data bits, no parity, 1 stop bit and no flow control.
_LINE_SETTINGS = (b"\2\x08", b"\3\1", b"\4\1", b"\5\1")
_CONTROL_LINES = {
    "dtr": (telnet.SET_CONTROL_DTR_OFF, telnet.SET_CONTROL_DTR_ON),
    "rts": (telnet.SET_CONTROL_RTS_OFF, telnet.SET_CONTROL_RTS_ON),
}
# A token is data, or one whole command: a doubled byte, a negotiation, a setting, or any other.
_TOKEN = re.compile(rb"[^\xff]+|\xff(?:[\xfb-\xfe].|\xfa(?:[^\xff]|\xff\xff)*+\xff\xf0|[^\xfa-\xfe])", re.S)


class NetworkPort(AbstractContextManager["NetworkPort"]):
    """A serial port on a network, with as much of pyserial's interface as nnembed uses.

    It opens with 8N1, and with DTR and RTS on. Setting `baudrate`, `dtr` or `rts` tells the server.
    """

    def __init__(self, url: str, baud: int, timeout: float) -> None:
        parts = urlsplit(url)
        self.port, self.timeout, self._is_telnet = url, timeout, parts.scheme == "rfc2217"
        self.signature = ""  # A server may say here what it is.
        self._unread, self._unparsed, self._is_confirmed = b"", b"", not self._is_telnet
        self._address = parts.hostname, parts.port or 0
        self._connect()
        try:
            if self._is_telnet:
                for option in _OURS:
                    self._send(telnet.IAC + telnet.WILL + option + telnet.IAC + telnet.DO + option)
            for setting in _LINE_SETTINGS:
                self._set(setting)
            self.baudrate, self.dtr, self.rts = baud, True, True
            deadline = time.monotonic() + _SERVER_SECONDS
            while not self._is_confirmed:
                if not self._receive(deadline):
                    raise TimeoutError("the server does not speak RFC 2217")
        except BaseException:
            self.close()
            raise

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "baudrate":
            self._set(telnet.SET_BAUDRATE + self.baudrate.to_bytes(4))
        elif name == "dtr" and not self._is_telnet:
            # A plain socket carries no DTR, but its server raises that line for each new client.
            if not value:
                self.close()
            elif self._socket.fileno() < 0:
                self._connect()
        elif name in _CONTROL_LINES:
            self._set(telnet.SET_CONTROL + _CONTROL_LINES[name][bool(value)])

    def read(self, size: int) -> bytes:
        """Returns `size` bytes, or as many as have come when the port's `timeout` is over."""
        deadline = time.monotonic() + self.timeout
        while len(self._unread) < size and self._receive(deadline):
            pass
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def write(self, data: bytes) -> None:
        """Sends bytes to the serial line at the far end."""
        self._send(data.replace(telnet.IAC, 2 * telnet.IAC) if self._is_telnet else data)

    def close(self) -> None:
        """Closes the connection."""
        self._socket.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> None:
        self._socket = socket.create_connection(self._address, _SERVER_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _send(self, data: bytes) -> None:
        self._socket.settimeout(_SERVER_SECONDS)
        self._socket.sendall(data)

    def _set(self, setting: bytes) -> None:
        """Sends one of RFC 2217's settings. A plain socket has none, so there it does nothing."""
        if self._is_telnet:
            self._send(b"\xff\xfa\x2c%s\xff\xf0" % setting.replace(telnet.IAC, 2 * telnet.IAC))

    def _receive(self, deadline: float) -> bool:
        """Takes in whatever the server sends next. Returns False if the deadline comes first."""
        if (seconds := deadline - time.monotonic()) <= 0:
            return False
        self._socket.settimeout(seconds)
        try:
            fresh = self._socket.recv(1 << 16)
        except TimeoutError:
            return False
        if not fresh:
            raise ConnectionResetError("the server has hung up")
        self._unread += self._without_commands(fresh) if self._is_telnet else fresh
        return True

    def _without_commands(self, fresh: bytes) -> bytes:
        """Acts on the Telnet commands among fresh bytes, and returns the data between them."""
        stream, data, at = self._unparsed + fresh, [], 0
        while match := _TOKEN.match(stream, at):
            token, at = match[0], match.end()
            if token[:1] != telnet.IAC or token == 2 * telnet.IAC:
                data.append(token.removeprefix(telnet.IAC))
            elif token[1:2] in _REFUSALS and token[2:] not in _OURS:
                self._send(telnet.IAC + _REFUSALS[token[1:2]] + token[2:])
            elif token[1:4] == telnet.SB + telnet.COM_PORT_OPTION + telnet.SERVER_SET_BAUDRATE:
                self._is_confirmed = True
            elif token.startswith(SIGNATURE):
                self.signature = token[len(SIGNATURE) : -2].decode(errors="replace")
        self._unparsed = stream[at:]
        return b"".join(data)


def virtual_chip(port: object) -> str:
    """Returns the name of a virtual kit's chip, which has no USB id to go by, or "" for any other port."""
    signature = port.signature if isinstance(port, NetworkPort) else ""
    return signature.removeprefix(VIRTUAL) if signature.startswith(VIRTUAL) else ""
