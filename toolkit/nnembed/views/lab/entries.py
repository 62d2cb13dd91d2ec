"""Reads what a student typed into a worksheet's cell."""

import re
from functools import lru_cache

import numpy as np

from nnembed.core.problem import Floats

TOLERANCE = 0.0005  # Three decimals are enough.
YES_OR_NO = {"yes": 1.0, "no": 0.0}
_REMEMBERED = 4096  # This many entries are cached, since a class types the same ones again and again.
_NUMBER = re.compile(r"([-+]?(?:\d{1,12}(?:\.\d{0,20})?|\.\d{1,20})(?:e[-+]?\d{1,2})?)(?:/([1-9]\d{0,8}))?")


@lru_cache(_REMEMBERED)
def read_entry(text: str, answer: str) -> Floats | None:
    """Returns the numbers that a student typed, or None if they are unreadable or not as many as in `answer`.

    `answer` is the key's text for the cell. Where that is yes or no, yes reads as 1 and no as 0.
    """
    text = text.strip().lower()
    if answer in YES_OR_NO:
        return np.array([YES_OR_NO[text]]) if text in YES_OR_NO else None
    text = re.sub(r"[-−–—]\s*", "-", re.sub(r"\s*/\s*", "/", " ".join(text.split()))).strip("()[] ")
    # A comma is read as a separator first, and otherwise as a decimal mark.
    for parts in (re.split(r"[,;\s]+", text), re.split(r"[;\s]+", text.replace(", ", " ").replace(",", "."))):
        matches = [match for part in parts if (match := _NUMBER.fullmatch(part))]
        if len(matches) == len(parts) == answer.count(",") + 1:
            return np.array([float(match[1]) / int(match[2] or 1) for match in matches])
    return None


@lru_cache(_REMEMBERED)
def read_answer(answer: str) -> Floats:
    """Returns the numbers in a cell of the answer key, however large, with 1 for yes and 0 for no."""
    if answer in YES_OR_NO:
        return np.array([YES_OR_NO[answer]])
    return np.array([float(part) for part in answer.replace("−", "-").strip("()").split(",")])


def agree(one: Floats, other: Floats) -> bool:
    """Tells whether two lists of numbers are equal, each to within `TOLERANCE`."""
    return all(abs(a - b) <= TOLERANCE + 1e-9 for a, b in zip(one.tolist(), other.tolist(), strict=True))


def entry_text(numbers: Floats, answer: str) -> str:
    """Returns the numbers as text in the form of the key's `answer`: yes or no, a number, or a list."""
    if answer in YES_OR_NO:
        return "yes" if numbers[0] else "no"
    text = ", ".join(f"{round(number, 6) + 0.0:.12g}" for number in numbers.tolist()).replace("-", "−")
    return f"({text})" if len(numbers) > 1 else text
