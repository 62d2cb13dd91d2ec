"""Finds an Arduino's bootloader, and keeps it answering in spite of a poor cable."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from typing import TypeVar

from nnembed.core.board import Bootloader
from nnembed.core.errors import CheckError
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.usb_ids import USE_A_SKETCH
from nnembed.kits.link.serial_port import SerialPort, set_baud
from nnembed.targets.avr.bootloader import DIALECTS, BootloaderError, Stk500

TRIES = 4  # A cable that fails more often should be changed.
OPTIBOOT = Bootloader("stk500v1", 115200)
_ATMEGA168 = Bootloader("stk500v1", 19200)  # This is tried once, only so that such a board can be named.

# Each pair is the seconds from a reset to the greeting, and the seconds to wait for its answer.
# Optiboot answers 0.44 s after a reset, of which the chip is deaf for the first 0.07. The slow pair is for
# slow hubs, networks and emulators.
_QUICK, _SLOW = (0.1, 0.55), (0.3, 2.0)
_DISCHARGE_SECONDS = 0.05  # The capacitor between DTR and reset needs this long.
_IDLE_SECONDS = 0.6  # Optiboot gives up after 1 s.
_TIME_OUT_SECONDS = 2.0  # No bootloader waits so long for a host.
_STALE_BYTES = 1 << 16

Result = TypeVar("Result")


class BootloaderConnection:
    """A connection to an Arduino's bootloader, which is made again after each mishap.

    Making one resets the board, if it `may_reset`, and tries each of `bootloaders` in turn. That raises
    CheckError if none answers.
    """

    flash_bytes = 0  # This is the size of the chip's flash, once that is known.

    def __init__(
        self, port: SerialPort, bootloaders: Sequence[Bootloader], job: Job, may_reset: bool
    ) -> None:
        self._port, self._job = port, job
        self._loader: Stk500 | None = None
        self._last_heard = 0.0
        self.bootloader = self._search(bootloaders) if may_reset else self._catch(bootloaders)
        self.dialect = DIALECTS[self.bootloader.protocol]

    def leave(self) -> None:
        """Leaves the bootloader, so that the kit's program starts."""
        with suppress(BootloaderError):  # Some bootloaders start the program before their reply is out.
            # After a longer silence, it leaves by itself.
            if self._loader and time.monotonic() - self._last_heard <= _IDLE_SECONDS:
                self._loader.leave()
        self._loader = None

    def start_program(self, baud: int) -> None:
        """Starts the program, with the port at its `baud` in time for its first words.

        Optiboot takes 16 ms to leave. The others leave at once, so they are reset and left to time out.
        """
        if self.bootloader == OPTIBOOT:
            self.leave()
            set_baud(self._port, baud)
        else:
            self._loader = None
            self._reset(baud, _QUICK[0])
            time.sleep(_TIME_OUT_SECONDS)

    def agreed(self, read: Callable[[Stk500], bytes], likely: Sequence[bytes] = ()) -> bytes:
        """Repeats a read until it can be believed: it has a checksum, has come twice, or was `likely`."""
        seen = list(likely)
        for _ in range(2 * TRIES):
            got = self.persist(read)
            if self.dialect.checks_replies or got in seen:
                return got
            seen.append(got)
        raise CheckError("the bootloader's replies keep differing. Try another cable or hub.")

    def persist(self, step: Callable[[Stk500], Result]) -> Result:
        """Does one step with the bootloader, and after a mishap resets the board and does it again."""
        failure = "the bootloader stopped answering"
        if time.monotonic() - self._last_heard > _IDLE_SECONDS:
            self._loader = None
        for attempt in range(TRIES):
            pause = (_SLOW if attempt else _QUICK)[0]
            if loader := self._loader or self._enter(self.bootloader, pause, _SLOW[1] * self._job.slowdown):
                loader.flash_bytes = self.flash_bytes
                try:
                    result = step(loader)
                except BootloaderError as error:
                    self._loader, failure = None, str(error)
                else:
                    self._last_heard = time.monotonic()
                    return result
        raise CheckError(f"{failure}, {TRIES} times over. Try another cable or hub.")

    def _catch(self, bootloaders: Sequence[Bootloader]) -> Bootloader:
        """Speaks to the bootloader that opening the port has just started. Each waits for over a second."""
        self._job.show("seeking the bootloader")
        pause, seconds = _QUICK
        time.sleep(max(0.0, self._job.opened_at + pause - time.monotonic()))
        for bootloader in bootloaders:
            if self._greet(bootloader, seconds):
                return bootloader
        raise BootloaderError("no bootloader is waiting")

    def _search(self, bootloaders: Sequence[Bootloader]) -> Bootloader:
        """Resets the board for each bootloader in turn, and returns the one that answers."""
        rounds = [(_QUICK, False), (_SLOW, False)]
        # With several kits at work, a third round stretches the waits by how much they slow each other down.
        if self._job.slowdown > 1:
            rounds.append((_SLOW, True))
        attempts = list(product(rounds, bootloaders))
        attempts.insert(len(bootloaders), (rounds[0], _ATMEGA168))
        for ((pause, seconds), is_stretched), bootloader in attempts:
            self._job.show("seeking the bootloader")
            if self._enter(bootloader, pause, seconds * (self._job.slowdown if is_stretched else 1)):
                return bootloader
        raise CheckError(
            "no answer from a bootloader, at any speed. Take any wires off D0, D1 and RESET, and try "
            "another cable. If that does not help, an Uno, Nano or Mega has lost its bootloader. "
            f"Is it another board, such as an ESP32? {USE_A_SKETCH}"
        )

    def _enter(self, bootloader: Bootloader, pause: float, seconds: float) -> Stk500 | None:
        """Resets the board, and greets a bootloader after `pause`.

        Returns None if it does not answer in time.
        """
        self._reset(bootloader.baud, pause)
        return self._greet(bootloader, seconds)

    def _reset(self, baud: int, pause: float) -> None:
        """Resets the board, and drops whatever has come by the end of `pause`."""
        # Over a network, setting the speed takes a while, so the reset comes last.
        set_baud(self._port, baud)
        for level in (False, True):
            with suppress(OSError):  # A pty has neither line, and a lost port shows at the next step.
                self._port.rts = level
                self._port.dtr = level
            time.sleep(pause if level else _DISCHARGE_SECONDS)
        self._port.read(_STALE_BYTES)

    def _greet(self, bootloader: Bootloader, seconds: float) -> Stk500 | None:
        set_baud(self._port, bootloader.baud)
        loader = DIALECTS[bootloader.protocol](self._port, self._job.slowdown)
        self._loader = loader if loader.greet(seconds) else None
        self._last_heard = time.monotonic()
        return self._loader
