"""Writes counts and lists for use in sentences."""

from collections.abc import Sequence

_MOST_LISTED = 6
_LONGEST_CELL = 32_000  # A cell in Excel holds little more than this many characters.


def counted(count: int, noun: str) -> str:
    """Returns a count with its noun, as in "1 row" and "2,048 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object]) -> str:
    """Returns the first six items with commas between, and then a count such as "and 3 more".

    Names go in quotes, which disarm escape codes.
    """
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(map(repr, items[:_MOST_LISTED])) + more


def within_a_cell(text: str) -> str:
    """Cuts a text that is too long for a spreadsheet's cell, and ends it with words that say so."""
    if len(text) <= _LONGEST_CELL:
        return text
    return f"{text[:_LONGEST_CELL]}... This cell has no room for the rest, which a JSON or HTML report shows."
