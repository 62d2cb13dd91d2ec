"""Spells out a spec and its options, for a command that the user is to type next."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

from nnembed.core.options import DECLARED, flag_of


def arguments_text(source: str | os.PathLike[str] | None, options: Mapping[str, Any]) -> str:
    """Returns the spec and the options as they are typed after a command, quoted for a shell.

    The text ends with a space, unless it is empty.
    """
    words = [] if source is None else [_portable(os.fspath(source))]
    for name, value in options.items():
        if name in DECLARED and value is not None and value is not False:
            text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
            words += [flag_of(name)] if value is True else [flag_of(name), text]
    return "".join(f"{_quoted(word)} " for word in words)


def _portable(source: str) -> str:
    """Puts equations on one line, with ~ for !, which bash would expand between double quotes."""
    if "=" not in source or os.path.exists(source):  # noqa: PTH110 (Path.exists raises on a long name)
        return source
    return " ".join(re.sub("#.*", "", source).replace("!", "~").split())


def _quoted(word: str) -> str:
    """Quotes a word if it must. Where it can, it uses double quotes, which suit sh, cmd and PowerShell.

    A lab sheet is read on other machines than the one that wrote it.
    """
    if re.fullmatch(r"[\w.,:/+-]+", word):
        return word
    return shlex.quote(word) if os.name == "posix" and re.search(r'["$`!\\]', word) else f'"{word}"'
