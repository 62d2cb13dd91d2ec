"""Reads a TOML file so that errors can name their line, which tomllib does not keep."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from nnembed.core.errors import InputError, choices
from nnembed.core.files import read_text
from nnembed.formats.options import Validator

_NUMBER_HINTS = {
    r"[−–—]\s*\.?\d": " That minus sign is a typeset one. Retype it as -.",
    r"(?<![\w.])\.\d": " A number needs a digit before its point, as in 0.5.",
    r"(?<![\w.])\d+\.(?![\w.])": " A number needs a digit after its point, as in 1.0.",
}
_HINTS: dict[str | tuple[str, ...], str] = {
    "Invalid value": ' Text goes in straight "quotes".',
    ("Invalid hex", "Unescaped"): " In a path, write / for \\.",
}


class TomlDocument:
    """A parsed TOML file that can check its sections, and find the line on which a key stands.

    `top_checks` has a validator for each key that may stand above the first section.
    """

    def __init__(self, path: Path, top_checks: Mapping[str, Validator]) -> None:
        self.path, self._top_checks = path, top_checks
        self.text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
        try:
            # The added line break gives a fault in the last line its place.
            self.content = tomllib.loads(self.text + "\n")
        except (ValueError, RecursionError) as error:
            raise self._syntax_error(str(error)) from None

    @cached_property
    def top(self) -> dict[str, Any]:
        """The checked values of the keys that stand above the first section."""
        return self.settings((), self._top_checks)

    def section(self, *keys: str) -> dict[str, Any]:
        """Returns the unchecked content of the section at these nested keys, or {} if the file lacks it."""
        found = self.content
        for depth, key in enumerate(keys, 1):
            found = found.get(key, {})
            if not isinstance(found, dict):
                with self.blaming(*keys[:depth]):
                    raise InputError(
                        f"{key} must be a section, which starts with [{'.'.join(keys[:depth])}]."
                    )
        return found

    def settings(self, keys: tuple[str, ...], checks: Mapping[str, Validator]) -> dict[str, Any]:
        """Returns the values of the section at `keys`, each passed through its validator in `checks`.

        Raises InputError for an unknown key, or one that belongs at the top of the file.
        """
        checked = {}
        for key, value in self.section(*keys).items():
            with self.blaming(*keys, key):
                if key not in checks and key in self._top_checks:
                    raise InputError(
                        f"{key} has ended up in [{'.'.join(keys)}]. Move it above the first section."
                    )
                if key not in checks:
                    raise InputError(f"unknown key {key!r}. {choices(key.lower(), checks)}")
                checked[key] = checks[key](key, value)
        return checked

    @contextmanager
    def blaming(self, *keys: str) -> Iterator[None]:
        """Adds this file and the nested key's line to an InputError from the block that names no file."""
        try:
            yield
        except InputError as error:
            if error.file:
                raise
            raise InputError(error.cause, self.path, error.line or self._line(keys)) from None

    def in_place(self, key: str) -> str:
        """Returns the text that a top-level key holds, padded so that its line numbers are those of the file.

        Only a text of several lines is padded, with blank lines before it.
        """
        value: str = self.content[key]
        if "\n" not in value or not (line := self._line((key,))):
            return value
        starts_below = self.text.split("\n")[line - 1].endswith(('"""', "'''"))
        return "\n" * (line - 1 + starts_below) + value

    def _syntax_error(self, message: str) -> InputError:
        """Turns tomllib's message into an error with its line, and with a hint if the slip is a usual one."""
        hints = [hint for start, hint in _HINTS.items() if message.startswith(start)]
        line = None
        if place := re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", message):
            message, line, column = f"{place[1]} at column {place[3]}", int(place[2]), int(place[3]) - 1
            text = f"{self.text}\n".split("\n")[line - 1]
            # The parser may have stopped at the sign before a misspelt number.
            for pattern, hint in reversed(_NUMBER_HINTS.items()):
                if any(found.start() - 1 <= column <= found.end() for found in re.finditer(pattern, text)):
                    hints = [hint]
        return InputError(f"is not valid TOML: {message}.{''.join(hints)}", self.path, line)

    def _line(self, keys: tuple[str, ...]) -> int | None:
        """Returns the line on which the nested key stands, or None if it cannot be found.

        It appends the line's number to the last key wherever that occurs, and lets the parser pick the right
        one.
        """
        if not keys:
            return None
        key = re.compile(rf"(?<![\w-]){re.escape(keys[-1])}(?=[\"']?\s*[=.\]])")
        lines = (key.sub(rf"\g<0>--{number}", line) for number, line in enumerate(self.text.split("\n"), 1))
        try:
            found = tomllib.loads("\n".join(lines))
            for outer in keys[:-1]:
                found = found[outer]
        except (ValueError, KeyError):
            return None
        numbered = (re.fullmatch(rf"{re.escape(keys[-1])}--(\d+)", name) for name in found)
        return next((int(match[1]) for match in numbered if match), None)
