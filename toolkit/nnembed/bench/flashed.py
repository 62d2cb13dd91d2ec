"""Puts someone else's firmware on a real board, and hands that board to one test after another."""

import string
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from nnembed.bench.foreign import ForeignKit, pinout_of
from nnembed.bench.harness import Harness, real_harness
from nnembed.bench.tester_place import TesterPlace
from nnembed.core.errors import BenchError, CheckError, InputError
from nnembed.core.spec import Spec
from nnembed.firmware.images import read_program
from nnembed.kits.batch.backups import Backup
from nnembed.kits.batch.flasher import flasher_of
from nnembed.kits.batch.flashing import restore_kit
from nnembed.kits.batch.job import Job
from nnembed.kits.console import SerialLine
from nnembed.kits.discovery.devices import usb_ports
from nnembed.kits.foreign.judging import foreign_board
from nnembed.kits.link.port_errors import PortError
from nnembed.kits.link.serial_port import POLL_SECONDS, SerialPort, set_baud
from nnembed.kits.pads import FLOATING, Pinout
from nnembed.kits.tester.lines import Tester
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.marking.sketches import as_image

# The likeliest rate comes first, and stands in for one that is not found.
_BAUDS = (9600, 115200, 57600, 38400, 19200, 4800, 2400, 250_000, 230_400, 500_000, 1_000_000, 74880, 31250)
_PROMPT = f"?\n{string.digits}{string.ascii_letters}\n".encode()  # Only an emulated program is sent this.
_REHEARSAL_STEP, _REHEARSAL_CYCLES = 0.1, 48_000_000
_COMPARED_BYTES = 4
_PORT_SECONDS = 5.0  # A program with USB of its own shows its serial port within this time.
_READ_BYTES = 1 << 16
_READ_SECONDS, _LISTEN_SECONDS = 0.001, 0.004
_OPENING_SECONDS = 0.1  # A program has left its bootloader, and opened its serial port, within this time.


class Rehearsal(NamedTuple):
    """What a short run in the emulator has shown of a program."""

    outputs: list[str]  # It drives these pins.
    baud: int | None  # It speaks at this rate. None means that it said nothing, or that its port is USB.


class FlashedBoard:
    """A real board that runs a user's firmware. `port` is None if the program shows no serial port."""

    def __init__(
        self, job: Job, spec: Spec, name: str, port: SerialPort | None, baud: int, tester: Tester | None
    ) -> None:
        self._job, self._spec, self._name = job, spec, name
        self._port, self._baud, self._tester = port, baud, tester
        self._pinout, self._is_fresh = pinout_of(spec), True

    def kit(self) -> ForeignKit:
        """Lets the pins go, restarts the program if the board allows that, and returns a kit for one test."""
        harness = real_harness(self._tester)
        if self._tester:
            self._tester.let_go()
        if not (self._restart(harness) or self._is_fresh):
            while len(self._collect()) == _READ_BYTES:  # What it said to the last test is dropped.
                pass
        self._is_fresh = False

        def send(data: bytes) -> None:
            harness.wait(_OPENING_SECONDS - harness.seconds)
            with self._job.reporting_a_lost_port():
                self._serial_port().write(data)

        def pause() -> None:
            self._serial_port()
            harness.wait(_LISTEN_SECONDS)

        def reset() -> None:
            if not self._restart(harness):
                raise BenchError(f"a real {self._pinout.board.title} cannot be reset through its port.")

        line = SerialLine(send, self._collect, pause, lambda: harness.seconds)
        kit = ForeignKit(self._name, self._spec, self._pinout, harness, line, reset)
        harness.while_waiting = lambda: kit.serial.in_waiting
        return kit

    def _restart(self, harness: Harness) -> bool:
        if not (port := self._port):
            return False
        board = self._pinout.board
        with self._job.reporting_a_lost_port():
            port.timeout = POLL_SECONDS
            if has_restarted := flasher_of(board.chip)(self._job, port, board).restart(self._baud):
                harness.start_clock()
            set_baud(port, self._baud)
            port.timeout = _READ_SECONDS
        self._job.show("testing")
        return has_restarted

    def _collect(self) -> bytes:
        with self._job.reporting_a_lost_port():
            return self._port.read(_READ_BYTES) if self._port else b""

    def _serial_port(self) -> SerialPort:
        if not self._port:
            raise CheckError(f"the program showed no serial port within {_PORT_SECONDS:g} s of its start.")
        return self._port


@contextmanager
def flash_firmware(
    job: Job, spec: Spec, firmware: str, baud: int | None, tester_place: TesterPlace | None, rewired: bool
) -> Iterator[FlashedBoard]:
    """Writes a sketch or an image to the job's kit, and gives that board until the `with` block ends.

    What the kit held is saved first. Unless it is `rewired`, none of its present inputs may be among the
    spec's outputs, or be a pin that the program is seen to drive. The job gathers notes for the user.
    """
    if baud is not None and not (isinstance(baud, int) and 300 <= baud <= 4_000_000):
        raise InputError(f"{baud!r} is not a baud rate. Give the one that the program sets, such as 9600.")
    pinout = pinout_of(spec)
    board = pinout.board
    with as_image(Path(firmware), board) as image:
        backup = Backup(board.chip, read_program(image, board), {}, Path(firmware))
        seen = rehearse(image, pinout)
    with ExitStack() as stack:
        # The tester comes first, so that it holds no pin while the program starts.
        tester = tester_place and stack.enter_context(tester_place.open(job, pinout))
        restore_kit(job, backup, board, rewired, [*seen.outputs, *(wire.pin for wire in pinout.outputs)])
        if not (baud or seen.baud or board.chip.usb_vendor):
            job.notes.append(
                f"{Path(firmware).name} is taken to speak at {_BAUDS[0]} baud. If not, give baud=."
            )
        if port := _port_after_flashing(job, bool(board.chip.usb_vendor)):
            stack.enter_context(closing(port))
        yield FlashedBoard(job, spec, firmware, port, baud or seen.baud or _BAUDS[0], tester)


def rehearse(image: Path, pinout: Pinout) -> Rehearsal:
    """Runs a program briefly in the emulator, to learn what its image does not say."""
    outputs: set[str] = set()
    with foreign_board(image, pinout) as board, board.hurrying():
        words = _first_words(board, 0, outputs)
        if not words or pinout.board.chip.usb_vendor:
            return Rehearsal(sorted(outputs), None)
        fitting = (baud for baud in _BAUDS if _first_words(board, baud, set(), until=words) == words)
        return Rehearsal(sorted(outputs), next(fitting, None))


def _first_words(board: VirtualBoard, baud: int, outputs: set[str], until: bytes = b"") -> bytes:
    """Restarts a program and prompts it. Returns the first bytes that it sends, and adds to its `outputs`.

    It stops early once it has heard as many bytes as `until` has. A `baud` of 0 stands for the program's own.
    """
    emulator, heard = board.emulator, b""
    for dtr in (False, True):
        emulator.set_line(baud, dtr)
    emulator.receive()
    end = emulator.cycles + _REHEARSAL_CYCLES
    while emulator.cycles < end and not emulator.halted and not (until and len(heard) >= len(until)):
        emulator.run(round(_REHEARSAL_STEP * board.board.clock_hz))
        outputs.update(
            pin for pin in board.board.pins if emulator.pad(board.board.pin(pin)).drive != FLOATING
        )
        heard += emulator.receive()
        if not heard:
            emulator.send(_PROMPT)
    return heard[:_COMPARED_BYTES]


def _port_after_flashing(job: Job, has_own_usb: bool) -> SerialPort | None:
    """Opens the kit's port. A chip with USB of its own has one only if its program makes it."""
    if not (has_own_usb and job.device.usb_id):
        return job.open_port()
    deadline = time.monotonic() + _PORT_SECONDS
    while time.monotonic() < deadline:
        for found in usb_ports():
            if found.key == job.device.key:
                job.device = found
                with suppress(PortError):  # A port is listed a moment before its permissions are set.
                    return job.open_port()
        time.sleep(0.05)
    return None
