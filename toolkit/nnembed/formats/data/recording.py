"""Appends to a recording, which is a CSV file of ADC counts that grows by a row at a time.

light (A0),A1,label,adc_bits
512,87,dark,10
"""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.files import read_bytes
from nnembed.formats.data.classes import check_class_name
from nnembed.formats.data.files import MAX_DATA_BYTES
from nnembed.formats.data.layout import ADC_COLUMN
from nnembed.formats.sheets.names import is_printable
from nnembed.formats.sheets.numbers import is_missing
from nnembed.formats.sheets.sheet import is_workbook


@dataclass(frozen=True)
class Recorded:
    """An existing recording's columns, the classes and ADC widths in it, and whether its last line ends."""

    features: tuple[str, ...]
    label: str
    classes: frozenset[str]
    adc_bits: frozenset[str]
    ends_its_line: bool


def read_recorded(path: Path) -> Recorded | None:
    """Returns what a recording holds so far, or None if the file is missing or empty.

    Raises InputError for any other file. Unlike training, appending needs the very form that `record` writes.
    """
    if is_workbook(path) or path.suffix.lower() in (".json", ".toml", ".zip"):
        raise InputError("is no name for a recording, which is CSV text. End it in .csv.", path)
    content = read_bytes(path, MAX_DATA_BYTES) if path.exists() else b""
    if not content:
        return None
    try:
        header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    except (ValueError, csv.Error):
        header, rows = [], []
    rows = [row for row in rows if any(row)]
    if len(header) < 3 or header[-1] != ADC_COLUMN or any(len(row) != len(header) for row in rows):
        raise InputError("is not a recording as `nnembed record` writes it. Record into a new file.", path)
    classes, bits = (frozenset(row[at] for row in rows) for at in (-2, -1))
    return Recorded(tuple(header[:-2]), header[-2], classes, bits, content.endswith((b"\n", b"\r")))


def check_names(features: Sequence[str], label: str, name: str, earlier: Recorded | None) -> None:
    """Raises InputError for headings, or a class `name`, that a spreadsheet would alter or training refuse.

    It is called first, so that the work of recording is not wasted.
    """
    for text in (*features, label, name):
        is_formula = text.startswith(tuple("=+-@#")) and not re.fullmatch(r"[-+][\d.]+", text)
        if is_formula or text != text.strip() or not is_printable(text) or not text:
            raise InputError(f"{text!r} would not stay as it is in a spreadsheet. Start it with a letter.")
    headings = [heading.casefold() for heading in (*features, label, ADC_COLUMN)]
    if len(set(headings)) < len(headings):
        raise InputError(f"the columns would be {', '.join(headings)}. Give each its own name.")
    if is_missing(name):
        raise InputError(f"the class is missing ({name}). Every row needs one.")
    check_class_name(name, earlier.classes - {name} if earlier else ())


@contextmanager
def appending(
    path: Path, features: Sequence[str], label: str, name: str, adc_bits: int
) -> Iterator[Callable[[Sequence[int]], None]]:
    """Opens a recording, new or old, and yields a function that appends a row of counts of class `name`.

    Each row reaches the file whole, in one write. Raises InputError if the file has other columns or another
    ADC.
    """
    earlier = read_recorded(path)
    if earlier and (earlier.features, earlier.label) != (tuple(features), label):
        columns = ", ".join([*earlier.features, earlier.label])
        raise InputError(
            f"has other columns: {columns}. Leave out --pins and --label, or use a new file.", path
        )
    if earlier and (others := earlier.adc_bits - {str(adc_bits)}):
        raise InputError(
            f"was recorded with a {min(others)}-bit ADC, and this kit's has {adc_bits} bits. Use a new file.",
            path,
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", buffering=1, encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if not earlier:
                writer.writerow([*features, label, ADC_COLUMN])
            elif not earlier.ends_its_line:
                file.write("\n")
            yield lambda counts: writer.writerow([*counts, name, adc_bits])
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}.", path) from None
