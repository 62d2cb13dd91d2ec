"""The RP2040's USB controller in device mode, one transaction at a time."""

import struct
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from nnembed.targets.rp2040.emulator.processor import Block, Processor

ADDRESS, MAIN_CONTROL, FRAME, CONTROL, STATUS, BUFFERS_DONE = 0, 0x40, 0x48, 0x4C, 0x50, 0x58
STALL_ARM, MULTIPLEXING, POWER, PHY, PHY_OVERRIDE, INTERRUPT_ENABLE = 0x68, 0x74, 0x78, 0x7C, 0x80, 0x90
LINE_IDLE, CONNECTED, SETUP_RECEIVED, BUS_RESET = 1 << 2, 1 << 16, 1 << 17, 1 << 19
TO_PHY = 1
BUFFER_CONTROLS = 0x80  # in the shared memory, after the endpoint controls
LENGTH, AVAILABLE, STALLED, DATA1, FULL = 0x3FF, 1 << 10, 1 << 11, 1 << 13, 1 << 15

_LINE = 5
_PULL_UP, _REPORT_BUFFERS, _ENDPOINT_ENABLE = 1 << 16, 1 << 29, 1 << 31
_VBUS_FORCED = 3 << 2
_CONTROL_BUFFER = 0x100
_WORD = struct.Struct("<I")


class Answer(Enum):
    ACK = "ACK"
    NAK = "NAK"
    STALL = "STALL"
    SILENCE = "no answer"


class Packet(NamedTuple):
    data: bytes
    is_data1: bool


class UsbController(Block):
    """Buffers are numbered as on the chip: twice the endpoint, plus one for OUT."""

    def __init__(self, processor: Processor) -> None:
        super().__init__(processor)
        self.memory = processor.bus.usb_dpram
        self.on_change: Callable[[], None] = lambda: None  # when a host that was refused might try again
        self.in_bus_reset = False

    @property
    def is_attached(self) -> bool:
        return bool(self.read_uint32(CONTROL) & _PULL_UP and self.read_uint32(POWER) == _VBUS_FORCED)

    def read_uint32(self, offset: int) -> int:
        if offset == FRAME:
            return self.processor.core.cycles * 1000 // self.processor.clock_hz & 0x7FF
        if offset == STATUS and not self.in_bus_reset:
            return self.registers.get(STATUS, 0) | LINE_IDLE | CONNECTED
        return self.registers.get(offset, 0)

    def write_uint32(self, offset: int, value: int) -> None:
        if offset in (STATUS, BUFFERS_DONE):  # a one clears
            self.registers[offset] = self.registers.get(offset, 0) & ~value
        else:
            self.registers[offset] = value
            self.on_change()
        self._update_line()

    def dpram_updated(self, offset: int, value: int) -> None:
        """rp2040py calls this after each store to the shared memory."""
        self.processor.disturb()
        if BUFFER_CONTROLS <= offset < _CONTROL_BUFFER and value & (AVAILABLE | STALLED):
            self.on_change()

    def set_bus_reset(self, held: bool) -> None:
        self.in_bus_reset = held
        self._flag(STATUS, BUS_RESET if held else 0)

    def take_setup(self, address: int, request: bytes) -> Answer:
        if not self.hears(address):
            return Answer.SILENCE
        self.memory[:8] = request
        self.registers[STALL_ARM] = 0
        self._flag(STATUS, SETUP_RECEIVED)
        return Answer.ACK

    def take_packet(self, address: int, endpoint: int, packet: Packet) -> Answer:
        buffer = 2 * endpoint + 1
        if refusal := self._refusal(address, buffer):
            return refusal
        control, start = self.word(BUFFER_CONTROLS + 4 * buffer), self._start(buffer)
        if len(packet.data) > control & LENGTH:
            return Answer.SILENCE
        if packet.is_data1 == bool(control & DATA1):  # anything else is taken for a repeat, and dropped
            self.memory[start : start + len(packet.data)] = packet.data
            self._finish(buffer, control & DATA1 | FULL | len(packet.data))
        return Answer.ACK

    def give_packet(self, address: int, endpoint: int) -> Packet | Answer:
        buffer = 2 * endpoint
        if refusal := self._refusal(address, buffer):
            return refusal
        control, start = self.word(BUFFER_CONTROLS + 4 * buffer), self._start(buffer)
        self._finish(buffer, control & ~(AVAILABLE | FULL))
        return Packet(bytes(self.memory[start : start + (control & LENGTH)]), bool(control & DATA1))

    def hears(self, address: int) -> bool:
        is_on = self.read_uint32(MAIN_CONTROL) & 1 and self.read_uint32(MULTIPLEXING) & TO_PHY
        return bool(is_on) and address == self.read_uint32(ADDRESS)

    def word(self, offset: int) -> int:
        return int(_WORD.unpack_from(self.memory, offset)[0])

    def _refusal(self, address: int, buffer: int) -> Answer | None:
        if not self.hears(address) or (buffer > 1 and not self.word(4 * buffer) & _ENDPOINT_ENABLE):
            return Answer.SILENCE
        control = self.word(BUFFER_CONTROLS + 4 * buffer)
        if control & STALLED and (buffer > 1 or self.read_uint32(STALL_ARM) >> buffer & 1):
            return Answer.STALL
        is_ready = control & AVAILABLE and bool(control & FULL) != bool(buffer & 1)
        return None if is_ready else Answer.NAK

    def _start(self, buffer: int) -> int:
        return self.word(4 * buffer) & 0xFFC0 if buffer > 1 else _CONTROL_BUFFER

    def _finish(self, buffer: int, control: int) -> None:
        _WORD.pack_into(self.memory, BUFFER_CONTROLS + 4 * buffer, control)
        is_reported = (self.word(4 * buffer) if buffer > 1 else self.read_uint32(CONTROL)) & _REPORT_BUFFERS
        self._flag(BUFFERS_DONE, 1 << buffer if is_reported else 0)

    def _flag(self, register: int, bits: int) -> None:
        self.registers[register] = self.registers.get(register, 0) | bits
        self._update_line()

    def _update_line(self) -> None:
        status, done = self.registers.get(STATUS, 0), self.registers.get(BUFFERS_DONE, 0)
        raised = bool(done) << 4 | bool(status & BUS_RESET) << 12 | bool(status & SETUP_RECEIVED) << 16
        self.processor.set_line(_LINE, bool(raised & self.read_uint32(INTERRUPT_ENABLE)))
