"""The flash chip, as commands reach it through the RP2040's serial interface. Loads go round this."""

from collections import deque

from nnembed.targets.rp2040.emulator.processor import Block, Processor

_PROGRAM, _READ, _WRITE_ENABLE = 2, 3, 6
_ERASE_BYTES = {0x20: 4096, 0x52: 32768, 0xD8: 65536}  # by command
_HEAD_BYTES = 4  # a command and an address
_PAGE_BYTES = 256


class Flash(Block):
    """A Winbond W25Q that is never busy."""

    _RECEIVED_COUNT, _STATUS, _DATA = 0x24, 0x28, 0x60
    _HAS_ROOM, _HAS_RECEIVED = 6, 8

    def __init__(self, processor: Processor, size: int, unique_id: bytes) -> None:
        super().__init__(processor)
        self._memory, size_bits = processor.bus.flash, (size - 1).bit_length()
        self._size = 1 << size_bits
        self._answers = {
            0x35: b"\0\2",  # the second status register: four data lines are enabled
            0x4B: bytes(5) + unique_id,
            0x9F: bytes([0, 0xEF, 0x40, size_bits]),
        }
        self._command, self._received = bytearray(), deque[int]()
        self._may_write = False

    def read_uint32(self, offset: int) -> int:
        if offset == self._DATA:
            return self._received.popleft() if self._received else 0
        if offset == self._RECEIVED_COUNT:
            return len(self._received)
        if offset == self._STATUS:
            return self._HAS_ROOM | self._HAS_RECEIVED * bool(self._received)
        return self.registers.get(offset, 0)

    def write_uint32_atomic(self, offset: int, value: int, atomic_type: int) -> None:
        if offset != self._DATA:
            super().write_uint32_atomic(offset, value, atomic_type)
            return
        command, place = self._command, len(self._command)
        command.append(value & 0xFF)
        if command[0] == _READ and place >= _HEAD_BYTES:
            self._received.append(self._memory[(self._address() + place - _HEAD_BYTES) % self._size])
        else:
            answer = self._answers.get(command[0], b"")
            self._received.append(answer[place] if place < len(answer) else 0)

    def end_command(self) -> None:
        command, start = self._command, self._address()
        if self._may_write and len(command) >= _HEAD_BYTES:
            if command[0] == _PROGRAM:  # it only clears bits, and wraps within its page
                for at, byte in enumerate(command[_HEAD_BYTES:], start):
                    self._memory[start & -_PAGE_BYTES | at % _PAGE_BYTES] &= byte
            elif size := _ERASE_BYTES.get(command[0]):
                self._memory[start & -size : (start & -size) + size] = b"\xff" * size
        if command:
            self._may_write = command[0] == _WRITE_ENABLE
        command.clear()

    def _address(self) -> int:
        return int.from_bytes(self._command[1:_HEAD_BYTES]) % self._size


class FlashPins(Block):
    """A command ends when its program moves chip select."""

    _CHIP_SELECT = 0xC

    def __init__(self, flash: Flash) -> None:
        super().__init__(flash.processor)
        self._flash = flash

    def write_uint32(self, offset: int, value: int) -> None:
        if offset == self._CHIP_SELECT and value != self.read_uint32(offset):
            self._flash.end_command()
        super().write_uint32(offset, value)
