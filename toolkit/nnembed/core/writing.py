"""Writes files whole or not at all, and lets one process at a time change them."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from nnembed.core.errors import InputError

IS_WINDOWS = sys.platform == "win32"
HELD_SECONDS = 2.0  # A virus scanner or a search indexer lets go of a new file well within this.
ABANDONED_SECONDS = 20.0  # A lock is held only while files are written, so an older one has no owner.

Returned = TypeVar("Returned")

_POLL_SECONDS = 0.02  # Writing a report takes about this long.
# After a colon, NTFS would write to a hidden stream of another file. The rest are devices, or are refused.
_WINDOWS_FORBIDS = re.compile(r'.*[<>:"|?*\0-\x1f].*|.*[^.][. ]|(con|prn|aux|nul|com\d|lpt\d) *(\..*)?', re.I)


def write_whole(path: Path, content: str | bytes) -> None:
    """Writes one file, so that it has either all of its new content or its old."""
    write_together({path: content.encode() if isinstance(content, str) else content})


def write_together(contents: Mapping[Path, bytes | None]) -> None:
    """Writes all these files or, if any cannot be written, changes none. A content of None removes a file.

    All are drafted before any is replaced, so a full disk shows first. Each is then replaced by a rename, so
    that no reader meets half of one.
    """
    with ExitStack() as drafts, ExitStack() as undo:
        steps = []
        for path, content in contents.items():
            check_writable(path)
            with _naming(path):
                target = path.resolve()  # A link stays a link.
                earlier = target.read_bytes() if len(contents) > 1 and target.exists() else None
                steps.append((path, target, _draft(target, content, drafts), _draft(target, earlier, drafts)))
        for path, target, new, old in steps:
            with _naming(path):
                _put(new, target)
            undo.callback(_put_back, old, target)
        undo.pop_all()


def check_writable(path: Path) -> None:
    """Raises InputError if the file could not be written, so that this shows before any work is done."""
    for name in path.relative_to(path.anchor).parts:
        if IS_WINDOWS and is_forbidden_on_windows(name):
            raise InputError(f"cannot be written: Windows forbids the name {name!r}. Choose another.", path)
    with _naming(path):
        folder = next(folder for folder in path.resolve().parents if folder.exists())
        if not folder.is_dir() or (path.exists() and not path.is_file()):
            raise InputError("cannot be written: something that is no file is in the way.", path)
        if not all(os.access(each, os.W_OK) for each in (folder, path) if each.exists()):
            raise InputError("cannot be written: it or its folder is read-only. Choose another place.", path)
        if path.exists():  # Only opening it shows that Windows has locked it for another program.
            patiently(lambda: path.open("r+b").close())


def is_forbidden_on_windows(name: str) -> bool:
    """Tells whether Windows refuses this file name, or takes it for a device."""
    return bool(_WINDOWS_FORBIDS.fullmatch(name))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for a lock on this file, and keeps other nnembed runs from it until the `with` block ends.

    An abandoned lock is taken over. The lock is a folder, since making one is atomic, even on a network
    drive.
    """
    check_writable(path)
    with _naming(path):
        target = path.resolve()
        lock = target.with_name(f".{target.name}.lock")
        lock.parent.mkdir(parents=True, exist_ok=True)
        _acquire(lock)
    try:
        yield
    finally:
        with suppress(OSError):
            patiently(lock.rmdir)


def patiently(step: Callable[[], Returned]) -> Returned:
    """Returns the result of `step()`. On Windows it retries for two seconds while the file is in use."""
    deadline = time.monotonic() + HELD_SECONDS
    while IS_WINDOWS and time.monotonic() < deadline:
        with suppress(PermissionError):
            return step()
        time.sleep(_POLL_SECONDS)
    return step()


def cause_of(error: OSError) -> str:
    """Returns the system's reason for a failure as a sentence, with a remedy if Windows holds the file."""
    if IS_WINDOWS and isinstance(error, PermissionError):
        return f"{error.strerror}. If another program has it open, close it."
    return f"{error.strerror}."


def _acquire(lock: Path) -> None:
    """Waits for the lock. Its age is timed here, since a file server's clock may be far from ours."""
    first_seen: dict[int, float] = {}
    while True:
        with suppress(FileExistsError):
            return patiently(lock.mkdir)
        with suppress(FileNotFoundError, PermissionError):  # Its owner is just letting go.
            since = first_seen.setdefault(lock.stat().st_mtime_ns, time.monotonic())
            if time.monotonic() - since > ABANDONED_SECONDS:
                return os.utime(lock)
        time.sleep(_POLL_SECONDS)


def _draft(target: Path, content: bytes | None, drafts: ExitStack) -> Path | None:
    if content is None:
        return None
    draft = target.with_name(f".nnembed-{os.urandom(4).hex()}")
    target.parent.mkdir(parents=True, exist_ok=True)
    drafts.callback(_put_back, None, draft)
    draft.write_bytes(content)
    with suppress(OSError):  # The file is new, or the drive has no permissions.
        shutil.copymode(target, draft)
    return draft


def _put(draft: Path | None, target: Path) -> None:
    patiently(partial(draft.replace, target) if draft else partial(target.unlink, missing_ok=True))


def _put_back(draft: Path | None, target: Path) -> None:
    with suppress(OSError):  # The error that led here is the one to report.
        _put(draft, target)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {cause_of(error)}", path) from None
