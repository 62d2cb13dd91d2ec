"""Reads Logisim's text tables, which have spaces between the columns and a bar before the outputs."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nnembed.core.errors import InputError
from nnembed.core.problem import check_signals
from nnembed.formats.sheets.names import bit_names
from nnembed.formats.sheets.sheet import Row

# The header is the first line with a single bar. Logisim's preamble is translated, and some translations lose
# their comment marks. A # within a word belongs to a name, such as the active-low WE#.
_HEADER = re.compile(r"(?m)^(?:[^#|\n]|(?<=\w)#)*+\|(?:[^#|\n]|(?<=\w)#)*+(?=#|$)")


def is_logisim(text: str) -> bool:
    """Tells whether the text looks like a Logisim table: its header has one "|", and no commas or such."""
    header = _HEADER.search(text) if "|" in text else None
    return bool(header and not re.search(r'[,;"]', header[0]))


def logisim_rows(text: str) -> Iterator[Row]:
    """Yields the header and the rows of a text that `is_logisim`, with a cell for each bit and for the bar.

    A bus may be written in binary or in hexadecimal.
    """
    found = _HEADER.search(text)
    assert found
    header, number = found[0], text.count("\n", 0, found.start()) + 1
    below = enumerate(text[found.end() :].split("\n")[1:], number + 1)
    lines = ((number, line.partition("#")[0]) for number, line in below)
    try:
        inputs, outputs = ([bit_names(word) for word in side.split()] for side in header.split("|"))
        check_signals(*([name for bus in side for name in bus] for side in (inputs, outputs)))
        buses = [*inputs, ["|"], *outputs]
        yield Row(number, [name for bus in buses for name in bus])
        widths = [len(bus) for bus in buses]
        for number, line in lines:
            if not _is_rule(line, widths):
                # People add notes after a semicolon.
                words = line.partition(";")[0].replace("|", " | ").split()
                if "|" not in words:
                    words.insert(len(inputs), "|")
                if len(words) != len(buses) or words[len(inputs)] != "|":
                    raise InputError(
                        f"the header calls for {len(inputs)} | {len(outputs)} values, and this row differs."
                    )
                yield Row(number, [bit for bits in map(_bits, words, widths) for bit in bits])
    except InputError as error:
        raise InputError(error.cause, line=number) from None


def _is_rule(line: str, widths: list[int]) -> bool:
    """Tells whether a line is blank or ruled. Dashes with a word for each column are a row of don't-cares."""
    if line.strip(" \t~-_=+|`"):
        return False
    words = line.replace("|", " | ").split()
    return bool(line.strip(" \t-|")) or list(map(len, words)) != widths


@lru_cache(maxsize=4096)
def _bits(word: str, width: int) -> tuple[str, ...]:
    if width == 1:
        return (word,)
    digits, hex_length = word.lower().replace("-", "x"), (width + 3) // 4
    if len(digits) == width and not digits.strip("01x"):
        return tuple(digits)
    if len(digits) == hex_length and not digits.strip("0123456789abcdefx"):
        bits = "".join("xxxx" if digit == "x" else f"{int(digit, 16):04b}" for digit in digits)
        if "1" not in bits[:-width]:
            return tuple(bits[-width:])
    raise InputError(
        f"{word[:70]!r} does not fit a bus of {width} bits. "
        f"Write {width} binary digits, or {hex_length} in hexadecimal."
    )
