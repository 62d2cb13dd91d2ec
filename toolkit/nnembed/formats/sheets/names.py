"""Reads the names of signals and columns, and finds the ones that a user's options name."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from nnembed.core.errors import InputError, choices
from nnembed.core.problem import MAX_OUTPUTS

ROW_NUMBER_HEADING = re.compile(r"(?i)|#|id|index|row|n[or°º]\.?|№|unnamed: 0")
REMARKS_HEADING = re.compile(r"(?i)(note|comment|remark|description)s?")
# These invisible characters come along when text is pasted.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_JOINERS = re.compile("[\u200c\u200d]")  # Joiners are part of the spelling in Persian and Indic scripts.


def is_printable(name: str) -> bool:
    """Tells whether every character can be shown. The joiners that some scripts need are allowed."""
    return _JOINERS.sub("", name).isprintable()


def signal_name(text: str) -> str:
    """Returns the text as a signal's name, without invisible characters or surplus spaces.

    Raises InputError if it holds a control character or a stray quotation mark.
    """
    name = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    if not is_printable(name):
        raise InputError(f"the name {name!r} holds a character that cannot be shown. Retype it.")
    check_quotes("name", name)
    return name


def check_quotes(what: str, text: str) -> None:
    """Raises InputError if the text has an unpaired quotation mark. `what` is its noun in the message."""
    if text.count('"') % 2 and not re.search(r'\b\d+"', text):  # After a number, the mark may mean inches.
        raise InputError(f"the {what} {text!r} holds a stray quotation mark. Remove it.")


def bit_names(heading: str) -> list[str]:
    """Returns A[2], A[1] and A[0] for a bus such as A[2..0], and a single name for any other heading."""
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
    """Returns the names of the `width` bits that each cell under this heading holds, highest first.

    The headings "red green", Q1Q0 and AB list their bits. Any other is numbered, as lamp gives lamp1 and
    lamp0. A single bit is named by the heading itself.
    """
    return [heading] if width == 1 else listed_names(heading, width) or numbered_bits(heading, width)


def listed_names(heading: str, width: int) -> list[str]:
    """Returns the names that a heading such as Q1Q0 or "a, b" lists, if there are `width`, or else []."""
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
    """Returns a list option as a user would type it at a shell, such as --inputs a,b."""
    text = ",".join(values)
    return f"--{name} {text}" if re.fullmatch(r"[\w,+./:=-]+", text) else f'--{name} "{text}"'


def with_bits(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """Expands each wanted name of several bits, such as lamp, into its bits among `names`: lamp1 and lamp0.

    A name that is itself among `names`, or whose bits are not, stays as it is.
    """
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
    """Returns the index of each wanted name among `names`. Case is ignored if that leaves no doubt.

    Raises InputError if one is missing or is wanted twice. `kind` is its noun in the message, such as
    "column".
    """
    found: list[int] = []
    for name in wanted:
        if (at := position_of(name, names)) is None:
            raise InputError(f"there is no {kind} {name!r}. {choices(name, names)}")
        if at in found:
            raise InputError(f"the {kind} {name!r} is named twice. Name it once.")
        found.append(at)
    return found


def signal_positions(wanted: Sequence[str], names: Sequence[str], kind: str) -> list[int]:
    """Returns the indices as `positions` does, but lets a name such as lamp stand for lamp1 and lamp0."""
    return positions(with_bits(wanted, names), names, kind)
