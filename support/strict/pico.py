"""Emulates a Pico whose every load and store is watched."""

import random
from collections import defaultdict
from functools import partial

from nnembed.targets.rp.emulator.chip import Rp2040Emulator
from support.strict import require
from support.strict.clocks import ClockMonitor
from support.strict.peripherals import SIE_STATUS, AdcMonitor, UartMonitor, UsbMonitor

ROM_END, FLASH, SRAM, SRAM_END = 0x4000, 0x10000000, 0x20000000, 0x20042000
CHIP_ID = 0x40000000


class StrictPico(Rp2040Emulator):
    """An emulated Pico that raises SiliconError where a real one of this `revision` would fail."""

    def __init__(self, board, image, host, revision="B1"):
        super().__init__(board, board.chip.read_image(image))
        self.host, self.revision = host, revision
        self.processor.is_exact = True
        self.reset()
        self.bus.sram[:] = random.Random(1).randbytes(SRAM_END - SRAM)  # Memory is random at power-on.
        self.bus.usb_dpram[:] = random.Random(2).randbytes(4096)

        self.registers = defaultdict(int)  # Each register was last written with this value.
        # The firmware has read these addresses, and has written these addresses and values.
        self.reads, self.writes = set(), set()
        self.clocks = ClockMonitor(self.registers)
        self.adc = AdcMonitor(self.registers)
        self.usb = UsbMonitor(self, self.registers)
        self.monitors = (self.clocks, self.adc, self.usb, UartMonitor(self.registers, self.clocks))
        self.timed_until, self.running_seconds = 0, 0.0
        self.is_nested = False
        for size in (1, 2, 4):
            for name, watcher in ((f"read_uint{8 * size}", self.load), (f"write_uint{8 * size}", self.store)):
                setattr(self.bus, name, partial(watcher, getattr(self.bus, name), size))

    @property
    def microseconds(self):
        return self.cycles * 1e6 / self.board.clock_hz

    @property
    def seconds_on_silicon(self):
        """The time since power-on, at the clocks that really ran, with the waits for crystal and flash."""
        self.running_seconds += (self.cycles - self.timed_until) / self.clocks.system_hz()
        self.timed_until = self.cycles
        return self.running_seconds + self.clocks.seconds

    def load(self, read, size, address):
        if self.is_nested or not self.is_register(address, size):
            return read(address)
        if self.bus.core.pc >= ROM_END:
            self.reads.add(address & ~3)
        self.clocks.read(address)
        self.adc.read(address)
        value = self.unwatched(read, address)
        if address == CHIP_ID:
            return value & 0x0FFFFFFF | {"B1": 1, "B2": 2}[self.revision] << 28
        return self.usb.status(value) if address == SIE_STATUS else value

    def store(self, write, size, address, value):
        require(address >= 0x14000000, f"a store to ROM or flash, at {address:#x}")
        if not self.is_nested and self.is_register(address, size):
            self.note_store(address, size, value & 0xFFFFFFFF)
        self.unwatched(write, address, value)

    def note_store(self, address, size, value):
        has_aliases = address < 0xD0000000 and address >> 16 != 0x5010
        register, alias = (address & ~0x3000, address >> 12 & 3) if has_aliases else (address, 0)
        old = self.registers.get(register, 0)
        new = (value, old ^ value, old | value, old & ~value)[alias]
        if self.bus.core.pc >= ROM_END and size == 4:
            self.writes.add((register, new))
        if register >> 16 == 0x4000:  # A clock may be about to change.
            _ = self.seconds_on_silicon
        for monitor in self.monitors:
            monitor.write(register, new)
        self.registers[register] = new

    def unwatched(self, access, *arguments):
        """Makes an access, and ignores the wide ones out of which rp2040py builds a narrow one."""
        was_nested, self.is_nested = self.is_nested, True
        result = access(*arguments)
        self.is_nested = was_nested
        return result

    def is_register(self, address, size):
        """Checks that an access is allowed, and tells whether it goes to a peripheral."""
        if address % size:
            require(False, f"an unaligned access at {address:#x}")
        if address < ROM_END or SRAM <= address < SRAM_END:
            return False
        if FLASH <= address < FLASH + 0x1000000:
            self.clocks.read_flash(address)
            return False
        if 0x50100000 <= address < 0x50101000:
            return True
        is_mapped = address >> 14 << 2 in self.bus.peripherals or address >> 12 in (0xD0000, 0xE000E)
        require(is_mapped, f"there is nothing at {address:#x}")
        require(size == 4 or self.bus.core.pc < ROM_END, f"the register at {address:#x} takes whole words")
        return True
