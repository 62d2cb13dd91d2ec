"""Reads the many ways in which people write 0, 1 and don't-care in a cell."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from nnembed.core.model import Signal
from nnembed.core.problem import MAX_OUTPUTS

# These codes are what a cell can say. EITHER is a don't-care, and a SILENT output is left to other lines.
OFF, ON, EITHER, SILENT = range(4)
Codes = NDArray[np.uint8]
# MINUS_ONE, LOW and HIGH say more than their truth value. The codes from BAR on have none.
MINUS_ONE, LOW, HIGH, BAR, EMPTY, OTHER = range(4, 10)
TRUTH = {OFF: OFF, ON: ON, EITHER: EITHER, MINUS_ONE: OFF, LOW: OFF, HIGH: ON}
# Indexing this with an array of codes gives their truth values, with SILENT for a code that has none.
TRUTH_OF = np.array([TRUTH.get(code, SILENT) for code in range(OTHER + 1)], np.uint8)

_WORDS = {
    **dict.fromkeys(("0", "false", "f", "no", "n", "off"), OFF),
    **dict.fromkeys(("1", "+1", "true", "t", "yes", "y", "on"), ON),
    # Spreadsheet programs export TRUE and FALSE in their user's language.
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), OFF),
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), ON),
    **dict.fromkeys(("x", "-", "×", "d", "dc", "φ"), EITHER),
    **dict.fromkeys(("l", "low"), LOW),
    **dict.fromkeys(("h", "high"), HIGH),
    "-1": MINUS_ONE,
    "|": BAR,
    "": EMPTY,
}
# A spreadsheet shows these in place of a formula's value, in any language: #DIV/0!, #NAME?, #N/A, #ЗНАЧ!
FORMULA_ERROR = re.compile(r"#[^\sa-z]+[!?]|#(N/?[ABDV]|Н/Д)|Err:\d+")


def is_value(cell: str) -> bool:
    """Tells whether the cell holds a number or a truth value, and not a word of a title or a note."""
    return is_bit(cell) or bool(re.fullmatch(r"[-+−]?[\d.,]+([eE][-+]?\d+)?", cell))


@lru_cache(maxsize=4096)
def meaning(cell: str) -> int:
    """Returns the code of what a cell says, such as ON for "true" or HIGH for "H", or else OTHER."""
    plain = re.sub("[−–—]", "-", unicodedata.normalize("NFKC", cell).lower())
    # The cells 1.0 and 1,00 mean 1, but 1.000 may be a thousand.
    return _WORDS.get(re.sub(r"(?<=\d)([.,](0{1,2}|0{4,})|(\.0+)?e[-+]?0+)$", "", plain), OTHER)


def is_bit(cell: str) -> bool:
    """Tells whether the cell holds one truth value or a don't-care, in any spelling."""
    return meaning(cell) in TRUTH


@lru_cache(maxsize=4096)
def word_digits(cell: str) -> str:
    """Returns the digits of a cell that holds several bits, such as 01, 1 0 x or HL, and "" for any other."""
    digits = cell.removeprefix("0b").replace(" ", "")
    has_bits = re.fullmatch(rf"[-01xX]{{2,{MAX_OUTPUTS}}}|[-HLxX]{{2,{MAX_OUTPUTS}}}", digits)
    return digits if has_bits else ""


def is_word(cell: str) -> bool:
    """Tells whether the cell holds several bits, as 01 does, and not one bit or a text. -1 is one bit."""
    return bool(word_digits(cell)) and not is_bit(cell)


def active_high(names: Sequence[str], codes: Iterable[Codes]) -> dict[str, Signal]:
    """Returns an active-high `Signal` for each name if any of the codes is H or L, and otherwise {}.

    A table that is written in H and L gives voltages, so it has settled which level means 1.
    """
    in_volts = any(LOW in each or HIGH in each for each in codes)
    return dict.fromkeys(names if in_volts else (), Signal(active="high"))
