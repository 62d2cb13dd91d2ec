"""Lists the files of a folder or a zip. Nothing is unpacked, so no name in a zip is ever used as a path."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import NoReturn

from nnembed.core.errors import InputError
from nnembed.core.files import MAX_FILE_BYTES, read_bytes
from nnembed.core.writing import cause_of
from nnembed.core.zips import member_name, unpacked
from nnembed.marking.mark import FaultyWorkError

_MOST_INNER_FILES = 2000  # A zip within another zip may hold this many files.
_MOST_UNPACKED_BYTES = 64 * 2**20
_MOST_GROWTH = 20  # A larger zip may unpack to this many times its size. Source code grows about fivefold.
_MOST_NESTED_ZIPS = 4
_MOST_NESTED_FOLDERS = 40  # Folders may be nested this deep within one zip.
_PREVIEW_BYTES = 2**18
# PlatformIO keeps a project's libraries and its binary in the hidden folder .pio.
_CLUTTER = re.compile(r"(?i)\.(?!pio$).*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|~\$.*")
_COPY_NUMBER = re.compile(r"(-\d{1,3}| ?\(\d{1,3}\))(?=\.\w+$)")


@dataclass(frozen=True, eq=False)
class Item:
    """Stands for a file, or for something in a file's place that cannot be read, such as an empty folder."""

    path: PurePosixPath
    read: Callable[[], bytes]  # This returns the content, or raises InputError if there is none.
    refusal: InputError | None = None  # `read` is known to raise this error.
    origin: str = ""  # If the item has been moved, this is the path at which it was found.

    @property
    def shown(self) -> str:
        """The path at which the teacher would look for the file, even if the item has been moved."""
        return self.origin or str(self.path)

    @property
    def suffix(self) -> str:
        """The ending of the file's name in lower case, such as ".ino"."""
        return self.path.suffix.lower()

    @property
    def original_name(self) -> str:
        """The name without the number that Canvas or a browser adds to a copy: gate.ino for gate-1.ino."""
        return _COPY_NUMBER.sub("", self.path.name)

    @cached_property
    def preview(self) -> str:
        """The start of the file as text, or "" if it cannot be read."""
        with suppress(InputError):
            return preview_of(self.read())
        return ""

    def moved(self, path: PurePosixPath) -> "Item":
        """Returns the same file under another path. Nothing on disk moves, and `shown` stays the same."""
        return replace(self, path=path, origin=self.shown)


def preview_of(content: bytes) -> str:
    """Returns the start of a file as text, well enough to tell its kind, with any zero bytes dropped."""
    return content[:_PREVIEW_BYTES].replace(b"\0", b"").decode(errors="replace")


def list_items(path: Path, shown: PurePosixPath) -> Iterator[Item]:
    """Yields the file at `path`, or all the files in that folder or zip, with paths that start at `shown`.

    `path` is the teacher's own choice, so it may be a link, and a zip of any size.
    """
    if path.is_dir():
        yield from list_folder(path, shown, lambda _: True)
    elif _is_zip(path.name):
        yield from _in_zip(lambda: path, shown, is_trusted=True)
    else:
        yield Item(shown, partial(read_bytes, path))


def list_folder(folder: Path, shown: PurePosixPath, is_wanted: Callable[[Path], bool]) -> Iterator[Item]:
    """Yields the files under `folder` and in its zips, with paths that start at `shown`.

    Clutter such as .git is left out. A link or an empty folder gives an item with a `refusal`. `is_wanted`
    chooses among the folder's own files and subfolders, but not among what lies deeper.
    """
    try:
        paths = sorted(path for path in folder.iterdir() if not _CLUTTER.fullmatch(path.name))
    except OSError as error:
        yield _refused(shown, InputError(f"the folder cannot be read: {cause_of(error)}"))
        return
    if not paths and shown.name:
        yield _empty(shown, "folder")
    for path in filter(is_wanted, paths):
        where = shown / path.name
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            yield _refused(where, InputError("is a link or a device. Hand in the file itself."))
        elif _is_zip(path.name) and path.is_file():
            yield from _in_zip(partial(Path, path), where)
        else:
            yield from list_items(path, where)


def _in_zip(
    source: Callable[[], Path | BytesIO],
    shown: PurePosixPath,
    is_trusted: bool = False,
    outer: tuple[int, ...] = (),
) -> Iterator[Item]:
    """Lists a zip's files. For each zip that encloses this one, `outer` counts the zips that it holds."""
    try:
        archive, members = _open_zip(source(), is_trusted)
    except InputError as error:
        yield _refused(shown, error)
        return
    outer += (sum(_is_zip(parts[-1]) for parts, _ in members),)
    # Several zips in each of several zips would multiply the limits.
    opens_zips = len(outer) < _MOST_NESTED_ZIPS and sum(count > 1 for count in outer) <= 1
    found = []
    for parts, member in members:
        where = shown.joinpath(*(part for part in parts[:_MOST_NESTED_FOLDERS] if part != ".."))
        read = partial(_unpack, archive, member)
        if ".." in parts:
            cause = "is stored under a name that leads out of its zip. Make the zip again."
            found.append(_refused(where, InputError(cause)))
        elif len(parts) > _MOST_NESTED_FOLDERS:
            found.append(_refused(where, InputError("is buried in too many folders. Make a simpler zip.")))
        elif member.filename.endswith(("/", "\\")):
            found.append(_empty(where, "folder"))
        elif not _is_zip(where.name):
            found.append(Item(where, read))
        elif opens_zips:
            found += _in_zip(lambda read=read: BytesIO(read()), where, outer=outer)  # type: ignore[misc]
        else:
            found.append(_refused(where, InputError("is a zip within other zips. Hand in its files.")))
    folders = {folder for item in found for folder in item.path.parents}
    yield from (item for item in found if not (item.refusal and item.path in folders))
    if not found and shown.name:
        yield _empty(shown, "zip")


def _open_zip(
    file: Path | BytesIO, is_trusted: bool
) -> tuple[zipfile.ZipFile, list[tuple[list[str], zipfile.ZipInfo]]]:
    """Returns a zip and its members, each with the parts of its path. Hidden files are left out."""
    try:
        archive = zipfile.ZipFile(file)
    except Exception:  # The zipfile module raises many kinds of exception.
        raise InputError("is damaged, or is no zip. Make the zip again.") from None
    members = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        parts = [part for part in member_name(member).split("/") if part not in ("", ".")]
        if parts and (".." in parts or not any(map(_CLUTTER.fullmatch, parts))):
            members.append((parts, member))
    if isinstance(file, BytesIO) and len(members) > _MOST_INNER_FILES:
        raise InputError(f"holds more than {_MOST_INNER_FILES:,} files. Hand in only your answer.")
    size = file.stat().st_size if isinstance(file, Path) else 0
    most = max(_MOST_UNPACKED_BYTES, _MOST_GROWTH * size)
    if not is_trusted and sum(member.file_size for _, member in members) > most:
        raise InputError(f"unpacks to more than {most // 2**20} MB. Hand in only your answer.")
    return archive, members


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > MAX_FILE_BYTES:
        raise InputError(f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MB.")
    return unpacked(archive, member)


def _empty(path: PurePosixPath, noun: str) -> Item:
    return _refused(path, FaultyWorkError(f"the {noun} is empty. Hand in your answer."))


def _refused(path: PurePosixPath, error: InputError) -> Item:
    def read() -> NoReturn:
        raise error

    return Item(path, read, error)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")
