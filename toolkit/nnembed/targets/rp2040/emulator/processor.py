"""Time on an emulated RP2040: rp2040py's processor, what is due when, and the skipping of idle loops."""

from collections.abc import Callable
from operator import itemgetter

from rp2040py import RP2040
from rp2040py.peripherals.peripheral import atomic_update

SRAM_START = 0x2000_0000
_NEVER = 1 << 62
_WORTH_SKIPPING = 400  # cycles; a shorter wait is quicker to run than to prove idle
_LONGEST_LOOP = 16  # in polls
_PUSH_LR_OR_POP_PC = 0xB5  # an opcode's high byte, without the bit that tells the two apart


class Processor:
    """Core 0. Peripherals act only when it touches them, or at a cycle that they have asked for."""

    def __init__(self, bus: RP2040, clock_hz: int) -> None:
        self.bus, self.core, self.clock_hz = bus, bus.core, clock_hz
        self.halted: str | None = None  # why it runs no more
        self.pending_lines = self.raised_lines = 0  # of the interrupt controller
        self._registers = memoryview(self.core.registers)  # type: ignore[arg-type]
        self._due: dict[Callable[[], None], int] = {}
        self._stop_at = 0
        self._polls: dict[bytes, int] = {}
        self._suspect: bytes | None = None
        self._sram_at_suspect = bytearray(len(bus.sram))
        self._idle_period = 0

    def restart(self) -> None:
        cycles = self.core.cycles
        self.core.reset()
        self.core.cycles = cycles
        self.halted = None
        self.pending_lines = self.raised_lines = 0
        self._due.clear()
        self.disturb()

    def halt(self, reason: str) -> None:
        self.halted = self.halted or reason
        self._stop_at = 0

    def cycles_in(self, microseconds: float) -> int:
        return round(microseconds * self.clock_hz / 1e6)

    def call_at(self, cycle: int, action: Callable[[], None]) -> None:
        """Replaces any earlier appointment for the same action."""
        self._due[action] = cycle
        self._stop_at = min(self._stop_at, cycle)

    def set_line(self, line: int, raised: bool) -> None:
        self.raised_lines = self.raised_lines & ~(1 << line) | raised << line
        self.pending_lines |= self.raised_lines
        self.disturb()

    def run_until(self, end: int) -> None:
        core, due = self.core, self._due
        while True:
            action, cycle = min(due.items(), key=itemgetter(1), default=(None, _NEVER))
            if action and cycle <= core.cycles:
                del due[action]
                action()
            elif core.cycles >= end:
                return
            elif self.halted:
                core.cycles = min(cycle, end)
            else:
                self._stop_at = min(cycle, end)
                self._execute()

    def _execute(self) -> None:
        core, step, registers, sram = self.core, self.core.execute_instruction, self._registers, self.bus.sram
        while core.cycles < self._stop_at:
            offset = registers[15] - (SRAM_START - 1)
            step()
            # rp2040py leaves LR and PC out when it counts the registers that these two move.
            if offset > 0 and sram[offset] & 0xF7 == _PUSH_LR_OR_POP_PC:
                core.cycles += 1

    def disturb(self) -> None:
        """Notes that something outside the registers and SRAM has changed, so a loop may now end."""
        self._polls.clear()
        self._suspect, self._idle_period = None, 0

    def poll(self) -> None:
        """Called when the program looks for work. Skips whole turns of a loop that is getting nowhere.

        If it comes back, undisturbed, with the same registers and SRAM, then it will go on doing so.
        Skipping is therefore exact: the loop is left in the phase that running it would have reached.
        """
        core = self.core
        now = core.cycles
        if self._stop_at - now < _WORTH_SKIPPING:
            return
        if not self._idle_period:
            state = self._registers.tobytes() + bytes((core.n, core.z, core.c, core.v))
            if state != self._suspect or self._sram_at_suspect != self.bus.sram:
                self._remember(state, now)
                return
            self._idle_period = now - self._polls[state]
        turns = (self._stop_at - now) // self._idle_period - 1
        core.cycles += max(turns, 0) * self._idle_period

    def _remember(self, state: bytes, now: int) -> None:
        if len(self._polls) > _LONGEST_LOOP:
            self.disturb()
        # SRAM is large, so it is copied only for registers that have come round once already.
        if state in self._polls and self._suspect in (None, state):
            self._suspect = state
            self._sram_at_suspect[:] = self.bus.sram
        self._polls[state] = now


class Block:
    """A peripheral whose registers keep what is written to them, unless a subclass says otherwise."""

    writes_disturb = True  # false where a loop can write to it and still be getting nowhere

    def __init__(self, processor: Processor) -> None:
        self.processor = processor
        self.registers: dict[int, int] = {}

    def read_uint32(self, offset: int) -> int:
        return self.registers.get(offset, 0)

    def write_uint32(self, offset: int, value: int) -> None:
        self.registers[offset] = value

    def write_uint32_atomic(self, offset: int, value: int, atomic_type: int) -> None:
        if self.writes_disturb:
            self.processor.disturb()
        if atomic_type:
            value = atomic_update(self.read_uint32(offset), atomic_type, value)
        self.write_uint32(offset, value)

    def reset(self) -> None:
        self.registers.clear()
