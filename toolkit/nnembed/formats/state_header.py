"""Finds a state table's header, which may take up to three rows, and says what each column is for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nnembed.core.errors import InputError, blaming
from nnembed.formats.cells import TRUTH, meaning, signal_name
from nnembed.formats.cubes import EITHER
from nnembed.formats.next_state import marked_bits, next_name, untimed
from nnembed.formats.sheet import Row
from nnembed.formats.signal_columns import listed_names, word_digits

# The second pattern of each pair is an everyday word, which may well be the name of a signal.
_STATE = re.compile(r"(?i)((present|current)[ _-]?)?state|ps"), re.compile(r"(?i)present|current|from")
_NEXT = re.compile(r"(?i)next([ _-]?state)?|new[ _-]?state|ns|state ?[+'*]"), re.compile(r"(?i)to")
_IN_FULL = re.compile(r"(?i)(present|current)[ _-]?state/(next|new)[ _-]?state")
OUTPUT_HEADING = re.compile(r"(?i)(?:present )?outputs?\b ?(.*)")
_SETTING = re.compile(r"(?<![^\s=,;:&()])([^\s=,;:&()]++) ?= ?([01]+|[HL])\b")
_HEADER_WITHIN = 20  # rows

Condition = dict[str, str]  # a value for each input that it names


class Heading(NamedTuple):
    name: str
    condition: Condition


class NextState(NamedTuple):
    condition: Condition
    columns: list[int]  # one, or one for each of the state's bits in their order
    digits: Sequence[int] = ()  # where one cell lists the bits in another order, the place of each


@dataclass(frozen=True)
class StateHeader:
    line: int
    body: int  # how many of the sheet's rows come before its transitions
    headings: list[Heading]
    present: list[int]  # the state's column, or one for each of its bits
    following: list[NextState]
    bits: list[str]  # the state's bits, if the header names them
    slashed: str  # what the next state's heading calls the outputs that share its cells
    titles: tuple[str, str]  # the headings of the present and the next state

    @property
    def state_columns(self) -> list[int]:
        return [*self.present, *(at for each in self.following for at in each.columns)]

    @cached_property
    def inputs(self) -> list[str]:
        """Those that the conditions name."""
        return list(dict.fromkeys(name for each in self.following for name in each.condition))

    @property
    def has_conditions(self) -> bool:
        return bool(self.inputs)

    @property
    def has_everyday_titles(self) -> bool:
        """Whether the state's headings are words such as "current" and "to"."""
        return bool(_STATE[1].fullmatch(self.titles[0]) or _NEXT[1].fullmatch(self.titles[1]))

    @property
    def has_full_titles(self) -> bool:
        """Whether they are "present state" and "next state", which no truth table has."""
        return bool(_IN_FULL.fullmatch("/".join(self.titles)))

    @property
    def has_marked_titles(self) -> bool:
        """Whether they are a pair such as Q and Q+."""
        return _find(_STATE, self.titles[:1]) is None

    def as_truth_table(self, rows: list[Row]) -> Iterator[Row]:
        """Where each bit of the state has a column, the sheet as a table with the columns q and next(q)."""
        names, columns = [heading.name for heading in self.headings], self.following[0].columns
        source = dict(zip(sorted(columns), columns, strict=True))  # so that both states have one order
        for bit, at in zip(self.bits, source, strict=True):
            names[at] = next_name(bit)
        yield Row(self.line, names)
        headers = [row.cells for row in rows[: self.body]]
        for line, cells in rows[self.body :]:
            if cells not in headers:
                padded = cells + [""] * (len(names) - len(cells))
                yield Row(line, [padded[source.get(at, at)] for at in range(len(padded))])


def find_state_header(top: list[Row]) -> StateHeader | None:
    """`top` is the sheet's first rows."""
    for at, row in enumerate(top[:_HEADER_WITHIN]):
        if not any(map(str.isalpha, "".join(row.cells))):
            continue
        above = top[at - 1].cells if at else []
        cells = _rejoined(row.cells, len(top[-1].cells))
        if (place := _find(_STATE, cells)) is None:
            place = _marked_state(cells, [*cells, *above])
        if place is None:
            place = _before_conditions(cells, top[at + 1 :])
        if place is not None:
            with blaming(line=row.line):
                if header := _header([*top[:at], Row(row.line, cells), *top[at + 1 :]], at, place):
                    return header
    return None


def _find(patterns: Sequence[re.Pattern[str]], cells: Sequence[str]) -> int | None:
    return next((at for each in patterns for at, cell in enumerate(cells) if each.fullmatch(cell)), None)


def _cell(cells: Sequence[str], at: int) -> str:
    return cells[at] if at < len(cells) and cells[at] != "|" else ""


def _rejoined(cells: list[str], width: int) -> list[str]:
    """Where spaces part the columns, they also part "Present state" and "Next state"."""
    joined = re.sub(r"(?i)\b(present|current|next|new)\n(state)\b", r"\1 \2", "\n".join(cells)).split("\n")
    is_split = len(cells) != width or sum(cell.lower() == "state" for cell in cells) > 1
    return joined if is_split and not any("\n" in cell for cell in cells) else cells


def _label(heading: str) -> tuple[str, str]:
    """Parts a heading such as "Next state/z" or "NS, z" into the next state's title and the outputs'."""
    if marked_bits(heading):
        return heading, ""
    title, outputs, *_ = (*re.split("[/,]", heading, maxsplit=1), "")
    return title.strip(), outputs.strip()


def _squeezed(heading: str) -> str:
    return re.sub(r"[\s,]", "", untimed(heading))


def _marked_state(cells: list[str], near: list[str]) -> int | None:
    """The column AB, if a heading A+B+ is near it."""
    names = [_squeezed(cell) for cell in cells]
    for bits in filter(None, (marked_bits(_label(_split(cell).name)[0]) for cell in dict.fromkeys(near))):
        places = [at for at, name in enumerate(names) if _is_state_of(name, bits)]
        if places and (len(places) == len(bits) or names[places[0]] not in bits):
            return places[0]
    return None


def _is_state_of(name: str, bits: list[str]) -> bool:
    """Whether the name is one of the bits, or all of them in some order."""
    return name in bits or (bool(bits) and sorted(name) == sorted("".join(bits)))


def _before_conditions(cells: list[str], below: list[Row]) -> int | None:
    """A column of any name holds states if they come again under headings such as x=0 and x=1 beside it."""
    places = [at for at, cell in enumerate(cells) if _is_only_a_condition(cell)]
    if len(places) < 2 or not places[0] or not _cell(cells, places[0] - 1):
        return None
    states = {_cell(row.cells, places[0] - 1) for row in below}
    successors = {_label(_cell(row.cells, at))[0] for row in below for at in places}
    return places[0] - 1 if any(meaning(each) not in TRUTH for each in states & successors - {""}) else None


def _split(cell: str) -> Heading:
    """In a condition, ab=01 stands for a=0 b=1, and x1x0=10 for x1=1 x0=0."""
    condition: Condition = {}
    for name, digits in _SETTING.findall(cell):
        parts = re.findall(r"\D\d*", name) if len(digits) > 1 else [name]
        names = parts if len(parts) == len(digits) else [f"{name}{at}" for at in reversed(range(len(digits)))]
        condition |= zip(map(signal_name, names), digits, strict=True)
    if not condition:
        return Heading(cell, {})
    rest = re.sub(r"\([\s,&]*\)|\b(if|when|for|and)\b|[&:;]", " ", _SETTING.sub("", cell))
    return Heading(" ".join(rest.split()).strip(", "), condition)


def _spelled_out(cells: list[str], may_be_bare: bool) -> list[str]:
    """In xy=00, 01, 11, 10 the first names the rest. Headings that are just 0 and 1 are for an input x."""
    bare = {cell for cell in cells if re.fullmatch("[01]{1,4}", cell)}
    name = next((found[1] for cell in cells if (found := _SETTING.search(cell))), "")
    if not name and may_be_bare and {2 ** len(cell) for cell in bare} == {len(bare)}:
        name = "x"
    return [f"{name}={cell}" if name and cell in bare else cell for cell in cells]


def _header(top: list[Row], at: int, place: int) -> StateHeader | None:
    """The row `at` has the present state's heading, in the column `place`."""
    title = top[at].cells[place]
    tiers, body = _tiers(top, at, place)
    stacks = _stacks(tiers, place)
    if not (candidates := _next_columns(stacks, place, title)):
        return None
    inputs = {name for each in candidates for name in _heading(stacks[each]).condition}
    headings = [_heading(stack, inputs) for stack in stacks]
    next_title, slashed = _label(_span(stacks[candidates[0]]))
    groups: dict[str, NextState] = {}
    for column in candidates:
        condition = headings[column].condition
        groups.setdefault(str(sorted(condition.items())), NextState(condition, [])).columns.append(column)
    following = list(groups.values())

    marked = marked_bits(next_title) if _find(_STATE, [title]) is None else []
    present = [
        column
        for column, stack in enumerate(stacks)
        if column == place
        or (stack and not headings[column].condition and (stack[0] == title or untimed(stack[0]) in marked))
    ]
    names = [untimed(headings[each].name) for each in present]
    has_named_bits = len(stacks[place]) > 1 and _find(_STATE, names[:1]) is None
    if has_named_bits and len(stacks[candidates[0]]) > 1 + bool(inputs):
        marked = marked_bits(headings[candidates[0]].name, is_told=True) or [headings[candidates[0]].name]
        if len(following[0].columns) > 1 or len(present) == 1 or len(marked) == 1:
            present, following = _paired(present, following, headings)
            names = [untimed(headings[each].name) for each in present]
    following = [each._replace(columns=each.columns[: len(present)]) for each in following]
    bits = names if marked or len(present) > 1 else []
    if marked and len(following[0].columns) == 1:
        bits, digits = _bits_of_a_word(names, marked, _cell(top[-1].cells, place))
        following = [each._replace(digits=digits) for each in following]

    used = {column for each in following for column in each.columns}
    for column, (name, condition) in enumerate(headings):
        if condition and column not in used and name in ("", next_title, title):
            headings[column] = Heading("y", condition)
    return StateHeader(top[at].line, body, headings, present, following, bits, slashed, (title, next_title))


def _tiers(top: list[Row], at: int, place: int) -> tuple[list[list[str]], int]:
    """The header's rows, and the number of the first row below them."""
    tiers, body = [_spelled_out(top[at].cells, may_be_bare=True)], at + 1
    if at and any(map(_is_only_a_condition, tiers[0])):
        spans = list(top[at - 1].cells)
        for column in range(min(place + 1, len(spans))):
            if column == place or not _cell(top[-1].cells, column):
                spans[column] = ""  # what stands above the state, or in the margin, is the sheet's title
        tiers.insert(0, spans)
    for row in top[at + 1 : at + 3]:
        lower = _conditions(row.cells, tiers, place, top[-1].cells) or _names(top[body:], tiers, place)
        if not lower:
            break
        tiers, body = _aligned(tiers, lower, place), body + 1
    return tiers, body


def _next_columns(stacks: list[list[str]], place: int, title: str) -> list[int]:
    """The columns that are headed as the next state or, failing that, only with conditions."""

    def is_next(column: int) -> bool:
        titles = [_label(_split(cell).name)[0] for cell in stacks[column]]
        is_marked = any(_is_state_of(_squeezed(title), marked_bits(each)) for each in titles)
        return is_marked or _find(_NEXT, titles) is not None

    others = [at for at, stack in enumerate(stacks) if at != place and stack]
    conditional = [at for at in others if _heading(stacks[at]).condition]
    if titled := list(filter(is_next, conditional)):
        first = titled[_find(_NEXT, [_label(_span(stacks[at]))[0] for at in titled]) or 0]
        return [at for at in titled if _span(stacks[at]) == _span(stacks[first])]
    untitled = [at for at in conditional if any(map(_is_only_a_condition, stacks[at]))]
    untitled = [at for at in untitled if _span(stacks[at]) == _span(stacks[untitled[0]])]
    plain = [at for at in others if at not in conditional and is_next(at)]
    if len(untitled) > 1 or not plain:
        return untitled
    first = plain[_find(_NEXT, [_label(stacks[at][0])[0] for at in plain]) or 0]  # "next" outranks "to"
    return [at for at in plain if stacks[at][0] == stacks[first][0]]


def _bits_of_a_word(present: list[str], following: list[str], cell: str) -> tuple[list[str], list[int]]:
    """Where one cell holds the next state: the state's bits, and the place of each in that cell."""
    width = max(len(present), len(following), len(word_digits(cell)))
    if len(following) == 1:
        following = listed_names(following[0], width) or following
    if len(present) == 1 and len(following) > 1:
        in_order = sorted(following, key=_squeezed(present[0]).find)
        is_spelled = "".join(in_order) == _squeezed(present[0])
        present = in_order if is_spelled else listed_names(present[0], width) or present
    if len(present) != len(following) or len(present) == 1:
        return present, []
    return present, list(_partners(present, following).values())


def _is_only_a_condition(cell: str) -> bool:
    name, condition = _split(cell)
    return bool(condition) and name.lower() in ("", "input", "inputs")


def _next_place(tiers: list[list[str]]) -> int | None:
    titles = [_label(_split(cell).name)[0] for cell in tiers[0]]
    if (place := _find(_NEXT, titles)) is not None:
        return place
    return next((at for at, title in enumerate(titles) if marked_bits(title)), None)


def _conditions(cells: list[str], tiers: list[list[str]], place: int, last: list[str]) -> list[str] | None:
    """The row, if it holds conditions such as x=0 under the headings. A remark may hold one too."""
    state = _cell(cells, place)
    if state.isdigit():
        return None
    is_spanned = any(
        cell.isdigit() and _cell(tiers[-1], at) in ("", _cell(tiers[-1], max(at - 1, 0)))
        for at, cell in enumerate(cells)
    )
    is_short = len(cells) < len(last) and _SETTING.search(cells[0])
    settings = [at for at, cell in enumerate(cells) if _SETTING.search(cell)]
    following = _next_place(tiers)
    if not settings:
        spelled = _spelled_out(cells, is_spanned and (not state or _cell(cells, following or 0).isdigit()))
        return spelled if spelled != cells and not any(map(_SETTING.search, tiers[-1])) else None
    is_untitled = following is None and len(settings) > 1 and meaning(state) not in TRUTH
    is_header = (
        following in settings or is_short or is_untitled or not (state or _cell(cells, following or 0))
    )
    return _spelled_out(cells, may_be_bare=False) if is_header else None


def _names(rows: list[Row], tiers: list[list[str]], place: int) -> list[str] | None:
    """The first of the rows, if it names the signals or the state's bits under the headings."""
    cells, following = rows[0].cells, _next_place(tiers)
    if following is None or len(rows) < 2 or any(re.match(r"[-+\d]", cell) for cell in cells):
        return None
    pair = [_cell(cells, place), _cell(cells, following)]
    if not any(pair) or _find(_STATE[:1], pair) == 0:
        return cells
    below = [_cell(row.cells, at) for row in rows[1:] for at in (place, following)]
    are_bits = 2 * sum(meaning(cell) in TRUTH or bool(word_digits(cell)) for cell in below) > len(below)
    states = {_cell(row.cells, place) for row in rows[1:]}
    anywhere = {_label(cell)[0] for row in rows[1:] for cell in row.cells if meaning(cell) != EITHER}
    is_a_state = any(cell in states or cell in anywhere for cell in pair if cell)
    has_digits = any(re.match(r"[-+]?\d", cell) for row in rows[1:] for cell in row.cells)
    is_like_the_rest = not has_digits and all(meaning(cell) in TRUTH for cell in pair)
    return cells if are_bits and not is_a_state and not is_like_the_rest else None


def _aligned(tiers: list[list[str]], lower: list[str], place: int) -> list[list[str]]:
    """Where spaces part the columns, a row of conditions has no empty cells to put it under its headings."""
    if not _SETTING.search(_cell(lower, place)) or len(tiers) > 1:
        return [*tiers, lower]
    upper, titles = tiers[0][: place + 1], [cell for cell in tiers[0][place + 1 :] if cell != "|"]
    for cell in lower:
        upper.append(titles.pop(0) if titles and cell == lower[0] else "")
    return [[*upper, *titles], [*[""] * (place + 1), *lower]]


def _stacks(tiers: list[list[str]], place: int) -> list[list[str]]:
    """Each column's headings from the top down. A heading spans the columns up to the next one."""
    stacks, spans = [], [""] * len(tiers)
    for column in range(max(map(len, tiers))):
        own = [_cell(cells, column) for cells in tiers]
        if filled := [depth for depth, cell in enumerate(own) if cell]:
            fresh = 0 if column == place else filled[0]
            spans[fresh:] = own[fresh:]
        stacks.append([signal_name(cell) for cell in spans if cell] if filled else [])
    return stacks


def _span(stack: list[str]) -> str:
    return _split(stack[0]).name


def _heading(stack: list[str], inputs: set[str] | None = None) -> Heading:
    """Only a setting of one of the `inputs` is a condition: "LED (on=1)" is a name."""
    name, condition = "", Condition()
    for cell in stack:
        found = _split(cell)
        if inputs is not None and not found.condition.keys() <= inputs:
            found = Heading(cell, {})
        name, condition = found.name or name, condition | found.condition
    return Heading(name, condition)


def _paired(
    present: list[int], following: list[NextState], headings: list[Heading]
) -> tuple[list[int], list[NextState]]:
    """Pairs the next state's bits with the present one's. A column that has no partner is a signal."""
    paired = []
    for condition, columns, _ in following:
        partners = _partners(*([headings[at].name for at in side] for side in (present, columns)))
        paired.append(NextState(condition, [columns[at] for at in partners.values()]))
        if paired[1:] and len(partners) != len(present):
            raise InputError("the next state has other bits under each condition. Give each the same ones.")
        present = [present[at] for at in partners]
    return present, paired


def _partners(present: list[str], following: list[str]) -> dict[int, int]:
    """By name, as Q1 with Q1 or Q1+. Failing that, by the names' ends, as Q1 with D1, or else in order."""
    before = [_squeezed(name).casefold() for name in present]
    after = [_squeezed("".join(marked_bits(name, is_told=True)) or name).casefold() for name in following]
    shared = set(before) & set(after)
    if not shared and len(before) == len(after):
        before, after = ([re.sub(r".*?(\d+|.)$", r"\1", name) for name in side] for side in (before, after))
        if len(set(before)) < len(before) or set(before) != set(after):
            return {at: at for at in range(len(before))}
    elif len(shared) < min(len(before), len(after)) or any(after.count(name) > 1 for name in shared):
        raise InputError(
            f"the next state's bits ({', '.join(following)}) are not the present state's "
            f"({', '.join(present)}). Give them the same names."
        )
    return {at: after.index(name) for at, name in enumerate(before) if name in after}
