"""The column that says what class each row is of."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_CLASSES, Integers
from nnembed.formats.cells import check_quotes
from nnembed.formats.numbers import is_missing, is_number

NO_LABEL = -1
_NOT_CLASSES = "--label must name a column of classes, not of measurements."


class Labels:
    """Gathers the rows' classes, a block at a time, and numbers them as they come."""

    def __init__(self, heading: str, is_limited: bool) -> None:
        self.heading, self._is_limited = heading, is_limited
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}  # of each cell
        self._places: list[tuple[Path | None, int | None]] = []  # where each name first stands

    def numbers(self, cells: Sequence[str], lines: Sequence[int | None], path: Path | None) -> list[int]:
        for cell in dict.fromkeys(cells):
            if cell not in self._numbers:
                self._admit(cell, path, lines[cells.index(cell)])
        return list(map(self._numbers.__getitem__, cells))

    def _admit(self, cell: str, path: Path | None, line: int | None) -> None:
        name = cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell  # as Weka quotes it
        self._numbers[cell] = NO_LABEL if is_missing(name) else len(self.names)
        if not is_missing(name):
            self.names.append(name)
            self._places.append((path, line))
        if self._is_limited and len(self.names) > MAX_CLASSES:
            what = "is a measurement: it has" if all(map(is_number, self.names)) else "has"
            cause = f"column {self.heading!r} {what} more than {MAX_CLASSES} different values. {_NOT_CLASSES}"
            raise InputError(cause if line else f"names more than {MAX_CLASSES} classes.", line=line)

    def classes(self, numbers: Integers) -> tuple[tuple[str, ...], Integers]:
        """The classes, sorted so that the rows' order does not matter, and each row's number among them."""
        names = sorted(set(self.names), key=_natural_order)
        ranks = np.array([*map(names.index, self.names), NO_LABEL], np.int64)[numbers]
        if self._is_measurement(names, np.bincount(ranks[ranks >= 0], minlength=1)):
            raise InputError(
                f"column {self.heading!r} is a measurement: it has {len(names)} different numbers, from "
                f"{names[0]} to {names[-1]}. {_NOT_CLASSES} If they are classes, start each with a letter."
            )
        for at, (name, (path, line)) in enumerate(zip(self.names, self._places, strict=True)):
            try:
                check_class_name(name, [other for other in self.names[:at] if other != name])
            except InputError as error:
                raise InputError(
                    f"in column {self.heading!r}, " * bool(line) + error.cause, path, line
                ) from None
        if len(names) < 2:
            raise InputError(
                (f"every row has the class {names[0]!r}." if names else "no row has a class.")
                + " Add rows of a second class. "
                "For a rule's step on a single pattern, give --targets in place of --label."
            )
        return tuple(names), ranks

    def place_of(self, name: str) -> tuple[Path | None, int | None]:
        return self._places[self.names.index(name)]

    def among(self, known: Sequence[str], numbers: Integers) -> tuple[tuple[str, ...], Integers]:
        """As `classes`, but with a model's own first, however the rows spell them."""
        places = {_spelling(name): at for at, name in enumerate(known)}
        names = list(known)
        for name in self.names:
            if places.setdefault(_spelling(name), len(names)) == len(names):
                names.append(name)
        ranks = [known.index(name) if name in known else places[_spelling(name)] for name in self.names]
        return tuple(names), np.array([*ranks, NO_LABEL], np.int64)[numbers]

    def _is_measurement(self, names: list[str], counts: Integers) -> bool:
        """Numbers that hardly repeat, or many that thin out toward their ends. Codes count from 0 or 1."""
        if not all(line for _, line in self._places) or not all(map(is_number, names)):
            return False
        wholes = [int(match[1]) for name in names if (match := re.fullmatch(r"([-+]?\d+)([.,]0*)?", name))]
        if wholes in (list(range(len(names))), list(range(1, len(names) + 1))):
            return False
        few, many = (8, 16) if len(wholes) == len(names) else (3, 8)
        hardly_repeat = len(names) > max(few, counts.sum() / 2)
        return bool(hardly_repeat or (len(names) > many and 4 * counts.min() < counts.max()))


def check_class_name(name: str, others: Iterable[str]) -> None:
    if is_missing(name):
        raise InputError(f"the class is missing{f' ({name})' if name else ''}. Every row needs one.")
    check_quotes("class", name)
    for other in others:
        if _spelling(other) == _spelling(name):
            raise InputError(f"the class {name!r} is already spelled {other!r}. Spell each class one way.")


def _spelling(name: str) -> str:
    """The same for "Dark" and "dark", or "1" and "1.0". Single letters may well differ only in case."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r'(?<=\d)[.,]0+$|(?<=\w)\.$|["\0]', "", plain) if len(name) > 1 else name


def _natural_order(name: str) -> tuple[float, list[str]]:
    """Numbers by their value, and then words, with "zone 9" before "zone 10"."""
    value = float(name.replace("−", "-")) if re.fullmatch(r"[-+−]?\d+(\.\d+)?", name) else math.inf
    return value, [part.rjust(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
