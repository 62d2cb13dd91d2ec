"""A serial port behind socket:// or rfc2217://.

pyserial's own clients sleep for 0.7 s in opening and closing one, which is longer than flashing a kit takes.
"""

import re
import socket
import time
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

from serial import rfc2217 as telnet

SIGNATURE = telnet.IAC + telnet.SB + telnet.COM_PORT_OPTION + b"\x64"  # then text, then IAC SE
VIRTUAL = "nnembed virtual "  # then the name of a chip

_SERVER_SECONDS = 5.0  # to connect, to take a write, or to confirm its settings
_OURS = (telnet.BINARY, telnet.SGA, telnet.COM_PORT_OPTION)
_REFUSALS = {telnet.DO: telnet.WONT, telnet.WILL: telnet.DONT}
# These ask for 8 data bits, no parity, 1 stop bit and no flow control.
_LINE_SETTINGS = (b"\2\x08", b"\3\1", b"\4\1", b"\5\1")
_CONTROL_LINES = {
    "dtr": (telnet.SET_CONTROL_DTR_OFF, telnet.SET_CONTROL_DTR_ON),
    "rts": (telnet.SET_CONTROL_RTS_OFF, telnet.SET_CONTROL_RTS_ON),
}
# Data, or one whole command: a doubled byte, a negotiation, a setting, or any other.
_TOKEN = re.compile(rb"[^\xff]+|\xff(?:[\xfb-\xfe].|\xfa(?:[^\xff]|\xff\xff)*+\xff\xf0|[^\xfa-\xfe])", re.S)


class NetworkPort(AbstractContextManager["NetworkPort"]):
    """As much of a pyserial port as nnembed uses. It opens with 8N1, and with DTR and RTS on."""

    def __init__(self, url: str, baud: int, timeout: float) -> None:
        parts = urlsplit(url)
        self.port, self.timeout, self._is_telnet = url, timeout, parts.scheme == "rfc2217"
        self.signature = ""  # what the server says that it is, if it has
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
        deadline = time.monotonic() + self.timeout
        while len(self._unread) < size and self._receive(deadline):
            pass
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def write(self, data: bytes) -> None:
        self._send(data.replace(telnet.IAC, 2 * telnet.IAC) if self._is_telnet else data)

    def close(self) -> None:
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
        if self._is_telnet:
            self._send(b"\xff\xfa\x2c%s\xff\xf0" % setting.replace(telnet.IAC, 2 * telnet.IAC))

    def _receive(self, deadline: float) -> bool:
        """False if the time is up."""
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
    """The name of its chip, if the port is a virtual kit's. It has no USB id to go by."""
    signature = port.signature if isinstance(port, NetworkPort) else ""
    return signature.removeprefix(VIRTUAL) if signature.startswith(VIRTUAL) else ""
