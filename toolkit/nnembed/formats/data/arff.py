"""Reads Weka's ARFF files as sheets."""

import io
import re
from collections.abc import Iterator

from nnembed.core.errors import InputError
from nnembed.formats.sheets.sheet import Row, Sheet

_WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}%'"][^\s,{}%]*"""
_WORDS = re.compile(rf"{_WORD}|%.*")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_WORD})\s*(\S.*)")
_STARTS_AS_ARFF = re.compile(r"(?i)(?:\s|%.*\n)*+@relation\b")


def is_arff(text: str) -> bool:
    """Tells whether the text starts with @relation, after any comments."""
    return bool(_STARTS_AS_ARFF.match(text))


def arff_sheet(text: str) -> Sheet:
    """Returns the data as a sheet whose first row has the attributes' names. Sparse rows are filled in."""
    return Sheet(_rows(text), ",", declares_names=True)


def _rows(text: str) -> Iterator[Row]:
    stripped = enumerate(map(str.strip, io.StringIO(text, newline=None)), 1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    names: list[str] = []
    zeros = []  # A value that a sparse row leaves out is 0, or the first of a nominal attribute's values.
    for number, line in lines:
        if line.lower().startswith("@data"):
            yield Row(number, names)
            break
        if (attribute := _ATTRIBUTE.match(line)) and not attribute[2].lower().startswith("relational"):
            names.append(_words(attribute[1])[0])
            zeros.append(next(iter(_words(attribute[2])), "") if attribute[2].startswith("{") else "0")
        elif not line.lower().startswith(("@relation", "@input", "@output")):
            raise InputError(f"{line[:40]!r} is not a plain @attribute, or @data.", line=number)
    else:
        raise InputError("has no @data line, so it has no rows.")
    for number, line in lines:
        cells = _words(line)
        if line.startswith("{"):
            given, cells = cells, zeros.copy()
            if len(given) % 2 or not all(at.isdecimal() and int(at) < len(names) for at in given[::2]):
                raise InputError(
                    "a sparse row needs pairs of an attribute's number and a value.", line=number
                )
            for at, value in zip(given[::2], given[1::2], strict=True):
                cells[int(at)] = value
        if len(cells) != len(names):
            raise InputError(f"has {len(cells)} values, but there are {len(names)} attributes.", line=number)
        yield Row(number, cells)


def _words(text: str) -> list[str]:
    words = [word for word in _WORDS.findall(text) if word[0] != "%"]
    return [re.sub(r"\\(.)", r"\1", word[1:-1]) if word[0] in "'\"" else word for word in words]
