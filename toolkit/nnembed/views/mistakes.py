"""Names the rows that a model gets wrong."""

from collections.abc import Callable

from nnembed.core.problem import Integers

_MOST_ROWS = 8


def row_text(row: int, input_count: int) -> str:
    """Writes a row's number as its input bits, such as "011"."""
    return f"{row:0{input_count}b}"


def rows_text(rows: Integers, spell: Callable[[int], str]) -> str:
    """Lists the first few of these rows, each as `spell` writes it, and counts the rest."""
    more = f" and {len(rows) - _MOST_ROWS:,} more" if len(rows) > _MOST_ROWS else ""
    return ", ".join(map(spell, rows[:_MOST_ROWS].tolist())) + more
