"""Emulates the interrupt that the RP2040's pins share."""

from nnembed.targets.rp.emulator.processor import Block, Processor

_RAW, _ENABLED, _FORCED, _STATUS = 0xF0, 0x100, 0x110, 0x120  # Four registers start at each of these offsets.
_LINE = 13
_EACH_PIN = int("1" * 30, 16)


class PinInterrupts(Block):
    """The registers of the pins' interrupt. Each pin has four bits: low, high, has fallen and has risen."""

    def __init__(self, processor: Processor) -> None:
        super().__init__(processor)
        self._high = self._edges = self._enabled = self._forced = 0
        self._is_raised = False

    def follow(self, inputs: int) -> None:
        """Takes the pins' new levels, as a bit each, latches any edges, and updates the interrupt."""
        high = int(f"{inputs:b}", 16)  # Each pin's bit moves to the lowest of its four.
        self._edges |= (self._high & ~high) << 2 | (high & ~self._high) << 3
        self._high = high
        self._update_line()

    def read_uint32(self, offset: int) -> int:
        every = {_RAW: self._raw, _ENABLED: self._enabled, _FORCED: self._forced, _STATUS: self._status}
        return every.get(offset & ~15, 0) >> 8 * (offset & 15) & 0xFFFF_FFFF

    def write_uint32(self, offset: int, value: int) -> None:
        bits, others = value << 8 * (offset & 15), ~(0xFFFF_FFFF << 8 * (offset & 15))
        if offset & ~15 == _RAW:
            self._edges &= ~bits
        elif offset & ~15 == _ENABLED:
            self._enabled = self._enabled & others | bits
        elif offset & ~15 == _FORCED:
            self._forced = self._forced & others | bits
        self._update_line()

    @property
    def _raw(self) -> int:
        return _EACH_PIN & ~self._high | self._high << 1 | self._edges

    @property
    def _status(self) -> int:
        return self._raw & self._enabled | self._forced

    def _update_line(self) -> None:
        if (is_raised := bool(self._status)) != self._is_raised:
            self._is_raised = is_raised
            self.processor.set_line(_LINE, is_raised)
