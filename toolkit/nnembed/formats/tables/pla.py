"""Reads Espresso's PLA files, and the keyword lines that KISS2 files share with them."""

import re
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError, choices
from nnembed.core.problem import MAX_INPUTS, MAX_OUTPUTS, TruthTable, check_signals
from nnembed.formats.sheets.cells import EITHER, OFF, ON, SILENT, Codes
from nnembed.formats.sheets.names import signal_name
from nnembed.formats.tables.cubes import Cubes

MAX_CUBES = 2**20
# A type lists the sets that the cubes give: f is on, d is don't-care, and r is off.
_TYPES = ("f", "fd", "fr", "fdr")
_READ = (".i", ".o", ".p", ".ilb", ".ob", ".type")
# The keyword .phase tells Espresso what to minimise, and changes no cube.
_IGNORED = (".phase", ".model", ".name")
_INVALID = 255
_LAYOUT = str.maketrans("", "", " \t|")

Keywords = dict[str, tuple[int, list[str]]]  # Each keyword has its line number and the words after it.


class _Parts(NamedTuple):
    """A PLA file, split into its keyword lines and the text of its cubes."""

    keywords: Keywords
    pieces: list[str]  # A cube may break anywhere, so each line holds only a piece of the cubes' text.
    lines: list[int]  # Each piece has its line number here.


def is_pla(text: str) -> bool:
    """Tells whether the text has a line such as ".i 4". KISS2 files have one too."""
    return bool(re.search(r"(?im)^[ \t]*\.i[ \t]+\d", text))


def read_pla(text: str) -> TruthTable:
    """Reads the text of a PLA file of the type f, fd, fr or fdr as a truth table."""
    parts = _split(text)
    inputs, outputs = signal_names(parts.keywords)
    check_signals(inputs, outputs)
    line, words = parts.keywords.get(".type", (0, ["fd"]))
    if (kind := " ".join(words).lower()) not in _TYPES:
        raise InputError(f"unknown .type {kind!r}. {choices(kind, _TYPES)}", line=line)
    cubes = _cubes(parts, inputs, outputs, kind)
    on, off = cubes.on_and_off()
    either = cubes.rows_where(cubes.results == EITHER)
    care = (on & ~either) | off if "r" in kind else ~either
    # Product terms give the rows no order.
    listed = None if EITHER in cubes.conditions else cubes.listed_rows()
    return TruthTable(inputs, outputs, on & care, care, listed)


def _split(text: str) -> _Parts:
    parts = _Parts({}, [], [])
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition("#")[0].strip()
        if line.startswith("."):
            keyword, *words = line.split()
            keyword = keyword.lower()
            if keyword in (".e", ".end"):
                break
            if keyword not in _READ + _IGNORED:
                raise InputError(
                    f"the keyword {keyword!r} is not supported. {choices(keyword, _READ)}", line=number
                )
            if keyword in parts.keywords:
                raise InputError(f"{keyword} is given twice. Keep one.", line=number)
            parts.keywords[keyword] = (number, words)
            if keyword in (".i", ".o"):
                count_of(parts.keywords, keyword)  # A table past the limits is refused before it is read.
        # Before the first keyword, a line that is no cube is a title.
        elif (piece := line.translate(_LAYOUT)) and (parts.keywords or not piece.strip("01-~")):
            parts.pieces.append(piece)
            parts.lines.append(number)
    return parts


def count_of(keywords: Keywords, keyword: str) -> int:
    """Returns the number after a keyword such as .i. Raises InputError if it is missing or past the limit."""
    if keyword not in keywords:
        raise InputError(f"has no {keyword} line. The inputs are counted with .i, and the outputs with .o.")
    line, words = keywords[keyword]
    if not re.fullmatch(r"[0-9]{1,9}", " ".join(words)):
        raise InputError(f"{keyword} needs one number after it.", line=line)
    for limited, kind, limit in ((".i", "inputs", MAX_INPUTS), (".o", "outputs", MAX_OUTPUTS)):
        if keyword == limited and int(words[0]) > limit:
            raise InputError(f"{int(words[0])} {kind} are more than the limit of {limit}.", line=line)
    return int(words[0])


def signal_names(keywords: Keywords) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns the inputs' and the outputs' names, from .ilb and .ob. Unnamed ones are x0, y0 and so on."""
    return _names(keywords, ".i", ".ilb", "x"), _names(keywords, ".o", ".ob", "y")


def check_promised(keywords: Keywords, count: int, what: str) -> None:
    """Raises InputError if a .p line promises more cubes or transitions than the `count` that were found."""
    if ".p" in keywords and (due := count_of(keywords, ".p")) > count:
        cause = f".p promises {due} {what}, but {count} follow. If none is lost, correct it."
        raise InputError(cause, line=keywords[".p"][0])


def _names(keywords: Keywords, counter: str, namer: str, prefix: str) -> tuple[str, ...]:
    count = count_of(keywords, counter)
    line, names = keywords.get(namer, (0, []))
    if len(names) > count:
        raise InputError(f"{namer} has {len(names)} names, but {counter} says {count}.", line=line)
    return (*map(signal_name, names), *(f"{prefix}{at}" for at in range(len(names), count)))


def _cubes(parts: _Parts, inputs: tuple[str, ...], outputs: tuple[str, ...], kind: str) -> Cubes:
    text, width = "".join(parts.pieces), len(inputs) + len(outputs)
    if len(text) > MAX_CUBES * width:
        raise InputError(f"has more cubes than the limit of {MAX_CUBES:,}.")
    characters = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
    ends = np.cumsum([len(piece) for piece in parts.pieces], dtype=np.int64)
    lines = np.array(parts.lines, np.int64)

    as_input = _decoder({"0": OFF, "1": ON, "-2xX": EITHER})
    zero, dash = OFF if "r" in kind else SILENT, EITHER if "d" in kind else SILENT
    as_output = _decoder({"14": ON, "0": zero, "-2xX": dash, "~3": SILENT})
    is_input = np.tile(np.arange(width) < len(inputs), len(text) // width + 1)[: len(text)]
    codes = np.where(is_input, as_input[characters], as_output[characters])
    if _INVALID in codes:
        at = int(np.argmax(codes == _INVALID))
        cause = f"{text[at]!r} cannot stand for {'an input' if is_input[at] else 'an output'}. Use 0, 1 or -."
        raise InputError(cause, line=int(lines[np.searchsorted(ends, at, "right")]))
    if len(text) % width:
        raise InputError(
            f"a cube is cut short or too long: .i and .o call for {width} characters in each.",
            line=int(lines[np.argmax(ends % width != 0)]),
        )
    check_promised(parts.keywords, len(text) // width, "cubes")
    if not text and ".p" not in parts.keywords:
        raise InputError("has no cubes. If every output is really 0, say so with .p 0.")
    codes = codes.reshape(-1, width)
    starts = lines[np.searchsorted(ends, np.arange(0, len(text), width), "right")]
    return Cubes(inputs, outputs, codes[:, : len(inputs)], codes[:, len(inputs) :], starts.tolist())


def _decoder(meanings: dict[str, int]) -> Codes:
    """Returns a lookup table from each ASCII character to its code."""
    codes = np.full(128, _INVALID, np.uint8)
    for characters, code in meanings.items():
        codes[list(characters.encode())] = code
    return codes
