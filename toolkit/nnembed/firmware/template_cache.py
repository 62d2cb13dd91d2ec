"""Keeps compiled templates between runs, since compiling them takes far longer than rendering them."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket
from platformdirs import user_cache_dir

from nnembed.core.errors import InputError
from nnembed.core.stamps import digest
from nnembed.core.writing import write_whole


class TemplateCache(jinja2.BytecodeCache):
    """Stores each template's code under a digest of all that it was compiled from.

    Jinja applies filters to constants as it compiles, so `set_up` names the files that define the filters and
    the other settings. A stored file that is damaged, or cannot be read or written, only costs time.
    """

    def __init__(self, *set_up: str) -> None:
        # The files hold code, so they stay out of NNEMBED_HOME, which several people may share.
        self._folder = Path(os.environ.get("NNEMBED_CACHE") or user_cache_dir("nnembed", appauthor=False))
        self._compiler = sys.version, jinja2.__version__, [digest(Path(file).read_bytes()) for file in set_up]

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        return digest(repr((self._compiler, name)).encode())

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            expected, _, code = self._path(bucket).read_bytes().partition(b"\n")
            if digest(code).encode() == expected:
                bucket.bytecode_from_string(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        code = bucket.bytecode_to_string()
        with suppress(InputError):
            write_whole(self._path(bucket), digest(code).encode() + b"\n" + code)

    def _path(self, bucket: Bucket) -> Path:
        return self._folder / "templates" / f"{bucket.key}-{bucket.checksum[:16]}"
