"""Sheets of readings: a header, then a row for each measurement."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import numpy as np

from nnembed.errors import InputError
from nnembed.model import Model
from nnembed.problem import MAX_ADC_BITS, MAX_CLASSES, DataSet, Floats, Integers, check_features
from nnembed.spec.numbers import CellError, NumberReader
from nnembed.spec.options import positions
from nnembed.spec.sheet import Row, sheet_rows

# A recording's. A column, unlike a comment, survives spreadsheets, filters and merging.
ADC_COLUMN = "adc_bits"
MAX_DATA_BYTES = 512 * 2**20
_MOST_TITLE_ROWS = 50
_CELLS_AT_ONCE = 2**16
_COUNTER_NAMES = ("id", "index", "row", "no", "#", "unnamed: 0")
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "?")


def read_data_set(path: Path, label: str, adc_bits: int | None = None, ignore: Sequence[str] = ()) -> DataSet:
    """Every column is a feature, but for those named, a recording's ADC bits and a leading row counter."""
    with _naming(path):
        sheet = _Sheet(path, [label, *ignore])
        label_column, left_out = sheet.wanted[0], {*sheet.wanted, sheet.adc_column}
        columns = [at for at, name in enumerate(sheet.names) if name and at not in left_out]
        check_features([sheet.names[at] for at in columns], adc_bits)
        classes = _Classes(label_column, sheet.names[label_column])
        readings, adc_bits = sheet.numbers(columns, adc_bits, classes.add)
        if sheet.names[columns[0]].lower() in _COUNTER_NAMES and _counts_rows(readings[:, 0]):
            columns, readings = columns[1:], readings[:, 1:]
        features = tuple(sheet.names[at] for at in columns)
        names, labels = classes.in_order()
        return DataSet(features, classes.heading, names, readings, labels, adc_bits)


def read_readings(path: Path, model: Model) -> Floats:
    """The columns that a model reads, found by name, in the model's order."""
    with _naming(path):
        sheet = _Sheet(path, model.inputs)
        readings, adc_bits = sheet.numbers(sheet.wanted, None)
        check_same_adc(adc_bits, model)
        return readings


def check_same_adc(adc_bits: int | None, model: Model) -> None:
    if adc_bits and model.adc_bits and adc_bits != model.adc_bits:
        raise InputError(
            f"the rows were recorded with a {adc_bits}-bit ADC, but the model expects counts of a "
            f"{model.adc_bits}-bit one. Record and train with the same kind of board."
        )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, path, error.line) from None


class _Sheet:
    """The header is the first row that names the wanted columns. Whatever stands above it is a title."""

    def __init__(self, path: Path, wanted: Sequence[str]) -> None:
        rows = sheet_rows(path, MAX_DATA_BYTES)
        top = list(islice(rows, _MOST_TITLE_ROWS))
        if not top:
            raise InputError("is empty. It needs a header with the columns' names, then rows of readings.")
        folded = {name.casefold() for name in wanted}

        def likeness(row: Row) -> tuple[bool, int]:
            is_wide = 2 * sum(map(bool, row.cells)) > sum(map(bool, top[-1].cells))
            return is_wide, len(folded.intersection(map(str.casefold, row.cells)))

        header = max(top, key=likeness)
        self.names = header.cells
        try:
            self.wanted = positions(wanted, self.names, "column")
        except InputError as error:
            raise InputError(error.cause, line=header.line) from None
        for name in (self.names[at] for at in self.wanted):
            if self.names.count(name) > 1:
                raise InputError(f"two columns are named {name!r}. Give each its own name.", line=header.line)
        folded_names = [name.casefold() for name in self.names]
        self.adc_column = folded_names.index(ADC_COLUMN) if ADC_COLUMN in folded_names else None
        self._rows = chain(top[top.index(header) + 1 :], rows)

    def numbers(
        self, columns: Sequence[int], adc_bits: int | None, watch: Callable[[list[Row]], None] | None = None
    ) -> tuple[Floats, int | None]:
        """The readings, and their ADC's bits if the caller or the sheet says so. `watch` sees every row."""
        taken = [*columns, *([] if self.adc_column is None else [self.adc_column])]
        reader, blocks = NumberReader(), []
        for rows in self._blocks():
            try:
                cells = reader.read([row.cells[at] for row in rows for at in taken])
            except CellError as error:
                row, column = divmod(error.index, len(taken))
                name = self.names[taken[column]]
                remedy = " To train without that column, name it after --ignore." if watch else ""
                raise InputError(f"column {name!r} {error.cause}{remedy}", line=rows[row].line) from None
            block = cells.reshape(len(rows), -1)
            if self.adc_column is not None:
                adc_bits = _same_bits(block[:, -1], adc_bits, rows)
            blocks.append(block[:, : len(columns)])
            if watch:
                self._check_counts(blocks[-1], adc_bits, rows, columns)
                watch(rows)
        if not blocks:
            raise InputError("has a header, but no rows of readings.")
        return np.concatenate(blocks), adc_bits

    def _blocks(self) -> Iterator[list[Row]]:
        width = len(self.names)
        unnamed = [at for at, name in enumerate(self.names) if not name]
        while rows := list(islice(self._rows, _CELLS_AT_ONCE // width + 1)):
            rows = [row for row in rows if row.cells != self.names and not self._is_comment(row.cells)]
            for line, cells in rows if unnamed else (row for row in rows if len(row.cells) != width):
                # A first column with no name is the index that pandas and R write.
                for at in (*unnamed, *range(width, len(cells))):
                    if 0 < at < len(cells) and cells[at]:
                        raise InputError(
                            f"{cells[at][:40]!r} stands in column {at + 1}, which has no name. "
                            "Name the column, or look for a stray separator.",
                            line=line,
                        )
                cells += [""] * (width - len(cells))
            if rows:
                yield rows

    def _is_comment(self, cells: list[str]) -> bool:
        """A class may be called "#1", so a row that could hold readings is never taken for one."""
        return cells[0].startswith("#") and not any(re.fullmatch(r"[-+.,\d]+", cell) for cell in cells[1:])

    def _check_counts(self, block: Floats, bits: int | None, rows: list[Row], columns: Sequence[int]) -> None:
        if bits is not None and (strays := np.argwhere((block < 0) | (block > 2**bits - 1))).size:
            row, column = strays[0]
            raise InputError(
                f"column {self.names[columns[column]]!r} holds {block[row, column]:g}, "
                f"but a {bits}-bit ADC counts from 0 to {2**bits - 1}.",
                line=rows[row].line,
            )


def _same_bits(column: Floats, expected: int | None, rows: list[Row]) -> int:
    bits = expected or int(np.clip(column[0], 1, MAX_ADC_BITS))
    if (column != bits).any():
        row = int((column != bits).argmax())
        raise InputError(
            f"{ADC_COLUMN} is {column[row]:g} here, not {bits}. Counts of different ADCs cannot be mixed.",
            line=rows[row].line,
        )
    return bits


def _counts_rows(column: Floats) -> bool:
    return bool((column % 1 == 0).all()) and len(np.unique(column)) == len(column)


class _Classes:
    """Gathers the label column, a block of rows at a time."""

    def __init__(self, column: int, heading: str) -> None:
        self.column, self.heading = column, heading
        self._numbers: dict[str, int] = {}
        self._labels: list[int] = []

    def add(self, rows: list[Row]) -> None:
        for line, cells in rows:
            if (name := cells[self.column]) not in self._numbers:
                self._admit(name, line)
            self._labels.append(self._numbers[name])

    def in_order(self) -> tuple[tuple[str, ...], Integers]:
        """The classes, sorted so that the rows' order does not matter, and each row's number among them."""
        if len(self._numbers) < 2:
            only = next(iter(self._numbers))
            raise InputError(f"every row has the class {only!r}. Add rows of a second class.")
        names = sorted(self._numbers, key=_natural_order)
        ranks = np.array([names.index(name) for name in self._numbers], np.int64)
        return tuple(names), ranks[self._labels]

    def _admit(self, name: str, line: int) -> None:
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
    if name.lower() in _NO_VALUE:
        raise InputError(f"the class is missing{f' ({name})' if name else ''}. Every row needs one.")
    for other in others:
        if _spelling(other) == _spelling(name):
            raise InputError(f"the class {name!r} is already spelled {other!r}. Spell each class one way.")


def _spelling(name: str) -> str:
    """The same for "Dark" and "dark", or "1" and "1.0". Single letters may well differ only in case."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r"(?<=\d)[.,]0+$|(?<=\w)\.$", "", plain) if len(name) > 1 else name


def _natural_order(name: str) -> tuple[float, list[str]]:
    """Numbers by their value, and then words, with "zone 9" before "zone 10"."""
    value = float(name) if re.fullmatch(r"[-+]?\d+(\.\d+)?", name) else math.inf
    return value, [part.rjust(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
