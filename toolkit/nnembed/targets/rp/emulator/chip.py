"""Emulates a Raspberry Pi Pico, whose flash is booted by the real ROM on rp2040py's processor."""

import os
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from rp2040py import RP2040
from rp2040py.device.bootrom import BOOTROM_B1

from nnembed.core.board import Board, Pin
from nnembed.core.errors import InputError
from nnembed.kits.pads import FLOATING, HIGH, Levels, Pad
from nnembed.kits.virtual.emulator import EMPTY_LOOP, Change, Conduct, Emulator
from nnembed.targets.rp.emulator import blocks
from nnembed.targets.rp.emulator.flash import Flash, FlashCells, FlashPins
from nnembed.targets.rp.emulator.pads import Gpio, IoBank, PadsBank, PioRegisters, Sio
from nnembed.targets.rp.emulator.processor import Processor
from nnembed.targets.rp.emulator.usb import UsbController
from nnembed.targets.rp.emulator.usb_host import UsbHost
from nnembed.targets.rp.signals import BUTTON_BAUD

_ROM_END = 0x4000
_JUMP_TO_ITSELF = 0xE7FE


class Rp2040Emulator(Emulator):
    """An emulated Pico, whose serial port is its USB. Foreign firmware with no USB gets UART0 instead.

    In BOOTSEL mode the same line leads to the ROM's drive: see `usb_host`.
    """

    def __init__(self, board: Board, flash: bytes, bootloader: Path | None = None) -> None:
        super().__init__(board, flash)
        if bootloader:
            raise InputError(f"the {board.title} boots from its ROM, and takes no --bootloader.")
        self.unique_id = os.urandom(8)  # No two kits share an id.
        self.bus = bus = RP2040()
        self.processor = Processor(bus, board.clock_hz)
        bus.logger = _Faults(self)
        bus.on_break = lambda code: self.processor.halt("it ran an undefined instruction")
        bus.load_bootrom(BOOTROM_B1)
        bus.pio = []  # The pads run the PIO themselves, and only when it matters.
        self._own_sio, self._own_ppb = bus.sio, bus.ppb
        self.pads = Gpio(self.processor)
        self.host = UsbHost()
        size = 1 << (board.flash_bytes - 1).bit_length()
        # Writes through the drive take no time.
        self.cells = FlashCells(self.processor, size, flash, lambda: not self.is_drive)
        self._analog: dict[int, int] = {}
        self._changes: list[Change] = []
        self.reset()

    @property
    def cycles(self) -> int:
        return self.bus.core.cycles

    @property
    def busy_cycles(self) -> int:
        # Idle time is skipped, so waiting costs next to nothing. A restart and enumeration get the longest.
        return self.processor.cycles_in(2e6 if self.host.has_work or self.watchdog.is_counting else 20_000)

    @property
    def is_drive(self) -> bool:
        return self.host.is_drive

    @property
    def conduct(self) -> Conduct:
        halted = self.processor.halted
        is_looping = not halted and self.bus.read_uint16(self.bus.core.pc) == _JUMP_TO_ITSELF
        stopped = EMPTY_LOOP if is_looping else halted or ""
        return Conduct(self.watchdog.bites, stopped, self.pads.was_read)

    @property
    def halted(self) -> str:
        return self.processor.halted or ""

    def hurry(self, is_on: bool) -> None:
        self.processor.hurries = is_on

    def is_busy(self) -> bool:
        return self.processor.is_busy()

    def run(self, cycles: int) -> None:
        self.processor.run_until(self.cycles + cycles)
        self.pads.catch_up()

    def reset(self, is_bootsel_held: bool = False) -> None:
        self.watchdog = blocks.Watchdog(self.processor, self._restart)
        self.host.to_device.clear()
        self._restart(is_bootsel_held)

    def cut_power(self) -> None:
        self.cells.cut_power()
        self.bus.sram[:] = Random(self.cycles).randbytes(len(self.bus.sram))
        self.reset()

    def wear(self) -> int:
        return max(self.cells.erasures.values(), default=0)

    def _restart(self, is_bootsel_held: bool = False) -> None:
        processor, pads = self.processor, self.pads
        pads.reset()
        processor.restart()
        bus: Any = self.bus  # Its peripherals are replaced by others of the same shape.
        bus.xosc.reset()
        flash = Flash(processor, self.unique_id, self.cells)
        self.uart = blocks.Uart(processor)
        bus.sio = Sio(pads, self._own_sio, is_bootsel_held)
        bus.ppb, bus.usb_ctrl = blocks.SystemControl(processor, self._own_ppb), UsbController(processor)
        bus.peripherals |= {
            0x15000: blocks.CacheRam(processor),
            0x18000: flash,
            0x40008: blocks.Clocks(processor),
            0x40014: IoBank(pads),
            0x40018: FlashPins(flash),
            0x4001C: PadsBank(pads),
            0x40028: blocks.Pll(processor),
            0x4002C: blocks.Pll(processor),
            0x40034: self.uart,
            0x4004C: blocks.Adc(processor, self._analog),
            0x40054: blocks.Timer(processor),
            0x40058: self.watchdog,
            0x4005C: blocks.RealTimeClock(processor),
            0x40060: blocks.RingOscillator(processor),
            0x50110: bus.usb_ctrl,
            0x50200: PioRegisters(pads),
        }
        self.host.plug_in(bus.usb_ctrl)

    def set_line(self, baud: int, dtr: bool) -> None:
        if baud == BUTTON_BAUD:
            self.reset(is_bootsel_held=True)
            return
        if dtr and not self.host.dtr and not self.is_drive:
            self.host.to_device.clear()
        self.host.baud, self.host.dtr = baud, dtr
        self.host.wake()

    def send(self, data: bytes) -> None:
        if self._speaks_by_uart:
            self.uart.deliver(data)
        else:
            self.host.to_device += data
            self.host.wake()

    def receive(self) -> bytes:
        sent = self.uart.sent if self._speaks_by_uart else self.host.from_device
        data = bytes(sent)
        sent.clear()
        return data

    @property
    def _speaks_by_uart(self) -> bool:
        return self.is_foreign and self.uart.is_on and not self.host.device.is_attached

    def drive(self, pin: Pin, level: int) -> None:
        self.pads.hold(1 << pin.bit, (level != FLOATING) << pin.bit, (level == HIGH) << pin.bit)

    def pad(self, pin: Pin) -> Pad:
        return Pad(self.pads.drive_of(pin.bit), self.pads.pull_of(pin.bit))

    def set_analog(self, channel: int, volts: float | None) -> None:
        self._analog[channel] = min(max(int((volts or 0) / self.board.volts * 4096), 0), 4095)
        self.processor.disturb()

    def record(self, chosen: Any = None) -> None:
        every = map(self.board.pin, self.board.pins)
        pins = {pin.bit: pin for pin in (every if chosen is None else chosen)}

        def note(cycle: int, bit: int, drive: int) -> None:
            if bit in pins:
                self._changes.append(Change(cycle, pins[bit], drive))

        self.pads.on_drive, self.processor.is_exact = note, True

    def changes(self) -> list[Change]:
        changes, self._changes = self._changes, []
        return changes

    def apply(self, inputs: Sequence[Pin], levels: Levels, outputs: Sequence[Pin], cycles: int) -> Levels:
        masks = np.array([1 << pin.bit for pin in inputs], np.int64)
        every, pads = int(masks.sum()), self.pads
        seen = np.empty((len(levels), 2), np.int64)
        rows = zip(((levels != FLOATING) @ masks).tolist(), ((levels == HIGH) @ masks).tolist(), strict=True)
        for at, (held, high) in enumerate(rows):
            pads.hold(every, held, high)
            self.run(cycles)
            seen[at] = pads.driven, pads.driven_high
        bits = np.array([pin.bit for pin in outputs], np.int64)
        return np.where(seen[:, :1] >> bits & 1, seen[:, 1:] >> bits & 1, FLOATING).astype(np.int8)


class _Faults:
    """A logger that halts the processor.

    rp2040py only logs what would stop a real chip, such as a bad load.
    """

    def __init__(self, chip: Rp2040Emulator) -> None:
        self._chip, self._processor = chip, chip.processor

    def debug(self, component_name: str, message: str) -> None:
        pass

    def warning(self, component_name: str, message: str) -> None:
        # The ROM touches registers that rp2040py can do without, and so do other people's programs.
        is_harmless = self._chip.is_foreign and message.startswith("Unimplemented")
        if self._processor.core.pc >= _ROM_END and not is_harmless:
            self._processor.halt(f"{component_name}: {message}")

    info = debug
    error = warning
