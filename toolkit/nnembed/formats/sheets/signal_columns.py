"""Tells whether a column of a truth table or a state table holds bits, and which signals those are."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.model import Signal
from nnembed.core.problem import MAX_OUTPUTS
from nnembed.formats.sheets.cells import (
    BAR,
    EMPTY,
    HIGH,
    LOW,
    MINUS_ONE,
    OTHER,
    ROW_NUMBER_HEADING,
    TRUTH,
    bit_names,
    meaning,
)
from nnembed.formats.tables.cubes import EITHER, OFF, SILENT, Codes

TRUTH_OF = np.array([TRUTH.get(code, SILENT) for code in range(OTHER + 1)], np.uint8)
REMARKS_HEADING = re.compile(r"(?i)(note|comment|remark|description)s?")
HEAD_THE_STATES = "If it is a state table, head its states' columns state and next."
# Bits in a spelling that is not read, such as 2'b01, (0,1) or TF. They are refused, and never passed over.
_ODD_BITS = re.compile(r"(?:\d+'b|0x|b)?\W*[01][01\W_]*b?|[TF]{2,}")


@lru_cache(maxsize=4096)
def word_digits(cell: str) -> str:
    """Returns the digits of a cell that holds several bits, such as 01, 1 0 x or HL. Any other has none."""
    digits = cell.removeprefix("0b").replace(" ", "")
    is_word = re.fullmatch(rf"[-01xX]{{2,{MAX_OUTPUTS}}}|[-HLxX]{{2,{MAX_OUTPUTS}}}", digits)
    return digits if is_word else ""


def word_names(heading: str, width: int) -> list[str]:
    """Names a word's bits, highest first: "red green", Q1Q0 and AB list them, and lamp is lamp1 and lamp0."""
    if width == 1:
        return [heading]
    if names := listed_names(heading, width):
        return names
    return [f"{heading}{at}" for at in reversed(range(width))]


def listed_names(heading: str, width: int) -> list[str]:
    """Returns the names that a heading lists, if there are `width` of them."""
    squeezed = re.findall(r"[^\W\d_]+\d+", heading)
    is_alphabetic = all(ord(after) - ord(before) == 1 for before, after in pairwise(heading))
    if len(bus := bit_names(heading)) > 1:
        names = bus
    elif "".join(squeezed) == heading:
        names = squeezed
    elif heading.isalpha() and (is_alphabetic or (len(heading) == 2 and heading.isupper())):
        names = list(heading)
    else:
        names = re.findall(r"[^\s,]+", heading)
    return names if len(set(names)) == len(names) == width else []


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    cells: Sequence[str]
    lines: Sequence[int]

    @cached_property
    def codes(self) -> Codes:
        """Gives the `meaning` of each cell."""
        meanings = {cell: meaning(cell) for cell in set(self.cells)}
        return np.frombuffer(bytes(map(meanings.__getitem__, self.cells)), np.uint8)

    @property
    def is_one_bit(self) -> bool:
        return bool((self.codes < BAR).all())

    @property
    def width(self) -> int:
        """Counts the bits that one cell holds."""
        widths = Counter(len(digits) for digits in map(word_digits, self.cells) if digits)
        return widths.most_common(1)[0][0] if widths and not self.is_one_bit else 1

    @property
    def is_gap(self) -> bool:
        """Tells whether the column is only there to part other columns."""
        return self.heading in ("", "|") and bool(np.isin(self.codes, (BAR, EMPTY)).all())

    @property
    def is_remarks(self) -> bool:
        """Tells whether the column holds prose. A column of bits with a slip in it does not."""
        if self.is_one_bit:
            return False
        filled = [cell for cell in self.cells if cell.strip("-−–—")]
        bits = [
            cell
            for cell in filled
            if meaning(cell) in TRUTH or word_digits(cell) or _ODD_BITS.fullmatch(cell)
        ]
        if REMARKS_HEADING.fullmatch(self.heading):
            is_all_digits = bool(filled) and len(bits) == len(filled) and not all(map(str.isalpha, bits))
            return not is_all_digits and 2 * len(bits) <= len(self.cells)
        is_slip_among_dashes = len(filled) == 1 and len(filled[0]) < 3 and "" not in self.cells
        return not bits and not is_slip_among_dashes

    def numbers_rows(self, is_first: bool) -> bool:
        """Tells whether the column counts the rows.

        A first column may do so in any order or, under a heading such as "Row", with gaps.
        """
        if self.is_one_bit and self.heading not in ("", "#"):
            return False
        if not re.fullmatch(r"(m?[0-9]{1,9}\n)+", "\n".join(self.cells) + "\n"):
            return False
        numbers = [int(cell.removeprefix("m")) for cell in self.cells]
        if not is_first:
            counts = (list(range(first, first + len(numbers))) for first in (0, 1))
            return len(numbers) > 2 and numbers in counts
        is_run = max(numbers) - min(numbers) + 1 == len(numbers) and not all(map(word_digits, self.cells))
        is_headed_so = bool(ROW_NUMBER_HEADING.fullmatch(self.heading))
        return len(set(numbers)) == len(numbers) > 1 and (is_run or is_headed_so)

    def bits(self, blank: int | None = None) -> Codes:
        """Gives the `meaning` of each bit, as rows × bits. An empty cell is `blank`, or else an error."""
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

    def _words(self, blank: int | None) -> Codes:
        has_words = any(word_digits(cell) and meaning(cell) not in TRUTH for cell in set(self.cells))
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


def unnamed_column(at: int, line: int) -> InputError:
    return InputError(f"column {at + 1} has values, but no name in the header. Name it.", line=line)


def column_title(heading: str, at: int) -> str:
    return f"the column {heading!r}" if heading not in ("", "|") else f"column {at + 1}"


def passed_over(title: str, reason: str) -> str:
    return f"Passed over {title}, which {reason}."


def active_high(names: Sequence[str], codes: Iterable[Codes]) -> dict[str, Signal]:
    """Wires all signals of one side active high if any has H or L, since those letters are voltages."""
    in_volts = any(LOW in each or HIGH in each for each in codes)
    return dict.fromkeys(names if in_volts else (), Signal(active="high"))
