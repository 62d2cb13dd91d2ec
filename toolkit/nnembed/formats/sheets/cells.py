"""The ways in which people write 0, 1 and don't-care in a cell, and a signal's name above it."""

import re
import unicodedata
from functools import lru_cache

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_OUTPUTS
from nnembed.formats.tables.cubes import EITHER, OFF, ON

# Beside OFF, ON and EITHER, the cells that mean more than their truth value, or, from BAR on, none.
MINUS_ONE, LOW, HIGH, BAR, EMPTY, OTHER = range(4, 10)
TRUTH = {OFF: OFF, ON: ON, EITHER: EITHER, MINUS_ONE: OFF, LOW: OFF, HIGH: ON}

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
# What a spreadsheet shows in place of a formula's value, in any language: #DIV/0!, #NAME?, #N/A, #ЗНАЧ!
FORMULA_ERROR = re.compile(r"#[^\sa-z]+[!?]|#(N/?[ABDV]|Н/Д)|Err:\d+")
ROW_NUMBER_HEADING = re.compile(r"(?i)|#|id|index|row|n[or°º]\.?|№|unnamed: 0")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")  # pasted with text
_JOINERS = re.compile("[\u200c\u200d]")  # part of the spelling in Persian and Indic scripts


def is_value(cell: str) -> bool:
    """Whether it is a number or a truth value, and so unlike a word of a title or a note."""
    return meaning(cell) in TRUTH or bool(re.fullmatch(r"[-+−]?[\d.,]+([eE][-+]?\d+)?", cell))


@lru_cache(maxsize=4096)
def meaning(cell: str) -> int:
    plain = re.sub("[−–—]", "-", unicodedata.normalize("NFKC", cell).lower())
    # 1.0 and 1,00 are 1, but 1.000 may be a thousand.
    return _WORDS.get(re.sub(r"(?<=\d)([.,](0{1,2}|0{4,})|(\.0+)?e[-+]?0+)$", "", plain), OTHER)


def is_printable(name: str) -> bool:
    return _JOINERS.sub("", name).isprintable()


def signal_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    if not is_printable(name):
        raise InputError(f"the name {name!r} holds a character that cannot be shown. Retype it.")
    check_quotes("name", name)
    return name


def check_quotes(what: str, text: str) -> None:
    if text.count('"') % 2 and not re.search(r'\b\d+"', text):  # after a number, it may mean inches
        raise InputError(f"the {what} {text!r} holds a stray quotation mark. Remove it.")


def bit_names(heading: str) -> list[str]:
    """A bus such as A[3..0] stands for A[3], A[2], A[1] and A[0]. Any other heading is one signal."""
    name = signal_name(heading)
    if not (bus := re.fullmatch(r"(.+)\[(\d{1,9})\.\.(\d{1,9})\]", name)):
        return [name]
    first, last = int(bus[2]), int(bus[3])
    if abs(first - last) >= MAX_OUTPUTS:
        raise InputError(f"the bus {name} is wider than the limit of {MAX_OUTPUTS} signals.")
    step = 1 if last >= first else -1
    return [f"{bus[1]}[{bit}]" for bit in range(first, last + step, step)]
