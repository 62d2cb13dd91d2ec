"""Reads the numbers and the classes of one sheet, and joins the sheets of a folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import DecimalMark
from nnembed.core.problem import MAX_ADC_BITS, Bits, Floats, Integers
from nnembed.core.wording import counted, listed
from nnembed.formats.data.classes import NO_LABEL, Coder, Labels
from nnembed.formats.data.header import is_position
from nnembed.formats.data.layout import ADC_COLUMN, DataSheet, unnamed_column
from nnembed.formats.data.name_parts import part_of, parts_in, split_heading
from nnembed.formats.sheets.names import positions
from nnembed.formats.sheets.numbers import NumberColumn, is_missing, is_number
from nnembed.formats.sheets.sheet import Row

_IGNORE_IT = " To train without that column, name it after --ignore."
_LEAVE_IT_OUT = " To train without that column, leave it out of --inputs."
_TOTALS = re.compile(r"(?i)((grand )?totals?|sum|average|mean):?")
_MANY_ROWS = 256  # This many rows show whether cells repeat.
_CELLS_JUDGED = 16  # This many cells of a column are enough to tell text from numbers.


class Word(NamedTuple):
    """The first word that was found in a column of text, and its place, for a message to quote."""

    cell: str
    path: Path | None
    line: int


class Grouping(NamedTuple):
    """What names the rows' groups: a column, or one part of the names in it, such as S01 in S01_3."""

    column: int
    part: str | None = None

    @classmethod
    def named(cls, heading: str, sheet: DataSheet) -> Self:
        """Makes the grouping for a column's name or position, or for a heading such as "file (stem)".

        Raises InputError if the sheet has no such column.
        """
        name, part = (heading, None) if sheet.has(heading) else split_heading(heading)
        return cls(sheet.label_column(name) if is_position(name) else sheet.columns([name])[0], part)

    def cells(self, whole: list[str]) -> list[str]:
        """Returns the name of each row's group, given the column's `whole` cells."""
        return part_of(whole, self.part) if self.part else whole

    def heading(self, sheet: DataSheet) -> str:
        """Returns the column's name, followed by the part if there is one, as in "file (stem)"."""
        return f"{sheet.names[self.column]} ({self.part})" if self.part else sheet.names[self.column]


@dataclass(frozen=True, eq=False)
class Readings:
    """The numbers and classes that were read from one or more sheets, with each row's file and line."""

    names: list[str]
    values: Floats  # The array is rows × names. A missing value is NaN, and so is all of a column of text.
    labels: Integers  # `Labels` has numbered these.
    lines: Integers
    files: Integers  # Each row has an index into `paths`.
    paths: list[Path | None]
    adc_bits: int | None
    words: dict[str, Word] = field(default_factory=dict)
    # Columns that may name groups have their codes here.
    codes: dict[str, Floats] = field(default_factory=dict)

    def only(self, rows: Bits | Integers) -> "Readings":
        """Returns the readings with just these rows, which are given as a mask or as indices."""
        arrays = {name: getattr(self, name)[rows] for name in ("values", "labels", "lines", "files")}
        return replace(self, **arrays, codes={name: codes[rows] for name, codes in self.codes.items()})

    def place(self, row: int) -> tuple[Path | None, int]:
        """Returns the file and the line of a row."""
        return self.paths[self.files[row]], int(self.lines[row])

    def places_text(self, rows: Bits) -> str:
        """Says where the marked rows stand: "lines 5, 273" or, with several files, the first and a count."""
        if len(self.paths) == 1:
            return f"{'lines' if rows.sum() > 1 else 'line'} {listed(self.lines[rows].tolist())}"
        (path, line), others = self.place(int(rows.argmax())), int(rows.sum()) - 1
        first = f"{path and path.name!r}, line {line}"
        return f"{first}, and {counted(others, 'other')}" if others else first

    def left_out_note(self, rows: Bits, noun: str, why: str) -> str:
        """Returns the sentence that says how many of the rows were left out, why, and where they stand."""
        count = f"{rows.sum():,} of the {counted(len(rows), noun)}"
        return f"Left out {count}, {why}: {self.places_text(rows)}."


@dataclass(frozen=True)
class SheetReader:
    """Reads sheets one by one with the same settings, and numbers the classes and groups alike in all."""

    labels: Labels
    decimal: DecimalMark | None
    adc_bits: int | None = None
    is_training: bool = False
    inputs: Sequence[str] = ()  # The user named these features.
    codes: Coder = field(default_factory=Coder)
    keeps_blank_lines: bool = (
        True  # In a sheet of one column that is not trained on, they are missing values.
    )

    def read(
        self,
        sheet: DataSheet,
        path: Path | None,
        needed: Sequence[int],
        optional: Sequence[int] = (),
        label: int | str | None = None,
        group: Grouping | None = None,
        spare: Sequence[int] = (),
    ) -> Readings:
        """Reads a sheet's `optional` and then its `needed` columns as numbers, and each row's class.

        Only an optional column may hold text. `label` is the index of the column of classes, or else the
        whole sheet's class. `group`, and any text or `spare` column that could name groups, gets codes.
        """
        adc_columns = sheet.columns([ADC_COLUMN]) if sheet.has(ADC_COLUMN) else []
        taken, width = [*optional, *needed, *adc_columns], len(sheet.names)
        columns = {at: NumberColumn(sheet.names[at], self.decimal, sheet.separator) for at in taken}
        words: dict[str, Word] = {}
        codes: dict[Grouping, list[Floats]] = {} if group is None else {group: []}
        undecided, all_lines, labels = list(optional), list[int](), list[int]()
        for rows in sheet.blocks(with_empty_cells=self.keeps_blank_lines and not self.is_training):
            lines, cells = [row.line for row in rows], list(chain.from_iterable(row.cells for row in rows))
            # A first column with no name is the index that pandas and R write, which has no fractions.
            if self.is_training and not sheet.names[0] and is_number(cells[0]) and not cells[0].isdigit():
                raise unnamed_column(cells[0], 0, lines[0])
            for at in undecided.copy():
                if filled := _filled_sample(rows, at):
                    undecided.remove(at)
                    texts = [row for row in filled if not is_number(row.cells[at])]
                    if 2 * len(texts) > len(filled):
                        words[columns.pop(at).name] = Word(texts[0].cells[at], path, texts[0].line)
            for at in () if all_lines else (*spare, *(at for at in optional if at not in columns)):
                codes |= {each: [] for each in _groupings(at, cells[at::width])}
            for each, blocks in codes.items():
                blocks.append(self.codes.of(each.cells(cells[each.column :: width])))
            if isinstance(label, int):
                labels += self.labels.numbers(cells[label::width], lines, path)
            for at, column in columns.items():
                try:
                    column.add(cells[at::width], lines)
                except InputError as error:
                    remedy = _IGNORE_IT if at in optional else ""
                    if column.name.casefold() in map(str.casefold, self.inputs):
                        remedy = _LEAVE_IT_OUT
                    raise InputError(error.cause + remedy, line=error.line) from None
            all_lines += lines
        if not all_lines:
            raise InputError("has a header, but no rows of readings.")
        if self.is_training and label != 0 and labels[-1:] != [NO_LABEL]:
            _refuse_totals(rows)
        if not isinstance(label, int):
            labels = (self.labels.numbers([label], [None], path) if label else [NO_LABEL]) * len(all_lines)
        marks, values = {column.mark for column in columns.values()}, np.empty((len(all_lines), len(taken)))
        for place, at in enumerate(taken):
            values[:, place] = columns[at].finish(marks) if at in columns else np.nan
        adc_bits = _same_bits(values[:, -1], self.adc_bits, all_lines) if adc_columns else self.adc_bits
        names = [sheet.names[at] for at in (*optional, *needed)]
        numbers = (np.array(labels), np.array(all_lines), np.zeros(len(all_lines), np.int64))
        named_codes = {each.heading(sheet): np.concatenate(blocks) for each, blocks in codes.items()}
        return Readings(names, values[:, : len(names)], *numbers, [path], adc_bits, words, named_codes)


def joined(parts: Sequence[Readings]) -> Readings:
    """Joins the readings of a folder's sheets, whose columns may come in any order.

    Raises InputError if the sheets have different columns or come from different ADCs.
    """
    first = parts[0]
    if len(parts) == 1:
        return first
    for part in parts:
        if sorted(map(str.casefold, part.names)) != sorted(map(str.casefold, first.names)):
            raise InputError(
                f"has the columns {listed(part.names)}, but {first.paths[0]} has {listed(first.names)}. "
                "All sheets of a folder need the same. To read only one, give its path.",
                part.paths[0],
            )
        if part.adc_bits != first.adc_bits:
            cause = (
                f"was not recorded with the same ADC as {first.paths[0]}, so their counts cannot be mixed."
            )
            raise InputError(cause, part.paths[0])
    orders = [
        list(range(len(part.names)))
        if part.names == first.names
        else positions(first.names, part.names, "column")
        for part in parts
    ]
    values = np.concatenate([part.values[:, order] for part, order in zip(parts, orders, strict=True)])
    words = {}
    for at, name in enumerate(first.names):
        owns = ((part, part.names[order[at]]) for part, order in zip(parts, orders, strict=True))
        if texts := [(len(part.lines), part.words[own]) for part, own in owns if own in part.words]:
            words[name] = word = texts[0][1]
            if sum(rows for rows, _ in texts) <= np.isfinite(values[:, at]).sum():
                cause = f"column {name!r} holds {word.cell[:40]!r}, where other sheets have numbers."
                raise InputError(cause + _IGNORE_IT, word.path, word.line)
    labels, lines = (np.concatenate([getattr(part, name) for part in parts]) for name in ("labels", "lines"))
    files = np.repeat(np.arange(len(parts)), [len(part.lines) for part in parts])
    paths = [part.paths[0] for part in parts]
    codes = _joined_codes(parts)
    return Readings(first.names, values, labels, lines, files, paths, first.adc_bits, words, codes)


def _refuse_totals(last_rows: list[Row]) -> None:
    """Refuses a row of totals under the readings, which would be learned as one of them."""
    *above, last = (row.cells[0] for row in last_rows)
    if _TOTALS.fullmatch(last) and last not in above:
        raise InputError(
            f"the row {last!r} seems to sum up the others. Delete it or, if it is a reading, rename it.",
            line=last_rows[-1].line,
        )


def _joined_codes(parts: Sequence[Readings]) -> dict[str, Floats]:
    """Joins the sheets' codes. The rows of a sheet that lacks a column get NaN in it."""
    names = {name.casefold(): name for part in reversed(parts) for name in part.codes}
    owns = [{name.casefold(): codes for name, codes in part.codes.items()} for part in parts]
    return {
        name: np.concatenate(
            [own.get(folded, np.full(len(part.lines), np.nan)) for own, part in zip(owns, parts, strict=True)]
        )
        for folded, name in names.items()
    }


def _groupings(column: int, cells: list[str]) -> list[Grouping]:
    """Lists the ways in which a column could name groups, going by its first cells."""
    parts = [None, *parts_in(cells[:: len(cells) // _CELLS_JUDGED + 1])]
    return [each for part in parts if _could_name_groups((each := Grouping(column, part)).cells(cells))]


def _could_name_groups(cells: list[str]) -> bool:
    """Rules out times of day, fractions and cells that never repeat, for which codes would only cost time."""
    if re.search(r"\d:\d\d|^-?\d*[.,]\d*[1-9]\d*$", cells[0]):
        return False
    return len(cells) < _MANY_ROWS or len(set(cells)) < 0.98 * len(cells)


def _filled_sample(rows: list[Row], column: int) -> list[Row]:
    """Returns some rows that have a value in that column, from all over the block."""
    for stride in (len(rows) // _CELLS_JUDGED + 1, 1):
        if filled := [row for row in rows[::stride] if not is_missing(row.cells[column])]:
            break
    return filled


def _same_bits(column: Floats, expected: int | None, lines: Sequence[int]) -> int:
    """Returns the one value of a column adc_bits. Raises InputError if it varies or is unexpected."""
    bits = expected or int(np.clip(np.nan_to_num(column[0]), 1, MAX_ADC_BITS))
    if (column != bits).any():
        row = int((column != bits).argmax())
        raise InputError(
            f"{ADC_COLUMN} is {column[row]:g} here, not {bits}. Counts of different ADCs cannot be mixed.",
            line=lines[row],
        )
    return bits
