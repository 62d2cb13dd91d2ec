"""Wires from a virtual tester board to a virtual kit."""

from collections.abc import Mapping

import numpy as np

from nnembed.kits.pads import FLOATING
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.kit import VirtualKit

STEP_SECONDS = 50e-6  # the longest that a level takes to cross, while the tester is at work
_FOREIGN_STEP_SECONDS = 450e-6  # such firmware is given milliseconds, and the tester waits at least one
_WORK_SECONDS = 0.02  # a tester starts on a request well within this


class Cable:
    """`wires` maps the tester's pins to the kit's. The kit then keeps the tester's time."""

    def __init__(self, tester: VirtualKit, kit: VirtualBoard, wires: Mapping[str, str]) -> None:
        self._tester, self._kit = tester, kit
        self._wires = {tester.board.pin(near): kit.board.pin(far) for near, far in wires.items()}
        self._step = _FOREIGN_STEP_SECONDS if kit.emulator.is_foreign else STEP_SECONDS
        self._levels: list[int] = []
        self._steady = 0.0  # seconds since the tester last moved a pin
        self._owed = 0.0  # seconds by which the kit is behind
        with tester.lock:
            tester.run = self._run

    def cut(self, kit_pin: str) -> None:
        with self._tester.lock:
            near = {far.name: near for near, far in self._wires.items()}[kit_pin]
            del self._wires[near]
            self._tester.emulator.drive(near, FLOATING)
            self._kit.apply([kit_pin], np.array([[FLOATING]], np.int8), [], 0)

    def _run(self, cycles: int) -> None:
        tester, clock_hz = self._tester.emulator, self._tester.board.clock_hz
        end = tester.cycles + cycles
        while tester.cycles < end:
            quiet = min(self._tester.quiet_seconds, self._steady)
            step = min(self._step if quiet < _WORK_SECONDS else quiet / 16, cycles / clock_hz)
            tester.run(round(step * clock_hz))
            levels = self._tester_levels()
            if levels != self._levels:
                self._levels, self._steady, self._owed = levels, 0.0, 0.0
            self._steady += step
            self._owed += step
            if self._owed >= min(
                self._steady / 4, _WORK_SECONDS
            ):  # the longer nothing moves, the rarer a look
                self._carry()

    def _tester_levels(self) -> list[int]:
        """The tester's pull counts only on a pad that the kit neither drives nor pulls."""
        with self._kit.lock:
            pads = [
                (self._tester.emulator.pad(near), self._kit.emulator.pad(far))
                for near, far in self._wires.items()
            ]
        return [
            near.pull if near.drive == far.drive == far.pull == FLOATING else near.drive for near, far in pads
        ]

    def _carry(self) -> None:
        pins = [far.name for far in self._wires.values()]
        (answer,) = self._kit.apply(pins, np.array([self._levels], np.int8), pins, self._owed).tolist()
        self._owed = 0.0
        for (near, far), level in zip(self._wires.items(), answer, strict=True):
            if level == FLOATING == self._tester.emulator.pad(near).drive:
                with self._kit.lock:
                    level = self._kit.emulator.pad(far).pull
            self._tester.emulator.drive(near, level)
