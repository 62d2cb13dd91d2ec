"""Reads the names of signals and columns, and finds the ones that a user's options name."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from nnembed.core.errors import InputError, choices
from nnembed.core.problem import MAX_OUTPUTS

ROW_NUMBER_HEADING = re.compile(r"(?i)|#|id|index|row|n[or°º]\.?|№|unnamed: 0")
REMARKS_HEADING = re.compile(r"(?i)(note|comment|remark|description)s?")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")  # pasted with text
_JOINERS = re.compile("[\u200c\u200d]")  # part of the spelling in Persian and Indic scripts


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


def numbered_bits(name: str, width: int) -> list[str]:
    """Returns a name for each bit of a number, highest first, such as q2, q1 and q0."""
    return [f"{name}{at}" for at in reversed(range(width))]


def word_names(heading: str, width: int) -> list[str]:
    """Names a word's bits, highest first: "red green", Q1Q0 and AB list them, and lamp is lamp1 and lamp0."""
    return [heading] if width == 1 else listed_names(heading, width) or numbered_bits(heading, width)


def listed_names(heading: str, width: int) -> list[str]:
    """Returns the names that a heading lists, if there are `width` of them."""
    squeezed = re.findall(r"[^\W\d_]+\d+", heading)
    is_alphabetic = all(ord(after) - ord(before) == 1 for before, after in pairwise(heading))
    if len(bus := bit_names(heading)) > 1:
        names = bus
    elif "".join(squeezed) == heading:
        names = squeezed
    elif heading.isalpha() and (is_alphabetic or (len(heading) == 2 and heading.isupper())):
        names = list(heading)
    else:
        names = re.findall(r"[^\s,]+", heading)
    return names if len(set(names)) == len(names) == width else []


def option_text(name: str, values: Sequence[str]) -> str:
    """Spells a list option as a user would type it at a shell."""
    text = ",".join(values)
    return f"--{name} {text}" if re.fullmatch(r"[\w,+./:=-]+", text) else f'--{name} "{text}"'


def with_bits(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """Replaces the heading of a column of several bits with their names, as lamp with lamp1 and lamp0."""
    folded, found = [name.casefold() for name in names], []
    for name in wanted:
        spellings = (word_names(name, width) for width in range(len(names), 1, -1))
        words = (bits for bits in spellings if all(bit.casefold() in folded for bit in bits))
        found += [name] if name.casefold() in folded else next(words, [name])
    return found


def position_of(name: str, names: Sequence[str]) -> int | None:
    """Returns the index of the name, or None if it is not there. Case is ignored if that leaves no doubt."""
    alike = [at for at, other in enumerate(names) if other.casefold() == name.casefold()]
    return names.index(name) if name in names else alike[0] if len(alike) == 1 else None


def positions(wanted: Sequence[str], names: Sequence[str], kind: str) -> list[int]:
    """Where each wanted name stands. Case is ignored wherever that leaves no doubt."""
    found: list[int] = []
    for name in wanted:
        if (at := position_of(name, names)) is None:
            raise InputError(f"there is no {kind} {name!r}. {choices(name, names)}")
        if at in found:
            raise InputError(f"the {kind} {name!r} is named twice. Name it once.")
        found.append(at)
    return found


def signal_positions(wanted: Sequence[str], names: Sequence[str], kind: str) -> list[int]:
    """Returns `positions`, where a name such as lamp may also stand for its bits, lamp1 and lamp0."""
    return positions(with_bits(wanted, names), names, kind)
