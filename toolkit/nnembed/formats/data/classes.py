"""Numbers the classes and the groups that a sheet's cells name, and checks how they are spelled."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_CLASSES, Floats, Integers
from nnembed.formats.sheets.names import check_quotes
from nnembed.formats.sheets.numbers import counts_up, is_missing, is_number

NO_LABEL = -1
_NUMBER = re.compile(r"[-+−]?(0|[1-9][0-9]{0,14})(\.[0-9]*|,[0-9]{1,2}|([.,][0-9]+)?[eE][-+][0-9]{1,2})?")
_NOT_CLASSES = "--label must name a column of classes, not of measurements."


class Labels:
    """Gathers the rows' classes, a block of cells at a time, and numbers them as they first appear.

    A word such as null is a missing value, unless it is among the names that are `known` to be classes. With
    `is_limited`, which training sets, too many classes raise InputError, and 1 and 1.0 are one class.
    """

    def __init__(self, heading: str, is_limited: bool, known: Collection[str] = ()) -> None:
        self.heading, self._is_limited, self._known = heading, is_limited, known
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}  # Each distinct cell has the number of its class.
        # Each name has the file and the line where it first stands.
        self._places: list[tuple[Path | None, int | None]] = []

    def numbers(self, cells: Sequence[str], lines: Sequence[int | None], path: Path | None) -> list[int]:
        """Returns the number of each cell's class, or NO_LABEL if missing, and remembers new classes.

        With `is_limited`, it raises InputError once there are too many classes.
        """
        for cell in dict.fromkeys(cells):
            if cell not in self._numbers:
                self._admit(cell, path, lines[cells.index(cell)])
        return list(map(self._numbers.__getitem__, cells))

    def _admit(self, cell: str, path: Path | None, line: int | None) -> None:
        # Weka puts a class in single quotes.
        name = cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell
        # The classes of new rows are matched later, by `renumbered`.
        compared = self.names if self._is_limited else ()
        if is_missing(name) and name not in self._known:
            self._numbers[cell] = NO_LABEL
        elif same := [at for at, other in enumerate(compared) if _are_one_number(name, other)]:
            self._numbers[cell] = same[0]
            self.names[same[0]] = min(self.names[same[0]], name, key=len)
        else:
            self._numbers[cell] = len(self.names)
            self.names.append(name)
            self._places.append((path, line))
        if self._is_limited and len(self.names) > MAX_CLASSES:
            what = "is a measurement: it has" if all(map(is_number, self.names)) else "has"
            cause = f"column {self.heading!r} {what} more than {MAX_CLASSES} different values. {_NOT_CLASSES}"
            raise InputError(cause if line else f"names more than {MAX_CLASSES} classes.", line=line)

    def classes(self, numbers: Integers) -> tuple[tuple[str, ...], Integers]:
        """Returns the sorted classes, and `numbers` renumbered to match. The rows' order has no effect.

        Raises InputError if the column looks like a measurement, spells a class in two ways, or has fewer
        than two classes.
        """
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
                cause = f"in column {self.heading!r}, {error.cause}" if line else error.cause
                raise InputError(cause, path, line) from None
        if len(names) < 2:
            raise InputError(
                (f"every row has the class {names[0]!r}." if names else "no row has a class.")
                + " Add rows of a second class. "
                "For a rule's step on a single pattern, give --targets in place of --label."
            )
        return tuple(names), ranks

    def place_of(self, name: str) -> tuple[Path | None, int | None]:
        """Returns the file and the line where a class first stands. One from a file's name has no line."""
        return self._places[self.names.index(name)]

    def _is_measurement(self, names: list[str], counts: Integers) -> bool:
        """Tells whether the names are numbers that hardly repeat, or many numbers of which some are rare.

        Numbers that count up from 0 or 1 are codes for classes, and never a measurement.
        """
        if not all(line for _, line in self._places) or not all(map(is_number, names)):
            return False
        plain = map(_plain_number, names)
        wholes = [int(match[1]) for name in plain if (match := re.fullmatch(r"([-+]?\d+)([.,]0*)?", name))]
        if len(wholes) == len(names) and counts_up(wholes):
            return False
        few, many = (8, 16) if len(wholes) == len(names) else (3, 8)
        hardly_repeat = len(names) > max(few, counts.sum() / 2)
        return bool(hardly_repeat or (len(names) > many and 4 * counts.min() < counts.max()))


class Coder:
    """Gives each distinct cell of the columns that may name groups a number, its code.

    One coder serves all sheets of a folder, so that a name has the same code in each, however it is spelled.
    """

    def __init__(self) -> None:
        self._of_names: dict[str, int] = {}
        self._of_cells: dict[str, float] = {}

    def names_of(self, codes: Floats | Integers) -> frozenset[str]:
        """Returns the names that the codes stand for, each in one spelling."""
        names = list(self._of_names)
        return frozenset(names[int(code)] for code in np.unique(codes) if code >= 0)

    def of(self, cells: Sequence[str]) -> Floats:
        """Returns each cell's code, or NaN for a missing value. A name not met before gets the next code."""
        for cell in dict.fromkeys(cells):
            if cell not in self._of_cells:
                code = self._of_names.setdefault(_spelling(cell), len(self._of_names))
                self._of_cells[cell] = np.nan if is_missing(cell) else code
        return np.fromiter(map(self._of_cells.__getitem__, cells), np.float64, len(cells))

    def of_numbers(self, column: Floats) -> Floats:
        """Returns the code of each number, which is the code that `of` gives the same number as text."""
        levels, places = np.unique(column, return_inverse=True)
        return self.of([f"{level:.15g}" for level in levels])[places]

    def as_numbers(self, codes: Floats) -> Floats | None:
        """Turns codes back into the numbers that their cells held, or returns None if any held a word."""
        levels, places = np.unique(codes, return_inverse=True)
        names = list(self._of_names)
        try:
            numbers = [level if np.isnan(level) else float(names[int(level)]) for level in levels]
        except ValueError:
            return None
        return np.array(numbers)[places]


def renumbered(
    classes: Sequence[str], numbers: Integers, known: Sequence[str]
) -> tuple[tuple[str, ...], Integers]:
    """Returns the `known` classes followed by any others, and each row's number among those.

    `numbers` are indices into `classes`, which may spell a known class in another way.
    """
    places = {_spelling(name): at for at, name in enumerate(known)}
    names = list(known)
    for name in classes:
        if places.setdefault(_spelling(name), len(names)) == len(names):
            names.append(name)
    ranks = [known.index(name) if name in known else places[_spelling(name)] for name in classes]
    return tuple(names), np.array([*ranks, NO_LABEL], np.int64)[numbers]


def check_class_name(name: str, others: Iterable[str]) -> None:
    """Raises InputError if the name has a stray quotation mark, or is among `others` in any spelling."""
    check_quotes("class", name)
    for other in others:
        if _spelling(other) == _spelling(name):
            raise InputError(f"the class {name!r} is already spelled {other!r}. Spell each class one way.")


def _spelling(name: str) -> str:
    """Returns a form that is the same for "Dark" and "dark", or for "1" and "1.0".

    A single letter keeps its case, since a and A may well be two classes.
    """
    plain = _plain_number(" ".join(unicodedata.normalize("NFKC", name).casefold().split()))
    return re.sub(r'(?<=\d)[.,]0+$|(?<=\w)\.$|["\0]', "", plain) if len(name) > 1 else name


def _plain_number(name: str) -> str:
    """Writes +1, 1.0 and 1.000e+00 as 1, and 0,50 as 0.5. A code such as 01 or 1E5 stays as it is."""
    if not _NUMBER.fullmatch(name):
        return name
    return repr(float(name.replace(",", ".").replace("−", "-")) + 0.0).removesuffix(".0")


def _are_one_number(name: str, other: str) -> bool:
    """Tells whether two names differ only in notation. 1.1 and 1.10 may be two sections, and do not count."""
    if not (_NUMBER.fullmatch(name) and _NUMBER.fullmatch(other)):
        return False
    plain = _plain_number(name)
    return plain == _plain_number(other) and ("." not in plain or "e" in (name + other).lower())


def _natural_order(name: str) -> tuple[float, list[str]]:
    """Returns a key that sorts numbers by their value, and then words, with "zone 9" before "zone 10"."""
    plain = name.replace("−", "-") if "," in name else _plain_number(name).replace("−", "-")
    value = float(plain) if re.fullmatch(r"[-+]?\d+(\.\d+)?", plain) else math.inf
    return value, [part.rjust(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
