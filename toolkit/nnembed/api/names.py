"""Naming kits, and telling them apart on the bench."""

from collections.abc import Iterable
from itertools import count

from nnembed.core.chip import CHIPS
from nnembed.core.errors import InputError
from nnembed.kits.batch.backups import save_eeprom
from nnembed.kits.batch.blink import blink_kit
from nnembed.kits.batch.job import Job
from nnembed.kits.batch.pool import run_pool
from nnembed.kits.discovery.devices import Port, named_kits
from nnembed.kits.link.names import name_label, store_name
from nnembed.kits.result import KitResult


def name_kits(ports: Port | Iterable[Port], name: str | None = None) -> list[KitResult]:
    """Reads each kit's name, after storing `name` if one is given. A name survives flashing; "" removes it.

    A # in the name stands for the lowest number that none of these kits has, and such a name goes only to
    kits that have none yet. Each result has the kit's `name`, or else its `problems`.
    """
    kits = named_kits(ports)
    if name is not None:
        name_label(name.replace("#", "00"))
        if len(kits) > 1 and "#" not in name:
            raise InputError(f"{len(kits)} kits cannot share a name. Put a # in it for their numbers.")
    names = {} if name is None or "#" in name else {kit.key: name for kit in kits}

    def work(job: Job) -> KitResult:
        job.infers_board = True
        with job.open_link() as link:
            if job.device.key in names:
                _save_label_bytes(job)
                store_name(link, names[job.device.key])
                job.meet(link)
                job.action = "named"
            return KitResult(port=link.url)

    results = dict(zip(kits, run_pool(work, kits), strict=True))
    if name and "#" in name:
        taken = {result.name for result in results.values()}
        free = (text for number in count(1) if (text := name.replace("#", f"{number:02}")) not in taken)
        nameless = [kit for kit, result in results.items() if not (result.name or result.problems)]
        names |= {kit.key: next(free) for kit in nameless}
        results |= zip(nameless, run_pool(work, nameless), strict=True)
    return list(results.values())


def _save_label_bytes(job: Job) -> None:
    """Saves what a sketch has left at the end of the EEPROM. A Pico's name overwrites nothing."""
    identity, foreign = job.own_identity, job.nameplate.foreign_bytes
    if identity and foreign and (chip := CHIPS[identity.chip]).eeprom_bytes:
        job.notes.append(
            save_eeprom(dict(enumerate(foreign, chip.eeprom_bytes - len(foreign))), chip, job.device)
        )


def blink(ports: Port | Iterable[Port], seconds: float = 5.0) -> list[KitResult]:
    """Blinks each kit's LED. An Arduino whose LED is not free, or that is mute, flickers its serial LEDs.

    Each result has an `action` that says which, or else its `problems`.
    """

    def work(job: Job) -> KitResult:
        job.infers_board = True
        job.action = blink_kit(job, seconds)
        return KitResult(port=job.device.port)

    return run_pool(work, named_kits(ports))
