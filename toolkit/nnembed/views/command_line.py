"""Spells out a spec and its options, for a command that the user is to type next."""

import os
import shlex
from collections.abc import Mapping
from typing import Any


def arguments_text(source: str | os.PathLike[str] | None, options: Mapping[str, Any]) -> str:
    """Ends with a space, unless it is empty."""
    words = [] if source is None else [os.fspath(source)]
    for name, value in options.items():
        if value is not None:
            text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
            words += [f"--{name.replace('_', '-')}", text]
    return "".join(f"{shlex.quote(word)} " for word in words)
