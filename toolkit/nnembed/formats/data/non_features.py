"""Sets aside the columns that are not features: text, times, and numbers that only count or name the rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.problem import Floats, Integers
from nnembed.core.recordings import unit_in
from nnembed.core.wording import counted
from nnembed.formats.data.classes import NO_LABEL, Coder
from nnembed.formats.data.clocks import LEAST_SHUFFLED, clock_columns, is_ticking
from nnembed.formats.data.groups import NO_GROUP, group_columns
from nnembed.formats.data.name_parts import TIME_CELL, split_heading
from nnembed.formats.data.readings import Readings
from nnembed.formats.sheets.names import ROW_NUMBER_HEADING
from nnembed.formats.sheets.numbers import counts_up

STAMP_HEADING = re.compile(r"(?i).*time[ _-]?stamp.*|date([ _-]?time)?|unix[ _-]?time")
TIME_HEADING = re.compile(
    r"(?i)((elapsed|up)[ _-]?)?(time|zeit|elapsed|epoch|millis|micros|ticks?|(milli)?sec(ond)?s?|[mµu]s|ts?"
    r"|clock|minutes?|day)"
    r"([ _-]*[(\[]?([mµun]?s(ec)?|millis|seconds|elapsed|min(ute)?s?|h(ours?)?|d(ays?)?)?[)\]]?)"
)
_ID_HEADING = re.compile(r"(?i)(.*[ _.-])?id")
_CLASS_HEADING = re.compile(r"(?i)(label|class|target|category)([ _-]?(id|index|number))?")
_LONGEST_CHANCE_RUN = 9  # More readings than this are never consecutive whole numbers by chance.
_LEAST_ID = 10_000


def without_idle_columns(
    readings: Readings,
    candidates: int,
    has_header: bool,
    codes: Coder,
    options: Options,
    width: int | None,
) -> tuple[Readings, list[str]]:
    """Returns the readings without those of the first `candidates` columns that are not features, and notes.

    The result has codes for just the columns that look as if they name groups, with the best one first. If
    the rows are for a network that reads `width` features, no column that it needs is taken for a clock or a
    group.
    """
    kinds: dict[str, str] = {}
    for at, name in enumerate(readings.names[:candidates]):
        if word := readings.words.get(name):
            kinds[name] = "time" if TIME_CELL.fullmatch(word.cell) else "text"
        elif np.isnan(readings.values[:, at]).all():
            kinds[name] = "empty cells"
    numeric = {name: at for at, name in enumerate(readings.names[:candidates]) if name not in kinds}

    def set_aside(name: str, kind: str | None) -> None:
        # The last column that is left is a feature, whatever it looks like.
        if kind and len(kinds) < candidates - 1:
            kinds.setdefault(name, kind)

    for name, at in numeric.items():
        set_aside(name, _kind_of_numbers(readings, at, has_header))
    times = [name for name in numeric if kinds.get(name) == "time" and _repeats(readings, numeric[name])]
    # The network reads a time that repeats, such as the day of the month.
    if len(readings.names) - len(kinds) + len(times) == width:
        for name in times:
            del kinds[name]
    groups: dict[str, Floats] = {}
    # With no classes, a column has nothing to give away.
    if (readings.labels != NO_LABEL).any() and len(readings.names) - len(kinds) != width:
        others = [at for name, at in numeric.items() if name not in kinds]
        clocks = clock_columns(readings.values, readings.labels, others, bool(options.get("takes")))
        # A slow movement may rise as steadily as a clock does, but its unit, such as g, shows what it is.
        clocks = [at for at in clocks if not unit_in(readings.names[at])]
        if options.get("group", "").casefold() != NO_GROUP:
            measured = [at for at in others if at not in clocks] + [*range(candidates, len(readings.names))]
            groups = _groups(readings, others, measured, codes)
        for name in filter(numeric.__contains__, groups):
            set_aside(name, "ids")
        groups = {name: groups[name] for name in groups if name in kinds or name not in numeric}
        for at in clocks:
            set_aside(readings.names[at], "numbers that only follow the rows' order")
    aside: dict[str, list[str]] = {}
    for name in filter(kinds.__contains__, readings.names):
        aside.setdefault(kinds[name], []).append(name)
    notes = [f"Set aside {columns_text(names, kind)}." for kind, names in aside.items()]
    if numeric.keys() & kinds:
        notes[-1] += (
            " To learn from a column of numbers that was set aside, name all features after --inputs."
        )
    if kinds:
        kept = [at for at, name in enumerate(readings.names) if name not in kinds]
        names = [readings.names[at] for at in kept]
        readings = replace(readings, names=names, values=readings.values[:, kept])
    return replace(readings, codes=groups), notes


def columns_text(names: Sequence[str], kind: str = "") -> str:
    """Returns a phrase that counts and names all the columns, as in "2 columns of text: 'a', 'b'"."""
    return f"{counted(len(names), 'column')}{f' of {kind}' if kind else ''}: {', '.join(map(repr, names))}"


def _repeats(readings: Readings, at: int) -> bool:
    return 2 * len(np.unique(readings.values[:, at])) <= len(readings.values)


def _groups(readings: Readings, numeric: list[int], measured: list[int], codes: Coder) -> dict[str, Floats]:
    """Returns the codes of each column that seems to name groups, among the `numeric` and the coded ones."""
    numbers = {
        name: None if split_heading(name)[1] else codes.as_numbers(own)
        for name, own in readings.codes.items()
    }
    texts = {name for name, own in numbers.items() if own is None}
    columns = {name: readings.codes[name] if own is None else own for name, own in numbers.items()}
    columns |= {readings.names[at]: readings.values[:, at] for at in numeric}
    features = {readings.names[at]: readings.values[:, at] for at in measured}
    return {
        name: readings.codes[name] if name in texts else codes.of_numbers(columns[name])
        for name in group_columns(columns, texts, features, readings.labels)
    }


def _kind_of_numbers(readings: Readings, at: int, has_header: bool) -> str | None:
    """Returns what a column of numbers holds if it is not a feature, such as "time" or "ids", or else None.

    A heading alone is seldom enough: NO is a gas, sunlight has an index, and a reaction takes time.
    """
    name, is_unnamed_first = readings.names[at], at == 0 and not has_header
    if STAMP_HEADING.fullmatch(name):
        return "time"
    headings = (TIME_HEADING, ROW_NUMBER_HEADING, _ID_HEADING, _CLASS_HEADING)
    if not (is_unnamed_first or any(heading.fullmatch(name) for heading in headings)):
        return None
    is_known = ~np.isnan(readings.values[:, at])
    column, labels = readings.values[is_known, at], readings.labels[is_known]
    is_long, steps = len(column) > _LONGEST_CHANCE_RUN, np.diff(column)
    if _CLASS_HEADING.fullmatch(name):
        is_copy = len(set(zip(column, labels, strict=True))) == len(set(labels)) == len(set(column)) > 1
        return "class numbers" if is_copy and len(readings.paths) > 1 else None
    if TIME_HEADING.fullmatch(name):
        is_plain = len(name) > 1  # The heading t may as well be a temperature.
        if is_plain and len(column) >= LEAST_SHUFFLED and is_ticking(np.diff(np.sort(column))):
            return "time"  # The rows may have been shuffled after they were recorded.
        rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        is_one_way = is_plain and is_long and max(rises, falls) > 4 * min(rises, falls)
        return "time" if is_one_way or ((is_plain or is_long) and is_ticking(steps)) else None
    if (column % 1).any():
        return "time" if is_unnamed_first and is_long and is_ticking(steps) else None
    if is_unnamed_first:
        if is_long and is_ticking(steps):
            return "row numbers" if np.median(steps) == 1 else "time"
        return "ids" if is_long and _are_ids(column, labels, readings.values[:, 1:]) else None
    if _ID_HEADING.fullmatch(name) and is_long and len(np.unique(column)) > 0.8 * len(column):
        return "ids"
    is_count = ROW_NUMBER_HEADING.fullmatch(name) and _numbers_rows(name, column, at == 0, is_long)
    return "row numbers" if is_count else None


def _are_ids(column: Floats, labels: Integers, others: Floats) -> bool:
    """Tells whether a column has long numbers, unlike the others, that hardly repeat or tell the class."""

    def is_long(numbers: Floats) -> bool:
        return bool((numbers >= _LEAST_ID).mean() > 0.8 and not np.nansum(numbers % 1))

    by_chance = np.square(np.unique(labels, return_counts=True)[1] / len(labels)).sum()
    in_order = np.mean(np.diff(labels[np.argsort(column, kind="stable")]) == 0)
    is_unique = len(np.unique(column)) > 0.8 * len(column)
    says_little = in_order < (1 + by_chance) / 2
    return is_unique and is_long(column) and says_little and not any(map(is_long, others.T))


def _numbers_rows(name: str, column: Floats, is_first: bool, is_long: bool) -> bool:
    """Tells whether a column with a heading such as "row" numbers the rows. Raises InputError if in doubt."""
    steps = np.diff(column)
    if len(np.unique(column)) < len(column):
        return is_long and bool(np.mean(steps == 1) > 0.8)  # The count starts again in each file.
    is_run = np.ptp(column) + 1 == len(column)
    is_count = counts_up(column) or counts_up(column[::-1])
    if is_count or (is_run and is_long) or name.lower() in ("#", "unnamed: 0"):
        return True
    if is_first and (is_run or name.lower() == "id" or (steps > 0).all()):
        raise InputError(
            f"the column {name!r} could number the rows, or be a feature. Add --ignore {name} "
            f"to leave it out, or name it with the other features after --inputs."
        )
    return False
