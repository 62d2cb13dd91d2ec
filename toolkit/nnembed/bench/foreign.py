"""Runs and judges firmware that nnembed did not write, of which only the pins can be seen."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from os import PathLike
from pathlib import Path

import numpy as np

from nnembed.bench.fleet import Batch, BatchRun
from nnembed.bench.kit import faults_of_kits
from nnembed.bench.pins import PinKit
from nnembed.bench.verification import SecondBoard
from nnembed.core.errors import InputError
from nnembed.core.problem import Bits
from nnembed.core.spec import Spec
from nnembed.firmware.builder import board_of
from nnembed.firmware.program import Planner
from nnembed.kits.batch.job import Job
from nnembed.kits.capabilities import Buttons
from nnembed.kits.console import Console
from nnembed.kits.discovery.devices import Device
from nnembed.kits.foreign.judging import foreign_board, judge, virtual_probe
from nnembed.kits.foreign.probe import CutShortError, Probe
from nnembed.kits.link.names import Nameplate
from nnembed.kits.pads import Pinout, resting_row
from nnembed.kits.result import KitResult
from nnembed.kits.tester.lines import STEP_SECONDS
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.faults import WIRING_KINDS, parse_fault
from nnembed.marking.sketches import as_image

_LISTEN_SECONDS = 0.001
_OPENING_SECONDS = 0.01  # A program has this long after power-on to open its serial port.


class ForeignKit(PinKit):
    """A virtual kit that runs its user's own firmware. `connect` makes one when it is given `firmware`.

    It starts at the moment of power-on. Time passes only when a test waits, presses, verifies or reads.
    """

    def __init__(self, name: str, spec: Spec, board: VirtualBoard) -> None:
        self._has_spec = bool(spec.problem or spec.model)
        super().__init__(board.pinout, board, Buttons.find(spec) if self._has_spec else None)
        self.spec, self._name, self._board = spec, name, board
        self._probe = virtual_probe(board)

    @property
    def seconds(self) -> float:
        """The seconds that have passed on the kit since power came on."""
        return self._board.seconds

    @cached_property
    def serial(self) -> Console:
        emulator = self._board.emulator

        def listen() -> bytes:
            self.wait(_LISTEN_SECONDS)
            return emulator.receive()

        def send(data: bytes) -> None:
            """Waits for the program to open its port, since bytes are lost until then, and sends them."""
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
    """Runs a sketch or an image on a virtual kit that is wired for `spec`, until the `with` block ends.

    The starter kit says nothing about this firmware, so only its board is used.
    """
    spec = Spec("", board=spec.board) if spec.is_starter else spec
    with start_firmware(firmware, pinout_of(spec), faults) as board:
        yield ForeignKit(str(firmware), spec, board)


def verify_foreign(
    batch: BatchRun, firmware: str | PathLike[str] | None, faults: Sequence[str], second: SecondBoard | None
) -> Batch:
    """Judges one kit at its pins: a virtual one that runs `firmware`, or else the real one at `second`."""
    pinout, virtual = pinout_of(batch.spec), None
    with ExitStack() as stack:
        if firmware:
            virtual = stack.enter_context(start_firmware(firmware, pinout, faults))
            stack.enter_context(virtual.hurrying())
            probe = virtual_probe(virtual)
        if second:
            method = "wires worked by a tester board, to which an output that is not driven reads high"
            tester = stack.enter_context(second.as_tester(virtual or pinout))
            probe = Probe(tester, pinout, method, STEP_SECONDS)
            if board := virtual:
                probe.clock = lambda: board.seconds

        def work(job: Job) -> KitResult:
            job.nameplate = Nameplate(f"virtual {pinout.board.name}" if virtual else "")
            probe.progress = partial(job.show, "pins")
            return judge(probe, batch.spec, job.device.port)

        return batch.run(work, [Device(str(firmware or "the kit at the tester"))])


def pinout_of(spec: Spec) -> Pinout:
    """Returns the pins that firmware for this spec must use. An empty spec has a board, and no signals."""
    board = board_of(spec)
    if not (spec.problem or spec.model):
        return Pinout(board, (), ())
    return Pinout.planned(board, Planner.of(spec).wiring(board))


def start_firmware(firmware: str | PathLike[str], pinout: Pinout, faults: Sequence[str]) -> VirtualBoard:
    """Returns a virtual board that holds a sketch or an image, at power-on. It takes only wiring faults."""
    planted = [parse_fault(fault) for fault in faults_of_kits(faults, 1)[0]]
    if kind := next((fault.kind for fault in planted if fault.kind not in WIRING_KINDS), None):
        raise InputError(f"the fault {kind!r} strikes a served port. With --firmware, only `sim` has one.")
    with as_image(Path(firmware), pinout.board) as image:
        return foreign_board(image, pinout, planted)
