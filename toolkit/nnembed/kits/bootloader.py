"""As much of each dialect of STK500 as an Arduino's stock bootloaders understand."""

import time
from abc import ABC, abstractmethod
from functools import reduce
from operator import xor

from serial import SerialBase

from nnembed.errors import CheckError

_REPLY_SECONDS = 2.0


class BootloaderError(CheckError):
    """A reply was missing or wrong. After that, only a reset brings a bootloader back in step."""


class Stk500(ABC):
    writes_in_order = False  # pages must follow on from address 0, with no reset between
    checks_replies = False  # against damage on the line

    def __init__(self, port: SerialBase, patience: float) -> None:
        self._port, self._reply_seconds = port, _REPLY_SECONDS * patience

    @abstractmethod
    def greet(self, seconds: float) -> bool:
        """Speaks once, since a second greeting would overrun a bootloader that is still blinking its LED."""

    @abstractmethod
    def signature(self) -> bytes: ...

    @abstractmethod
    def read(self, address: int, count: int) -> bytes:
        """At most 256 bytes of flash."""

    @abstractmethod
    def write_page(self, address: int, page: bytes) -> None: ...

    @abstractmethod
    def leave(self) -> None:
        """Starts the application."""

    def _hears(self, wanted: bytes, seconds: float) -> bool:
        """What the application had sent before the reset may come first."""
        heard, deadline = b"", time.monotonic() + seconds
        while not heard.endswith(wanted) and time.monotonic() < deadline:
            heard = heard[-len(wanted) :] + self._port.read(1)
        return heard.endswith(wanted)

    def _receive(self, count: int) -> bytes:
        heard, deadline = b"", time.monotonic() + self._reply_seconds
        while len(heard) < count:
            if fresh := self._port.read(count - len(heard)):
                heard, deadline = heard + fresh, time.monotonic() + self._reply_seconds
            elif time.monotonic() > deadline:
                raise BootloaderError("the bootloader stopped answering")
        return heard


class Version1(Stk500):
    """Optiboot, and the ATmegaBOOT of older Nanos. A command ends in a space."""

    _IN_SYNC, _OK = b"\x14", b"\x10"

    def greet(self, seconds: float) -> bool:
        self._port.write(b"0 ")
        return self._hears(self._IN_SYNC + self._OK, seconds)

    def signature(self) -> bytes:
        return self._ask(b"u", 3)

    def read(self, address: int, count: int) -> bytes:
        self._seek(address)
        return self._ask(b"t" + count.to_bytes(2) + b"F", count)

    def write_page(self, address: int, page: bytes) -> None:
        self._seek(address)
        self._ask(b"d" + len(page).to_bytes(2) + b"F" + page)

    def leave(self) -> None:
        self._ask(b"Q")

    def _seek(self, address: int) -> None:
        self._ask(b"U" + (address // 2).to_bytes(2, "little"))

    def _ask(self, command: bytes, count: int = 0) -> bytes:
        self._port.write(command + b" ")
        reply = self._receive(count + 2)
        if (reply[:1], reply[-1:]) != (self._IN_SYNC, self._OK):
            raise BootloaderError("the bootloader's reply was damaged")
        return reply[1:-1]


class Version2(Stk500):
    """The Mega's. It erases the next page at each write, whatever the address."""

    writes_in_order = True
    checks_replies = True

    _SIGN_ON, _LOAD_ADDRESS, _LEAVE, _CHIP_ERASE = 0x01, 0x06, 0x11, 0x12
    _PROGRAM_FLASH, _READ_FLASH, _READ_SIGNATURE = 0x13, 0x14, 0x1B
    _SEQUENCE = 1  # which early versions accept at any time

    _address = -1  # the bootloader's own, which it advances

    def greet(self, seconds: float) -> bool:
        self._port.write(self._frame(bytes([self._SIGN_ON])))
        return self._hears(self._frame(bytes([self._SIGN_ON, 0, 8]) + b"AVRISP_2"), seconds)

    def signature(self) -> bytes:
        return b"".join(self._ask(bytes([self._READ_SIGNATURE, 4, 0x30, 0, at, 0]), 2)[:1] for at in range(3))

    def read(self, address: int, count: int) -> bytes:
        self._seek(address, count)
        return self._ask(bytes([self._READ_FLASH, *count.to_bytes(2), 0x20]), count + 1)[:-1]

    def write_page(self, address: int, page: bytes) -> None:
        if address == 0:
            # This erases nothing, and later versions answer that it failed. It only rewinds the erasing.
            self._port.write(self._frame(bytes([self._CHIP_ERASE])))
            self._receive(8)
        self._seek(address, len(page))
        self._ask(bytes([self._PROGRAM_FLASH, *len(page).to_bytes(2)]).ljust(10, b"\0") + page)

    def leave(self) -> None:
        self._ask(bytes([self._LEAVE, 1, 1]))

    def _seek(self, address: int, count: int) -> None:
        if address != self._address:
            self._ask(bytes([self._LOAD_ADDRESS]) + (address // 2).to_bytes(4))
        self._address = address + count

    def _ask(self, command: bytes, count: int = 0) -> bytes:
        self._port.write(self._frame(command))
        reply = self._receive(count + 8)
        if reply != self._frame(command[:1] + b"\0" + reply[7:-1]):
            raise BootloaderError("the bootloader's reply was damaged")
        return reply[7:-1]

    def _frame(self, body: bytes) -> bytes:
        frame = bytes([0x1B, self._SEQUENCE, *len(body).to_bytes(2), 0x0E]) + body
        return frame + bytes([reduce(xor, frame)])


DIALECTS: dict[str, type[Stk500]] = {"stk500v1": Version1, "stk500v2": Version2}
