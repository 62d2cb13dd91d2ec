"""The work on one kit: how far it has come, and what has been learnt on the way."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace
from serial import SerialBase

from nnembed.errors import CheckError
from nnembed.kits.discovery import UNMOUNTED, Kit, usb_ports
from nnembed.kits.link import BAUD, TIMEOUT_SECONDS, Link
from nnembed.kits.names import Nameplate, read_nameplate
from nnembed.kits.port_errors import MissingPortError
from nnembed.kits.result import KitResult
from nnembed.kits.serial_port import open_port

INTERRUPTED = "interrupted before it was checked. Run the command again."

_GREETING_SECONDS = 2.5  # an Arduino that has just been reset is silent for up to 2


@dataclass(eq=False)
class Job:
    """One thread works on it, and any other may look."""

    kit: Kit
    stopping: threading.Event = field(default_factory=threading.Event)
    stage: str = "waiting"
    fraction: float | None = None  # of the stage
    nameplate: Nameplate = field(default_factory=Nameplate)
    action: str = ""
    notes: list[str] = field(default_factory=list)
    committed: bool = False  # writing has begun, so it is safer to finish than to stop
    rebooting: bool = False  # it is expected to leave the USB bus and come back
    result: KitResult | None = None

    def show(self, stage: str, fraction: float | None = None) -> None:
        """Also the point at which a job stops after Ctrl-C."""
        if self.stopping.is_set() and not self.committed:
            raise CheckError(INTERRUPTED)
        self.stage, self.fraction = stage, fraction

    def open_port(self) -> SerialBase:
        """Opens the port that is at the kit's socket now: its old name may have gone to another device."""
        self.show("opening")
        if self.kit.is_drive:
            state = "" if self.kit.port == UNMOUNTED else f", as {self.kit.port}"
            raise CheckError(f"the Pico is in BOOTSEL mode{state}, and runs no firmware. Flash it.")
        if self.kit.location:
            here = [kit for kit in usb_ports() if (kit.key, kit.usb_id) == (self.kit.key, self.kit.usb_id)]
            if not here:
                raise MissingPortError(f"the kit has left USB socket {self.kit.location}. Check its cable.")
            if here[0].port != self.kit.port:
                self.kit = here[0]
        return open_port(self.kit.port, BAUD)

    @contextmanager
    def open_link(self) -> Iterator[Link]:
        """Shakes hands with the kit, and reads its name."""
        with self.open_port() as port:
            self.show("connecting")
            link = Link(port)
            self.nameplate = read_nameplate(link)
            yield link

    def greet(self, port: SerialBase) -> Link | None:
        """None if what is there is not ours. A kit that is merely slow is then treated with extra care."""
        self.show("connecting")
        try:
            link = Link(port, _GREETING_SECONDS)
        except CheckError:
            return None
        link.timeout = TIMEOUT_SECONDS
        self.nameplate = read_nameplate(link)
        return link

    def complete(self, result: KitResult) -> KitResult:
        """Adds what the job knows to what the work found."""
        return replace(
            result,
            port=self.kit.port,
            location=self.kit.location,
            name=self.nameplate.name,
            unique_id=self.nameplate.unique_id,
            action=self.action,
            notes=tuple(dict.fromkeys([*self.kit.notes, *self.notes, *result.notes])),
        )

    def failure(self, problem: str) -> KitResult:
        return self.complete(KitResult(port=self.kit.port, problems=(problem,)))
