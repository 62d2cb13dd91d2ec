"""Keeps a record of a kit on this computer for as long as the kit is half written.

A kit that is pulled out in mid-write no longer holds its firmware, its wiring or its weights. The record lets
the next run tell these remains from a program, and name the backup that was made before the write began.
"""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from nnembed.core.chip import Chip
from nnembed.core.errors import InputError
from nnembed.core.files import home_folder
from nnembed.core.writing import write_whole
from nnembed.kits.batch.backups import Backup, read_backup, save_backup
from nnembed.kits.batch.job import Job
from nnembed.kits.result import Taught

_PAGE_BYTES = 128  # Every chip's page is a multiple of this.


class WriteRecord(msgspec.Struct):
    """What is known of a kit whose write has begun: its backup, its wiring and what may have been written.

    One record serves a kit through any number of interruptions, until a write has ended.
    """

    chip: str
    # A half-written kit may carry this mark, which leads back to the record.
    mark: str = msgspec.field(default_factory=lambda: os.urandom(4).hex())
    place: str = ""
    unique_id: str = ""
    was_ours: bool = False  # The kit held nnembed's firmware, which needs no backup.
    backup: str = ""  # This is the path of the backup of what the kit held.
    inputs: list[str] = []  # These pins may have a button or a sensor on them.
    notes: list[str] = []  # Each later run repeats these notes.
    taught: Taught | None = None
    pages: set[int] = set()  # Each page that may have been written has its checksum here.

    def resume(self, job: Job) -> None:
        """Gives the job the interrupted run's notes and taught weights, and a note that it was cut off."""
        job.notes += ["an earlier run had left it half written.", *self.notes]
        job.taught = self.taught

    def save_firmware(self, job: Job, flash: bytes, chip: Chip) -> None:
        """Saves a kit's program as a backup, and notes its path in the record and for the user."""
        self.backup = str(save_backup(flash, chip, job.device, job.nameplate.unique_id).absolute())
        self.notes.append(f"its firmware was saved to {self.backup}")
        job.notes += self.notes

    def save_remains(self, job: Job, flash: bytes, chip: Chip) -> None:
        """Saves a flash that holds no whole program to the backups folder, and adds notes to the job.

        It does not become the record's `backup`.
        """
        path = save_backup(flash, chip, job.device)
        job.notes.append(f"it held no whole program. What was left of one was saved to {path}")
        if not self.backup:
            job.notes.append(
                earlier_backup_note(job, chip)
                or "if a run of nnembed was cut off, its firmware is in the backup that that run made."
            )

    def saved(self) -> Backup | None:
        """Reads the backup of what the kit held. Returns None if there is none, or it cannot be read."""
        with suppress(InputError):
            return read_backup(Path(self.backup), None) if self.backup else None
        return None

    def accounts_for(self, flash: bytes) -> bool:
        """Tells whether each page of this flash is blank, is in the backup, or was written by nnembed."""
        backup = self.saved()
        return set(_checksums(flash)) <= self.pages.union(_checksums(backup.flash if backup else b""))

    def begin(self, job: Job, inputs: Iterable[str], image: bytes) -> None:
        """Adds the kit's place, its `inputs` and the image's checksums to the record, and saves it to disk.

        It is called before `image` is written. A failure to save is ignored, so that the kit is still
        flashed.
        """
        self.place, self.unique_id, self.taught = job.device.key, job.nameplate.unique_id, job.taught
        self.inputs = list(dict.fromkeys([*self.inputs, *inputs]))
        self.pages.update(_checksums(image))
        with suppress(InputError):
            write_whole(_path(self.mark), msgspec.json.encode(self))

    def end(self) -> None:
        """Deletes the stored record, once the write is complete."""
        with suppress(OSError):
            _path(self.mark).unlink()


def marked_record(mark: str) -> WriteRecord | None:
    """Reads the record with this `mark`, an id that a half-written kit carries, or returns None."""
    try:
        return msgspec.json.decode(_path(mark).read_bytes(), type=WriteRecord)
    except (OSError, msgspec.DecodeError):
        return None


def find_record(job: Job, chip: Chip, flash: bytes) -> WriteRecord | None:
    """Returns the record of an interrupted write to a kit that carries no mark, or None if none fits.

    A kit is known by its unique id. One that has none is known by its socket, or by what its flash holds.
    """
    unique_id, place = job.nameplate.unique_id, job.device.key
    if not (unique_id or flash.strip(b"\xff")):
        return None
    records = [each for each in _records() if (each.chip, each.unique_id) == (chip.name, unique_id)]
    records.sort(key=lambda record: record.place != place)  # Some boards share an id.
    fitting = (record for record in records if record.accounts_for(flash))
    likely = (record for record in records if unique_id or record.place == place)
    newest = next(likely, None)
    if newest and newest.was_ours:  # What such a kit held is not known, so nothing can be compared.
        return newest
    return next(fitting, newest)


def earlier_backup_note(job: Job, chip: Chip) -> str:
    """Returns a note that names the last backup saved under the kit's unique id, or "" if there is none."""
    unique_id = job.nameplate.unique_id
    path = unique_id and max(home_folder("backups").glob(f"*_{unique_id}_{chip.name}_*"), default=None)
    return f"the last firmware that was saved from a kit with its flash id is in {path}" if path else ""


def _records() -> list[WriteRecord]:
    """Reads all the records on this computer, the newest first."""
    ages = {}
    for path in home_folder("unfinished").glob("*.json"):
        with suppress(OSError):  # Another kit has just been finished.
            ages[path.stem] = -path.stat().st_mtime_ns
    return [record for mark in sorted(ages, key=ages.__getitem__) if (record := marked_record(mark))]


def _path(mark: str) -> Path:
    return home_folder("unfinished") / f"{mark}.json"


def _checksums(flash: bytes) -> Iterator[int]:
    """Yields a checksum of each page that is not blank, which covers its address too."""
    for address in range(0, len(flash), _PAGE_BYTES):
        if page := flash[address : address + _PAGE_BYTES].rstrip(b"\xff"):
            yield zlib.crc32(page, address)
