"""Writes firmware to kits: that of a spec, or a backup."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from nnembed.bench.attached import sought_boards
from nnembed.bench.fleet import Batch, BatchOptions, BatchProgress, BatchRun, Ports
from nnembed.core.board import find_board
from nnembed.core.errors import CheckError, InputError
from nnembed.core.spec import SpecSource
from nnembed.kits.batch.backups import read_backup
from nnembed.kits.batch.flashing import flash_kit, restore_kit
from nnembed.kits.batch.job import Job
from nnembed.kits.batch.pool import run_pool
from nnembed.kits.batch.watch import Watcher
from nnembed.kits.discovery.devices import Port, named_kits
from nnembed.kits.result import KitResult


def flash(
    spec: SpecSource = None,
    ports: Ports = (),
    *,
    watch: bool = False,
    rewired: bool = False,
    force: bool = False,
    **options: Unpack[BatchOptions],
) -> Batch:
    """Builds if stale, flashes each kit, and checks its logic. A kit's fault is a result, not an error.

    With `watch`, each kit that is plugged in later is taken too, until Ctrl-C or until there have been
    `expect`. With no board, each chip gets its own image. A kit that is current is only checked, unless
    `force` is set. Firmware that is not nnembed's is saved first, weights that a kit was taught are in its
    result's `taught`, and no present input becomes an output unless the kit is `rewired`.
    """
    batch = BatchRun(spec, **options)
    if batch.spec.is_starter:  # A class set that is overwritten from the wrong folder is a lesson lost.
        raise InputError("what is to be flashed? Give a SPEC, or run this in a folder that has nnembed.toml.")
    builds, kits = batch.prepare(ports)

    def work(job: Job) -> KitResult:
        return flash_kit(job, builds, builds.board, rewired=rewired, force=force)

    return batch.run(work, kits, Watcher(sought_boards(batch.spec.board), batch.expect) if watch else None)


def restore(
    image: str | PathLike[str],
    port: Port,
    *,
    board: str | None = None,
    rewired: bool = False,
    progress: BatchProgress | None = None,
) -> tuple[str, ...]:
    """Writes a backup, or any HEX or UF2 file, to one kit, and returns notes for the user.

    A backup's name says which chip it is for. Another HEX file needs `board`. Raises CheckError if it fails.
    """
    wanted = find_board(board) if board else None
    backup = read_backup(Path(image), wanted)

    def work(job: Job) -> KitResult:
        restore_kit(job, backup, wanted, rewired)
        return KitResult(port=job.device.port)

    (result,) = run_pool(work, named_kits(port), look=progress or (lambda _: None))
    if result.problems:
        raise CheckError(" Note: ".join([f"{result.port}: {result.problems[0]}", *result.notes]))
    return result.notes
