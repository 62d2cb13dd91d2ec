"""Emulates the flash chip, as commands reach it through the RP2040's serial interface. Loads bypass this."""

from collections import Counter, deque
from collections.abc import Callable
from random import Random

from nnembed.targets.rp.emulator.processor import Block, Processor

_PROGRAM, _READ, _READ_STATUS, _WRITE_ENABLE = 2, 3, 5, 6
_ERASE_BYTES = {0x20: 4096, 0x52: 32768, 0xD8: 65536}  # Each command erases this much.
_HEAD_BYTES = 4  # A command and its address take this many bytes.
_PAGE_BYTES = 256
_SECTOR_BYTES = 4096
_PROGRAM_MICROSECONDS, _ERASE_MICROSECONDS = 400, 45_000  # These times are typical of a W25Q16.
_SKIP_MICROSECONDS = 250
# These say that the basic table is at 0x80.
_SFDP_HEADERS = b"SFDP" + bytes.fromhex("05 01 00 FF  00 05 01 10 80 00 00 FF")


class FlashCells:
    """Holds what outlasts a reset: the chip's make, its wear, and the write that is under way.

    By default it is a Winbond W25Q. It ignores addresses' higher bits, so its content repeats after `size`.
    """

    def __init__(
        self, processor: Processor, size: int, content: bytes, takes_time: Callable[[], bool]
    ) -> None:
        self.size = size
        self.part_id = bytes([0xEF, 0x40, size.bit_length() - 1])
        self.sfdp = _SFDP_HEADERS.ljust(0x84, b"\xff") + (8 * size - 1).to_bytes(4, "little")
        self.erasures = Counter[int]()  # This counts the erasures of each sector.
        self._processor, self._memory, self._takes_time = processor, processor.bus.flash, takes_time
        self._busy_until, self._cells, self._before = 0, slice(0), b""
        self._store(0, content)

    def program(self, start: int, data: bytes) -> None:
        """Programs bytes from `start` on.

        As on a real chip, that only clears bits, and wraps within the page.
        """
        page = start & -_PAGE_BYTES
        self._begin(slice(page, page + _PAGE_BYTES), _PROGRAM_MICROSECONDS)
        content = bytearray(self._memory[page : page + _PAGE_BYTES])
        for at, byte in enumerate(data, start):
            content[at % _PAGE_BYTES] &= byte
        self._store(page, bytes(content))

    def erase(self, start: int, size: int) -> None:
        """Sets `size` bytes from `start` on to 0xFF, and counts the wear of their sectors."""
        self._begin(slice(start, start + size), _ERASE_MICROSECONDS)
        self._store(start, b"\xff" * size)
        self.erasures.update(range(start, start + size, _SECTOR_BYTES))

    def poll_is_busy(self) -> bool:
        """Tells whether a write is still under way.

        Whoever asks is waiting, so a little time is skipped first.
        """
        processor = self._processor
        processor.skip_to(
            min(self._busy_until, processor.core.cycles + processor.cycles_in(_SKIP_MICROSECONDS))
        )
        return processor.core.cycles < self._busy_until

    def cut_power(self) -> None:
        """Breaks off any write, so that only some of the bits that were to change have done so."""
        if (now := self._processor.core.cycles) < self._busy_until:
            done = Random(now).getrandbits(8 * len(self._before))
            mixed = int.from_bytes(self._memory[self._cells]) & done | int.from_bytes(self._before) & ~done
            self._store(self._cells.start, mixed.to_bytes(len(self._before)))
            self._busy_until = 0

    def _store(self, start: int, content: bytes) -> None:
        for copy in range(start, len(self._memory) - len(content) + 1, self.size):
            self._memory[copy : copy + len(content)] = content

    def _begin(self, cells: slice, microseconds: int) -> None:
        if self._takes_time():
            self._cells, self._before = cells, bytes(self._memory[cells])
            self._busy_until = self._processor.core.cycles + self._processor.cycles_in(microseconds)


class Flash(Block):
    """Emulates the serial interface, and the commands that the flash chip behind it knows."""

    _RECEIVED_COUNT, _STATUS, _DATA = 0x24, 0x28, 0x60
    _HAS_ROOM, _HAS_RECEIVED = 6, 8

    def __init__(self, processor: Processor, unique_id: bytes, cells: FlashCells) -> None:
        super().__init__(processor)
        self._cells = cells
        self._memory, self._size = processor.bus.flash, cells.size
        self._answers = {
            0x35: b"\0\2",  # The second status register says that four data lines are enabled.
            0x4B: bytes(5) + unique_id,
            0x5A: bytes(5) + cells.sfdp,  # It is only ever read from its start.
            0x9F: bytes(1) + cells.part_id,
        }
        self._command, self._received = bytearray(), deque[int]()
        self._may_write = False

    def read_uint32(self, offset: int) -> int:
        if offset == self._DATA:
            return self._received.popleft() if self._received else 0
        if offset == self._RECEIVED_COUNT:
            return len(self._received)
        if offset == self._STATUS:
            return self._HAS_ROOM | (self._HAS_RECEIVED if self._received else 0)
        return self.registers.get(offset, 0)

    def write_uint32_atomic(self, offset: int, value: int, atomic_type: int) -> None:
        if offset != self._DATA:
            super().write_uint32_atomic(offset, value, atomic_type)
            return
        command, place = self._command, len(self._command)
        command.append(value & 0xFF)
        if command[0] == _READ and place >= _HEAD_BYTES:
            self._received.append(self._memory[(self._address() + place - _HEAD_BYTES) % self._size])
        elif command[0] == _READ_STATUS and place:
            self._received.append(int(self._cells.poll_is_busy()))
        else:
            answer = self._answers.get(command[0], b"")
            self._received.append(answer[place] if place < len(answer) else 0)

    def end_command(self) -> None:
        """Ends the command that has been sent, and carries it out if it is an enabled write or erase."""
        command, start = self._command, self._address()
        if self._may_write and len(command) >= _HEAD_BYTES:
            if command[0] == _PROGRAM:
                self._cells.program(start, bytes(command[_HEAD_BYTES:]))
            elif size := _ERASE_BYTES.get(command[0]):
                self._cells.erase(start & -size, size)
        if command:
            self._may_write = command[0] == _WRITE_ENABLE
        command.clear()

    def _address(self) -> int:
        return int.from_bytes(self._command[1:_HEAD_BYTES]) % self._size


class FlashPins(Block):
    """The pins to the flash chip. A command ends when the program moves chip select."""

    _CHIP_SELECT = 0xC

    def __init__(self, flash: Flash) -> None:
        super().__init__(flash.processor)
        self._flash = flash

    def write_uint32(self, offset: int, value: int) -> None:
        if offset == self._CHIP_SELECT and value != self.read_uint32(offset):
            self._flash.end_command()
        super().write_uint32(offset, value)
