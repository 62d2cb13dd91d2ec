"""As `bootsel`, for a virtual Pico. Its one URL leads now to its serial port, and now to its ROM's drive."""

import time

from nnembed.core.board import Board
from nnembed.core.errors import CheckError
from nnembed.kits.batch.job import Job
from nnembed.kits.link.serial_port import BAUD, SerialPort
from nnembed.targets.rp.signals import BLOCK_TAKEN, BOOTSEL_BAUD, BUTTON_BAUD
from nnembed.targets.rp.uf2 import BLOCK_BYTES

_WAIT_SECONDS = 3.0  # an emulator that has the computer to itself needs a tenth of this
_ANSWER_SECONDS = 0.1
_CHUNK_BYTES = 16 * BLOCK_BYTES
_BOARD_ID = b"Board-ID: RPI-RP2\n"


def load(
    job: Job, port: SerialPort | None, uf2: bytes, board: Board, is_ours: bool = True
) -> SerialPort | None:
    assert port
    job.show("rebooting")
    if not _becomes_drive(job, port, BOOTSEL_BAUD):
        job.notes.append("its firmware ignores the call to restart. A real Pico would need BOOTSEL held.")
        if not _becomes_drive(job, port, BUTTON_BAUD):
            raise CheckError("no RPI-RP2 drive appeared. Start the virtual kit again.")
    port.baudrate = BAUD
    for start in range(0, len(uf2), _CHUNK_BYTES):
        job.show("writing", start / len(uf2))
        port.write(chunk := uf2[start : start + _CHUNK_BYTES])
        if not _hears(port, BLOCK_TAKEN * (len(chunk) // BLOCK_BYTES), _WAIT_SECONDS * job.slowdown):
            raise CheckError("the Pico's drive stopped taking the image. Flash again.")
    job.show("restarting")
    deadline = time.monotonic() + _WAIT_SECONDS * job.slowdown
    while not is_ours and is_drive(port):  # our own firmware is waited for by whoever greets it
        if time.monotonic() > deadline:
            raise CheckError("the Pico took the image, but finds no program in it.")
        time.sleep(_ANSWER_SECONDS)
    return port


def is_drive(port: SerialPort) -> bool:
    port.write(b"\n")
    return _hears(port, _BOARD_ID, _ANSWER_SECONDS)


def _becomes_drive(job: Job, port: SerialPort, baud: int) -> bool:
    port.baudrate = baud
    deadline = time.monotonic() + _WAIT_SECONDS * job.slowdown
    while not is_drive(port):
        if time.monotonic() > deadline:
            return False
    return True


def _hears(port: SerialPort, wanted: bytes, seconds: float) -> bool:
    heard, deadline = b"", time.monotonic() + seconds
    while wanted not in heard and time.monotonic() < deadline:
        heard += port.read(1)
    return wanted in heard
