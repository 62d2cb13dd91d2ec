"""Wires from a virtual tester board to a virtual kit."""

from collections.abc import Mapping

import numpy as np

from nnembed.kits.pads import FLOATING
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.kit import VirtualKit

# While the tester is at work, a level crosses the cable within this time. The tester waits at least 1 ms.
_STEP_SECONDS = 450e-6
_WORK_SECONDS = 0.02  # A tester starts on a request well within this time.


class Cable:
    """Joins two virtual boards, so that the kit runs in step with the tester.

    `wires` maps the tester's pins to the kit's. A served kit that keeps real time is in step only while the
    tester is at work, and otherwise runs by itself.
    """

    def __init__(self, tester: VirtualKit, kit: VirtualBoard, wires: Mapping[str, str]) -> None:
        self._tester, self._kit = tester, kit
        self._wires = {tester.board.pin(near): kit.board.pin(far) for near, far in wires.items()}
        self._levels: list[int] = []
        self._steady = 0.0  # The tester has moved no pin for so many seconds.
        self._owed = 0.0  # The kit is so many seconds behind the tester.
        with tester.lock:
            tester.run = self._run
        if isinstance(kit, VirtualKit):
            kit.is_led = lambda: kit.keeps_real_time and tester.is_at_work and not tester.is_closed

    def _run(self, cycles: int) -> None:
        tester, clock_hz = self._tester.emulator, self._tester.board.clock_hz
        end = tester.cycles + cycles
        is_live = isinstance(self._kit, VirtualKit) and self._kit.keeps_real_time
        if is_live and not self._tester.is_at_work:
            tester.run(cycles)
            self._levels, self._owed = self._tester_levels(), 0.0
            self._carry()
            return
        # Our own firmware may need all of the tester's wait, so it gets back the step that its answer loses.
        head_start = 0.0 if is_live or self._kit.emulator.is_foreign else _STEP_SECONDS
        while tester.cycles < end:
            quiet = min(self._tester.quiet_seconds, self._steady)
            step = min(_STEP_SECONDS if quiet < _WORK_SECONDS else quiet / 16, cycles / clock_hz)
            tester.run(round(step * clock_hz))
            levels = self._tester_levels()
            if levels != self._levels:
                self._levels, self._steady, self._owed = levels, 0.0, head_start
            self._steady += step
            self._owed += step
            # The longer that no pin moves, the less often the kit is brought up to date.
            if is_live or self._owed >= min(self._steady / 4, _WORK_SECONDS):
                self._carry()

    def _tester_levels(self) -> list[int]:
        """Returns the tester's level on each wire. Its pull counts only if nothing else drives or pulls."""
        own_pads = map(self._tester.emulator.pad, self._wires)
        with self._kit.lock:
            pads = [*zip(own_pads, map(self._kit.emulator.pad, self._wires.values()), strict=True)]
        return [own.pull if {own.drive, *far} == {FLOATING} else own.drive for own, far in pads]

    def _carry(self) -> None:
        """Gives the kit the tester's levels, runs it until it has caught up, and carries its levels back."""
        pins = [far.name for far in self._wires.values()]
        (answer,) = self._kit.apply(pins, np.array([self._levels], np.int8), pins, self._owed).tolist()
        self._owed = 0.0
        for (near, far), level in zip(self._wires.items(), answer, strict=True):
            # A wire that the tester lets go keeps its level until the next step, and so does not flicker.
            if level == FLOATING:
                level = self._tester.emulator.pad(near).drive
            if level == FLOATING:
                with self._kit.lock:
                    level = self._kit.emulator.pad(far).pull
            self._tester.emulator.drive(near, level)
