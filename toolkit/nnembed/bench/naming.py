"""Reads and stores the names of a batch of kits."""

from collections.abc import Mapping, Sequence
from itertools import count

from nnembed.core.chip import CHIPS
from nnembed.kits.batch.backups import save_eeprom
from nnembed.kits.batch.job import Job
from nnembed.kits.batch.pool import run_pool
from nnembed.kits.discovery.devices import Device
from nnembed.kits.link.names import store_name
from nnembed.kits.result import KitResult


def store_and_read_names(kits: Sequence[Device], names: Mapping[str, str]) -> list[KitResult]:
    """Stores the name of each kit whose `key` is in `names`, and returns a result with every kit's name."""

    def work(job: Job) -> KitResult:
        job.infers_board = True
        with job.open_link() as link:
            if job.device.key in names:
                _save_label_bytes(job)
                store_name(link, names[job.device.key])
                job.meet(link)
                job.action = "named"
            return KitResult(port=link.url)

    return run_pool(work, kits)


def number_kits(kits: Sequence[Device], pattern: str) -> list[KitResult]:
    """Names each nameless kit `pattern`, with the lowest free number for #. Returns every kit's result."""
    results = dict(zip(kits, store_and_read_names(kits, {}), strict=True))
    taken = {result.name for result in results.values()}
    free = (name for number in count(1) if (name := pattern.replace("#", f"{number:02}")) not in taken)
    nameless = [kit for kit, result in results.items() if not (result.name or result.problems)]
    named = store_and_read_names(nameless, {kit.key: next(free) for kit in nameless})
    results |= zip(nameless, named, strict=True)
    return list(results.values())


def _save_label_bytes(job: Job) -> None:
    """Saves what a sketch has left at the end of the EEPROM, where the name goes on a chip that has one."""
    identity, foreign = job.own_identity, job.nameplate.foreign_bytes
    if identity and foreign and (chip := CHIPS[identity.chip]).eeprom_bytes:
        by_address = dict(enumerate(foreign, chip.eeprom_bytes - len(foreign)))
        job.notes.append(save_eeprom(by_address, chip, job.device))
