"""Runs an emulated board in real time, and serves its serial port on loopback as a pyserial URL."""

import atexit
import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakSet

from nnembed.core.board import Board
from nnembed.core.errors import CheckError, InputError
from nnembed.firmware.images import read_program
from nnembed.firmware.manifest import Build, Firmware
from nnembed.kits.capabilities import Sampling
from nnembed.kits.link.network_port import VIRTUAL
from nnembed.kits.pads import FLOATING, Levels, Pinout
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.faults import parse_fault
from nnembed.kits.virtual.line import Line
from nnembed.kits.virtual.server import HOST, SerialServer

_SLICE_CYCLES = 100_000  # At most so many cycles are run without a look at the clock.
_MOST_LAG = 0.05  # A kit that falls more seconds than this behind real time does not try to catch up.
_START_SECONDS = 0.2  # Firmware drives its outputs well within this time.
_ENUMERATION_SECONDS = 0.06  # nnembed's firmware has booted and joined the USB within this time.
_BUSY_SECONDS = 0.03  # After serial traffic, the kit keeps its quickest pace for so much of the chip's time.
_SAVING_SECONDS = 0.6  # Saving the most that a kit keeps takes no longer than this.
# A user's program starts so late, as behind a bootloader, so that a client is ready for its first words.
_OPENING_SECONDS = 1.0
_LAST_BLOCKS_SECONDS = 0.1  # A drive that is pulled out first gets so long to write what has reached it.
_CLOSE_SECONDS = 10.0  # Only a stuck emulator takes so long to close.
_REPLY_END = re.compile(rb"\*[0-9A-F]{4}[\r\n]")  # Each reply in nnembed's protocol ends like this.


class _Pace(NamedTuple):
    """Says how the kit's thread divides its time between waiting for the client and emulating."""

    wait: float  # It waits so many seconds for the client, between spells of emulating.
    budget: float  # After so many seconds, a spell starts no further slice.
    keeps_time: bool  # It skips the wait whenever the chip is behind real time.


_BUSY = _Pace(0.001, 0.005, keeps_time=True)
_WAITING = _Pace(0.015, 0.02, keeps_time=True)  # The chip waits for one of its own time-outs.
_IDLE = _Pace(0.05, 0.002, keeps_time=False)
_DESERTED = _Pace(1.0, 0.0, keeps_time=False)  # The kit is idle, and has no client.


class VirtualKit(VirtualBoard):
    """An emulated board with a serial port at `url`. It runs in a thread from its creation until `close`.

    It is a context manager. Any thread may use it or close it, and it closes itself when the program ends. In
    a forked child, only its URLs are of use.

    Give a Build, or a Board with a `bootloader`, an `image` (a HEX or UF2 file) or both. A Pico with
    neither is blank. A Pinout is a board with signals. An image that `is_foreign` is a user's program, and
    may be an ELF file too. It keeps to real time while it has a client, as does any such program that a
    client flashes. `faults` are spelled as for `--fault`, and `seed` decides which bytes they strike.

    A kit that `stops_at_halt`, as a foreign one does, hangs up on its client when its emulator halts. Any
    other can still be flashed then.
    """

    def __init__(
        self,
        source: Firmware | Board | Pinout,
        *,
        image: Path | None = None,
        is_foreign: bool = False,
        stops_at_halt: bool = False,
        bootloader: Path | None = None,
        faults: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        self._build = source if isinstance(source, Build) else None
        planted, pinout = [parse_fault(fault) for fault in faults], _pinout(source)
        flash = source.flash if isinstance(source, Firmware) else b""
        if image:
            flash = read_program(image, pinout.board) if is_foreign else pinout.board.chip.read_image(image)
        super().__init__(pinout, flash, planted, bootloader)
        self._is_inherited = False
        self.attach_own_sensor()
        if is_foreign:
            self.emulator.mark_foreign()
        elif isinstance(source, Firmware) and self.board.chip.usb_vendor:
            # A real kit's port appears only once it has joined the USB.
            self.run(round(_ENUMERATION_SECONDS * self.board.clock_hz))
        self.stops_at_halt = stops_at_halt or is_foreign
        self.is_paused = False  # Until its client speaks, a paused kit runs only in `apply`.
        self.answers_at_once = False  # If this is set, the kit runs ahead of real time to finish a reply.
        self.is_led: Callable[[], bool] = lambda: False  # While this is true, a cable runs the kit.
        self._has_bootloader = bool(bootloader)
        self._may_be_flashed = False  # Its bootloader has run since nnembed's firmware last answered.
        self._last_sent = b""
        self._is_asked = False  # The client has spoken, and no line has ended in answer yet.
        self._dtr = False
        self._line = Line(planted, seed)
        self._server = SerialServer(self._set_line, VIRTUAL + self.board.chip.name)
        self._last_traffic = -math.inf if bootloader else 0.0  # A bootloader idles until a client comes.
        self._reached = time.perf_counter()  # The chip has been run up to this moment of real time.
        self._controls_worked_at = math.inf  # This is a moment of real time too.
        self._plugged = threading.Event()
        self._plugged.set()
        self._stop_waiting = threading.Event()  # Setting this ends a spell of being unplugged.
        self._thread = threading.Thread(target=self._serve, name=self.url, daemon=True)
        _kits.add(self)
        atexit.register(self.close)
        self._thread.start()

    @property
    def url(self) -> str:
        """The kit's serial port as an rfc2217:// URL for pyserial, which carries the baud rate and DTR."""
        return f"rfc2217://{HOST}:{self._server.port}"

    @property
    def raw_url(self) -> str:
        """The same port as a socket:// URL. It lacks baud rate and DTR, but opens 0.4 s sooner."""
        return f"socket://{HOST}:{self._server.port}"

    @property
    def build(self) -> Build:
        """The build that the kit was started from. Asking raises InputError if it was started otherwise."""
        if self._build is None:
            raise InputError("this virtual kit was not started from a build.")
        return self._build

    @property
    def quiet_seconds(self) -> float:
        """The chip's time since the last serial traffic."""
        return (self.emulator.cycles - self._last_traffic) / self.board.clock_hz

    @property
    def is_at_work(self) -> bool:
        """Whether the chip may yet act on its last serial traffic."""
        return self.emulator.cycles - self._last_traffic < self.emulator.busy_cycles

    @property
    def keeps_real_time(self) -> bool:
        """Whether it has a client, and may be running a user's program, which can speak at any time."""
        return self._server.connected and (self.emulator.is_foreign or self._may_be_flashed)

    def apply(
        self, inputs: Sequence[str], levels: Levels, outputs: Sequence[str], settle_seconds: float
    ) -> Levels:
        sampled = super().apply(inputs, levels, outputs, settle_seconds)
        if self._build and any(wire.pin in inputs for wire in self._build.manifest.controls):
            self._controls_worked_at = time.perf_counter()
        return sampled

    def attach_own_sensor(self) -> None:
        """Wires up the virtual sensor that the kit's build reads, if any. A new kit has it already."""
        if self._build and (sampling := Sampling.find(self._build.spec)):
            sampling.attach(self, self._build)
            if self.emulator.cycles:  # A running kit would notice the change only after a while.
                self.reset()

    def cut_power(self) -> None:
        with self._checked_lock():
            self._finish_after_controls()
            super().cut_power()
            self._note_host()  # This makes it start up in real time.

    def plug(self) -> None:
        """Puts back a kit that the fault `unplug` has pulled out. Its URL is the same."""
        self._checked_lock()
        if not self._plugged.is_set():
            self._stop_waiting.set()
            self._plugged.wait()

    def close(self) -> None:
        if self._is_inherited:
            return
        self._closed = True
        self._stop_waiting.set()
        self._server.wake()
        # The garbage collector may end a forgotten `with` block on any thread: the kit's own, or one that
        # holds a lock which the kit is waiting for. The kit then finishes by itself.
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(_CLOSE_SECONDS)
        atexit.unregister(self.close)

    def _leave_to_parent(self) -> None:
        self._is_inherited = True
        self.lock = threading.RLock()  # The thread that held the old lock was not copied.
        self._server.disown()

    def _checked_lock(self) -> AbstractContextManager[bool]:
        if self._is_inherited:
            raise InputError(
                "this virtual kit belongs to the process that made it. Open its URL, or make another here."
            )
        return self.lock

    def _await_start(self) -> None:
        if self._build and self._build.manifest.outputs:
            output = self.board.pin(self._build.manifest.outputs[0].pin)
            deadline = self.emulator.cycles + _START_SECONDS * self.board.clock_hz
            while self.emulator.pad(output).drive == FLOATING and self.emulator.cycles < deadline:
                self.emulator.run(_SLICE_CYCLES)

    def _finish_after_controls(self) -> None:
        """Runs the kit for the real time since its controls were worked, so that it can finish saving.

        An idle kit falls behind real time, and a restart must not cut short a save that should be over.
        """
        if (owed := min(time.perf_counter() - self._controls_worked_at, _SAVING_SECONDS)) > 0:
            self.run(round(owed * self.board.clock_hz))
        self._controls_worked_at = math.inf

    def _set_line(self, baud: int, dtr: bool) -> None:
        with self.lock:
            if not self._closed:
                self._finish_after_controls()
                if self.stops_at_halt and self.halt:  # A new client's reset must not hide the halt.
                    return
                self._may_be_flashed |= self._has_bootloader and dtr and not self._dtr
                self.emulator.set_line(baud, dtr)
                self._note_host()
                if self.emulator.is_foreign and dtr and not self._dtr:
                    self._reached += _OPENING_SECONDS
                self._dtr = dtr

    def _note_host(self) -> None:
        """Notes that the host has acted. Time that is owed from before that must not be spent after it."""
        self._last_traffic, self.is_paused = self.emulator.cycles, False
        self._reached = max(self._reached, time.perf_counter() - _BUSY.wait)

    def _serve(self) -> None:
        try:
            with suppress(CheckError):  # If the emulator is killed or halts, a client sees a kit pulled out.
                while not self._closed:
                    self._serve_a_while()
        finally:
            self._closed = True
            self._server.vanish()
            self._plugged.set()
            super().close()

    def _serve_a_while(self) -> None:
        with self.lock:
            pace = self._pace()
        is_behind = pace.keeps_time and time.perf_counter() - self._reached > pace.wait
        data = self._server.receive(0 if is_behind or self._is_asked else pace.wait)
        data, pulled = self._line.to_kit(data, self.emulator.is_drive)
        if self._closed:
            return
        with self.lock:
            if data:
                self.emulator.send(data)
                self._note_host()
                self._is_asked = self.answers_at_once
            if self._is_asked:
                self._run_ahead()
            else:
                self._catch_up(pace.budget)
            if pulled and self.emulator.is_drive:  # The cut then falls at the same block on any computer.
                self.run(round(_LAST_BLOCKS_SECONDS * self.board.clock_hz))
        if pulled:
            self._stay_unplugged()

    def _pace(self) -> _Pace:
        if not self.is_at_work:
            if self.keeps_real_time:
                return _WAITING
            return _IDLE if self._server.connected else _DESERTED
        return _BUSY if self.quiet_seconds < _BUSY_SECONDS and not self.answers_at_once else _WAITING

    def _catch_up(self, budget: float) -> None:
        now = time.perf_counter()
        is_still = self.is_paused or self.is_led()
        self._reached = max(self._reached, now if is_still else now - _MOST_LAG)
        while (owed := round((now - self._reached) * self.board.clock_hz)) > 0:
            cycles = min(owed, _SLICE_CYCLES)
            self.run(cycles)
            self._reached += cycles / self.board.clock_hz
            self._pass_to_client()
            if time.perf_counter() - now >= budget:
                break
        self._pass_to_client()  # Another thread may have run the chip.

    def _run_ahead(self) -> None:
        """Runs the chip toward the end of its answer, as fast as it can be emulated."""
        self.emulator.run_to_line_end(round(_BUSY_SECONDS * self.board.clock_hz))
        self._reached = time.perf_counter()
        self._pass_to_client()
        self._is_asked &= self.is_at_work  # A damaged request gets no answer.

    def _pass_to_client(self) -> None:
        """Sends the client whatever the chip has sent, and then raises HaltError if the kit has stopped."""
        resets = False
        if sent := self.emulator.receive():
            self._last_traffic = self.emulator.cycles
            self._is_asked &= b"\n" not in sent
            has_replied = bool(_REPLY_END.search(self._last_sent + sent))
            self._last_sent = (self._last_sent + sent)[-5:]
            self._may_be_flashed = self.emulator.is_drive or (self._may_be_flashed and not has_replied)
            data, resets = self._line.to_host(sent, self.emulator.is_drive)
            self._server.send(data)
        self.require_running()
        if resets:
            self.emulator.reset()

    def _stay_unplugged(self) -> None:
        self._stop_waiting.clear()
        self._plugged.clear()
        self._server.vanish()
        if not self._closed:
            self._stop_waiting.wait(min(self._line.unplugged_seconds, threading.TIMEOUT_MAX))
        if not self._closed:
            with self.lock:
                self.emulator.reset()
            self._server.listen()
            self._plugged.set()


def _pinout(source: Firmware | Board | Pinout) -> Pinout:
    """Returns the source's pinout without its sensors, since no fault can be planted in them."""
    if isinstance(source, Firmware):
        pinout = Pinout.of(source)
        return pinout._replace(inputs=tuple(w for w in pinout.inputs if not (w.is_analog or w.is_bus)))
    return source if isinstance(source, Pinout) else Pinout(source, (), ())


_kits: WeakSet[VirtualKit] = WeakSet()


def _leave_kits_to_parent() -> None:
    for kit in _kits:
        kit._leave_to_parent()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_leave_kits_to_parent)
