"""Reads takes of input spikes: a row of 0s and 1s for each step, and a blank line after each take."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nnembed.core.errors import InputError, blaming
from nnembed.core.options import Observer, Options, flag_of
from nnembed.core.problem import frame_columns
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import NOT_A_SPIKE, Takes, as_takes
from nnembed.core.wording import counted, listed
from nnembed.formats.data.classes import NO_LABEL, Labels
from nnembed.formats.data.files import data_files
from nnembed.formats.data.layout import DataSheet, open_data
from nnembed.formats.data.non_features import columns_text
from nnembed.formats.data.readings import Grouping, Readings, SheetReader, joined
from nnembed.formats.data.takes import one_label_each, take_starts, usual_length
from nnembed.formats.sheets.names import positions
from nnembed.formats.sheets.numbers import is_number

_SPARE_COLUMNS = (
    " Name a column of classes with --label, one of takes with --group, and others with --ignore."
)

# This gets a sheet and those of its columns that could be inputs, and returns the inputs' columns.
ColumnChoice = Callable[[DataSheet, list[int]], list[int]]


def read_first_takes(source: Any, width: int, options: Options, observer: Observer) -> Takes:
    """Reads a file or arrays for a graph of `width` inputs, which are named after the columns if they can be.

    Raises InputError unless there are so many, once the options have chosen or dropped some.
    """
    usable = ["inputs", "ignore", "label", "group", "decimal", *(["takes"] if options.get("takes") else [])]
    if idle := [name for name in options if name not in usable]:
        raise InputError(f"{flag_of(idle[0])} is not for a spiking network. Leave it out.")
    wanted = options.get("inputs", ())

    def choose(sheet: DataSheet, others: list[int]) -> list[int]:
        if wanted and (sheet.header.is_given or all(map(sheet.has, wanted))):
            return sheet.columns(wanted)
        return others

    if isinstance(source, str | PathLike):
        found = _read(Path(source), width, wanted, choose, options, observer)
    else:
        found = Takes(tuple(frame_columns(source)), as_takes(source, width))
    names = tuple(wanted or found.inputs)
    if wanted and len(wanted) != width:
        raise InputError(f"the graph has {counted(width, 'input')}, but --inputs names {len(wanted):,}.")
    if not names or any(is_number(name) or name.startswith("column") for name in names):
        names = _numbered(width)
    return Takes(names, found.takes, found.labels)


def read_takes_for(model: SpikingModel, source: Any, options: Options, observer: Observer) -> Takes:
    """Reads a file or arrays for a model. Columns go by name or, where either side has none, by order."""
    inputs = model.inputs
    if not isinstance(source, str | PathLike):
        names = frame_columns(source)
        if names and (inputs != _numbered(len(inputs)) or {*inputs} <= {*names}):
            source = np.asarray(source)[:, positions(inputs, names, "column")]
        return Takes(inputs, as_takes(source, len(inputs)))

    def choose(sheet: DataSheet, others: list[int]) -> list[int]:
        is_unnamed = not sheet.header.is_given or inputs == _numbered(len(inputs))
        return others if is_unnamed and not all(map(sheet.has, inputs)) else sheet.columns(inputs)

    return _read(Path(source), len(inputs), inputs, choose, options, observer)


def _read(
    path: Path, width: int, names: Sequence[str], choose: ColumnChoice, options: Options, observer: Observer
) -> Takes:
    """Reads a sheet, a folder or a zip. The expected `names` help to find a sheet's header."""
    label, group, ignored = options.get("label"), options.get("group"), options.get("ignore", ())
    labels, parts, unused = Labels(label or "", is_limited=False), [], dict[str, None]()
    reader = SheetReader(labels, options.get("decimal"), keeps_blank_lines=False)
    sheets, _, notes = data_files(path)
    for each, read in sheets.items():
        with blaming(each):
            sheet = DataSheet(open_data(each, read), [*names, *ignored], label, is_signal=True)
            label_at = sheet.label_column(label) if label else None
            grouping = Grouping.named(group, sheet) if group else None
            dropped = {label_at, grouping and grouping.column, *sheet.columns(ignored)}
            others = [at for at in sheet.named if at not in dropped]
            if len(columns := choose(sheet, others)) != width:
                remedy = _SPARE_COLUMNS if len(columns) > width else ""
                found = f"{counted(len(columns), 'column')}: {listed([sheet.names[at] for at in columns])}"
                raise InputError(
                    f"the network has {counted(width, 'input')}, but the rows have {found}.{remedy}"
                )
            parts.append(reader.read(sheet, each, columns, label=label_at, group=grouping))
            unused |= dict.fromkeys(sheet.names[at] for at in others if at not in columns)
    with blaming(path):
        readings = joined(parts)
    _check_spikes(readings)
    starts = take_starts(readings)
    for codes in readings.codes.values():  # Only the column of --group has any.
        starts = np.union1d(starts, np.flatnonzero(np.diff(np.nan_to_num(codes, nan=-1))) + 1)
    lengths, usual = np.diff(starts, append=len(readings.lines)), usual_length(readings, starts)
    if usual and len(odd := starts[lengths != usual]):
        where = readings.places_text(np.isin(np.arange(len(readings.lines)), odd))
        notes.append(f"Most takes have {counted(usual, 'step')}, but not those that start at {where}.")
    if unused:
        notes.append(f"In {path.name!r}, the network does not read {columns_text(list(unused))}.")
    if len(starts) < len(readings.lines) and 1 not in np.diff(readings.lines):
        notes.append("A blank line follows every row, so only a longer gap was taken for the end of a take.")
    for note in notes:
        observer.note(note)
    own = [None if at == NO_LABEL else labels.names[at] for at in one_label_each(readings, starts)]
    return Takes(tuple(readings.names), np.split(readings.values == 1, starts[1:]), own if label else ())


def _check_spikes(readings: Readings) -> None:
    if len(wrong := np.argwhere((readings.values != 0) & (readings.values != 1))):
        row, column = wrong[0]
        found = "no value" if np.isnan(value := readings.values[row, column]) else f"{value:g}"
        raise InputError(f"{readings.names[column]!r} has {found}. {NOT_A_SPIKE}", *readings.place(row))


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{at}" for at in range(count))
