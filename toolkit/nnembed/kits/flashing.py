"""Puts firmware on one kit of any kind, and believes only the kit's own word that it is there."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from serial import SerialBase

from nnembed.errors import CheckError
from nnembed.firmware.board import Board
from nnembed.firmware.manifest import Build, Firmware
from nnembed.kits import arduino
from nnembed.kits.board_choice import choose_board
from nnembed.kits.job import Job
from nnembed.kits.link import Link
from nnembed.kits.pico import flash_pico
from nnembed.kits.result import KitResult
from nnembed.kits.rewiring import stored_pins
from nnembed.kits.usb_ids import PICO_VENDOR, identify
from nnembed.kits.verify import Problem, verify_kit

CURRENT = "already current"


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
    _refuse_unsupported(job, wanted)
    job.infers_board = wanted is None
    with ExitStack() as ports, job.reporting_a_lost_port():
        port = None if job.kit.is_drive else ports.enter_context(job.open_port())
        is_pico = _is_pico(job, wanted)
        # Nothing can be done with a remote Pico that does not answer, so it may take its time.
        link = job.greet(port, expected=is_pico and not job.kit.usb_id) if port else None
        programmer = None
        if port and not job.own_identity and not is_pico:
            programmer = arduino.find_bootloader(job, port, wanted)
            if not link and arduino.looks_ours(programmer):  # it may just have been slow
                programmer.leave()
                link = job.greet(port, expected=True)
        if identity := job.own_identity:
            board = choose_board(identity.chip, job.kit, wanted, identity.board)
        else:
            board = choose_board(programmer.chip if programmer else "rp2040", job.kit, wanted)
        job.show("building")
        firmware = firmware_for(board)
        outputs = [] if rewired else [wire.pin for wire in firmware.manifest.outputs]

        if link and identity and identity.build_id == firmware.manifest.build_id and not force:
            job.action = CURRENT
        else:
            if port is None or board.chip.family == "rp2040":
                port = ports.enter_context(flash_pico(job, port, firmware.image_bytes, outputs, board))
            else:
                programmer = programmer or arduino.find_bootloader(job, port, board)
                choose_board(programmer.chip, job.kit, board)  # the signature has the last word
                arduino.check_fit(programmer, firmware.flash, board)
                arduino.replace_program(job, programmer, firmware.flash, outputs, board)
            link = _confirm(job, port, firmware.manifest.build_id)
        yield link, firmware


def restore_kit(job: Job, flash: bytes, chip: str, wanted: Board | None, rewired: bool) -> None:
    """Writes any program to an Arduino. Only reading it back can show that it arrived."""
    _refuse_unsupported(job, wanted)
    if job.kit.usb_id.startswith(PICO_VENDOR):
        raise CheckError("a HEX file is for an Arduino, and this is a Pico. Copy a UF2 file to its drive.")
    with job.open_port() as port, job.reporting_a_lost_port():
        job.greet(port)
        programmer = arduino.find_bootloader(job, port, wanted)
        if programmer.chip != chip:
            raise CheckError(
                f"the image is for an {chip}, and the kit has an {programmer.chip}. Check --port."
            )
        board = choose_board(chip, job.kit, wanted)
        arduino.check_fit(programmer, flash, wanted)
        outputs = [] if rewired else stored_pins(flash)[1]
        flash = arduino.cover_remains(programmer, flash)
        arduino.replace_program(job, programmer, flash, outputs, board)


def _refuse_unsupported(job: Job, wanted: Board | None) -> None:
    """Before its port is opened. A board file that lists the USB id knows better."""
    device = identify(job.kit.usb_id)
    if device.is_unsupported and not (wanted and job.kit.could_be(wanted)):
        raise CheckError(device.advice)


def _is_pico(job: Job, wanted: Board | None) -> bool:
    if wanted and wanted.chip.family == "rp2040" and (job.kit.could_be(wanted) or not job.kit.usb_id):
        return True
    return job.kit.usb_id.startswith(PICO_VENDOR)


def _confirm(job: Job, port: SerialBase, build_id: str) -> Link:
    if not (link := job.greet(port, expected=True)):
        raise CheckError(
            "the new firmware was written, but does not answer. Plug the kit in again, and flash again. "
            "A board with an 8 MHz clock or an LGT8F328P chip is not supported."
        )
    if link.identity.build_id != build_id:
        job.action = ""
        raise CheckError(
            f"the old firmware still answers: build {link.identity.build_id}, not {build_id}. "
            "Plug the kit in again, and flash again."
        )
    return link
