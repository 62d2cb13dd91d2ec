"""Puts firmware on one kit of any kind, and believes only the kit's own word that it is there."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol, TypeVar

from serial import SerialBase

from nnembed.errors import CheckError
from nnembed.files import read_bytes
from nnembed.firmware.board import Board
from nnembed.firmware.chips import CHIPS
from nnembed.firmware.manifest import Build, Manifest
from nnembed.kits import arduino
from nnembed.kits.backups import read_hex
from nnembed.kits.board_choice import choose_board
from nnembed.kits.discovery import PICO_VENDOR
from nnembed.kits.job import Job
from nnembed.kits.link import BAUD, Link
from nnembed.kits.names import read_nameplate
from nnembed.kits.pico import flash_pico
from nnembed.kits.result import KitResult
from nnembed.kits.rewiring import input_pins, stored_pins
from nnembed.kits.verify import Problem, verify_kit

CURRENT = "already current"


class Firmware(Protocol):
    @property
    def manifest(self) -> Manifest: ...

    @property
    def image(self) -> Path: ...


AnyFirmware = TypeVar("AnyFirmware", bound=Firmware)


def flash_kit(
    job: Job,
    build_for: Callable[[Board], Build],
    board: Board | None,
    *,
    problem: Problem = None,
    rewired: bool = False,
    force: bool = False,
) -> KitResult:
    """Installs and checks. A kit that has the right build id but fails the check is flashed after all."""
    with install(job, build_for, board, rewired=rewired, force=force) as (link, build):
        job.notes += build.notes
        result = verify_kit(link, build, problem=problem, progress=job.show)
    if job.action == CURRENT and not result.passed:
        job.action = ""
        return flash_kit(job, build_for, board, problem=problem, rewired=rewired, force=True)
    return result


@contextmanager
def install(
    job: Job,
    firmware_for: Callable[[Board], AnyFirmware],
    wanted: Board | None,
    *,
    rewired: bool = False,
    force: bool = False,
) -> Iterator[tuple[Link, AnyFirmware]]:
    """Gives a link to a kit that has answered with the firmware's build id.

    `firmware_for` is called with the kit's board before anything is written, and may refuse it.
    """
    with ExitStack() as ports, _lost_connection(job):
        port = None if job.kit.is_drive else ports.enter_context(job.open_port())
        link = job.greet(port) if port else None
        identity = link.identity if link else None
        programmer = None
        if identity and identity.chip in CHIPS:
            board = choose_board(identity.chip, job.kit, wanted, identity.board)
        elif port is None or _is_pico(job, wanted):
            board = choose_board("rp2040", job.kit, wanted)
        else:
            programmer = arduino.find_bootloader(job, port, wanted)
            board = choose_board(programmer.chip, job.kit, wanted)
        job.show("building")
        firmware = firmware_for(board)
        build_id = firmware.manifest.build_id
        outputs = [] if rewired else [wire.pin for wire in firmware.manifest.outputs]

        if link and link.identity.build_id == build_id and not force:
            job.action = CURRENT
        else:
            if port is None or board.chip.family == "rp2040":
                inputs = input_pins(identity) if identity else []
                port = flash_pico(job, port, inputs, read_bytes(firmware.image), outputs, board)
                ports.enter_context(port)
                if not identity:
                    job.notes.append("a Pico's firmware cannot be read, so what it held was not saved.")
            else:
                programmer = programmer or arduino.find_bootloader(job, port, board)
                flash = read_hex(firmware.image)
                choose_board(programmer.chip, job.kit, board)  # the signature has the last word
                arduino.check_fit(programmer, flash, board)
                arduino.replace_program(job, programmer, identity, flash, outputs, board)
            link = _confirm(job, port, build_id)
        yield link, firmware


def restore_kit(job: Job, flash: bytes, chip: str, wanted: Board | None, rewired: bool) -> None:
    """Writes any program to an Arduino. Only reading it back can show that it arrived."""
    if job.kit.usb_id.startswith(PICO_VENDOR):
        raise CheckError("a HEX file is for an Arduino, and this is a Pico. Copy a UF2 file to its drive.")
    with job.open_port() as port, _lost_connection(job):
        link = job.greet(port)
        programmer = arduino.find_bootloader(job, port, wanted)
        if programmer.chip != chip:
            raise CheckError(
                f"the image is for an {chip}, and the kit has an {programmer.chip}. Check --port."
            )
        board = choose_board(chip, job.kit, wanted)
        arduino.check_fit(programmer, flash, wanted)
        outputs = [] if rewired else stored_pins(flash)[1]
        flash = arduino.cover_remains(programmer, flash)
        arduino.replace_program(job, programmer, link.identity if link else None, flash, outputs, board)


def _is_pico(job: Job, wanted: Board | None) -> bool:
    if wanted and wanted.chip.family == "rp2040" and (job.kit.could_be(wanted) or not job.kit.usb_id):
        return True
    return job.kit.usb_id.startswith(PICO_VENDOR)


def _confirm(job: Job, port: SerialBase, build_id: str) -> Link:
    job.show("restarting")
    if port.baudrate != BAUD:
        port.baudrate = BAUD
    try:
        link = Link(port)
    except CheckError:
        raise CheckError(
            "the new firmware was written, but does not answer. Plug the kit in again, and flash again. "
            "A board with an 8 MHz clock or an LGT8F328P chip is not supported."
        ) from None
    if link.identity.build_id != build_id:
        job.action = ""
        raise CheckError(
            f"the old firmware still answers: build {link.identity.build_id}, not {build_id}. "
            "Plug the kit in again, and flash again."
        )
    job.nameplate = read_nameplate(link)
    return link


@contextmanager
def _lost_connection(job: Job) -> Iterator[None]:
    try:
        yield
    except OSError:  # pyserial's exceptions are among these
        raise CheckError(
            f"the connection was lost while {job.stage}: the kit was pulled out, or its cable is loose. "
            "Plug it in again, and flash again."
        ) from None
