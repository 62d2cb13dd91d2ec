"""Reads users' files within a size limit."""

import math
import os
from pathlib import Path

from nnembed.errors import InputError

MAX_FILE_BYTES = 16 * 2**20


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.", path) from None
    if len(content) > limit:
        raise InputError(f"is larger than the limit of {limit // 2**20} MB.", path)
    return content


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    from charset_normalizer import from_bytes

    # The first of these that decodes wins. Guessing by language misreads short files of digits.
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252"]
    content = read_bytes(path, limit)
    match = from_bytes(content, cp_isolation=encodings, threshold=math.inf, steps=1, chunk_size=1).best()
    if match is None or "\0" in str(match):
        raise InputError("is not a text file.", path)
    return str(match)


def home_folder(purpose: str) -> Path:
    """Where nnembed keeps things between runs, such as "searches" and "backups"."""
    from platformdirs import user_data_dir

    return Path(os.environ.get("NNEMBED_HOME") or user_data_dir("nnembed", appauthor=False)) / purpose
