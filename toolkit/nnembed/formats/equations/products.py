"""Cuts a word such as AB or BCin into the names that stand side by side in it. A bar over one negates it."""

import re
import unicodedata
from collections.abc import Collection

from nnembed.core.errors import InputError

_MACRON, _OVERLINE = "\u0304", "\u0305"
_BAR = re.compile(f"[{_MACRON}{_OVERLINE}]")
_INDEX = r"(?:_?[\d₀-₉]+|\[\d+\])"
LETTER = rf"[^\W\d_₀-₉]{_INDEX}?"  # This matches one letter, with its index if it has one.
_LONGEST_WORD = 200


def without_bars(word: str) -> str:
    """Returns the word without the macrons and overlines that negate its letters."""
    return unicodedata.normalize("NFC", _BAR.sub("", unicodedata.normalize("NFD", word)))


def is_letter(word: str) -> bool:
    """Tells whether the word is a single letter, with or without an index, as A, x1 and d[0] are."""
    return bool(re.fullmatch(LETTER, word))


def cut_at_bars(word: str) -> list[str]:
    """Cuts a word before and after each letter that has a bar over it. The pieces come without bars."""
    marked = _BAR.sub("¯", unicodedata.normalize("NFD", word))
    pieces = re.split(rf"([^\W\d_₀-₉](?:{_INDEX}¯|¯)[\d₀-₉¯]*)", marked)
    return [unicodedata.normalize("NFC", piece.replace("¯", "")) for piece in pieces if piece]


def factors(word: str, known: Collection[str]) -> list[tuple[str, bool]]:
    """Returns the known names whose product the word is, each with whether a bar negates it.

    Raises InputError if the word can be cut into them in no way or in several, or if two bars join.
    """
    if word in known:
        return [(word, False)]
    plain = without_bars(word)
    ways = splits(plain, known)
    if not ways:
        raise InputError(
            f"{word} is not one of {', '.join(known)}, nor a product of them. Correct it, or declare it."
        )
    if len(ways) > 1:
        raise InputError(
            f"{word} could be {' & '.join(ways[0])}, or {' & '.join(ways[1])}. Write the one you mean."
        )
    # Each character of `plain` has a list of the bars over it.
    characters = re.findall(".[\u0300-\u036f]*", word)
    bars = [_BAR.findall(unicodedata.normalize("NFD", character)) for character in characters]
    found: list[tuple[str, bool]] = []
    start = 0
    for name in ways[0]:
        own = bars[start : start + len(name)]
        if start and _OVERLINE in bars[start - 1] and _OVERLINE in bars[start]:
            first = found[-1][0]
            raise InputError(
                f"the bars over {first} and {name} join, so they could be ({first} {name})' or "
                f"{first}' {name}'. Write the one you mean, or put a space or a dot between the two."
            )
        found.append((name, max(map(len, own), default=0) % 2 == 1))
        start += len(name)
    return found


def splits(word: str, known: Collection[str]) -> list[list[str]]:
    """Returns up to two ways of cutting the word into known names, or [] if there is no way."""
    if word in known:
        return [[word]]
    if len(word) > _LONGEST_WORD:
        return []
    known = [name for name in known if name in word]
    ways: list[list[list[str]]] = [[[]]]  # Each prefix of the word, by its length, has its own splits.
    for end in range(1, len(word) + 1):
        names = [name for name in known if word.endswith(name, 0, end)]
        ways.append([[*way, name] for name in names for way in ways[end - len(name)]][:2])
    return ways[-1]
