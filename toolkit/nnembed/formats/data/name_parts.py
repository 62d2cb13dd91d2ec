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
    """Lists the parts that most of these cells have. Numbers, times and plain words have none."""
    with_digits = [cell for cell in cells if re.search(r"\d", cell)]
    names = [cell for cell in with_digits if not (is_number(cell) or TIME_CELL.fullmatch(cell))]
    return [part for part in _PARTS if 2 * sum(map(bool, part_of(names, part))) > len(cells)]


def part_of(cells: Sequence[str], part: str) -> list[str]:
    """Returns that part of each cell, or an empty cell where it has none."""
    return [match[1] if match else "" for match in map(_PARTS[part].match, cells)]


def split_heading(heading: str) -> tuple[str, str | None]:
    """Returns the column's own heading and, if `heading` is that of a part, which part it is."""
    match = _PART_HEADING.fullmatch(heading)
    return (match[1], match[2]) if match else (heading, None)
