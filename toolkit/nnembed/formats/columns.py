"""Which of a sheet's columns are no features: text, times, and numbers that only count or name the rows."""

import re
from dataclasses import replace

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import Floats, Integers
from nnembed.core.wording import counted, listed
from nnembed.formats.cells import ROW_NUMBER_HEADING
from nnembed.formats.readings import Readings

_TIME_CELL = re.compile(r".*\d:\d\d.*|\d{1,4}([-/.])\w{1,3}\1\d{1,4}\b.*")
_STAMP_HEADING = re.compile(r"(?i).*time[ _-]?stamp.*|date([ _-]?time)?|unix[ _-]?time")
_TIME_HEADING = re.compile(
    r"(?i)((elapsed|up)[ _-]?)?(time|zeit|elapsed|epoch|millis|micros|ticks?|(milli)?sec(ond)?s?|[mµu]s|ts?)"
    r"([ _-]*[(\[]?([mµun]?s(ec)?|millis|seconds|elapsed)?[)\]]?)"
)
_ID_HEADING = re.compile(r"(?i)(.*[ _.-])?id")
_CLASS_HEADING = re.compile(r"(?i)(label|class|target|category)([ _-]?(id|index|number))?")
_LONGEST_CHANCE_RUN = 9  # more readings than this are never consecutive whole numbers by chance
_LEAST_ID = 10_000


def without_idle_columns(readings: Readings, candidates: int, has_header: bool) -> tuple[Readings, list[str]]:
    """Sets aside those of the first `candidates` columns that are no features, and says which."""
    aside: dict[str, list[str]] = {}
    for at, name in enumerate(readings.names[:candidates]):
        if word := readings.words.get(name):
            aside.setdefault("time" if _TIME_CELL.fullmatch(word.cell) else "text", []).append(name)
        elif np.isnan(readings.values[:, at]).all():
            aside.setdefault("empty cells", []).append(name)
    gone = {name for names in aside.values() for name in names}
    numeric = [at for at, name in enumerate(readings.names[:candidates]) if name not in gone]
    for at in numeric:
        name = readings.names[at]
        if len(gone) < candidates - 1 and (kind := _kind_of_numbers(readings, at, has_header)):
            aside.setdefault(kind, []).append(name)
            gone.add(name)
    kept = [at for at, name in enumerate(readings.names) if name not in gone]
    if gone:
        readings = replace(
            readings, names=[readings.names[at] for at in kept], values=readings.values[:, kept]
        )
    notes = (f"Set aside {counted(len(n), 'column')} of {kind}: {listed(n)}." for kind, n in aside.items())
    return readings, list(notes)


def _kind_of_numbers(readings: Readings, at: int, has_header: bool) -> str | None:
    """A heading alone is seldom enough: NO is a gas, sunlight has an index, and a reaction takes time."""
    name, is_unnamed_first = readings.names[at], at == 0 and not has_header
    if _STAMP_HEADING.fullmatch(name):
        return "time"
    headings = (_TIME_HEADING, ROW_NUMBER_HEADING, _ID_HEADING, _CLASS_HEADING)
    if not (is_unnamed_first or any(heading.fullmatch(name) for heading in headings)):
        return None
    is_known = ~np.isnan(readings.values[:, at])
    column, labels = readings.values[is_known, at], readings.labels[is_known]
    is_long, steps = len(column) > _LONGEST_CHANCE_RUN, np.diff(column)
    if _CLASS_HEADING.fullmatch(name):
        is_copy = len(set(zip(column, labels, strict=True))) == len(set(labels)) == len(set(column)) > 1
        return "class numbers" if is_copy and len(readings.paths) > 1 else None
    if _TIME_HEADING.fullmatch(name):
        is_plain = len(name) > 1  # t may as well be a temperature
        rises = is_plain and is_long and np.mean(steps >= 0) > 0.8 and np.ptp(column) > 0
        return "time" if rises or ((is_plain or is_long) and _ticks(steps)) else None
    if (column % 1).any():
        return "time" if is_unnamed_first and is_long and _ticks(steps) else None
    if is_unnamed_first:
        if is_long and _ticks(steps):
            return "row numbers" if np.median(steps) == 1 else "time"
        return "ids" if is_long and _are_ids(column, labels, readings.values[:, 1:]) else None
    if _ID_HEADING.fullmatch(name) and is_long and len(np.unique(column)) > 0.8 * len(column):
        return "ids"
    is_count = ROW_NUMBER_HEADING.fullmatch(name) and _numbers_rows(name, column, at == 0, is_long)
    return "row numbers" if is_count else None


def _ticks(steps: Floats) -> bool:
    """Whether most steps are about the same, and upward. A clock may start again with each recording."""
    return len(steps) > 1 and bool(np.mean(np.abs(steps - np.median(steps)) < np.median(steps) / 2) > 0.7)


def _are_ids(column: Floats, labels: Integers, others: Floats) -> bool:
    """Long numbers, unlike the sheet's others, that hardly repeat and say little of the class."""

    def is_long(numbers: Floats) -> bool:
        return bool((numbers >= _LEAST_ID).mean() > 0.8 and not np.nansum(numbers % 1))

    by_chance = np.square(np.unique(labels, return_counts=True)[1] / len(labels)).sum()
    in_order = np.mean(np.diff(labels[np.argsort(column, kind="stable")]) == 0)
    is_unique = len(np.unique(column)) > 0.8 * len(column)
    return (
        is_unique and is_long(column) and in_order < (1 + by_chance) / 2 and not any(map(is_long, others.T))
    )


def _numbers_rows(name: str, column: Floats, is_first: bool, is_long: bool) -> bool:
    steps = np.diff(column)
    if len(np.unique(column)) < len(column):
        return is_long and bool(np.mean(steps == 1) > 0.8)  # it starts again in each file
    is_run = np.ptp(column) + 1 == len(column)
    is_count = is_run and column.min() in (0, 1) and (abs(steps) == 1).all()
    if is_count or (is_run and is_long) or name.lower() in ("#", "unnamed: 0"):
        return True
    if is_first and (is_run or name.lower() == "id" or (steps > 0).all()):
        raise InputError(
            f"the column {name!r} could number the rows, or be a feature. Add --ignore {name} "
            f"to leave it out, or name it with the other features after --inputs."
        )
    return False
