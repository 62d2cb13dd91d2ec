"""Finds a state table's header, and in it the columns of the present and the next state."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nnembed.core.errors import InputError, blaming
from nnembed.formats.machines.state_headings import (
    NEXT_TITLES,
    STATE_TITLES,
    Condition,
    Heading,
    cell_at,
    column_headings,
    find_title,
    header_rows,
    is_only_a_condition,
    joined_heading,
    split_condition,
    title_and_names,
    title_and_outputs,
    title_of,
)
from nnembed.formats.sheets.cells import is_bit, word_digits
from nnembed.formats.sheets.names import listed_names, signal_name
from nnembed.formats.sheets.sheet import Row
from nnembed.formats.tables.next_state import marked_bits, next_name, untimed

_IN_FULL = re.compile(r"(?i)(present|current)[ _-]?state/(next|new)[ _-]?state")
_HEADER_WITHIN = 20  # The header must begin within this many rows.


class NextState(NamedTuple):
    """The columns that hold the next state under one condition, such as x=0. The condition may be empty."""

    condition: Condition
    columns: list[int]  # There is one column, or one for each of the state's bits in their order.
    digits: Sequence[int] = ()  # Where one cell lists the bits in another order, this has the place of each.


@dataclass(frozen=True)
class StateHeader:
    """What the header of a state table, which may take several rows, says about the columns below it."""

    line: int
    body: int  # This many of the sheet's rows come before its transitions.
    headings: list[Heading]
    present: list[int]  # The state has one column, or one for each of its bits.
    following: list[NextState]
    bits: list[str]  # These are the state's bits, if the header names them.
    slashed: str  # The next state's heading gives this name to the outputs that share its cells.
    titles: tuple[str, str]  # These are the headings of the present and the next state.

    @property
    def state_columns(self) -> list[int]:
        """The indices of all columns that hold the present state or a next state."""
        return [*self.present, *(at for each in self.following for at in each.columns)]

    @cached_property
    def inputs(self) -> list[str]:
        """The inputs that the next states' conditions name, such as x in x=0."""
        return list(dict.fromkeys(name for each in self.following for name in each.condition))

    @property
    def has_conditions(self) -> bool:
        """Whether the next state has a column for each condition such as x=0, so a state takes one row."""
        return bool(self.inputs)

    @property
    def has_everyday_titles(self) -> bool:
        """Whether either state is headed by a word that could name a signal, such as "current" or "to"."""
        return bool(STATE_TITLES[1].fullmatch(self.titles[0]) or NEXT_TITLES[1].fullmatch(self.titles[1]))

    @property
    def has_full_titles(self) -> bool:
        """Whether the headings are like "present state" and "next state", which no truth table has."""
        return bool(_IN_FULL.fullmatch("/".join(self.titles)))

    @property
    def has_marked_titles(self) -> bool:
        """Whether the present state is headed by a name such as Q, and not by a title such as "state"."""
        return find_title(STATE_TITLES, self.titles[:1]) is None

    def as_truth_table(self, rows: list[Row]) -> Iterator[Row]:
        """Yields the rows of a sheet with a column for each state bit, under one header of q and next(q)."""
        names, columns = [heading.name for heading in self.headings], self.following[0].columns
        source = dict(zip(sorted(columns), columns, strict=True))  # This puts both states' bits in one order.
        for bit, at in zip(self.bits, source, strict=True):
            names[at] = next_name(bit)
        yield Row(self.line, names)
        headers = [row.cells for row in rows[: self.body]]
        for line, cells in rows[self.body :]:
            if cells not in headers:
                padded = cells + [""] * (len(names) - len(cells))
                yield Row(line, [padded[source.get(at, at)] for at in range(len(padded))])


def find_state_header(top: list[Row]) -> StateHeader | None:
    """Finds a state table's header among a sheet's first rows, or returns None if there is none."""
    for at, row in enumerate(top[:_HEADER_WITHIN]):
        if not any(map(str.isalpha, "".join(row.cells))):
            continue
        above = top[at - 1].cells if at else []
        cells = _rejoined(row.cells, max((len(each.cells) for each in top[at + 1 :]), default=0))
        if (place := find_title(STATE_TITLES, [title_and_names(cell)[0] for cell in cells])) is None:
            place = _marked_state(cells, [*cells, *above])
        if place is None:
            place = _before_conditions(cells, top[at + 1 :])
        if place is not None:
            with blaming(line=row.line):
                if header := _header([*top[:at], Row(row.line, cells), *top[at + 1 :]], at, place):
                    return header
    return None


def _rejoined(cells: list[str], width: int) -> list[str]:
    """Joins "Present" and "state" again, where the spaces that part the columns have parted them too."""
    joined = re.sub(r"(?i)\b(present|current|next|new)\n(state)\b", r"\1 \2", "\n".join(cells)).split("\n")
    is_split = len(cells) > width or sum(cell.lower() == "state" for cell in cells) > 1
    return joined if is_split and not any("\n" in cell for cell in cells) else cells


def _squeezed(heading: str) -> str:
    return re.sub(r"[\s,]", "", untimed(heading))


def _marked_state(cells: list[str], near: list[str]) -> int | None:
    """Finds the column of the present state, such as AB, from a heading such as A+B+ near it."""
    names = [_squeezed(cell) for cell in cells]
    for bits in filter(None, (marked_bits(title_of(cell)) for cell in dict.fromkeys(near))):
        places = [at for at, name in enumerate(names) if _is_state_of(name, bits)]
        if places and (len(places) == len(bits) or names[places[0]] not in bits):
            return places[0]
    return None


def _is_state_of(name: str, bits: list[str]) -> bool:
    """Tells whether the name is one of the bits, or all of them in some order."""
    return name in bits or (bool(bits) and sorted(name) == sorted("".join(bits)))


def _before_conditions(cells: list[str], below: list[Row]) -> int | None:
    """Finds a column of any name whose states come again under headings such as x=0 and x=1 beside it."""
    places = [at for at, cell in enumerate(cells) if is_only_a_condition(cell)]
    if len(places) < 2 or not places[0] or not cell_at(cells, places[0] - 1):
        return None
    states = {cell_at(row.cells, places[0] - 1) for row in below}
    successors = {title_and_outputs(cell_at(row.cells, at))[0] for row in below for at in places}
    return places[0] - 1 if any(not is_bit(each) for each in states & successors - {""}) else None


def _header(top: list[Row], at: int, place: int) -> StateHeader | None:
    """Reads the header whose row `at` has the present state's heading, in the column `place`."""
    title = title_and_names(signal_name(top[at].cells[place]))[0]
    tiers, body = header_rows(top, at, place)
    stacks = column_headings(tiers, place)
    if not (candidates := _next_columns(stacks, place, title)):
        return None
    inputs = {name for each in candidates for name in joined_heading(stacks[each]).condition}
    headings = [joined_heading(stack, inputs) for stack in stacks]
    next_title, slashed = title_and_outputs(_span(stacks[candidates[0]]))
    groups: dict[str, NextState] = {}
    for column in candidates:
        condition = headings[column].condition
        groups.setdefault(str(sorted(condition.items())), NextState(condition, [])).columns.append(column)
    following = list(groups.values())

    # The state may have several bits, each in a column of its own or all in one cell.
    marked = marked_bits(next_title) if find_title(STATE_TITLES, [title]) is None else []
    present = [
        column
        for column, stack in enumerate(stacks)
        if column == place
        or (stack and not headings[column].condition and (stack[0] == title or untimed(stack[0]) in marked))
    ]
    names = [untimed(headings[each].name) for each in present]
    has_named_bits = len(stacks[place]) > 1 and find_title(STATE_TITLES, names[:1]) is None
    if has_named_bits and len(stacks[candidates[0]]) > 1 + bool(inputs):
        marked = marked_bits(headings[candidates[0]].name, is_told=True) or [headings[candidates[0]].name]
        if len(following[0].columns) > 1 or len(present) == 1 or len(marked) == 1:
            present, following = _paired(present, following, headings)
            names = [untimed(headings[each].name) for each in present]
    following = [each._replace(columns=each.columns[: len(present)]) for each in following]
    bits = names if marked or len(present) > 1 else []
    if marked and len(following[0].columns) == 1:
        bits, digits = _bits_of_a_word(names, marked, cell_at(top[-1].cells, place))
        following = [each._replace(digits=digits) for each in following]

    # Any further columns that have only a condition are for an output with no name.
    used = {column for each in following for column in each.columns}
    for column, (name, condition) in enumerate(headings):
        if condition and column not in used and name in ("", next_title, title):
            headings[column] = Heading("y", condition)
    return StateHeader(top[at].line, body, headings, present, following, bits, slashed, (title, next_title))


def _next_columns(stacks: list[list[str]], place: int, title: str) -> list[int]:
    """Finds the columns that are headed as the next state or, failing that, only with conditions."""

    def is_next(column: int) -> bool:
        titles = [title_of(cell) for cell in stacks[column]]
        is_marked = any(_is_state_of(_squeezed(title), marked_bits(each)) for each in titles)
        return is_marked or find_title(NEXT_TITLES, titles) is not None

    others = [at for at, stack in enumerate(stacks) if at != place and stack]
    conditional = [at for at in others if joined_heading(stacks[at]).condition]
    if titled := list(filter(is_next, conditional)):
        first = titled[find_title(NEXT_TITLES, [title_of(stacks[at][0]) for at in titled]) or 0]
        return [at for at in titled if _span(stacks[at]) == _span(stacks[first])]
    untitled = [at for at in conditional if any(map(is_only_a_condition, stacks[at]))]
    untitled = [at for at in untitled if _span(stacks[at]) == _span(stacks[untitled[0]])]
    plain = [at for at in others if at not in conditional and is_next(at)]
    if len(untitled) > 1 or not plain:
        return untitled
    plain.sort(key=lambda at: stacks[at][0].lower() == "ns")  # Beside "next", NS is north and south.
    titles = [title_and_outputs(stacks[at][0])[0] for at in plain]
    first = plain[find_title(NEXT_TITLES, titles) or 0]  # The title "next" outranks "to".
    return [at for at in plain if stacks[at][0] == stacks[first][0]]


def _bits_of_a_word(present: list[str], following: list[str], cell: str) -> tuple[list[str], list[int]]:
    """Returns the state's bits, and the place of each in the one cell that holds the next state."""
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


def _span(stack: list[str]) -> str:
    """Returns the topmost of a column's headings, which may span several columns, without its condition."""
    return split_condition(stack[0]).name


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
    """Maps the place of each present bit to that of its next value.

    Bits are paired by name, as Q1 with Q1+, or else by the names' ends, as Q1 with D1, or else in order.
    """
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
