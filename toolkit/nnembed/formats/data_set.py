"""Sheets of readings: a header, then a row for each measurement."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError, blaming
from nnembed.core.model import Model
from nnembed.core.options import DecimalMark, Options
from nnembed.core.problem import MAX_ADC_BITS, MAX_CLASSES, DataSet, Floats, Integers, check_features
from nnembed.formats.cells import ROW_NUMBER_HEADING, check_quotes
from nnembed.formats.data_sheet import MAX_DATA_BYTES, DataSheet, unnamed_column
from nnembed.formats.numbers import NumberColumn, is_missing, is_number
from nnembed.formats.sheet import Sheet, open_sheet
from nnembed.formats.targets import classes_of

# A recording's. A column, unlike a comment, survives spreadsheets, filters and merging.
ADC_COLUMN = "adc_bits"
_LONGEST_CHANCE_RUN = 9  # more readings than this are never consecutive whole numbers by chance


class _Readings(NamedTuple):
    values: Floats  # rows × columns, with NaN for a missing value
    lines: Integers
    columns: list[NumberColumn]
    adc_bits: int | None


def read_data_set(source: Sheet, options: Options) -> DataSet:
    """Unless `inputs` names the features, they are all columns but the ignored, ADC bits and row numbers."""
    label, chosen, adc_bits = options.get("label"), options.get("inputs", ()), options.get("adc_bits")
    if label and "targets" in options:
        raise InputError("--label and --targets both say what to learn. Keep one.")
    taught = [label] if label else options["targets"]
    sheet = DataSheet(source, [*taught, *chosen, *options.get("ignore", ())], label)
    left_out = {*sheet.wanted, _adc_column(sheet)}
    columns = sheet.wanted[len(taught) :][: len(chosen)]
    columns = columns or [at for at, name in enumerate(sheet.names) if name.strip("|") and at not in left_out]
    features = [sheet.names[at] for at in columns]
    check_features(features, adc_bits)
    classes = _Classes(sheet.wanted[0], sheet.names) if label else None
    target_columns = [] if label else sheet.wanted[: len(taught)]
    readings = _read(sheet, columns + target_columns, options.get("decimal"), adc_bits, classes, True)
    _refuse_missing(readings)
    values, target_values = np.split(readings.values, [len(columns)], axis=1)
    if not chosen and len(features) > 1:
        kept = [at for at, name in enumerate(features) if not _numbers_rows(name, values[:, at], at == 0)]
        if len(kept) < len(features):
            features, values = [features[at] for at in kept], values[:, kept]
    _check_counts(features, values, readings)
    if classes:
        names, labels = classes.in_order()
        return DataSet(tuple(features), classes.heading, names, values, labels, readings.adc_bits)
    names, labels, targets = classes_of(tuple(sheet.names[at] for at in target_columns), target_values)
    return DataSet(
        tuple(features), " ".join(targets.names), names, values, labels, readings.adc_bits, targets
    )


def read_readings(path: Path, model: Model, decimal: DecimalMark | None) -> tuple[Floats, Integers]:
    """The columns that a model reads, found by name, and each row's line. A missing value is NaN."""
    with blaming(path):
        sheet = DataSheet(open_sheet(path, MAX_DATA_BYTES), model.inputs)
        readings = _read(sheet, sheet.wanted, decimal, None)
        check_same_adc(readings.adc_bits, model)
        return readings.values, readings.lines


def check_same_adc(adc_bits: int | None, model: Model) -> None:
    if adc_bits and model.adc_bits and adc_bits != model.adc_bits:
        raise InputError(
            f"the rows were recorded with a {adc_bits}-bit ADC, but the model expects counts of a "
            f"{model.adc_bits}-bit one. Record and train with the same kind of board."
        )


def _adc_column(sheet: DataSheet) -> int | None:
    return next((at for at, name in enumerate(sheet.names) if name.casefold() == ADC_COLUMN), None)


def _read(
    sheet: DataSheet,
    wanted: Sequence[int],
    decimal: DecimalMark | None,
    adc_bits: int | None,
    classes: "_Classes | None" = None,
    is_training: bool = False,
) -> _Readings:
    adc_column = _adc_column(sheet)
    taken = [*wanted, *([] if adc_column is None else [adc_column])]
    columns = [NumberColumn(sheet.names[at], decimal, sheet.separator) for at in taken]
    line_blocks = []
    for rows in sheet.blocks(with_empty_cells=not is_training):
        lines = [row.line for row in rows]
        cells, width = list(chain.from_iterable(row.cells for row in rows)), len(sheet.names)
        # A first column with no name is the index that pandas and R write, which has no fractions.
        if is_training and not sheet.names[0] and is_number(first := cells[0]) and not first.isdigit():
            raise unnamed_column(first, 0, lines[0])
        try:
            for column, at in zip(columns, taken, strict=True):
                column.add(cells[at::width], lines)
        except InputError as error:
            remedy = " To train without that column, name it after --ignore." if is_training else ""
            raise InputError(error.cause + remedy, line=error.line) from None
        if classes:
            classes.add(cells[classes.column :: width], lines)
        line_blocks.append(np.array(lines))
    if not line_blocks:
        raise InputError("has a header, but no rows of readings.")
    marks, all_lines = {column.mark for column in columns}, np.concatenate(line_blocks)
    values = np.empty((len(all_lines), len(columns)))
    for at, column in enumerate(columns):
        values[:, at] = column.finish(marks)
    if adc_column is not None:
        adc_bits = _same_bits(values[:, -1], adc_bits, all_lines)
    return _Readings(values[:, : len(wanted)], all_lines, columns[: len(wanted)], adc_bits)


def _refuse_missing(readings: _Readings) -> None:
    if gaps := [(*column.first_missing, column.name) for column in readings.columns if column.first_missing]:
        line, cell, name = min(gaps)
        count = np.isnan(readings.values).any(axis=1).sum()
        raise InputError(
            f"column {name!r} {f'holds {cell!r}' if cell else 'is empty'}. "
            f"Values are missing in {count:,} of the {len(readings.values):,} rows. "
            "Fill them in, delete those rows, or name the column after --ignore.",
            line=line,
        )


def _check_counts(features: list[str], values: Floats, readings: _Readings) -> None:
    if (bits := readings.adc_bits) and (strays := np.argwhere((values < 0) | (values > 2**bits - 1))).size:
        row, column = strays[0]
        raise InputError(
            f"column {features[column]!r} holds {values[row, column]:g}, "
            f"but a {bits}-bit ADC counts from 0 to {2**bits - 1}.",
            line=int(readings.lines[row]),
        )


def _same_bits(column: Floats, expected: int | None, lines: Integers) -> int:
    bits = expected or int(np.clip(np.nan_to_num(column[0]), 1, MAX_ADC_BITS))
    if (column != bits).any():
        row = int((column != bits).argmax())
        raise InputError(
            f"{ADC_COLUMN} is {column[row]:g} here, not {bits}. Counts of different ADCs cannot be mixed.",
            line=int(lines[row]),
        )
    return bits


def _numbers_rows(name: str, column: Floats, is_first: bool) -> bool:
    """Its heading alone is not enough: NO is a gas, and sunlight has an index."""
    if not ROW_NUMBER_HEADING.fullmatch(name) or (column % 1).any() or len(np.unique(column)) < len(column):
        return False
    is_run, steps = np.ptp(column) + 1 == len(column), np.diff(column)
    is_count = is_run and column.min() in (0, 1) and (abs(steps) == 1).all()
    if is_count or (is_run and len(column) > _LONGEST_CHANCE_RUN) or name.lower() in ("#", "unnamed: 0"):
        return True
    if is_first and (is_run or name.lower() == "id" or (steps > 0).all()):
        raise InputError(
            f"the column {name!r} could number the rows, or be a feature. Add --ignore {name} "
            f"to leave it out, or name it with the other features after --inputs."
        )
    return False


class _Classes:
    """Gathers the label column, a block of rows at a time."""

    def __init__(self, column: int, names: Sequence[str]) -> None:
        self.column, self.heading = column, names[column]
        self._may_be_class = any(is_number(name) for name in names)
        self._numbers: dict[str, int] = {}
        self._labels: list[int] = []

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        for name in dict.fromkeys(cells):
            if name not in self._numbers:
                self._admit(name, lines[cells.index(name)])
        self._labels += map(self._numbers.__getitem__, cells)

    def in_order(self) -> tuple[tuple[str, ...], Integers]:
        """The classes, sorted so that the rows' order does not matter, and each row's number among them."""
        if len(self._numbers) < 2:
            only = next(iter(self._numbers))
            raise InputError(
                f"every row has the class {only!r}. Add rows of a second class. "
                f"For a rule's step on a single pattern, give --targets in place of --label."
            )
        names = sorted(self._numbers, key=_natural_order)
        ranks = np.array([names.index(name) for name in self._numbers], np.int64)
        return tuple(names), ranks[self._labels]

    def _admit(self, name: str, line: int) -> None:
        if name == self.heading and self._may_be_class:
            raise InputError(
                f"the class {name!r} is also its column's heading, so the sheet may have no header. "
                f"If so, give --label column{self.column + 1}. Otherwise rename the column.",
                line=line,
            )
        try:
            check_class_name(name, self._numbers)
        except InputError as error:
            raise InputError(f"in column {self.heading!r}, {error.cause}", line=line) from None
        if len(self._numbers) == MAX_CLASSES:
            raise InputError(
                f"column {self.heading!r} has more than {MAX_CLASSES} different values. "
                "--label must name a column of classes, not of measurements.",
                line=line,
            )
        self._numbers[name] = len(self._numbers)


def check_class_name(name: str, others: Iterable[str]) -> None:
    if is_missing(name):
        raise InputError(f"the class is missing{f' ({name})' if name else ''}. Every row needs one.")
    check_quotes("class", name)
    for other in others:
        if _spelling(other) == _spelling(name):
            raise InputError(f"the class {name!r} is already spelled {other!r}. Spell each class one way.")


def _spelling(name: str) -> str:
    """The same for "Dark" and "dark", or "1" and "1.0". Single letters may well differ only in case."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r'(?<=\d)[.,]0+$|(?<=\w)\.$|["\0]', "", plain) if len(name) > 1 else name


def _natural_order(name: str) -> tuple[float, list[str]]:
    """Numbers by their value, and then words, with "zone 9" before "zone 10"."""
    value = float(name.replace("−", "-")) if re.fullmatch(r"[-+−]?\d+(\.\d+)?", name) else math.inf
    return value, [part.rjust(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
