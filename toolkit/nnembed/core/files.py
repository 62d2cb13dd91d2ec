"""Reads users' files within a size limit, and knows where nnembed keeps its own."""

import os
from pathlib import Path

from nnembed.core.errors import InputError, blaming
from nnembed.core.writing import cause_of, patiently

MAX_FILE_BYTES = 16 * 2**20
# These are Unicode, and the code pages in which Windows saves text. With any more, short Western sheets are
# taken for one of them: Thai alone claims "café" and "A·B".
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Returns a file's content, or raises InputError if it cannot be read or is larger than `limit`."""
    try:
        with patiently(lambda: path.open("rb")) as file:
            content = file.read(limit + 1)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and (saved := as_notepad_saves(path)).is_file():
            raise added_txt(saved) from None
        raise InputError(f"cannot be read: {cause_of(error)}", path) from None
    if len(content) > limit:
        raise InputError(f"is larger than the limit of {limit // 2**20} MB.", path)
    return content


def as_notepad_saves(path: Path) -> Path:
    """Returns the path with .txt added, which is how Notepad often saves a file."""
    return path.with_name(f"{path.name}.txt")


def added_txt(path: Path) -> InputError:
    """Returns the error that tells a user to take the .txt off this file's name."""
    return InputError(
        f"its name ends in .txt, which Notepad adds and Windows may hide. Rename it to {path.stem}, "
        'or save it again with the type "All files".',
        path,
    )


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Returns a file's text, in whichever encoding it was saved. Any error names the file."""
    with blaming(path):
        return as_text(read_bytes(path, limit))


def as_text(content: bytes) -> str:
    """Decodes bytes in the encoding that they seem to have."""
    return content.decode(encoding_of(content), "replace")


def encoding_of(content: bytes) -> str:
    """Detects the encoding of some text, or raises InputError if the bytes are not text."""
    import chardet

    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise InputError("is not a text file.")
    return encoding


def home_folder(purpose: str) -> Path:
    """Returns the path of the folder in which nnembed keeps "searches", "backups" or the like between runs.

    It lies under NNEMBED_HOME, or else in the user's data folder, and is not created here.
    """
    from platformdirs import user_data_dir

    return Path(os.environ.get("NNEMBED_HOME") or user_data_dir("nnembed", appauthor=False)) / purpose
