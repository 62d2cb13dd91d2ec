"""Reads a function that is given as a list of its rows, such as Σm(1,3,5) + d(7) or ΠM(0,2,4)."""

import re

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import Bits

_SUM = r"(?:[Σ∑]|(?i:sum|sigma)|[SE](?=\s*m))"
_PRODUCT = r"(?:[Π∏π]|(?i:product|prod|pi)|P(?=\s*M))"
_KIND = r"(?:m|M|(?i:minterms?|maxterms?|dc|d))"
_LIST = rf"(?:(?:{_SUM}|{_PRODUCT})[ _]*+{_KIND}?|{_KIND})\s*+[({{][\d\s,–-]*[)}}]"
LISTS = rf"{_LIST}(?:\s*+[+,·⋅*.&]?\s*+{_LIST})*"
_PARTS = re.compile(rf"(?:({_SUM})|({_PRODUCT}))?[ _]*+({_KIND})?\s*+[({{]([^)}}]*).")


def read_lists(text: str, input_count: int) -> tuple[Bits, Bits]:
    """Reads a text such as Σm(1,3) + d(7) as two arrays: each row's value, and whether that value matters.

    The text must match LISTS. Raises InputError if its lists conflict, or name a row that does not exist.
    """
    lists: dict[str, Bits] = {}
    for is_sum, is_product, word, numbers in _PARTS.findall(text):
        if word.lower().startswith("d"):
            kind = "don't-cares"
        else:
            says_minterms = is_sum or word == "m" or word.lower().startswith("min")
            says_maxterms = is_product or word == "M" or word.lower().startswith("max")
            if says_minterms and says_maxterms:
                raise InputError("write Σm for the rows that give 1, or ΠM for those that give 0.")
            kind = "minterms" if says_minterms else "maxterms"
        if kind in lists:
            raise InputError(f"the {kind} are listed twice. Put them in one list.")
        lists[kind] = _rows(numbers, input_count)
    free = lists.pop("don't-cares", np.zeros(1 << input_count, bool))
    if len(lists) != 1:
        raise InputError("give either minterms or maxterms, as in Σm(1,3) + d(7) or ΠM(0,2) · d(7).")
    ((kind, listed),) = lists.items()
    if (both := listed & free).any():
        raise InputError(f"row {both.argmax()} is among the {kind} and the don't-cares. Keep it in one list.")
    return (listed if kind == "minterms" else ~listed & ~free), ~free


def _rows(numbers: str, input_count: int) -> Bits:
    rows = np.zeros(1 << input_count, bool)
    for item in numbers.split(",") if numbers.strip() else ():
        # A leading zero may well start a row in binary, as in Σm(001, 010).
        if not (span := re.fullmatch(r"(0|[1-9]\d{0,8})(?:\s*[-–]\s*([1-9]\d{0,8}))?", item.strip())):
            raise InputError(f"{item.strip()[:20]!r} is no row's number. Write them as in (1, 3, 8-11).")
        first, last = int(span[1]), int(span[2] or span[1])
        if not first <= last < len(rows):
            raise InputError(
                f"there is no row {item.strip()}: with {input_count} inputs, they count up from 0 to "
                f"{len(rows) - 1}."
            )
        rows[first : last + 1] = True
    return rows
