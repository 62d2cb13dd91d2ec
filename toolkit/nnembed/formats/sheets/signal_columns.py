"""Tells what a column of a truth table or a state table holds: bits, remarks, row numbers or nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from nnembed.core.errors import InputError
from nnembed.formats.sheets.cells import (
    BAR,
    EITHER,
    EMPTY,
    MINUS_ONE,
    OFF,
    Codes,
    is_bit,
    is_word,
    meaning,
    word_digits,
)
from nnembed.formats.sheets.names import REMARKS_HEADING, ROW_NUMBER_HEADING
from nnembed.formats.sheets.numbers import counts_up
from nnembed.formats.sheets.sheet import Row, padded

HEAD_THE_STATES = "If it is a state table, head its states' columns state and next."
# These spellings of bits, such as 2'b01, (0,1) and TF, are not read. They are refused, and never passed over.
_ODD_BITS = re.compile(r"(?:\d+'b|0x|b)?\W*[01][01\W_]*b?|[TF]{2,}")


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a truth table or a state table, with the line that each of its cells stands on."""

    heading: str
    cells: Sequence[str]
    lines: Sequence[int]
    number: int = 0  # The sheet's columns count from 1. A column that was cut out of others has 0.

    @property
    def is_named(self) -> bool:
        """Whether the column has a heading, other than the separator "|"."""
        return self.heading not in ("", "|")

    @property
    def title(self) -> str:
        """The words by which a message calls the column, such as "the column 'y'" or "column 3"."""
        return f"the column {self.heading!r}" if self.is_named else f"column {self.number}"

    @cached_property
    def codes(self) -> Codes:
        """What each cell says, as a code such as ON, OFF or EITHER from `cells.meaning`."""
        meanings = {cell: meaning(cell) for cell in set(self.cells)}
        return np.frombuffer(bytes(map(meanings.__getitem__, self.cells)), np.uint8)

    @property
    def is_one_bit(self) -> bool:
        """Whether every cell holds a single truth value or a don't-care."""
        return bool((self.codes < BAR).all())

    @property
    def width(self) -> int:
        """The number of bits in a cell. If cells of several bits differ, the commonest width counts."""
        widths = Counter(len(digits) for digits in map(word_digits, self.cells) if digits)
        return widths.most_common(1)[0][0] if widths and not self.is_one_bit else 1

    @property
    def is_gap(self) -> bool:
        """Whether the column is unnamed, and empty or all "|", so that it only separates other columns."""
        return not self.is_named and bool(np.isin(self.codes, (BAR, EMPTY)).all())

    @property
    def is_remarks(self) -> bool:
        """Whether the column holds prose. A column of bits with a slip in it does not count."""
        if self.is_one_bit:
            return False
        filled = [cell for cell in self.cells if cell.strip("-−–—")]
        bits = [cell for cell in filled if is_bit(cell) or word_digits(cell) or _ODD_BITS.fullmatch(cell)]
        if REMARKS_HEADING.fullmatch(self.heading):
            is_all_digits = bool(filled) and len(bits) == len(filled) and not all(map(str.isalpha, bits))
            return not is_all_digits and 2 * len(bits) <= len(self.cells)
        is_slip_among_dashes = len(filled) == 1 and len(filled[0]) < 3 and "" not in self.cells
        return not bits and not is_slip_among_dashes

    def numbers_rows(self, is_first: bool) -> bool:
        """Tells whether the column holds row numbers, and not a signal.

        The first column may hold them in any order or, under a heading such as "Row", with gaps.
        """
        if self.is_one_bit and self.heading not in ("", "#"):
            return False
        if not re.fullmatch(r"(m?[0-9]{1,9}\n)+", "\n".join(self.cells) + "\n"):
            return False
        numbers = [int(cell.removeprefix("m")) for cell in self.cells]
        if not is_first:
            return len(numbers) > 2 and counts_up(numbers)
        is_run = max(numbers) - min(numbers) + 1 == len(numbers) and not all(map(word_digits, self.cells))
        is_headed_so = bool(ROW_NUMBER_HEADING.fullmatch(self.heading))
        return len(set(numbers)) == len(numbers) > 1 and (is_run or is_headed_so)

    def bits(self, blank: int | None = None) -> Codes:
        """Returns the cells' bits as codes such as ON, OFF and EITHER, in an array of rows × bits.

        An empty cell gets the code `blank`, if that is given. Raises InputError for a cell that holds no
        bits, or if the column has both 0 and -1.
        """
        is_read = (self.codes < BAR) | ((self.codes == EMPTY) & (blank is not None))
        if not is_read.all():
            return self._words(blank)
        if OFF in self.codes and MINUS_ONE in self.codes:
            zero, minus_one = (self.lines[int(np.argmax(self.codes == code))] for code in (OFF, MINUS_ONE))
            raise InputError(
                f"column {self.heading!r} has 0 on line {zero} and -1 on line {minus_one}, so the 0 is "
                "ambiguous. Use 0 and 1, or -1 and +1, with x for don't-care."
            )
        return np.where(self.codes == EMPTY, np.uint8(blank or OFF), self.codes)[:, None]

    def unnamed_error(self, line: int) -> InputError:
        """Returns the error for a column that has values but no heading."""
        return InputError(f"{self.title} has values, but no name in the header. Name it.", line=line)

    def _words(self, blank: int | None) -> Codes:
        """Reads cells that hold several bits each, or raises an error for the first unreadable one."""
        has_words = any(map(is_word, set(self.cells)))
        width = self.width if has_words else 1
        words = {"": [blank] * width} if blank is not None else {}
        for cell in set(self.cells):
            if meaning(cell) == EITHER:
                words[cell] = [EITHER] * width
            elif len(word_digits(cell)) == width:
                words[cell] = list(map(meaning, word_digits(cell)))
        bad = [at for at, cell in enumerate(self.cells) if cell not in words]
        if not bad:
            return np.array([words[cell] for cell in self.cells], np.uint8)
        if not has_words:
            bad = [at for at in bad if self.codes[at] >= BAR]
        cell = self.cells[bad[0]]
        found = f"holds {cell[:40]!r}" if cell else "is empty"
        if has_words:
            other = next(line for line, each in zip(self.lines, self.cells, strict=True) if word_digits(each))
            remedy = (
                f"Line {other} has several bits in it. Give every cell as many digits, or each bit a column. "
                "A spreadsheet keeps leading zeros only in cells that are formatted as text. "
                "If the column is no signal, delete it."
            )
        else:
            remedy = "Write 0 or 1, true or false, H or L, or x for don't-care."
            if 2 * len(bad) > len(self.cells):
                remedy += (
                    f" If it holds remarks, call it note. {HEAD_THE_STATES} "
                    "If this is a data set, add --label."
                )
        raise InputError(f"column {self.heading!r} {found}. {remedy}", line=self.lines[bad[0]])


def columns_under(headings: Sequence[str], rows: Sequence[Row]) -> list[Column]:
    """Returns a column for each heading. A row that ends early gives empty cells."""
    width, lines = len(headings), [row.line for row in rows]
    cells = list(chain.from_iterable(padded(row.cells, width) for row in rows))
    return [Column(heading, cells[at::width], lines, at + 1) for at, heading in enumerate(headings)]


def passed_over(title: str, reason: str) -> str:
    """Returns the note for a column that was not read, such as "Passed over column 3, which is empty"."""
    return f"Passed over {title}, which {reason}."
