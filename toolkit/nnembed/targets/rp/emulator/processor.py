"""Keeps time on an emulated RP2040: runs rp2040py's processor, calls what is due, and skips idle loops."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, cast

from rp2040py import RP2040
from rp2040py.execute_batch import execute_batch
from rp2040py.peripherals.peripheral import atomic_update

SRAM_START = 0x2000_0000
_NEVER = 1 << 62
_NANOS_A_CYCLE = 8  # A cycle takes this long on rp2040py's clock, whatever the board's speed.
_WORTH_SKIPPING = 400  # A wait of fewer cycles is quicker to run than to prove idle.
_LONGEST_LOOP = 16  # An idle loop may poll this many times in one turn.
_READS_BEFORE_A_JUMP = 8  # A processor that hurries jumps ahead after so many reads of the clock.
_LONGEST_SPIN = 8  # A spin has at most this many instructions.
_TRIAL_SPINS, _TRIAL_CYCLES = 200, 16_000  # So few instructions take so long only if time is skipped.
_PUSH_LR_OR_POP_PC = 0xB5  # This is an opcode's high byte, without the bit that tells the two apart.


class Processor:
    """Runs core 0. Peripherals act only when it touches them, or at a cycle that they have asked for."""

    def __init__(self, bus: RP2040, clock_hz: int) -> None:
        self.bus, self.core, self.clock_hz = bus, bus.core, clock_hz
        self.halted: str | None = None  # This says why it runs no more.
        # rp2040py counts a cycle too few for pushing LR and for popping PC. Mending that halves its speed.
        self.is_exact = False
        self.hurries = False
        self.pads_changed_at = self._dozed_at = self._clock_reads = 0
        self.pending_lines = self.raised_lines = 0  # These have a bit for each interrupt line.
        self._registers = memoryview(self.core.registers)  # type: ignore[arg-type]
        self._due: dict[Callable[[], None], int] = {}
        self._stop_at = 0
        self._batch = _Batch(bus)
        self._polls: dict[bytes, int] = {}
        self._suspect: bytes | None = None
        self._sram_at_suspect = bytearray(len(bus.sram))
        self._idle_period = 0

    def restart(self) -> None:
        """Resets the core, and drops its interrupts and all that was due. The count of cycles goes on."""
        cycles = self.core.cycles
        self.core.reset()
        self.core.cycles = cycles
        self.halted = None
        self.pending_lines = self.raised_lines = 0
        self._due.clear()
        self.disturb()

    def halt(self, reason: str) -> None:
        """Stops the core until the next restart. Only the first reason is kept."""
        self.halted = self.halted or reason
        self._stop_at, self._batch.stopped = 0, True

    def cycles_in(self, microseconds: float) -> int:
        """Returns the number of cycles in so many microseconds."""
        return round(microseconds * self.clock_hz / 1e6)

    def call_at(self, cycle: int, action: Callable[[], None]) -> None:
        """Has `action` called at this cycle, in place of any call of it that was due."""
        self._due[action] = cycle
        if cycle < self._stop_at:
            self._stop_at, self._batch.stopped = cycle, True

    def cancel(self, action: Callable[[], None]) -> None:
        """Drops the call of `action` that was due, if there is one."""
        self._due.pop(action, None)

    def set_line(self, line: int, raised: bool) -> None:
        """Raises or lowers an interrupt line."""
        core = self.core
        self.raised_lines = self.raised_lines & ~(1 << line) | raised << line
        self.pending_lines |= self.raised_lines
        core.pending_interrupts = core.pending_interrupts & ~(1 << line) | raised << line
        core.interrupts_updated = True
        self.disturb()

    def run_until(self, end: int) -> None:
        """Runs the program up to cycle `end`, and calls each action as it falls due."""
        core, due = self.core, self._due
        while True:
            action, cycle = min(due.items(), key=itemgetter(1), default=(None, _NEVER))
            if action and cycle <= core.cycles:
                del due[action]
                action()
            elif core.cycles >= end:
                return
            elif self.halted or self._is_asleep():
                core.cycles = min(cycle, end, self._batch.next_alarm())
                self._batch.keep_time()
            else:
                self._stop_at = min(cycle, end)
                if self.is_exact:
                    self._step()
                elif not self.hurries:
                    self._batch.run(self._stop_at - core.cycles)
                elif self._is_spinning():
                    self._doze()
                    self._batch.keep_time()
                elif core.cycles < self._stop_at and not core.waiting:
                    since = core.cycles - self._dozed_at  # The program may soon be back in its loop.
                    self._batch.run(min(self._stop_at - core.cycles, max(since, _WORTH_SKIPPING)))

    def is_busy(self) -> bool:
        """Runs a few instructions, and returns True unless they come to a wait that can be skipped."""
        core = self.core
        self._stop_at = min([core.cycles + _TRIAL_CYCLES, *self._due.values()])
        is_at_rest = any(
            self.halted or core.waiting or core.cycles >= self._stop_at or self._is_spinning()
            for _ in range(_TRIAL_SPINS)
        )
        self._batch.keep_time()
        return not is_at_rest

    def _is_asleep(self) -> bool:
        core = self.core
        if core.waiting and (core.pending_interrupts & core.enabled_interrupts or core.pending_systick):
            core.waiting, core.interrupts_updated = False, True
        return core.waiting

    def _step(self) -> None:
        core, step, registers, sram = self.core, self.core.execute_instruction, self._registers, self.bus.sram
        while core.cycles < self._stop_at and not core.waiting:
            offset = registers[15] - (SRAM_START - 1)
            step()
            if offset > 0 and sram[offset] & 0xF7 == _PUSH_LR_OR_POP_PC:
                core.cycles += 1
        self._batch.keep_time()

    def disturb(self) -> None:
        """Notes that something outside the registers and SRAM has changed, so a loop may now end."""
        self._polls.clear()
        self._suspect, self._idle_period = None, 0

    def poll(self) -> None:
        """Notes that the program looks for work, and skips whole turns of a loop that gets nowhere.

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
        if turns > 0:
            core.cycles += turns * self._idle_period
            self._batch.stopped = True

    def skip_to(self, cycle: int) -> None:
        """Moves time on to `cycle` for a program that only waits, but not past anything that is due."""
        if (reached := min(cycle, self._stop_at)) > self.core.cycles:
            self.core.cycles, self._batch.stopped = reached, True

    def note_clock_read(self) -> None:
        """Counts a read of the timer. A processor that hurries jumps ahead in time after every few."""
        self._clock_reads += 1
        if self.hurries and self._clock_reads % _READS_BEFORE_A_JUMP == 0:
            self._doze()
            self._batch.stopped = True

    def _is_spinning(self) -> bool:
        """Runs a few instructions, to see whether the registers come round."""
        before = self._registers.tobytes()
        for _ in range(_LONGEST_SPIN):
            if self.halted or self.core.waiting:
                break
            self.core.execute_instruction()
            if self._registers.tobytes() == before:
                return True
        return False

    def _doze(self) -> None:
        """Moves time on for a program that seems only to wait. It loses that time, as to a long interrupt."""
        now = self.core.cycles
        longest = min((now - self.pads_changed_at) // 8, self.cycles_in(1000))
        self.core.cycles = self._dozed_at = max(now, min(now + longest, self._stop_at))

    def _remember(self, state: bytes, now: int) -> None:
        if len(self._polls) > _LONGEST_LOOP:
            self.disturb()
        # SRAM is large, so it is copied only for registers that have come round once already.
        if state in self._polls and self._suspect in (None, state):
            self._suspect = state
            self._sram_at_suspect[:] = self.bus.sram
        self._polls[state] = now


class _Batch:
    """Gives rp2040py's compiled loop what it asks of a simulator.

    Its clock also drives SysTick, PWM and DMA.
    """

    __slots__ = ("_alarm", "clock", "rp2040", "stopped")

    def __init__(self, bus: RP2040) -> None:
        self.rp2040, self.clock, self.stopped = bus, cast(Any, bus.clock), True
        # The compiled core looks these up for every access. Finding them ready bound is a third quicker.
        for name in (f"{access}_uint{bits}" for access in ("read", "write") for bits in (8, 16, 32)):
            setattr(bus, name, getattr(bus, name))
        self._alarm = self.clock.create_alarm(lambda: setattr(self, "stopped", True))

    def run(self, cycles: int) -> None:
        """Runs for so many cycles, but ends sooner if it is `stopped`, and after 5 ms."""
        self.stopped = False
        self._alarm.schedule(cycles * _NANOS_A_CYCLE)
        execute_batch(cast(Any, self), 1 << 30)  # The clock need only move when an alarm is due.
        self._alarm.cancel()
        self.keep_time()

    def next_alarm(self) -> int:
        nanos = self.clock.nanos + self.clock.nanos_to_next_alarm
        return int(nanos // _NANOS_A_CYCLE) + 1 if self.clock.has_scheduled_alarm else _NEVER

    def keep_time(self) -> None:
        if (behind := self.rp2040.core.cycles * _NANOS_A_CYCLE - self.clock.nanos) > 0:
            self.clock.tick(behind)


class Block:
    """A peripheral whose registers keep what is written to them, unless a subclass says otherwise."""

    writes_disturb = True  # This is false where a loop can write to the block and still be getting nowhere.

    def __init__(self, processor: Processor) -> None:
        self.processor = processor
        self.registers: dict[int, int] = {}

    def read_uint32(self, offset: int) -> int:
        """Returns the register at this offset in the block. One that was never written reads as 0."""
        return self.registers.get(offset, 0)

    def write_uint32(self, offset: int, value: int) -> None:
        """Writes the register at this offset in the block."""
        self.registers[offset] = value

    def write_uint32_atomic(self, offset: int, value: int, atomic_type: int) -> None:
        """Takes a store from the bus. A nonzero `atomic_type` toggles, sets or clears the bits in `value`."""
        if self.writes_disturb:
            self.processor.disturb()
        if atomic_type:
            value = atomic_update(self.read_uint32(offset), atomic_type, value)
        self.write_uint32(offset, value)

    def reset(self) -> None:
        """Clears all the registers."""
        self.registers.clear()
