"""Speaks as much of each dialect of STK500 as Arduinos' bootloaders understand."""

import time
from abc import ABC, abstractmethod
from functools import reduce
from operator import xor

from nnembed.core.errors import CheckError
from nnembed.kits.link.serial_port import SerialPort, wait_for
from nnembed.targets.avr.parts import PARTS, Part
from nnembed.targets.avr.urboot import unusable_build

SEGMENT_BYTES = 128 * 1024  # An address of STK500v1 reaches this far.

_REPLY_SECONDS = 2.0  # A page takes a tenth of this, even at 19200 baud.


class BootloaderError(CheckError):
    """A reply was missing or wrong. After that, only a reset brings a bootloader back in step."""


class Stk500(ABC):
    """A conversation with one bootloader. A missing or damaged reply raises BootloaderError."""

    writes_in_order = False  # If so, pages must follow on from address 0, with no reset between.
    checks_replies = False  # If so, a checksum shows damage on the line.
    flash_bytes = 0  # This is the size of the chip's flash, once that is known.

    def __init__(self, port: SerialPort, slowdown: float) -> None:
        self._port, self._slowdown, self._reply_seconds = port, slowdown, _REPLY_SECONDS * slowdown

    @abstractmethod
    def greet(self, seconds: float) -> bool:
        """Tells whether the bootloader answers within `seconds`.

        One that still blinks may be greeted only once.
        """

    @abstractmethod
    def signature(self) -> bytes:
        """Returns the three bytes by which the chip says which model it is."""

    @abstractmethod
    def read(self, address: int, count: int) -> bytes:
        """Reads `count` bytes of flash, which may be at most 256."""

    @abstractmethod
    def write_page(self, address: int, page: bytes) -> None:
        """Erases and writes one page of flash."""

    @abstractmethod
    def leave(self) -> None:
        """Starts the application."""

    def erases_ahead(self, page: bytes) -> bool:
        """Tells whether writing this page erases the next one too."""
        return False

    def _receive(self, count: int) -> bytes:
        heard, deadline = b"", time.monotonic() + self._reply_seconds
        while len(heard) < count:
            if fresh := self._port.read(count - len(heard)):
                heard, deadline = heard + fresh, time.monotonic() + self._reply_seconds
            elif time.monotonic() > deadline:
                raise BootloaderError("the bootloader stopped answering")
        return heard


class Version1(Stk500):
    """Speaks STK500v1, as Optiboot and the ATmegaBOOT of older Nanos do. A command ends in a space."""

    _in_sync, _ok = b"\x14", b"\x10"  # Each reply starts and ends with these bytes.
    _LOAD_SEGMENT = b"V\x4d"  # This is the chip's own "load extended address", which early versions ignore.

    def greet(self, seconds: float) -> bool:
        self._port.write(b"0 ")
        return wait_for(self._port, self._in_sync + self._ok, seconds)

    def signature(self) -> bytes:
        return self._ask(b"u", 3)

    def read(self, address: int, count: int) -> bytes:
        return self._ask_at(address, b"t" + count.to_bytes(2) + b"F", count)

    def write_page(self, address: int, page: bytes) -> None:
        self._ask_at(address, b"d" + len(page).to_bytes(2) + b"F" + page)

    def leave(self) -> None:
        self._ask(b"Q")

    def _ask_at(self, address: int, command: bytes, count: int = 0) -> bytes:
        """Sends an address and a command at once.

        The first reply is so short that no byte is missed meanwhile.
        """
        segment, offset = divmod(address, SEGMENT_BYTES)
        # The segment is set each time, since a read can carry Optiboot on into the next one.
        if self.flash_bytes > SEGMENT_BYTES:
            self._ask(self._LOAD_SEGMENT + bytes([0, segment, 0]), 1)
        self._port.write(b"U" + (offset // 2).to_bytes(2, "little") + b" " + command + b" ")
        self._reply(0)
        return self._reply(count)

    def _ask(self, command: bytes, count: int = 0) -> bytes:
        self._port.write(command + b" ")
        return self._reply(count)

    def _reply(self, count: int) -> bytes:
        reply = self._receive(count + 2)
        if (reply[:1], reply[-1:]) != (self._in_sync, self._ok):
            raise BootloaderError("the bootloader's reply was damaged")
        return reply[1:-1]


class Urboot(Version1):
    """Speaks to urboot, which is MiniCore's bootloader.

    A command carries its own address, and the two bytes round each reply name the chip.
    """

    _PART_IDS = 2040  # The two bytes make one number: the features, times this, plus the chip's id.
    _READS_FLASH, _WRITES_WITHOUT_ERASING = 0x04, 0x08
    _WRITE, _READ = b"\x02", b"\x03"
    _ANSWER_SECONDS = 0.08

    _part: Part
    _features: int

    def greet(self, seconds: float) -> bool:
        """Speaks until it is answered: most builds use the first greeting up to measure the baud rate."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._port.write(b"0 ")
            if self._recognises(self._listen()[-2:]):
                try:
                    self._ask(b"0")  # A sketch may have sent those two bytes by chance.
                except BootloaderError:
                    return False
                return True
        return False

    def signature(self) -> bytes:
        if self._part.chip and not self._features & self._READS_FLASH:
            raise unusable_build("cannot read flash")
        if self._part.chip and self._features & self._WRITES_WITHOUT_ERASING:
            raise unusable_build("cannot erase a single page")
        return bytes.fromhex(self._part.signature)

    def read(self, address: int, count: int) -> bytes:
        return self._ask(self._READ + self._span(address, count), count)

    def write_page(self, address: int, page: bytes) -> None:
        self._ask(self._WRITE + self._span(address, len(page)) + page)

    def _span(self, address: int, count: int) -> bytes:
        address_bytes = 3 if self._part.flash_bytes > 0x10000 else 2
        return address.to_bytes(address_bytes, "little") + bytes([count % 256])

    def _listen(self) -> bytes:
        heard, deadline = b"", time.monotonic() + self._ANSWER_SECONDS * self._slowdown
        while time.monotonic() < deadline:
            heard += self._port.read(256)
        return heard

    def _recognises(self, reply: bytes) -> bool:
        if len(reply) != 2:
            return False
        first, last = reply  # The two are never equal, so the last skips the first's value.
        self._features, part_id = divmod(255 * first + last - (last > first), self._PART_IDS)
        for part in PARTS:
            if part.urboot_id == part_id:
                self._part, self._in_sync, self._ok = part, reply[:1], reply[1:]
                return True
        return False


class Version2(Stk500):
    """Speaks STK500v2, as the Mega's bootloader does.

    Each write erases the next page, whatever its address.
    """

    writes_in_order = True
    checks_replies = True

    _SIGN_ON, _LOAD_ADDRESS, _LEAVE, _CHIP_ERASE = 0x01, 0x06, 0x11, 0x12
    _PROGRAM_FLASH, _READ_FLASH, _READ_SIGNATURE = 0x13, 0x14, 0x1B
    _SEQUENCE = 1  # Early versions accept this number at any time.

    _address = -1  # The bootloader is at this address, which it advances by itself.

    def greet(self, seconds: float) -> bool:
        self._port.write(self._frame(bytes([self._SIGN_ON])))
        return wait_for(self._port, self._frame(bytes([self._SIGN_ON, 0, 8]) + b"AVRISP_2"), seconds)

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
        # The chip's page buffer starts out erased, so an erased tail is not sent. A byte or two of it stay,
        # so that `erases_ahead` says the same of the shorter page.
        page = page[: len(page.rstrip(b"\xff")) // 2 * 2 + 2]
        for layer in _every_other_byte(page) if self.erases_ahead(page) else [page]:
            self._seek(address, len(layer))
            self._ask(bytes([self._PROGRAM_FLASH, *len(layer).to_bytes(2)]).ljust(10, b"\0") + layer)

    def erases_ahead(self, page: bytes) -> bool:
        """Tells whether the page has "!!!", which starts the 2011 version's monitor, which can drive pins.

        Such a page is written in two layers. The second write erases the next page, and not this one.
        """
        return b"!!!" in page + b"!"  # The checksum follows the page, and may be the third.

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


def _every_other_byte(page: bytes) -> list[bytes]:
    """Splits a page into its even and its odd bytes, with 0xFF between, which leaves flash as it is."""
    return [bytes(byte if at % 2 == half else 0xFF for at, byte in enumerate(page)) for half in (0, 1)]


DIALECTS: dict[str, type[Stk500]] = {"stk500v1": Version1, "stk500v2": Version2, "urboot": Urboot}
