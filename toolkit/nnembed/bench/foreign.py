"""Runs and judges firmware that nnembed did not write, of which only the pins can be seen."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property, partial
from os import PathLike
from pathlib import Path

import numpy as np

from nnembed.bench.fleet import Batch, BatchRun
from nnembed.bench.harness import Harness, VirtualHarness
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
from nnembed.kits.console import SerialLine
from nnembed.kits.discovery.devices import Device
from nnembed.kits.foreign.judging import foreign_board, judge, virtual_probe
from nnembed.kits.foreign.probe import CutShortError, Probe
from nnembed.kits.link.names import Nameplate
from nnembed.kits.pads import Pinout, resting_row
from nnembed.kits.result import KitResult
from nnembed.kits.tester.lines import STEP_SECONDS, Tester
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.faults import WIRING_KINDS, parse_fault
from nnembed.marking.sketches import as_image

_LISTEN_SECONDS = 0.001
_OPENING_SECONDS = 0.01  # A program has this long after power-on to open its serial port.
_REAL_START_SECONDS = 0.5  # A tester cannot see a program set its pins up, so that is given this long.


class ForeignKit(PinKit):
    """A kit that runs its user's own firmware. `connect` makes one when it is given `firmware`.

    A virtual one starts at the moment of power-on, and its time passes only when a test waits, presses,
    verifies or reads. `restart` presses its reset button.
    """

    def __init__(
        self,
        name: str,
        spec: Spec,
        pinout: Pinout,
        harness: Harness,
        line: SerialLine,
        restart: Callable[[], None],
    ) -> None:
        self._has_spec = bool(spec.problem or spec.model)
        super().__init__(pinout, harness, line, Buttons.find(spec) if self._has_spec else None)
        self.spec, self._name, self._pinout, self._restart = spec, name, pinout, restart

    def check(self, *, pins: bool = False) -> KitResult:
        if not self._has_spec:
            raise InputError("there is no spec to compare the firmware with. Give one before firmware=.")
        probe = self._new_probe()
        self.let_go()
        with self._hurrying():
            return judge(probe, self.spec, self._name)

    def reset(self) -> None:
        self._restart()

    @cached_property
    def _probe(self) -> Probe:
        """The probe for `press`, which has waited for the program to start."""
        probe = self._new_probe()
        if self.pads:
            with suppress(CutShortError):
                probe.start()
        else:  # A tester's survey of the pins would press every button, and so tick a state machine.
            self.wait(max(0.0, _REAL_START_SECONDS - self.seconds))
            probe.let_go()
        return probe

    def _new_probe(self) -> Probe:
        pads = self._harness.pads("judge the firmware")
        return virtual_probe(pads) if isinstance(pads, VirtualBoard) else _tester_probe(pads)

    def _hurrying(self) -> AbstractContextManager[None]:
        return self.pads.hurrying() if self.pads else nullcontext()

    def _tick(self) -> None:
        with self._hurrying():
            super()._tick()

    def _answer(self, row: Bits) -> Sequence[int]:
        with self._hurrying():
            return list(self._probe.answer(np.append(row, resting_row(self._pinout.controls))).tolist())


@contextmanager
def open_foreign_kit(
    spec: Spec, firmware: str | PathLike[str], faults: Sequence[str]
) -> Iterator[ForeignKit]:
    """Runs a sketch or an image on a virtual kit that is wired for `spec`, until the `with` block ends."""
    with start_firmware(firmware, pinout_of(spec), faults) as board, board.reporting_a_halt():
        emulator, harness = board.emulator, VirtualHarness(board)

        def send(data: bytes) -> None:
            """Waits for the program to open its port, since bytes are lost until then, and sends them."""
            harness.wait(max(0.0, _OPENING_SECONDS - board.seconds))
            emulator.send(data)

        pause = partial(harness.wait, _LISTEN_SECONDS)
        line = SerialLine(send, emulator.receive, pause, lambda: board.seconds, board.require_running)
        yield ForeignKit(str(firmware), spec, board.pinout, harness, line, board.reset)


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
            probe = _tester_probe(stack.enter_context(second.as_tester(virtual or pinout)))
            if board := virtual:
                probe.clock = lambda: board.seconds

        def work(job: Job) -> KitResult:
            job.nameplate = Nameplate(f"virtual {pinout.board.name}" if virtual else "")
            probe.progress = partial(job.show, "pins")
            with virtual.reporting_a_halt() if virtual else nullcontext():
                return judge(probe, batch.spec, job.device.port)

        return batch.run(work, [Device(str(firmware or "the kit at the tester"))])


def _tester_probe(tester: Tester) -> Probe:
    method = "wires worked by a tester board, to which an output that is not driven reads high"
    return Probe(tester, tester.pinout, method, STEP_SECONDS)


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
