"""The RP2040's small peripherals, where rp2040py's own are missing, untimed or too slow."""

from collections import deque

from rp2040py import RP2040
from rp2040py.peripherals.ssi import RPSSI

from nnembed.targets.rp2040.emulator.processor import Block, Processor

IN_BOOTLOADER = "it restarted into its USB bootloader"


class SystemControl(Block):
    """The interrupt controller's latches. Interrupts themselves are never taken."""

    _SET_PENDING, _CLEAR_PENDING, _VECTOR_TABLE = 0x200, 0x280, 0xD08
    _INTER_CORE_LINES = (15, 16)

    def __init__(self, processor: Processor) -> None:
        super().__init__(processor)
        # As the ROM parks core 1, it writes to one FIFO and reads the other while that is empty.
        for line in self._INTER_CORE_LINES:
            processor.set_line(line, True)

    def read_uint32(self, offset: int) -> int:
        if offset != self._SET_PENDING:
            self.processor.halt(f"it read system register {offset:#x}, which is not emulated")
        self.processor.poll()
        return self.processor.pending_lines

    def write_uint32(self, offset: int, value: int) -> None:
        processor = self.processor
        processor.disturb()
        if offset == self._CLEAR_PENDING:
            processor.pending_lines = processor.pending_lines & ~value | processor.raised_lines
        elif offset != self._VECTOR_TABLE:
            processor.halt(f"it wrote to system register {offset:#x}, which is not emulated")


class Clocks(Block):
    """Each switch takes effect at once. The processor's speed is the board's throughout."""

    _REFERENCE_SELECTED, _SYSTEM_SELECTED = 0x38, 0x44  # each two registers after its control

    def read_uint32(self, offset: int) -> int:
        if offset in (self._REFERENCE_SELECTED, self._SYSTEM_SELECTED):
            return 1 << (super().read_uint32(offset - 8) & 3)
        return super().read_uint32(offset)


class Pll(Block):
    _LOCKED = 1 << 31

    def read_uint32(self, offset: int) -> int:
        return super().read_uint32(offset) | (self._LOCKED if offset == 0 else 0)


class Watchdog(Block):
    """Only the ROM starts it, on the way to its USB drive, which a virtual kit does not have."""

    _ENABLE = 1 << 30

    def write_uint32(self, offset: int, value: int) -> None:
        super().write_uint32(offset, value)
        if offset == 0 and value & self._ENABLE:
            self.processor.halt(IN_BOOTLOADER)


class Timer(Block):
    """The microsecond counter and alarm 0."""

    _ALARM, _ARMED, _LOW, _RAISED, _INTERRUPT_ENABLE = 0x10, 0x20, 0x28, 0x34, 0x38
    _LINE = 0
    _TICK_MICROSECONDS = 1024

    def read_uint32(self, offset: int) -> int:
        if offset != self._LOW:
            return super().read_uint32(offset)
        now = self._microseconds()
        # A loop that looks idle may be waiting for port_ticks() to move.
        self.processor.call_at(
            self._cycle_of((now | self._TICK_MICROSECONDS - 1) + 1), self.processor.disturb
        )
        return now & 0xFFFF_FFFF

    def write_uint32(self, offset: int, value: int) -> None:
        if offset == self._ALARM:
            now = self._microseconds()
            self.registers[self._ARMED] = 1
            self.processor.call_at(self._cycle_of(now + (value - now & 0xFFFF_FFFF)), self._ring)
        else:
            self.registers[offset] = self.read_uint32(offset) & ~value if offset == self._RAISED else value
            self._update_line()

    def _microseconds(self) -> int:
        return self.processor.core.cycles * 1_000_000 // self.processor.clock_hz

    def _cycle_of(self, microseconds: int) -> int:
        return -(-microseconds * self.processor.clock_hz // 1_000_000)

    def _ring(self) -> None:
        self.registers |= {self._ARMED: 0, self._RAISED: 1}
        self._update_line()

    def _update_line(self) -> None:
        raised = self.read_uint32(self._RAISED) & self.read_uint32(self._INTERRUPT_ENABLE)
        self.processor.set_line(self._LINE, bool(raised))


class Adc(Block):
    """A conversion is instant, and gives the same again until the voltage is changed."""

    writes_disturb = False
    _CONTROL, _RESULT = 0, 4
    _ENABLE, _START_ONCE, _READY = 1, 1 << 2, 1 << 8

    def __init__(self, processor: Processor, counts: dict[int, int]) -> None:
        super().__init__(processor)
        self._counts = counts  # by channel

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
        self.sent = bytearray()  # by the chip
        self._on_the_way: deque[int] = deque()
        self._received: deque[int] = deque()
        self._transmitting: deque[int] = deque()
        self._paused = False

    def deliver(self, data: bytes) -> None:
        if data and not self._on_the_way:
            self.processor.call_at(self._after(bits=10), self._byte_arrives)
        self._on_the_way += data

    def read_uint32(self, offset: int) -> int:
        if offset == self._FLAGS:
            full = len(self._transmitting) >= self._FIFO_BYTES
            return (0 if self._received else self._RECEIVE_EMPTY) | (self._TRANSMIT_FULL if full else 0)
        if offset == self._DATA and self._received:
            byte = self._received.popleft()
            self._update_line()
            return byte
        return super().read_uint32(offset)

    def write_uint32(self, offset: int, value: int) -> None:
        if offset != self._DATA:
            super().write_uint32(offset, value)
        elif self.read_uint32(self._CONTROL) & 1 and len(self._transmitting) < self._FIFO_BYTES:
            if not self._transmitting:
                self.processor.call_at(self._after(bits=10), self._byte_leaves)
            self._transmitting.append(value & 0xFF)

    def _after(self, bits: int) -> int:
        return self.processor.core.cycles + bits * self.processor.clock_hz // self._BAUD

    def _byte_arrives(self) -> None:
        byte = self._on_the_way.popleft()
        if self.read_uint32(self._CONTROL) & 1 and len(self._received) < self._FIFO_BYTES:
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


class FlashWithId(RPSSI):
    """rp2040py's flash chip, which reads, erases and programs, taught to give its unique id too."""

    _READ_UNIQUE_ID = 0x4B
    _HEADER_BYTES = 5

    def __init__(self, bus: RP2040, unique_id: bytes) -> None:
        super().__init__(bus, "SSI")
        self._unique_id = unique_id

    def _shift_byte(self, byte_out: int) -> int:
        answer = super()._shift_byte(byte_out)
        place = len(self._tx_buffer) - 1 - self._HEADER_BYTES
        if self._tx_buffer[0] == self._READ_UNIQUE_ID and 0 <= place < len(self._unique_id):
            return self._unique_id[place]
        return answer
