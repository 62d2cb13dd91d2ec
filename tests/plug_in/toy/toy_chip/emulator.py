"""RV32I, with the registers of port/chip.h above the memory."""

import operator

from nnembed.firmware.timing import signed
from nnembed.kits.pads import FLOATING, HIGH, LOW, Pad
from nnembed.kits.virtual.emulator import Emulator

LEVELS, OUTPUTS, DRIVEN, SERIAL, WAITING, TICKS = range(0x10000, 0x10018, 4)


def _less(a, b):
    return signed(a, 32) < signed(b, 32)


def _arithmetic(function, is_other, a, b):
    right = (signed(a, 32) if is_other else a) >> (b & 31)
    return (a - b if is_other else a + b, a << (b & 31), _less(a, b), a < b, a ^ b, right, a | b, a & b)[
        function
    ]


class ToyEmulator(Emulator):
    cycles, busy_cycles = 0, 50_000

    def __init__(self, board, flash, bootloader=None):
        super().__init__(board, flash)
        self.memory, self.held_low = bytearray(flash.ljust(LEVELS, b"\0")), 0
        self.incoming, self.outgoing = bytearray(), bytearray()
        self.reset()

    def reset(self):
        self.pc, self.x, self.io = 0, [0] * 32, {OUTPUTS: 0, DRIVEN: 0}

    def run(self, cycles):
        for _ in range(cycles):
            self._step(int.from_bytes(self.memory[self.pc : self.pc + 4], "little"))
            self.cycles += 1

    def _step(self, word):
        kind, target, function, pc = word & 127, word >> 7 & 31, word >> 12 & 7, self.pc
        a, b, constant, size = (
            self.x[word >> 15 & 31],
            self.x[word >> 20 & 31],
            signed(word >> 20, 12),
            1 << (function & 3),
        )
        self.pc, result = pc + 4, None
        if kind in (0x37, 0x17):
            result = (word & ~0xFFF) + (pc if kind == 0x17 else 0)
        elif kind == 0x6F:
            offset = word >> 11 & 1 << 20 | word & 0xFF000 | word >> 9 & 0x800 | word >> 20 & 0x7FE
            result, self.pc = self.pc, pc + signed(offset, 21)
        elif kind == 0x67:
            result, self.pc = self.pc, a + constant & 0xFFFF_FFFE
        elif kind == 0x63:
            if (operator.eq, None, _less, operator.lt)[function >> 1](a, b) != function & 1:
                offset = word >> 19 & 0x1000 | word << 4 & 0x800 | word >> 20 & 0x7E0 | word >> 7 & 0x1E
                self.pc = pc + signed(offset, 13)
        elif kind == 0x03:
            result = self._load(a + constant & 0xFFFF_FFFF, size, function < 4)
        elif kind == 0x23:
            self._store(a + (constant & ~31 | target) & 0xFFFF_FFFF, size, b)
        elif kind == 0x13:
            result = _arithmetic(function, function == 5 and word >> 30 & 1, a, constant & 0xFFFF_FFFF)
        else:
            assert kind == 0x33, hex(word)
            result = _arithmetic(function, word >> 30 & 1, a, b)
        if target and result is not None:
            self.x[target] = result & 0xFFFF_FFFF

    def _load(self, address, size, is_signed):
        if address == SERIAL:
            return self.incoming.pop(0) if self.incoming else -1
        if address >= LEVELS:
            levels = (self.io[OUTPUTS] | ~self.io[DRIVEN]) & ~self.held_low  # every pad is pulled up
            return {LEVELS: levels, WAITING: len(self.incoming), TICKS: self.cycles >> 10}[address]
        return int.from_bytes(self.memory[address : address + size], "little", signed=is_signed)

    def _store(self, address, size, value):
        if address == SERIAL:
            self.outgoing.append(value & 255)
        elif address >= LEVELS:
            self.io[address] = value
        else:
            self.memory[address : address + size] = value.to_bytes(4, "little")[:size]

    def send(self, data):
        self.incoming += data

    def receive(self):
        data, self.outgoing = bytes(self.outgoing), bytearray()
        return data

    def drive(self, pin, level):
        self.held_low = self.held_low & ~(1 << pin.bit) | (level == LOW) << pin.bit

    def pad(self, pin):
        is_driven = self.io[DRIVEN] >> pin.bit & 1
        return Pad(self.io[OUTPUTS] >> pin.bit & 1 if is_driven else FLOATING, HIGH)

    set_line = set_analog = record = changes = lambda *_: None
