"""Counts and lists in sentences."""

from collections.abc import Sequence

_MOST_LISTED = 6


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object]) -> str:
    """Names go in quotes, which also disarm any escape codes in them."""
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(map(repr, items[:_MOST_LISTED])) + more
