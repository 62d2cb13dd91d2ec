"""From a spec to kits that run it."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Unpack

from nnembed.api.find_kits import sought_boards
from nnembed.api.fleet import Batch, Builds, Progress, Reports, open_reports, run_batch
from nnembed.api.read import read
from nnembed.errors import CheckError, InputError
from nnembed.firmware.board import find_board
from nnembed.kits.backups import chip_of, read_hex
from nnembed.kits.discovery import Port, named_kits
from nnembed.kits.flashing import flash_kit, restore_kit
from nnembed.kits.job import Job
from nnembed.kits.pool import WORKERS, run_pool
from nnembed.kits.result import KitResult
from nnembed.kits.watch import Watcher
from nnembed.settings import Options
from nnembed.spec.spec import Spec, SpecSource


def flash(
    spec: SpecSource = None,
    ports: Port | Iterable[Port] = (),
    *,
    watch: bool = False,
    rewired: bool = False,
    force: bool = False,
    expect: int | None = None,
    reports: Reports = (),
    new_report: bool = False,
    jobs: int = WORKERS,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Batch:
    """Builds if stale, flashes each kit, and runs the logic check on it. A kit's fault is a result.

    `ports` are device names, pyserial URLs, Picos' drives, or what `find_kits` returned. With `watch`, each
    kit that is plugged in later is taken too, until Ctrl-C or until there have been `expect`. With no board,
    each chip gets its own image. A kit that is current is only checked, unless `force` is set. An Arduino's
    foreign firmware is saved first, and no present input becomes an output unless the kit is `rewired`.
    `progress` is called ten times a second with a Job for each kit.
    """
    spec = refuse_starter(read(spec, **options))
    kits = named_kits(ports)
    open_reports(reports, spec.name, new_report)  # before training, which may take minutes
    watcher = Watcher(sought_boards(spec.board), expect) if watch else None
    builds = Builds(spec)

    def work(job: Job) -> KitResult:
        return flash_kit(job, builds, builds.board, problem=spec.problem, rewired=rewired, force=force)

    return run_batch(
        work,
        spec,
        kits,
        watcher=watcher,
        expect=expect,
        reports=reports,
        new_report=new_report,
        jobs=jobs,
        progress=progress,
    )


def restore(
    image: str | PathLike[str],
    port: Port,
    *,
    board: str | None = None,
    rewired: bool = False,
    progress: Progress | None = None,
) -> tuple[str, ...]:
    """Puts a backup, or any HEX file, on one Arduino and reads it back. Returns notes; raises CheckError.

    A backup's name says which chip it is for. Any other file needs `board`.
    """
    content, wanted = read_hex(Path(image)), find_board(board) if board else None
    chip = chip_of(Path(image), content) or (wanted and wanted.chip_name)
    if not chip:
        raise InputError("does not say which chip it is for. Give --board.", Path(image))
    if wanted and (wanted.chip_name != chip or wanted.chip.family != "avr"):
        raise InputError(f"is not a program for the {wanted.title}. Check --board.", Path(image))

    def work(job: Job) -> KitResult:
        restore_kit(job, content, chip, wanted, rewired)
        return KitResult(port=job.kit.port)

    (result,) = run_pool(work, named_kits(port), look=progress or (lambda _: None))
    if result.problems:
        raise CheckError(" Note: ".join([f"{result.port}: {result.problems[0]}", *result.notes]))
    return result.notes


def refuse_starter(spec: Spec) -> Spec:
    """A class set that is overwritten from the wrong folder is a lesson lost."""
    if spec.is_starter:
        raise InputError("what is to be flashed? Give a SPEC, or run this in a folder that has nnembed.toml.")
    return spec
