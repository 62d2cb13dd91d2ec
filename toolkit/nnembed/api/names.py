"""Names kits, and tells them apart on the bench."""

from collections.abc import Iterable

from nnembed.bench.naming import number_kits, store_and_read_names
from nnembed.core.errors import InputError
from nnembed.kits.batch.blink import blink_kit
from nnembed.kits.batch.job import Job
from nnembed.kits.batch.pool import run_pool
from nnembed.kits.discovery.devices import Port, named_kits
from nnembed.kits.link.names import name_label
from nnembed.kits.result import KitResult


def name_kits(ports: Port | Iterable[Port], name: str | None = None) -> list[KitResult]:
    """Reads each kit's name, after storing `name` if one is given. A name survives flashing; "" removes it.

    A # in the name stands for the lowest number that none of these kits has, and such a name goes only to
    kits that have none yet. It returns a result for each kit, with its `name` or else its `problems`.
    """
    kits = named_kits(ports)
    if name is None:
        return store_and_read_names(kits, {})
    name_label(name.replace("#", "00"))  # A name that no kit can hold is refused before any port is opened.
    if "#" in name:
        return number_kits(kits, name)
    if len(kits) > 1:
        raise InputError(f"{len(kits)} kits cannot share a name. Put a # in it for their numbers.")
    return store_and_read_names(kits, {kit.key: name for kit in kits})


def blink(ports: Port | Iterable[Port], seconds: float = 5.0) -> list[KitResult]:
    """Blinks each kit's LED. An Arduino whose LED is not free, or that is mute, flickers its serial LEDs.

    It returns a result for each kit, with an `action` that says which it did, or else its `problems`.
    """

    def work(job: Job) -> KitResult:
        job.infers_board = True
        job.action = blink_kit(job, seconds)
        return KitResult(port=job.device.port)

    return run_pool(work, named_kits(ports))
