"""A folder of sheets, whose names or subfolders say what class each holds."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.wording import counted, listed
from nnembed.core.writing import cause_of
from nnembed.formats.data_sheet import MAX_DATA_BYTES
from nnembed.formats.sheet import is_workbook

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data", ".log", ".arff")
_ABOUT = re.compile(r"(?i)(read ?me|licen[cs]e|notes?|sources?|citation|requirements)\b.*")
_NUMBERED = re.compile(r"(.*?[^\W\d_])[ _-]*\(?\d[\d_-]*\)?")
_PART_OF_A_SPLIT = re.compile(
    r"(?i)(.*[_ -]|data_?)?(train(ing)?|test(ing)?|val(id(ation)?)?)([_ -]?(data|set))?\d*"
)


def sheets_in(folder: Path, without: Path | None = None) -> tuple[list[Path], list[str]]:
    """The sheets at any depth, in the same order on every system, and a note of any other files."""
    try:
        found = sorted((path for path in folder.rglob("*") if path.is_file()), key=lambda path: path.parts)
        shown = [
            path
            for path in found
            if not any(part.startswith((".", "~$", "__")) for part in path.relative_to(folder).parts)
            and not (without and path.resolve().is_relative_to(without.resolve()))
        ]
        sheets = list(filter(_is_sheet, shown))
        size = sum(path.stat().st_size for path in sheets)
    except OSError as error:
        raise InputError(f"cannot be read: {cause_of(error)}", folder) from None
    if not sheets:
        raise InputError("is a folder with no sheets in it. It needs a CSV file for each class.", folder)
    if size > MAX_DATA_BYTES:
        raise InputError(f"holds more than the limit of {MAX_DATA_BYTES // 2**20} MB.", folder)
    others = [path.name for path in shown if not _is_sheet(path)]
    return sheets, [f"Passed over {counted(len(others), 'file')}: {listed(others)}."] * bool(others)


def class_names(folder: Path, sheets: Sequence[Path], known: Collection[str] = ()) -> list[str]:
    """Each sheet's subfolder, or else its name up to the first dot: tea.csv and tea.17.csv hold tea.

    So do tea_1.csv and tea_2.csv, if all sheets are numbered like that, and each class has several, or
    if tea is among the classes that are `known`.
    """
    places = [path.relative_to(folder).parts for path in sheets]
    names = [(parts[0] if parts[1:] else parts[0].partition(".")[0]).strip() for parts in places]
    stems = [match[1] if (match := _NUMBERED.fullmatch(name)) else "" for name in names]
    if known:
        return [
            stem if stem in known and name not in known else name
            for stem, name in zip(stems, names, strict=True)
        ]
    if len(set(names)) > 1 and all(map(_PART_OF_A_SPLIT.fullmatch, names)):
        raise InputError(
            f"{listed(list(dict.fromkeys(names)))} are parts of a data set, not classes. "
            "Give the one to train on as SPEC, and the other after --test.",
            folder,
        )
    counts = Counter(stems)
    is_numbered = all(stems) and len(set(names)) == len(names) and len(counts) > 1 < min(counts.values())
    return stems if is_numbered else names


def _is_sheet(path: Path) -> bool:
    return (path.suffix.lower() in _TEXT_SUFFIXES or is_workbook(path)) and not _ABOUT.fullmatch(path.name)
