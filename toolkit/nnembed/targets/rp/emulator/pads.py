"""Emulates the RP2040's pins, from the wire to the processor and the PIO, as words with a bit for each."""

import random
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, cast

from rp2040py import RPPIO
from rp2040py.sio import RPSIO

from nnembed.kits.pads import FLOATING, HIGH, LOW
from nnembed.targets.rp.emulator.pin_interrupts import PinInterrupts
from nnembed.targets.rp.emulator.processor import Block, Processor

PINS = 30
_ALL = (1 << PINS) - 1
_FUNCTION_SIO, _FUNCTION_PIO0, _FUNCTION_NONE = 5, 6, 31
_OUTPUT_OVERRIDE, _ENABLE_OVERRIDE, _INPUT_OVERRIDE = 8, 12, 16
_PULL_DOWN, _PULL_UP, _INPUT_ENABLE, _OUTPUT_DISABLE = 2, 3, 6, 7
_PAD_AT_RESET = 0x56
_SIO_CYCLES, _AHB_CYCLES, _APB_CYCLES = 1, 2, 5  # A store takes this long to take effect on each bus.


class Gpio:
    """The state of all the pins: what drives, pulls and holds each, and what the chip reads there."""

    def __init__(self, processor: Processor) -> None:
        self.processor = processor
        self.held = self.held_high = 0  # Something outside the chip holds these pins.
        self.driven = self.driven_high = self.levels = self.floating = self.inputs = 0
        # This is called with the cycle, the pin and its new drive.
        self.on_drive: Callable[[int, int, int], None] | None = None
        self.was_read = False
        self._noise = random.Random(0)
        # This is all that rp2040py's PIO asks of a chip. With no list of pins, it leaves them to us.
        bus = processor.bus
        self.pio_view = cast(Any, SimpleNamespace)(
            gpio=[], simulator=self, dma=bus.dma, logger=bus.logger, set_interrupt=processor.set_line
        )
        self.pio = RPPIO(self.pio_view, "PIO0", 7, 0)
        self._pio_cycle = 0
        self._pio_is_steady = True
        self.reset()

    def reset(self) -> None:
        """Puts the pins and the PIO in their state after a reset. Whatever holds a pin from outside stays."""
        self.catch_up()
        self.pio.reset()
        self.sio_high = self.sio_enabled = self._sio_pins = self._pio_pins = 0
        self.controls, self.settings = [0] * PINS, [0] * PINS
        # For each bit of the control and pad registers, these hold the pins that have it set.
        self._control_bits, self._pad_bits = [0] * 32, [0] * 32
        for pin in range(PINS):
            self.controls[pin] = _FUNCTION_NONE
            _spread(self._pad_bits, self.settings, pin, _PAD_AT_RESET)
        self.interrupts = PinInterrupts(self.processor)
        self.update(0)

    def drive_of(self, pin: int) -> int:
        """Returns the level to which the chip drives a pin, or FLOATING if it does not drive it."""
        return self.driven_high >> pin & 1 if self.driven >> pin & 1 else FLOATING

    def pull_of(self, pin: int) -> int:
        """Returns the level to which a pin is pulled, or FLOATING if it has neither pull or both."""
        up, down = self._pad_bits[_PULL_UP] >> pin & 1, self._pad_bits[_PULL_DOWN] >> pin & 1
        return FLOATING if up == down else HIGH if up else LOW

    def hold(self, pins: int, held: int, high: int) -> None:
        """Holds the pins in mask `held` from outside, high as `high` says, and frees the rest of `pins`."""
        self.held = self.held & ~pins | held
        self.held_high = self.held_high & ~pins | high
        self.update(0)

    def set_control(self, pin: int, value: int) -> None:
        """Writes a pin's control register, which chooses its function and its overrides."""
        self.catch_up()
        _spread(self._control_bits, self.controls, pin, value)
        self._sio_pins = self._sio_pins & ~(1 << pin) | (value & 31 == _FUNCTION_SIO) << pin
        self._pio_pins = self._pio_pins & ~(1 << pin) | (value & 31 == _FUNCTION_PIO0) << pin
        self.update(_APB_CYCLES)

    def set_pad(self, pin: int, value: int) -> None:
        """Writes a pin's pad register, which sets its pulls and enables its input and output."""
        self.catch_up()
        _spread(self._pad_bits, self.settings, pin, value)
        self.update(_APB_CYCLES)

    def status(self, pin: int) -> int:
        """Returns the value of a pin's status register."""
        inputs = self.sample()
        from_pad = self.levels & self._pad_bits[_INPUT_ENABLE]
        fields = ((inputs, 19), (from_pad, 17), (self.driven, 13), (self.driven_high, 9))
        return sum((pins >> pin & 1) << place for pins, place in fields)

    def sample(self) -> int:
        """Returns what the processor reads on all the pins, as a bit each. A floating pin reads at random."""
        self.catch_up()
        self.was_read = True
        if self.floating:
            self.processor.disturb()
            return self.inputs ^ self.floating & self._noise.getrandbits(PINS)
        return self.inputs

    def update(self, delay: int) -> None:
        """Works out the pins after a change by the processor or the outside, which takes `delay` cycles."""
        self.catch_up()
        self._settle(self.processor.core.cycles + delay)

    def wake_pio(self) -> None:
        """Has the PIO run again from the present cycle, if it had been found to be only repeating itself."""
        if self._pio_is_steady:
            self._pio_is_steady, self._pio_cycle = False, self.processor.core.cycles

    def catch_up(self) -> None:
        """Runs the PIO up to the processor's cycle, or until it is only repeating one instruction."""
        if self._pio_is_steady:
            return
        pio, now = self.pio, self.processor.core.cycles
        machines = [machine for machine in pio.machines if machine.enabled]
        before = _progress(machines, 1)
        while self._pio_cycle < now and not self._pio_is_steady:
            self._pio_cycle += 1
            self.pio_view.gpio_values = inputs = self.inputs ^ self.floating & self._noise.getrandbits(PINS)
            outputs = pio.pin_values, pio.pin_directions
            pio.advance(1)
            if outputs != (pio.pin_values, pio.pin_directions):
                self._settle(self._pio_cycle)
            repeats = _progress(machines, 0) == before and inputs == self.inputs
            self._pio_is_steady = not machines or (repeats and not self.floating)
            before = _progress(machines, 1)

    def _settle(self, cycle: int) -> None:
        pio, pad_bits = self.pio, self._pad_bits
        enabled = self.sio_enabled & self._sio_pins | pio.pin_directions & self._pio_pins
        driven = self._override(enabled, _ENABLE_OVERRIDE) & ~pad_bits[_OUTPUT_DISABLE]
        high = self.sio_high & self._sio_pins | pio.pin_values & self._pio_pins
        high = self._override(high, _OUTPUT_OVERRIDE) & driven
        changed = driven ^ self.driven | high ^ self.driven_high
        self.driven, self.driven_high = driven, high
        if changed:
            self.processor.pads_changed_at = cycle
        if changed and self.on_drive:
            for pin in range(PINS):
                if changed >> pin & 1:
                    self.on_drive(cycle, pin, self.drive_of(pin))

        loose = ~(driven | self.held)
        up, down = pad_bits[_PULL_UP], pad_bits[_PULL_DOWN]
        pulled_high = up & (~down | self.levels)  # Both pulls together keep the level.
        self.levels = high & ~self.held | self.held_high | pulled_high & loose
        read = pad_bits[_INPUT_ENABLE]
        floating = loose & ~(up | down) & read & ~self._control_bits[_INPUT_OVERRIDE + 1]
        inputs = self._override(self.levels & read, _INPUT_OVERRIDE)
        self.processor.disturb()
        self.interrupts.follow(inputs)
        if (inputs, floating) != (self.inputs, self.floating):
            self.inputs, self.floating = inputs, floating
            self.processor.pads_changed_at = cycle
            if not pio.stopped:
                self.wake_pio()

    def _override(self, pins: int, field: int) -> int:
        """Applies a two-bit field of the control registers, which says: as it is, inverted, low or high."""
        return pins & ~self._control_bits[field + 1] ^ self._control_bits[field]


def _spread(pins_by_bit: list[int], values: list[int], pin: int, value: int) -> None:
    changed, values[pin] = values[pin] ^ value, value
    while changed:
        bit = changed.bit_length() - 1
        pins_by_bit[bit] ^= 1 << pin
        changed ^= 1 << bit


def _progress(machines: list[Any], cycles_ahead: int) -> list[tuple[int, ...]]:
    return [
        (one.cycles + cycles_ahead, one.pc, one.x, one.y, one.input_shift_reg, one.output_shift_reg)
        for one in machines
    ]


class _PadsBlock(Block):
    def __init__(self, pads: Gpio) -> None:
        super().__init__(pads.processor)
        self.pads = pads


class Sio(_PadsBlock):
    """The single-cycle registers of the pins.

    The divider, the spinlocks and the interpolators are rp2040py's.
    """

    _INPUTS, _QSPI_INPUTS, _OUTPUTS, _ENABLES, _END = 4, 8, 0x10, 0x20, 0x30
    _BOOTSEL_RELEASED = 1 << 1

    def __init__(self, pads: Gpio, rest: RPSIO, is_bootsel_held: bool) -> None:
        super().__init__(pads)
        self._rest, self._is_bootsel_held = rest, is_bootsel_held
        rest.reset()

    def read_uint32(self, offset: int) -> int:
        if offset == self._INPUTS:
            if self.processor.hurries:
                self.processor.poll()
            return self.pads.sample()
        if offset == self._OUTPUTS:
            return self.pads.sio_high
        if offset == self._ENABLES:
            return self.pads.sio_enabled
        if offset == self._QSPI_INPUTS:
            return 0 if self._is_bootsel_held else self._BOOTSEL_RELEASED
        return int(self._rest.read_uint32(offset))

    def write_uint32(self, offset: int, value: int) -> None:
        pads = self.pads
        if not self._OUTPUTS <= offset < self._END:
            self.processor.disturb()
            self._rest.write_uint32(offset, value)
            return
        old = pads.sio_high if offset < self._ENABLES else pads.sio_enabled
        if offset & 12:
            value = (old | value, old & ~value, old ^ value)[(offset >> 2 & 3) - 1]
        if value & _ALL != old:
            pads.catch_up()
            if offset < self._ENABLES:
                pads.sio_high = value & _ALL
            else:
                pads.sio_enabled = value & _ALL
            pads.update(_SIO_CYCLES)


class IoBank(_PadsBlock):
    """The registers of IO_BANK0: a status and a control register for each pin, and then the interrupts'."""

    def read_uint32(self, offset: int) -> int:
        if offset >> 3 >= PINS:
            return self.pads.interrupts.read_uint32(offset)
        return self.pads.controls[offset >> 3] if offset & 4 else self.pads.status(offset >> 3)

    def write_uint32(self, offset: int, value: int) -> None:
        if offset >> 3 >= PINS:
            self.pads.interrupts.write_uint32(offset, value)
        elif offset & 4:
            self.pads.set_control(offset >> 3, value)


class PadsBank(_PadsBlock):
    """The registers of PADS_BANK0: the voltage selector, which is ignored, and then one for each pin."""

    writes_disturb = False  # The pads see to that, if anything changes.

    def read_uint32(self, offset: int) -> int:
        return self.pads.settings[offset // 4 - 1] if 0 < offset // 4 <= PINS else 0

    def write_uint32(self, offset: int, value: int) -> None:
        if 0 < offset // 4 <= PINS and value != self.read_uint32(offset):
            self.pads.set_pad(offset // 4 - 1, value)


class PioRegisters(_PadsBlock):
    """The registers of PIO0. Each access first runs the PIO up to the processor's cycle."""

    def read_uint32(self, offset: int) -> int:
        self.pads.catch_up()
        self.processor.disturb()
        return self.pads.pio.read_uint32(offset)

    def write_uint32_atomic(self, offset: int, value: int, atomic_type: int) -> None:
        self.pads.catch_up()
        self.pads.pio_view.gpio_values = self.pads.inputs
        self.pads.pio.write_uint32_atomic(offset, value, atomic_type)
        self.pads.update(_AHB_CYCLES)
        self.pads.wake_pio()
