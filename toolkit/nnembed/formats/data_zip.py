"""Opens the files of a zipped data set. They are unpacked in memory, so nothing is written to the disk."""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.files import read_bytes
from nnembed.core.zips import member_name, unpacked

# Each file's size, and a function that reads it.
Files = dict[Path, tuple[int, Callable[[], bytes]]]


def zip_members(archive: Path, limit: int) -> Files:
    """Each file's path, as if the zip were a folder. Its size is the unpacked one."""
    content = read_bytes(archive, limit)
    try:
        opened = zipfile.ZipFile(io.BytesIO(content))
    except Exception:  # zipfile raises all sorts
        raise InputError("is damaged, or no zip. Download it or make it again.", archive) from None
    members: Files = {}
    for member in opened.infolist():
        if not (name := member_name(member)).endswith("/"):
            path = Path(archive, *(part.replace(":", "_") for part in name.split("/") if part != ".."))
            if path in members:
                raise InputError("is in the zip twice. Unpack the zip, and give the folder.", path)
            members[path] = member.file_size, partial(unpacked, opened, member, path)
    return members
