"""Emulates the RP2040's small peripherals, where rp2040py's own are missing, untimed or too slow."""

import random
from collections import deque
from collections.abc import Callable
from functools import partial

from rp2040py.peripherals.ppb import RPPPB

from nnembed.targets.rp.emulator.processor import Block, Processor


class SystemControl(Block):
    """The interrupt controller's latches, which rp2040py lacks. The other registers are rp2040py's."""

    _SET_PENDING, _CLEAR_PENDING = 0x200, 0x280
    _INTER_CORE_LINES = (15, 16)

    def __init__(self, processor: Processor, rest: RPPPB) -> None:
        super().__init__(processor)
        self._rest = rest
        rest.reset()
        # As the ROM parks core 1, it writes to one FIFO and reads the other while that is empty.
        for line in self._INTER_CORE_LINES:
            processor.set_line(line, True)

    def read_uint32(self, offset: int) -> int:
        if offset != self._SET_PENDING:
            self.processor.disturb()
            return self._rest.read_uint32(offset)
        self.processor.poll()
        return self.processor.pending_lines

    def write_uint32(self, offset: int, value: int) -> None:
        processor = self.processor
        processor.disturb()
        self._rest.write_uint32(offset, value)
        if offset == self._SET_PENDING:
            processor.pending_lines |= value
        elif offset == self._CLEAR_PENDING:
            processor.pending_lines = processor.pending_lines & ~value | processor.raised_lines
            processor.core.pending_interrupts &= ~value | processor.raised_lines


class CacheRam(Block):
    """The flash cache as plain memory, where the ROM notes which blocks of a UF2 it has had."""

    def write_uint32_atomic(self, offset: int, value: int, atomic_type: int) -> None:
        self.registers[atomic_type << 12 | offset] = value  # rp2040py takes two address bits for an alias.


class Clocks(Block):
    """The clock generators, whose switches take effect at once. The processor keeps the board's speed."""

    _REFERENCE_SELECTED, _SYSTEM_SELECTED = 0x38, 0x44  # Each lies two registers after its control.

    def read_uint32(self, offset: int) -> int:
        if offset in (self._REFERENCE_SELECTED, self._SYSTEM_SELECTED):
            return 1 << (super().read_uint32(offset - 8) & 3)
        return super().read_uint32(offset)


class Pll(Block):
    """A phase-locked loop, which always reads as locked."""

    _LOCKED = 1 << 31

    def read_uint32(self, offset: int) -> int:
        return super().read_uint32(offset) | (self._LOCKED if offset == 0 else 0)


class RingOscillator(Block):
    """The ring oscillator, which is always stable and gives random bits."""

    _STATUS, _RANDOM_BIT, _STABLE = 0x18, 0x1C, 1 << 31

    def read_uint32(self, offset: int) -> int:
        if offset == self._RANDOM_BIT:
            return random.getrandbits(1)
        return self._STABLE if offset == self._STATUS else super().read_uint32(offset)


class RealTimeClock(Block):
    """The real-time clock, which starts and stops but tells no time."""

    _CONTROL, _ENABLE, _ACTIVE = 0xC, 1, 2

    def read_uint32(self, offset: int) -> int:
        value = super().read_uint32(offset)
        return value | self._ACTIVE if offset == self._CONTROL and value & self._ENABLE else value


class Watchdog(Block):
    """The watchdog. Its registers outlast the restart that it causes, and tell the ROM what to run next."""

    _CONTROL, _LOAD, _REASON = 0, 4, 8
    _ENABLE, _TRIGGER = 1 << 30, 1 << 31

    def __init__(self, processor: Processor, restart: Callable[[], None]) -> None:
        super().__init__(processor)
        self._restart, self.bites = restart, 0

    @property
    def is_counting(self) -> bool:
        """Whether the watchdog is enabled."""
        return bool(self.read_uint32(self._CONTROL) & self._ENABLE)

    def write_uint32(self, offset: int, value: int) -> None:
        super().write_uint32(offset, value)
        processor = self.processor
        if offset == self._CONTROL and value & self._TRIGGER:
            processor.call_at(processor.core.cycles, self._bite)
        elif not self.is_counting:
            processor.cancel(self._bite)
        elif offset in (self._CONTROL, self._LOAD):
            # By erratum E1, it counts twice in each microsecond.
            microseconds = self.read_uint32(self._LOAD) / 2
            processor.call_at(processor.core.cycles + processor.cycles_in(microseconds), self._bite)

    def _bite(self) -> None:
        self.registers |= {self._CONTROL: 0, self._REASON: 1}
        self.bites += 1
        self._restart()


class Timer(Block):
    """The microsecond counter, and four alarms on the first four interrupt lines."""

    _LATCHED_HIGH, _LATCHED_LOW, _ARMED, _HIGH, _LOW = 8, 0xC, 0x20, 0x24, 0x28
    _RAISED, _INTERRUPT_ENABLE, _FORCED, _INTERRUPTS = 0x34, 0x38, 0x3C, 0x40
    _ALARMS = range(0x10, 0x20, 4)
    _TICK_MICROSECONDS = 1024

    def __init__(self, processor: Processor) -> None:
        super().__init__(processor)
        self._rings = [partial(self._ring, alarm) for alarm in range(len(self._ALARMS))]
        self.registers[self._ARMED] = self._last_read = 0

    def read_uint32(self, offset: int) -> int:
        if offset in (self._LOW, self._LATCHED_LOW):
            return self._read_count() & 0xFFFF_FFFF
        if offset in (self._HIGH, self._LATCHED_HIGH):
            self.processor.disturb()  # A program that wants all 64 bits is not merely counting ticks.
            return self._microseconds() >> 32
        if offset == self._ARMED:  # A program reads this while it waits for room on USB.
            self.processor.poll()
        if offset == self._INTERRUPTS:
            enabled = self.read_uint32(self._RAISED) & self.read_uint32(self._INTERRUPT_ENABLE)
            return enabled | self.read_uint32(self._FORCED)
        return super().read_uint32(offset)

    def write_uint32(self, offset: int, value: int) -> None:
        if offset in self._ALARMS:
            alarm, now = self._ALARMS.index(offset), self._microseconds()
            self.registers[self._ARMED] |= 1 << alarm
            self.processor.call_at(self._cycle_of(now + (value - now & 0xFFFF_FFFF)), self._rings[alarm])
        is_cleared_by_ones = offset in (self._ARMED, self._RAISED)
        self.registers[offset] = self.read_uint32(offset) & ~value if is_cleared_by_ones else value
        self._update_lines()

    def _read_count(self) -> int:
        """Reads the counter.

        A loop that looks the same in each microsecond is waiting for port_ticks() to move.
        """
        now = self._microseconds()
        if now != self._last_read:
            next_tick = self._cycle_of((now | self._TICK_MICROSECONDS - 1) + 1)
            self.processor.call_at(next_tick, self.processor.disturb)
            self.processor.poll()
            self._last_read = self._microseconds()
        self.processor.note_clock_read()
        return self._last_read

    def _microseconds(self) -> int:
        return self.processor.core.cycles * 1_000_000 // self.processor.clock_hz

    def _cycle_of(self, microseconds: int) -> int:
        return -(-microseconds * self.processor.clock_hz // 1_000_000)

    def _ring(self, alarm: int) -> None:
        ringing = self.registers[self._ARMED] & 1 << alarm
        self.registers[self._ARMED] ^= ringing
        self.registers[self._RAISED] = self.read_uint32(self._RAISED) | ringing
        self._update_lines()

    def _update_lines(self) -> None:
        raised = self.read_uint32(self._INTERRUPTS)
        for line in range(len(self._ALARMS)):
            if (raised ^ self.processor.raised_lines) >> line & 1:
                self.processor.set_line(line, bool(raised >> line & 1))


class Adc(Block):
    """The ADC. A conversion is instant, and gives the same again until the voltage is changed."""

    writes_disturb = False
    _CONTROL, _RESULT = 0, 4
    _ENABLE, _START_ONCE, _READY = 1, 1 << 2, 1 << 8

    def __init__(self, processor: Processor, counts: dict[int, int]) -> None:
        super().__init__(processor)
        self._counts = counts  # This has the reading of each channel.

    def write_uint32(self, offset: int, value: int) -> None:
        if offset == self._CONTROL:
            if value & self._START_ONCE:
                self.registers[self._RESULT] = self._counts.get(value >> 12 & 7, 0)
            value = value & ~(self._START_ONCE | self._READY) | (self._READY if value & self._ENABLE else 0)
        super().write_uint32(offset, value)


class Uart(Block):
    """UART0, and the far end of its wires. Bytes take their true time, and a full FIFO loses them."""

    _DATA, _FLAGS, _CONTROL, _LEVELS, _INTERRUPT_ENABLE = 0, 0x18, 0x30, 0x34, 0x38
    _RECEIVE_EMPTY, _TRANSMIT_FULL = 1 << 4, 1 << 5
    _ON_LEVEL, _ON_PAUSE = 1 << 4, 1 << 6
    _LINE = 20
    _FIFO_BYTES = 32
    _BAUD = 115200

    def __init__(self, processor: Processor) -> None:
        super().__init__(processor)
        self.sent = bytearray()  # The chip has sent these bytes.
        self._on_the_way: deque[int] = deque()
        self._received: deque[int] = deque()
        self._transmitting: deque[int] = deque()
        self._paused = False

    @property
    def is_on(self) -> bool:
        """Whether the program has enabled the UART."""
        return bool(self.read_uint32(self._CONTROL) & 1)

    def deliver(self, data: bytes) -> None:
        """Starts bytes on their way to the chip, at which they arrive at 115200 baud."""
        if data and not self._on_the_way:
            self.processor.call_at(self._after(bits=10), self._byte_arrives)
        self._on_the_way += data

    def read_uint32(self, offset: int) -> int:
        if offset == self._FLAGS:
            if full := len(self._transmitting) >= self._FIFO_BYTES:
                self.processor.poll()
            return (0 if self._received else self._RECEIVE_EMPTY) | (self._TRANSMIT_FULL if full else 0)
        if offset == self._DATA and self._received:
            byte = self._received.popleft()
            self._update_line()
            return byte
        return super().read_uint32(offset)

    def write_uint32(self, offset: int, value: int) -> None:
        if offset != self._DATA:
            super().write_uint32(offset, value)
        elif self.is_on and len(self._transmitting) < self._FIFO_BYTES:
            if not self._transmitting:
                self.processor.call_at(self._after(bits=10), self._byte_leaves)
            self._transmitting.append(value & 0xFF)

    def _after(self, bits: int) -> int:
        return self.processor.core.cycles + bits * self.processor.clock_hz // self._BAUD

    def _byte_arrives(self) -> None:
        byte = self._on_the_way.popleft()
        if self.is_on and len(self._received) < self._FIFO_BYTES:
            self._received.append(byte)
        self._update_line()
        self.processor.call_at(self._after(bits=32), self._line_pauses)
        if self._on_the_way:
            self.processor.call_at(self._after(bits=10), self._byte_arrives)

    def _line_pauses(self) -> None:
        self._paused = True
        self._update_line()

    def _byte_leaves(self) -> None:
        self.sent.append(self._transmitting.popleft())
        self.processor.disturb()
        if self._transmitting:
            self.processor.call_at(self._after(bits=10), self._byte_leaves)

    def _update_line(self) -> None:
        self._paused &= bool(self._received)
        level = (4, 8, 16, 24, 28)[self.read_uint32(self._LEVELS) >> 3 & 7]
        raised = (self._ON_LEVEL if len(self._received) >= level else 0) | (
            self._ON_PAUSE if self._paused else 0
        )
        self.processor.set_line(self._LINE, bool(raised & self.read_uint32(self._INTERRUPT_ENABLE)))
