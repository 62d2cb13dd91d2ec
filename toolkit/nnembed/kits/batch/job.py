"""Tracks the work on one kit: how far it has come, and what has been learnt on the way."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace

from nnembed.core.chip import CHIPS
from nnembed.core.errors import CheckError
from nnembed.kits.batch.board_choice import lookalikes
from nnembed.kits.discovery.devices import Device, present_port
from nnembed.kits.discovery.known_kits import remember_name
from nnembed.kits.discovery.usb_ids import identify
from nnembed.kits.link.identity import Identity
from nnembed.kits.link.names import Nameplate, read_nameplate
from nnembed.kits.link.port_errors import DRIVER_ERRORS, MissingPortError
from nnembed.kits.link.protocol import TIMEOUT_SECONDS, Link, LinkError
from nnembed.kits.link.serial_port import BAUD, SerialPort, open_port, set_baud
from nnembed.kits.result import KitResult, Taught

INTERRUPTED = "interrupted before it was checked. Run the command again."

_GREETING_SECONDS = 2.5  # A board that has just been reset is silent for up to 2 s.


@dataclass(eq=False)
class Job:
    """The state of the work on one kit. One thread does the work, and any other may look at it."""

    device: Device
    stopping: threading.Event = field(default_factory=threading.Event)
    stage: str = "waiting"
    fraction: float | None = None  # This much of the stage is done.
    nameplate: Nameplate = field(default_factory=Nameplate)
    identity: Identity | None = None  # The kit holds this firmware, as far as is known.
    infers_board: bool = False  # The user has named no board.
    action: str = ""
    notes: list[str] = field(default_factory=list)
    taught: Taught | None = None  # The kit loses these lessons once it is written to.
    request: str = ""  # The job is waiting for the user to do this.
    committed: bool = False
    rebooting: bool = False  # The kit is expected to leave the USB bus and come back.
    kits_at_work: int = 1  # This many kits are being worked on at present, this one included.
    opened_at: float = 0.0  # Its port was last opened at this `time.monotonic()`, which may have reset it.
    result: KitResult | None = None

    @property
    def finished(self) -> bool:
        """Whether the job has its result."""
        return self.result is not None

    @property
    def slowdown(self) -> float:
        """The factor by which to stretch time-outs. Kits on one hub, network or emulator slow each other."""
        return 1 + (self.kits_at_work - 1) / 3

    @property
    def own_identity(self) -> Identity | None:
        """The identity of the kit's firmware if nnembed built that, and otherwise None.

        An exported sketch answers too, but it names no chip, and is its user's own work.
        """
        return self.identity if self.identity and CHIPS.get(self.identity.chip) else None

    def show(self, stage: str, fraction: float | None = None) -> None:
        """Sets the job's `stage` and `fraction`, which the progress display reads.

        After Ctrl-C it raises CheckError instead, unless writing has begun (see `commit`).
        """
        if self.stopping.is_set() and not self.committed:
            raise CheckError(INTERRUPTED)
        self.stage, self.fraction = stage, fraction

    def open_port(self) -> SerialPort:
        """Opens the kit's port, or raises CheckError if the kit is a drive or has gone.

        The port is looked up by its USB socket, since its old name may have gone to another device.
        """
        self.show("opening")
        if drive := self.device.drive:
            state = "" if self.device.is_unmounted else f", as {self.device.port}"
            raise CheckError(
                f"the {drive.owner} is in {drive.button} mode{state}, and runs no firmware. Flash it."
            )
        if self.device.location:
            if not (here := present_port(self.device)):
                raise MissingPortError(
                    f"the kit has left USB socket {self.device.location}. Check its cable."
                )
            self.device = here
        port = open_port(self.device.port, BAUD)
        self.opened_at = time.monotonic()
        return port

    @contextmanager
    def open_link(self) -> Iterator[Link]:
        """Opens the kit's port, shakes hands, reads its name, and yields the link."""
        with self.open_port() as port:
            self.show("connecting")
            try:
                link = Link(port)
            except LinkError:
                if (device := identify(self.device.usb_id)).is_unsupported:
                    raise CheckError(f"no exported sketch answers, and {device.advice}") from None
                raise
            yield self.meet(link)

    @contextmanager
    def reporting_a_lost_port(self) -> Iterator[None]:
        """Turns a driver's error within the block into a CheckError about a lost connection."""
        try:
            yield
        except DRIVER_ERRORS:
            raise CheckError(
                f"the connection was lost while {self.stage}: the kit was pulled out, or its cable is loose. "
                "Plug it in again, and run the command again."
            ) from None

    def greet(self, port: SerialPort, expected: bool = False) -> Link | None:
        """Shakes hands on an open port, and returns the link, or None if no nnembed firmware answers.

        Firmware that is `expected` to answer is given longer.
        """
        self.show("connecting")
        set_baud(port, BAUD)
        timeout = TIMEOUT_SECONDS * self.slowdown
        try:
            link = Link(port, timeout if expected else _GREETING_SECONDS)
        except CheckError:
            return None
        link.timeout = timeout
        return self.meet(link)

    def meet(self, link: Link) -> Link:
        """Asks the kit on a link for its name, stores that and its identity in the job, and returns the link.

        The name is also remembered on this computer.
        """
        self.identity, self.nameplate = link.identity, read_nameplate(link)
        remember_name(self.device.fingerprint, self.nameplate.name)
        return link

    def commit(self) -> None:
        """Marks the point of no return, just before writing: from here on, Ctrl-C lets the job finish.

        The old firmware is as good as gone, so its identity and the kit's remembered name are dropped.
        """
        self.show(self.stage)
        self.committed, self.identity = True, None
        remember_name(self.device.fingerprint, "")
        if self.taught:
            self.notes.append(self.taught.note)

    def complete(self, result: KitResult) -> KitResult:
        """Returns the result with what the job knows filled in, such as the kit's port, name and board."""
        board = self.identity.board if self.identity else result.board
        return replace(
            result,
            port=self.device.port,
            location=self.device.location,
            name=self.nameplate.name,
            unique_id=self.nameplate.unique_id,
            board=board,
            could_be=lookalikes(board, self.device) if self.infers_board else (),
            build_id=self.identity.build_id if self.identity else result.build_id,
            action=self.action,
            taught=self.taught.lines if self.taught and self.committed else (),
            notes=tuple(dict.fromkeys([*self.device.notes, *self.notes, *result.notes])),
        )

    def failure(self, problem: str) -> KitResult:
        """Returns a failed result for this kit, with this as its one problem."""
        return self.complete(KitResult(port=self.device.port, problems=(problem,)))
