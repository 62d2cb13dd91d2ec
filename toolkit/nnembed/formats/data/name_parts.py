"""Takes apart names such as S01_3 or alice-017.wav, since one part may name a person or a recording."""

import re
from collections.abc import Sequence

from nnembed.formats.sheets.numbers import is_number

TIME_CELL = re.compile(r".*\d:\d\d.*|\d{1,4}([-/.])\w{1,3}\1\d{1,4}\b.*")
_MOST_PARTS = 6
# Each pattern finds one part of a name. The stem ends before the last number, as in alice017.wav.
_PARTS = {
    f"part {at + 1}": re.compile(rf"[\W_]*+(?:[^\W_]++[\W_]++){{{at}}}([^\W_]+)") for at in range(_MOST_PARTS)
} | {"stem": re.compile(r"(.*\D)\d++\D*+$")}
_PART_HEADING = re.compile(rf"(?s)(.*) \(({'|'.join(_PARTS)})\)")


def parts_in(cells: Sequence[str]) -> list[str]:
    """Returns the names of the parts, such as "part 2" and "stem", that most of these cells have.

    Parts lie between punctuation, and the stem is all before the last number. Numbers, times and words
    without a digit have none.
    """
    with_digits = [cell for cell in cells if re.search(r"\d", cell)]
    names = [cell for cell in with_digits if not (is_number(cell) or TIME_CELL.fullmatch(cell))]
    return [part for part in _PARTS if 2 * sum(map(bool, part_of(names, part))) > len(cells)]


def part_of(cells: Sequence[str], part: str) -> list[str]:
    """Returns one part of each cell, such as S01 as "part 1" of S01_3, or "" where a cell lacks it."""
    return [match[1] if match else "" for match in map(_PARTS[part].match, cells)]


def split_heading(heading: str) -> tuple[str, str | None]:
    """Splits a heading such as "file (stem)" into the column's name and the part, if it has one."""
    match = _PART_HEADING.fullmatch(heading)
    return (match[1], match[2]) if match else (heading, None)
