"""Lists the files of a folder or a zip. Nothing is unpacked, so no name in a zip is ever used as a path."""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import NoReturn

from nnembed.core.errors import InputError
from nnembed.core.files import MAX_FILE_BYTES, read_bytes
from nnembed.core.writing import cause_of

_MOST_INNER_FILES = 1000  # in one student's zip
_MOST_INNER_BYTES = 64 * 2**20
_CLUTTER = re.compile(r"(?i)\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|~\$.*")


@dataclass(frozen=True, eq=False)
class Item:
    path: PurePosixPath  # as the teacher would look for it
    read: Callable[[], bytes]  # raises InputError if there is nothing to read


def list_items(path: Path, shown: PurePosixPath) -> Iterator[Item]:
    """`path` is the teacher's own choice, so it may be a link, and a zip of any size."""
    if path.is_dir():
        yield from _in_folder(path, shown)
    elif _is_zip(path.name):
        yield from _in_zip(lambda: path, shown, depth=0)
    else:
        yield Item(shown, partial(read_bytes, path))


def _in_folder(folder: Path, shown: PurePosixPath) -> Iterator[Item]:
    try:
        paths = sorted(path for path in folder.iterdir() if not _CLUTTER.fullmatch(path.name))
    except OSError as error:
        yield refused(shown, f"cannot be read: {cause_of(error)}")
        return
    if not paths and shown.name:
        yield refused(shown, "is an empty folder. Hand in your answer.")
    for path in paths:
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            yield refused(shown / path.name, "is a link or a device. Hand in the file itself.")
        elif _is_zip(path.name) and path.is_file():
            yield from _in_zip(partial(Path, path), shown / path.name, depth=1)
        else:
            yield from list_items(path, shown / path.name)


def _in_zip(source: Callable[[], Path | BytesIO], shown: PurePosixPath, depth: int) -> Iterator[Item]:
    """At depth 0 it is the class's, and at 1 a student's. A zip in that is not opened."""
    try:
        archive = zipfile.ZipFile(source())
    except Exception as error:  # zipfile raises all sorts
        yield refused(shown, f"cannot be opened as a zip: {error}. Make it again.")
        return
    members = archive.infolist()
    if depth and (len(members) > _MOST_INNER_FILES or sum(m.file_size for m in members) > _MOST_INNER_BYTES):
        limits = f"{_MOST_INNER_FILES:,} files or {_MOST_INNER_BYTES // 2**20} MB"
        yield refused(shown, f"unpacks to more than {limits}. Hand in only your answer.")
        return
    found = []
    for member in sorted(members, key=lambda member: member.filename):
        parts = [part for part in re.split(r"[/\\]", member.filename) if part not in ("", ".")]
        if ".." in parts:
            where = shown.joinpath(*(part for part in parts if part != ".."))
            found.append(
                refused(where, "is stored under a name that leads out of its zip. Make the zip again.")
            )
        elif parts and not any(map(_CLUTTER.fullmatch, parts)):
            where, read = shown.joinpath(*parts), partial(_unpack, archive, member)
            if member.is_dir():
                found.append(refused(where, "is an empty folder. Hand in your answer."))
            elif _is_zip(where.name) and not depth:
                found += _in_zip(lambda read=read: BytesIO(read()), where, depth=1)  # type: ignore[misc]
            else:
                found.append(Item(where, read))
    folders = {folder for item in found for folder in item.path.parents}
    yield from (item for item in found if item.path not in folders)
    if not found and shown.name:
        yield refused(shown, "is an empty zip. Hand in your answer.")


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > MAX_FILE_BYTES:
        raise InputError(f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MB.")
    # Python bounds what these two unpack to, whatever size the zip claims.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
        raise InputError("is encrypted, or packed in an unusual way. Make a plain zip.")
    try:
        with archive.open(member) as file:
            return file.read(MAX_FILE_BYTES)
    except Exception as error:
        raise InputError(f"is damaged in its zip: {error}. Make the zip again.") from None


def refused(path: PurePosixPath, cause: str) -> Item:
    def read() -> NoReturn:
        raise InputError(cause)

    return Item(path, read)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")
