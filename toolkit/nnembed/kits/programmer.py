"""Finds an Arduino's bootloader, and reads and writes flash through it in spite of a poor cable."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import TypeVar

from serial import SerialBase

from nnembed.errors import CheckError
from nnembed.firmware.board import Bootloader
from nnembed.kits.bootloader import DIALECTS, BootloaderError, Stk500
from nnembed.kits.job import Job

ERASED = b"\xff"
CHUNK_BYTES = 256

_BLANK_CHUNK = ERASED * CHUNK_BYTES
# Each signature's chip, and where the flash ends that its smallest and its largest stock bootloader leave.
_CHIPS = {
    "1E950F": ("atmega328p", 0x7E00, 0x7800),
    "1E9514": ("atmega328p", 0x7E00, 0x7800),  # the ATmega328
    "1E9516": ("atmega328p", 0x7E00, 0x7800),  # the ATmega328PB
    "1E9801": ("atmega2560", 0x3E000, 0x3E000),
}
_OPTIBOOT = Bootloader("stk500v1", 115200)

# Seconds from reset to the greeting, and then to wait for its answer. Optiboot answers 0.44 s after a reset,
# of which the chip is deaf for the first 0.07. The second round is for slow hubs, networks and emulators.
_QUICK, _SLOW = (0.1, 0.55), (0.3, 2.0)
_DISCHARGE_SECONDS = 0.05  # for the capacitor between DTR and reset
_IDLE_SECONDS = 0.6  # Optiboot gives up after 1
_STALE_BYTES = 1 << 16
_TRIES = 4

Result = TypeVar("Result")
Progress = Callable[[str, float | None], None]


class Programmer:
    """Resets the board and tries each of `bootloaders` in turn. Refuses a chip that there is no port for."""

    def __init__(self, port: SerialBase, bootloaders: Sequence[Bootloader], job: Job) -> None:
        self._port, self._job = port, job
        self._talk: Stk500 | None = None
        self._found: dict[int, bytes] = {}
        self._last_heard = 0.0
        self._bootloader = self._search(bootloaders)
        self._dialect = DIALECTS[self._bootloader.protocol]
        signature = self._agreed(lambda talk: talk.signature()).hex().upper()
        if signature not in _CHIPS:
            raise CheckError(
                f"unsupported chip: its signature is {signature}, which is no ATmega328P or ATmega2560. "
                "Nothing was written. Use another board."
            )
        self.chip, most, self.surely_free_bytes = _CHIPS[signature]
        self.free_bytes = most if self._bootloader == _OPTIBOOT else self.surely_free_bytes

    def read(self, start: int, end: int, stage: str) -> bytes:
        """The flash as it was found. Both addresses are multiples of CHUNK_BYTES."""
        for address in range(start, end, CHUNK_BYTES):
            self._job.show(stage, address / self.free_bytes)
            if address not in self._found:
                self._found[address] = self._read_chunk(address)
        return b"".join(self._found[address] for address in range(start, end, CHUNK_BYTES))

    def write(self, flash: bytes, placeholder: bytes) -> None:
        """Writes and reads back. `placeholder` is the first page until all the others are right."""
        size = len(placeholder)
        flash += ERASED * (-len(flash) % size)
        pages = {address: flash[address : address + size] for address in range(0, len(flash), size)}
        # What is up there may be part of an unusually large bootloader, which a backup would have included.
        for address in range(self.surely_free_bytes, len(flash), size):
            if self._holds(address, pages[address]):
                del pages[address]
        # A first page that is not there went to a damaged address, and so may have spoilt any other.
        for _ in range(_TRIES):
            self._write_and_check(pages | {0: placeholder})
            self._write_pages({0: pages[0]}, lambda *_: None)
            if self._holds(0, pages[0]):
                return
        raise _not_as_written(0)

    def leave(self) -> None:
        with suppress(BootloaderError):  # some start the application before their reply is out
            if self._talk:
                self._talk.leave()
        self._talk = None

    def _write_and_check(self, pages: dict[int, bytes]) -> None:
        wrong = pages
        for _ in range(_TRIES):
            self._write_pages(pages if self._dialect.writes_in_order else wrong, self._job.show)
            wrong = {}
            for done, (address, page) in enumerate(pages.items()):
                self._job.show("reading back", done / len(pages))
                if not self._holds(address, page):
                    wrong[address] = page
            if not wrong:
                return
        raise _not_as_written(min(wrong))

    def _write_pages(self, pages: dict[int, bytes], progress: Progress) -> None:
        def write(run: Sequence[tuple[int, int]], talk: Stk500) -> None:
            for done, address in run:
                progress("writing", done / len(pages))
                talk.write_page(address, pages[address])

        # A run starts again after a mishap.
        numbered = list(enumerate(pages))
        for run in [numbered] if self._dialect.writes_in_order else [[page] for page in numbered]:
            self._persist(partial(write, run))

    def _holds(self, address: int, page: bytes) -> bool:
        """A difference may be the line's doing, and is then gone at a later look."""
        return any(self._persist(lambda talk: talk.read(address, len(page))) == page for _ in range(_TRIES))

    def _read_chunk(self, address: int) -> bytes:
        # Most of a chip is blank, and one blank after another is not worth a second look.
        after_blank = self._found.get(address - CHUNK_BYTES) == _BLANK_CHUNK
        return self._agreed(lambda talk: talk.read(address, CHUNK_BYTES), [_BLANK_CHUNK] * after_blank)

    def _agreed(self, read: Callable[[Stk500], bytes], likely: Sequence[bytes] = ()) -> bytes:
        """With no checksum, bytes are believed only once they have come twice, or if they were `likely`."""
        seen = list(likely)
        for _ in range(2 * _TRIES):
            got = self._persist(read)
            if self._dialect.checks_replies or got in seen:
                return got
            seen.append(got)
        raise CheckError("the bootloader's replies keep differing. Try another cable or hub.")

    def _persist(self, step: Callable[[Stk500], Result]) -> Result:
        failure = "the bootloader stopped answering"
        if time.monotonic() - self._last_heard > _IDLE_SECONDS:
            self._talk = None
        for attempt in range(_TRIES):
            pause = (_SLOW if attempt else _QUICK)[0]
            if talk := self._talk or self._enter(self._bootloader, pause, _SLOW[1] * self._job.patience):
                try:
                    result = step(talk)
                except BootloaderError as error:
                    self._talk, failure = None, str(error)
                else:
                    self._last_heard = time.monotonic()
                    return result
        raise CheckError(f"{failure}, {_TRIES} times over. Try another cable or hub.")

    def _search(self, bootloaders: Sequence[Bootloader]) -> Bootloader:
        # A crowd gets a third round, whose waits shorten as the others finish.
        rounds = [(_QUICK, False), (_SLOW, False), *[(_SLOW, True)] * (self._job.patience > 1)]
        for ((pause, seconds), is_patient), bootloader in product(rounds, bootloaders):
            self._job.show("seeking the bootloader", None)
            if self._enter(bootloader, pause, seconds * (self._job.patience if is_patient else 1)):
                return bootloader
        raise CheckError(
            "no answer from a bootloader, at any speed. Take any wires off D0, D1 and RESET, and try "
            "another cable. If that does not help, the board is dead or is no Arduino."
        )

    def _enter(self, bootloader: Bootloader, pause: float, seconds: float) -> Stk500 | None:
        # Over a network, setting the speed takes a while, so the reset comes last.
        if self._port.baudrate != bootloader.baud:
            self._port.baudrate = bootloader.baud
        for level in (False, True):
            with suppress(OSError):  # a pty has neither line, and a lost port shows at the next step
                self._port.rts = level
                self._port.dtr = level
            time.sleep(pause if level else _DISCHARGE_SECONDS)
        self._port.read(_STALE_BYTES)
        talk = DIALECTS[bootloader.protocol](self._port, self._job.patience)
        self._talk = talk if talk.greet(seconds) else None
        self._last_heard = time.monotonic()
        return self._talk


def _not_as_written(address: int) -> CheckError:
    return CheckError(
        f"the flash does not read back as written, at {address:#x}. "
        "Try another cable; if that does not help, the chip is worn out or locked."
    )
