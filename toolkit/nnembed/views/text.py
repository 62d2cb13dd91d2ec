"""Makes text safe for a terminal, and lays it out in tables."""

import unicodedata
from collections.abc import Container, Iterable, Sequence

_JOINERS = "\u200c\u200d"  # They are invisible, but are part of words in Persian and in Indic scripts.


def printable(text: object) -> str:
    """Returns the text with each unprintable character written as an escape, such as \\x1b.

    Users' names may hold escape codes and line breaks, which a terminal would obey.
    """
    if (plain := str(text)).isprintable():
        return plain
    return "".join(char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in plain)


def text_table(header: Sequence[object], rows: Iterable[Sequence[object]], right: Container[int] = ()) -> str:
    """Returns aligned columns under a ruled header. `right` has the numbers of the columns to align right."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def padded(at: int, cell: str) -> str:
        gap = " " * (widths[at] - _width(cell))
        return gap + cell if at in right else cell + gap

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
