"""Opens the files of a zipped data set. They are unpacked in memory, so nothing is written to the disk."""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.files import read_bytes
from nnembed.core.zips import member_name, unpacked

# Each file has its size, and a function that reads it.
Files = dict[Path, tuple[int, Callable[[], bytes]]]


def zip_members(archive: Path, limit: int) -> Files:
    """Lists the files with their unpacked sizes, under the paths that they would have in a folder."""
    content = read_bytes(archive, limit)
    try:
        opened = zipfile.ZipFile(io.BytesIO(content))
    except Exception:  # A damaged zip can make zipfile raise almost any error.
        raise InputError("is damaged, or no zip. Download it or make it again.", archive) from None
    members: Files = {}
    for member in opened.infolist():
        if not (name := member_name(member)).endswith("/"):
            path = Path(archive, *(part.replace(":", "_") for part in name.split("/") if part != ".."))
            if path in members:
                raise InputError("is in the zip twice. Unpack the zip, and give the folder.", path)
            members[path] = member.file_size, partial(unpacked, opened, member, path)
    return members
