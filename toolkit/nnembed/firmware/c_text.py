"""Users' text, made safe for each place where it stands in C."""

import re
import textwrap
from collections.abc import Iterable

_IDENTIFIER_CHARS = 32  # keeps a line of C readable
_COMMENT_COLUMNS = 100


def identifiers(names: Iterable[str]) -> dict[str, str]:
    """A distinct tail of an identifier for each name. With a prefix before it, none is a keyword."""
    tails: dict[str, str] = {}
    taken: set[str] = set()
    for name in dict.fromkeys(names):
        stem = tail = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:_IDENTIFIER_CHARS] or "signal"
        number = 1
        while tail in taken:
            number += 1
            tail = f"{stem}_{number}"
        tails[name] = tail
        taken.add(tail)
    return tails


def c_comment(text: str) -> str:
    """Cannot end its comment, open another, or hold a trigraph or a line break."""
    visible = "".join(char if char.isprintable() else " " for char in text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", visible)


def c_comment_block(text: str) -> str:
    """A whole comment inside a function, over as many lines as it needs."""
    lines = textwrap.wrap(c_comment(text), _COMMENT_COLUMNS)
    return "    /* " + "\n     * ".join(lines) + " */"


def signed_sum(terms: Iterable[tuple[float, str]]) -> str:
    """Joins the texts, each with the sign of its number."""
    text = " ".join(f"{'-' if number < 0 else '+'} {term}" for number, term in terms)
    return text[2:] if text[0] == "+" else "-" + text[2:]


def c_wrapped(expression: str) -> str:
    """A long sum over several lines, each of which starts with a sign."""
    lines = textwrap.wrap(
        re.sub(r"(?<=[-+=>]) | (?=>)", "\0", expression),
        _COMMENT_COLUMNS,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n        ".join(lines).replace("\0", " ")


def c_string(text: str) -> str:
    escapes = {'"': '\\"', "\\": "\\\\", "\r": "\\r", "\n": "\\n"}
    plain = "".join(escapes.get(chr(b)) or (chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in text.encode())
    return '"' + re.sub(r"(?<=\?)\?", r"\\?", plain) + '"'
