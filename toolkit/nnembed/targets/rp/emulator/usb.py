"""Emulates the RP2040's USB controller in device mode, one transaction at a time."""

import struct
from collections.abc import Callable, Generator
from enum import Enum
from typing import NamedTuple, TypeVar

from nnembed.targets.rp.emulator.processor import Block, Processor

T = TypeVar("T")
# A task takes time. It yields a wait in microseconds, or None to wait until anything changes.
Task = Generator[float | None, None, T]

ADDRESS, MAIN_CONTROL, FRAME, CONTROL, STATUS, BUFFERS_DONE = 0, 0x40, 0x48, 0x4C, 0x50, 0x58
STALL_ARM, MULTIPLEXING, POWER, PHY, PHY_OVERRIDE, INTERRUPT_ENABLE = 0x68, 0x74, 0x78, 0x7C, 0x80, 0x90
OLDER_HALF, ABORT, ABORT_DONE, RAISED, INTERRUPTS = 0x5C, 0x60, 0x64, 0x8C, 0x98
LINE_IDLE, CONNECTED, SETUP_RECEIVED, BUS_RESET = 1 << 2, 1 << 16, 1 << 17, 1 << 19
TO_PHY = 1
BUFFER_CONTROLS = 0x80  # These lie in the shared memory, after the endpoint controls.
LENGTH, AVAILABLE, STALLED, FIRST_HALF, DATA1, LAST, FULL = 0x3FF, *(1 << bit for bit in range(10, 16))
PACKET_BYTES = 64

_LINE = 5
_PULL_UP, _ON_FRAME = 1 << 16, 1 << 17
_REPORT_PAIRS, _REPORT_BUFFERS, _DOUBLE, _ENDPOINT_ENABLE = (1 << bit for bit in range(28, 32))
_VBUS_FORCED = 3 << 2
_CONTROL_BUFFER = 0x100
_WORD, _HALF_WORD = struct.Struct("<I"), struct.Struct("<H")


class Answer(Enum):
    """The handshake with which a device answers a transaction, or the lack of one."""

    ACK = "ACK"
    NAK = "NAK"
    STALL = "STALL"
    SILENCE = "no answer"


class Packet(NamedTuple):
    """A USB data packet, and whether it is sent as DATA1 or as DATA0."""

    data: bytes
    is_data1: bool


class UsbController(Block):
    """The USB controller, between the program's registers and a host's transactions.

    Buffers are numbered as on the chip: twice the endpoint, plus one for OUT.

    A double buffer has two halves, which the controller takes in turn.
    """

    def __init__(self, processor: Processor) -> None:
        super().__init__(processor)
        self.memory = processor.bus.usb_dpram
        # This is called when a host that was refused might try again.
        self.on_change: Callable[[], None] = lambda: None
        self.in_bus_reset = False
        self._next_half = [0] * 32  # Each buffer will use this half next.
        # The program has yet to acknowledge these halves of each buffer.
        self._done: dict[int, list[int]] = {}
        self._frame_began = False

    @property
    def is_attached(self) -> bool:
        """Whether a host would see the device, which takes its pull-up and a forced VBUS detection."""
        return bool(self.read_uint32(CONTROL) & _PULL_UP and self.read_uint32(POWER) == _VBUS_FORCED)

    def read_uint32(self, offset: int) -> int:
        if offset == FRAME:
            if self._frame_began:
                self._frame_began = False
                self._update_line()
            return self.processor.core.cycles * 1000 // self.processor.clock_hz & 0x7FF
        if offset == STATUS and not self.in_bus_reset:
            return self.registers.get(STATUS, 0) | LINE_IDLE | CONNECTED
        if offset == BUFFERS_DONE:
            return sum(1 << buffer for buffer in self._done)
        if offset == OLDER_HALF:
            return sum(halves[0] << buffer for buffer, halves in self._done.items())
        if offset == INTERRUPTS:
            return self.registers.get(RAISED, 0) & self.registers.get(INTERRUPT_ENABLE, 0)
        return self.registers.get(ABORT if offset == ABORT_DONE else offset, 0)

    def write_uint32_atomic(self, offset: int, value: int, atomic_type: int) -> None:
        # Where a one clears, it does so at every alias.
        super().write_uint32_atomic(offset, value, 0 if offset in (STATUS, BUFFERS_DONE) else atomic_type)

    def write_uint32(self, offset: int, value: int) -> None:
        if offset == STATUS:
            self.registers[offset] = self.registers.get(offset, 0) & ~value
        elif offset == BUFFERS_DONE:
            left = ((buffer, halves[value >> buffer & 1 :]) for buffer, halves in self._done.items())
            self._done = {buffer: halves for buffer, halves in left if halves}
        else:
            self.registers[offset] = value
            self._await_frame()
            self.on_change()
        self._update_line()

    def dpram_updated(self, offset: int, value: int) -> None:
        """Acts on a store to the shared memory, after each of which rp2040py calls it."""
        self.processor.disturb()
        if BUFFER_CONTROLS <= offset < _CONTROL_BUFFER:
            if value & FIRST_HALF:
                self._next_half[(offset - BUFFER_CONTROLS) // 4] = 0
                _WORD.pack_into(self.memory, offset, value & ~FIRST_HALF)
            if value & (AVAILABLE << 16 | AVAILABLE | STALLED):
                self.on_change()

    def set_bus_reset(self, held: bool) -> None:
        """Begins or ends the host's reset of the bus."""
        self.in_bus_reset = held
        self._flag(BUS_RESET if held else 0)

    def take_setup(self, address: int, request: bytes) -> Answer:
        """Takes a SETUP packet that the host sends to a device address, and returns the handshake."""
        if not self.hears(address):
            return Answer.SILENCE
        self.memory[:8] = request
        self.registers[STALL_ARM] = 0
        self._flag(SETUP_RECEIVED)
        return Answer.ACK

    def take_packet(self, address: int, endpoint: int, packet: Packet) -> Answer:
        """Takes a packet that the host sends to an OUT endpoint, and returns the handshake."""
        buffer = 2 * endpoint + 1
        if refusal := self._refusal(address, buffer):
            return refusal
        control, start = self._control(buffer), self._start(buffer)
        if len(packet.data) > control & LENGTH:
            return Answer.SILENCE
        # A packet with the other toggle is taken for a repeat, and dropped.
        if packet.is_data1 == bool(control & DATA1):
            self.memory[start : start + len(packet.data)] = packet.data
            self._finish(buffer, control & (DATA1 | LAST) | FULL | len(packet.data))
        return Answer.ACK

    def give_packet(self, address: int, endpoint: int) -> Packet | Answer:
        """Returns the packet that an IN endpoint has for the host, or else the handshake that refuses one."""
        buffer = 2 * endpoint
        if refusal := self._refusal(address, buffer):
            return refusal
        control, start = self._control(buffer), self._start(buffer)
        self._finish(buffer, control & ~(AVAILABLE | FULL))
        return Packet(bytes(self.memory[start : start + (control & LENGTH)]), bool(control & DATA1))

    def hears(self, address: int) -> bool:
        """Tells whether the controller is on, is connected to the bus, and has this device address."""
        is_on = self.read_uint32(MAIN_CONTROL) & 1 and self.read_uint32(MULTIPLEXING) & TO_PHY
        return bool(is_on) and address == self.read_uint32(ADDRESS)

    def word(self, offset: int) -> int:
        """Returns the 32-bit word at this offset in the shared memory."""
        return int(_WORD.unpack_from(self.memory, offset)[0])

    def _refusal(self, address: int, buffer: int) -> Answer | None:
        if not self.hears(address) or (buffer > 1 and not self.word(4 * buffer) & _ENDPOINT_ENABLE):
            return Answer.SILENCE
        is_stalled = self.word(BUFFER_CONTROLS + 4 * buffer) & STALLED
        if is_stalled and (buffer > 1 or self.read_uint32(STALL_ARM) >> buffer & 1):
            return Answer.STALL
        control = self._control(buffer)
        is_ready = control & AVAILABLE and bool(control & FULL) != bool(buffer & 1)
        return None if is_ready else Answer.NAK

    def _settings(self, buffer: int) -> int:
        return self.word(4 * buffer) if buffer > 1 else self.read_uint32(CONTROL)

    def _half(self, buffer: int) -> int:
        return self._next_half[buffer] if self._settings(buffer) & _DOUBLE else 0

    def _control(self, buffer: int) -> int:
        return self.word(BUFFER_CONTROLS + 4 * buffer) >> 16 * self._half(buffer) & 0xFFFF

    def _start(self, buffer: int) -> int:
        start = self.word(4 * buffer) & 0xFFC0 if buffer > 1 else _CONTROL_BUFFER
        return start + PACKET_BYTES * self._half(buffer)

    def _finish(self, buffer: int, control: int) -> None:
        half, settings = self._half(buffer), self._settings(buffer)
        _HALF_WORD.pack_into(self.memory, BUFFER_CONTROLS + 4 * buffer + 2 * half, control)
        self._next_half[buffer] = half ^ bool(settings & _DOUBLE)
        ends_pair = half or control & LAST or control & LENGTH < PACKET_BYTES
        if settings & _REPORT_BUFFERS or (settings & _REPORT_PAIRS and ends_pair):
            self._done[buffer] = [*self._done.get(buffer, []), half] if settings & _DOUBLE else [0]
        self._update_line()

    def _await_frame(self) -> None:
        if self.read_uint32(INTERRUPT_ENABLE) & _ON_FRAME:
            frame = self.processor.cycles_in(1000)
            self.processor.call_at((self.processor.core.cycles // frame + 1) * frame, self._begin_frame)

    def _begin_frame(self) -> None:
        self._frame_began = True
        self._await_frame()
        self._update_line()

    def _flag(self, bits: int) -> None:
        self.registers[STATUS] = self.registers.get(STATUS, 0) | bits
        self._update_line()

    def _update_line(self) -> None:
        status = self.registers.get(STATUS, 0)
        raised = bool(self._done) << 4 | bool(status & BUS_RESET) << 12 | bool(status & SETUP_RECEIVED) << 16
        self.registers[RAISED] = raised | (_ON_FRAME if self._frame_began else 0)
        self.processor.set_line(_LINE, bool(self.read_uint32(INTERRUPTS)))
