"""A virtual kit that runs its user's own firmware."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from os import PathLike

import numpy as np

from nnembed.bench.foreign import pinout_of, start_firmware
from nnembed.bench.pins import PinKit
from nnembed.core.errors import InputError
from nnembed.core.problem import Bits
from nnembed.core.spec import Spec
from nnembed.kits.capabilities import Buttons
from nnembed.kits.console import Console
from nnembed.kits.foreign.judging import judge, virtual_probe
from nnembed.kits.foreign.probe import CutShortError
from nnembed.kits.pads import resting_row
from nnembed.kits.result import KitResult
from nnembed.kits.virtual.board import VirtualBoard

_LISTEN_SECONDS = 0.001
_OPENING_SECONDS = 0.01  # from power-on


class ForeignKit(PinKit):
    """It starts at the moment of power-on. Time passes only when a test waits, presses, verifies or reads."""

    def __init__(self, name: str, spec: Spec, board: VirtualBoard) -> None:
        self._has_spec = bool(spec.problem or spec.model)
        super().__init__(board.pinout, board, Buttons.find(spec) if self._has_spec else None)
        self.spec, self._name, self._board = spec, name, board
        self._probe = virtual_probe(board)

    @property
    def seconds(self) -> float:
        """The kit's time since power came on."""
        return self._board.seconds

    @cached_property
    def serial(self) -> Console:
        emulator = self._board.emulator

        def listen() -> bytes:
            self.wait(_LISTEN_SECONDS)
            return emulator.receive()

        def send(data: bytes) -> None:
            """Bytes are lost on a port that the program has not opened yet."""
            self.wait(max(0.0, _OPENING_SECONDS - self.seconds))
            emulator.send(data)

        return Console(send, emulator.receive, listen, _LISTEN_SECONDS)

    def check(self, *, pins: bool = False) -> KitResult:
        if not self._has_spec:
            raise InputError("there is no spec to compare the firmware with. Give one before firmware=.")
        self.let_go()
        with self._board.hurrying():
            return judge(virtual_probe(self._board), self.spec, self._name)

    def _tick(self) -> None:
        with self._board.hurrying():
            super()._tick()

    def _answer(self, row: Bits) -> Sequence[int]:
        with self._board.hurrying():
            if not self._probe.seconds:
                with suppress(CutShortError):
                    self._probe.start()
            return list(self._probe.answer(np.append(row, resting_row(self._board.pinout.controls))).tolist())


@contextmanager
def open_foreign_kit(
    spec: Spec, firmware: str | PathLike[str], faults: Sequence[str]
) -> Iterator[ForeignKit]:
    """The starter kit says nothing of this firmware, so with it only the board counts."""
    spec = Spec("", board=spec.board) if spec.is_starter else spec
    with start_firmware(firmware, pinout_of(spec), faults) as board:
        yield ForeignKit(str(firmware), spec, board)
