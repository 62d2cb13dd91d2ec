"""Reads the cells of a state table's header: titles, conditions such as x=0, and the names of signals."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nnembed.formats.sheets.cells import EITHER, is_bit, meaning, word_digits
from nnembed.formats.sheets.names import numbered_bits, signal_name
from nnembed.formats.sheets.sheet import Row
from nnembed.formats.tables.next_state import marked_bits

# The second pattern of each pair is an everyday word, which may well be the name of a signal.
STATE_TITLES = (
    re.compile(
        r"(?i)(present|cur(r|rent)?|old|from)[ _-]?states?( s| ?\([pc]?s\))?|state(s| name)?|ps|p\.s\.?"
    ),
    re.compile(r"(?i)present|current|from"),
)
NEXT_TITLES = (
    re.compile(
        r"(?i)next([ _-]?states?( s['’+*]| ?\((ns|s['’+*])\))?)?|(new|nxt|to)[ _-]?state|ns|n\.s\.?"
        r"|state ?[+'*]"
    ),
    re.compile(r"(?i)to"),
)
# A title may name the state's bits too, as "Present state (Q1Q0)" and "Next state Q1" do.
_TITLE_WITH_NAMES = re.compile(
    r"(?i)((?:present|current|next)[ _-]?state)(?: ?[(（]([^=]+)[)）]| (?!.*[a-z]{4})([a-z][^=/]*))"
)
OUTPUT_HEADING = re.compile(r"(?i)(?:present )?outputs?\b ?(.*)")
_SETTING = re.compile(r"(?<![^\s=,;:&()])([^\s=,;:&()]++) ?= ?([01]+|[HL])\b")

Condition = dict[str, str]  # A condition has a value for each input that it names.


class Heading(NamedTuple):
    """A column's name, and the values of the inputs under which the column applies, if it gives any."""

    name: str
    condition: Condition


def header_rows(top: list[Row], at: int, place: int) -> tuple[list[list[str]], int]:
    """Returns the cells of each row of the header, and the index of the first row below it.

    `top` is the sheet's first rows. The present state's title stands in row `at` and column `place`.
    """
    tiers, body = [_spelled_out(top[at].cells, may_be_bare=True)], at + 1
    if at and any(map(is_only_a_condition, tiers[0])):
        spans = list(top[at - 1].cells)
        for column in range(min(place + 1, len(spans))):
            if column == place or not cell_at(top[-1].cells, column):
                spans[column] = ""  # What stands above the state, or in the margin, is the sheet's title.
        tiers.insert(0, spans)
    for row in top[at + 1 : at + 3]:
        lower = _conditions(row.cells, tiers, place, top[-1].cells) or _names(top[body:], tiers, place)
        if not lower:
            break
        tiers, body = _aligned(tiers, lower, place), body + 1
    return tiers, body


def column_headings(tiers: list[list[str]], place: int) -> list[list[str]]:
    """Returns each column's headings from the top down, given the header's rows.

    A heading spans the columns up to the next one, but none spans into `place`, the present state's column.
    """
    stacks, spans = [], [""] * len(tiers)
    for column in range(max(map(len, tiers))):
        own = [cell_at(cells, column) for cells in tiers]
        if filled := [depth for depth, cell in enumerate(own) if cell]:
            fresh = 0 if column == place else filled[0]
            spans[fresh:] = own[fresh:]
        names = [signal_name(cell) for cell in spans if cell and filled]
        stacks.append([part for name in names for part in title_and_names(name)])
    return stacks


def title_and_names(heading: str) -> list[str]:
    """Splits "Present state (Q1Q0)" into its title and its bits' names. Any other heading stays whole."""
    found = _TITLE_WITH_NAMES.fullmatch(heading)
    if not found or find_title((*STATE_TITLES, *NEXT_TITLES), [heading]) is not None:
        return [heading]
    return [found[1], found[2] or found[3]]


def find_title(patterns: Sequence[re.Pattern[str]], cells: Sequence[str]) -> int | None:
    """Returns the index of the first cell that fully matches a pattern, or None if none does.

    The patterns are tried in turn, so a match for an earlier one wins wherever it stands.
    """
    return next((at for each in patterns for at, cell in enumerate(cells) if each.fullmatch(cell)), None)


def cell_at(cells: Sequence[str], at: int) -> str:
    """Returns the cell at that index, or "" if the row is too short or the cell is only "|"."""
    return cells[at] if at < len(cells) and cells[at] != "|" else ""


def title_and_outputs(heading: str) -> tuple[str, str]:
    """Splits a heading such as "Next state/z" or "NS, z" into the next state's title and the outputs' names.

    The second is "" if the heading names no outputs.
    """
    if marked_bits(heading):
        return heading, ""
    title, outputs, *_ = (*re.split("[/,]", heading, maxsplit=1), "")
    return title.strip(), outputs.strip()


def title_of(heading: str) -> str:
    """Returns a heading without its condition and its outputs, as "NS" for "NS/z, x=0"."""
    return title_and_outputs(split_condition(heading).name)[0]


def output_name(heading: str) -> str:
    """Returns z for "Output z", y for a bare "Output", and any other heading as it is."""
    return found[1] or "y" if (found := OUTPUT_HEADING.fullmatch(heading)) else heading


def split_condition(cell: str) -> Heading:
    """Splits a heading into its name and its condition, in which ab=01 stands for a=0 and b=1."""
    condition: Condition = {}
    for name, digits in _SETTING.findall(cell):
        parts = re.findall(r"\D\d*", name) if len(digits) > 1 else [name]
        names = parts if len(parts) == len(digits) else numbered_bits(name, len(digits))
        condition |= zip(names, digits, strict=True)
    if not condition:
        return Heading(cell, {})
    rest = re.sub(r"\([\s,&]*\)|\b(if|when|for|and)\b|[&:;]", " ", _SETTING.sub("", cell))
    return Heading(" ".join(rest.split()).strip(", "), condition)


def joined_heading(stack: list[str], inputs: set[str] | None = None) -> Heading:
    """Joins a column's headings, given from the top down, into one with the last name and all conditions.

    If `inputs` is given, only a setting of one of them is a condition, so "LED (on=1)" is a name.
    """
    name, condition = "", Condition()
    for cell in stack:
        found = split_condition(cell)
        if inputs is not None and not found.condition.keys() <= inputs:
            found = Heading(cell, {})
        name, condition = found.name or name, condition | found.condition
    return Heading(name, condition)


def is_only_a_condition(cell: str) -> bool:
    """Tells whether the cell is a condition with no name, as "x=0" and "input x=0" are."""
    name, condition = split_condition(cell)
    return bool(condition) and name.lower() in ("", "input", "inputs")


def _spelled_out(cells: list[str], may_be_bare: bool, above: Sequence[str] = ()) -> list[str]:
    """Writes each condition out in full, so that "xy=00, 01" becomes "xy=00, xy=01".

    Headings that are just 0 and 1 are for an input x. The heading `above` them may give the numbers and
    the order of its bits, as x0x1 does.
    """
    bare = {cell for cell in cells if re.fullmatch("[01]{1,4}", cell)}
    name = next((found[1] for cell in cells if (found := _SETTING.search(cell))), "")
    if not name and may_be_bare and {2 ** len(cell) for cell in bare} == {len(bare)}:
        bits = re.findall(r"(?i)(?<![a-z])x\d+", cell_at(above, min(map(cells.index, bare))))
        name = "".join(bits) if len(bits) > 1 and 2 ** len(bits) == len(bare) else "x"
    return [f"{name}={cell}" if name and cell in bare else cell for cell in cells]


def _next_place(tiers: list[list[str]]) -> int | None:
    """Returns the index of the next state's title in the header's first row, or None if it has none."""
    titles = [title_of(title_and_names(cell)[0]) for cell in tiers[0]]
    if (place := find_title(NEXT_TITLES, titles)) is not None:
        return place
    return next((at for at, title in enumerate(titles) if marked_bits(title)), None)


def _conditions(cells: list[str], tiers: list[list[str]], place: int, last: list[str]) -> list[str] | None:
    """Returns the row if it holds conditions such as x=0 under the headings, and not just in a remark."""
    state = cell_at(cells, place)
    if state.isdigit():
        return None
    is_spanned = any(
        cell.isdigit() and cell_at(tiers[-1], at) in ("", cell_at(tiers[-1], max(at - 1, 0)))
        for at, cell in enumerate(cells)
    )
    is_short = len(cells) < len(last) and _SETTING.search(cells[0])
    settings = [at for at, cell in enumerate(cells) if _SETTING.search(cell)]
    following = _next_place(tiers)
    if not settings:
        may_be_bare = is_spanned and (not state or cell_at(cells, following or 0).isdigit())
        spelled = _spelled_out(cells, may_be_bare, tiers[-1])
        return spelled if spelled != cells and not any(map(_SETTING.search, tiers[-1])) else None
    is_untitled = following is None and len(settings) > 1 and not is_bit(state)
    has_no_states = not (state or cell_at(cells, following or 0))
    is_header = following in settings or is_short or is_untitled or has_no_states
    return _spelled_out(cells, may_be_bare=False) if is_header else None


def _names(rows: list[Row], tiers: list[list[str]], place: int) -> list[str] | None:
    """Returns the first of the rows, if it names the signals or the state's bits under the headings."""
    cells, following = rows[0].cells, _next_place(tiers)
    if following is None or len(rows) < 2 or any(re.match(r"[-+\d]", cell) for cell in cells):
        return None
    pair = [cell_at(cells, place), cell_at(cells, following)]
    if not any(pair) or find_title(STATE_TITLES[:1], pair) == 0:
        return cells
    below = [cell_at(row.cells, at) for row in rows[1:] for at in (place, following)]
    are_bits = 2 * sum(is_bit(cell) or bool(word_digits(cell)) for cell in below) > len(below)
    states = {cell_at(row.cells, place) for row in rows[1:]}
    lower = {cell for row in rows[1:] for cell in row.cells}
    anywhere = {title_and_outputs(cell)[0] for cell in lower if meaning(cell) != EITHER}
    is_a_state = any(cell in states or cell in anywhere for cell in pair if cell)
    has_digits = any(re.match(r"[-+]?\d", cell) for cell in lower)
    is_like_the_rest = not has_digits and all(is_bit(cell) for cell in pair)
    return cells if are_bits and not is_a_state and not is_like_the_rest else None


def _aligned(tiers: list[list[str]], lower: list[str], place: int) -> list[list[str]]:
    """Puts a row of conditions under its headings. Where spaces part the columns, it has no empty cells."""
    if not _SETTING.search(cell_at(lower, place)) or len(tiers) > 1:
        return [*tiers, lower]
    upper, titles = tiers[0][: place + 1], [cell for cell in tiers[0][place + 1 :] if cell != "|"]
    for cell in lower:
        upper.append(titles.pop(0) if titles and cell == lower[0] else "")
    return [[*upper, *titles], [*[""] * (place + 1), *lower]]
