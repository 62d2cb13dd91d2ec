"""Compiles a sketch, and says in its author's terms why it does not compile."""

import posixpath
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from nnembed.core.board import Board
from nnembed.core.errors import InputError, blaming
from nnembed.core.files import as_text
from nnembed.firmware.images import IMAGE_SUFFIXES
from nnembed.marking.arduino_tools import NoCompilerError, run_compiler
from nnembed.marking.mark import FaultyWorkError
from nnembed.marking.sketch_files import (
    CODE_SUFFIXES,
    CORE_HEADER,
    LIBRARIES,
    TAB_SUFFIXES,
    sketch_on_disk,
    without_comments,
)

_MAIN = PurePosixPath("sketch/sketch.ino")
_LIBRARY_PROPERTIES = (
    "name={}\nversion=1.0.0\nauthor=-\nmaintainer=-\nsentence=-\nparagraph=-\nurl=-\n"
    "category=Other\narchitectures=*\n"
)
_INCLUDE = re.compile(r"(?:#|%:|\?\?=)\s*(?:include\w*|import|embed)\b(.*)")
_NEARBY_FILE = re.compile(r"""\s*[<"](?!.*\.\.)(\./)?\w[\w./ ()+-]*[>"]""")
_ARDUINO_H = re.compile(r'(?i)(#[ \t]*include[ \t]*[<"])arduino\.h')
_ERROR = re.compile(r"(?m)([^/\\\n:]+):(\d+):(?:\d+:)? (?:fatal )?error: (.*)")


@contextmanager
def as_image(firmware: Path, board: Board) -> Iterator[Path]:
    """Yields the path of a program to run: the file itself or, for a sketch, its compiled image.

    That image is temporary, and lasts until the block ends. A sketch that does not compile raises InputError.
    """
    with blaming(firmware):
        sketch = None if firmware.suffix.lower() in IMAGE_SUFFIXES else sketch_on_disk(firmware)
    if not sketch:
        yield firmware
        return
    with tempfile.TemporaryDirectory(prefix="nnembed-", ignore_cleanup_errors=True) as folder:
        with blaming(firmware):
            sources = {item.path: item.read() for item in (sketch.main, *sketch.sources)}
            image = compile_sketch(sources, board, Path(folder), Path(folder, "cores"))
        yield image


def compile_sketch(sources: Mapping[PurePosixPath, bytes], board: Board, folder: Path, cache: Path) -> Path:
    """Compiles a sketch in the empty `folder`, and returns the path of its ELF or UF2 image.

    In `sources` the main file comes first, and paths start at the project. `cache` keeps the compiled core.
    A sketch that does not compile raises InputError, which is a FaultyWorkError if its code is to blame.
    """
    texts = {name: as_text(content) if content.strip() else "" for name, content in sources.items()}
    places = _places(texts)
    for name, place in places.items():
        _refuse_other_files(texts[name], name.name, place, places.values())
        if not re.fullmatch(r"[\w./ ()+-]+", str(place)) or (folder / place).exists():
            raise InputError(f"the compiler cannot take a file called {name.name!r}. Rename it.")
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        # Windows and macOS ignore the case of arduino.h, so students there never see that mistake.
        (folder / place).write_bytes(_ARDUINO_H.sub(r"\1Arduino.h", texts[name]).encode())
    (folder / _MAIN).touch()
    for library in (path.parent for path in folder.glob(f"{LIBRARIES}/*/src")):
        # Arduino's tools look in src only if this file is there. The student's own could hold linker flags.
        (library / "library.properties").write_text(_LIBRARY_PROPERTIES.format(library.name), "utf-8")

    out = folder / "out"
    out.mkdir()
    is_built, output = run_compiler(folder / _MAIN, folder / LIBRARIES, board, out, cache)
    image = out / f"{_MAIN.name}.elf"
    if not (is_built and image.exists()):
        raise _failure(output, {place.name: name.name for name, place in places.items()}, board)
    return sealed if (sealed := image.with_suffix(".uf2")).exists() else image


def _places(texts: Mapping[PurePosixPath, str]) -> dict[PurePosixPath, PurePosixPath]:
    """Returns each source's place in the build's folder. Tabs are numbered in the IDE's order."""
    main, *others = texts
    tabs = sorted(
        (name for name in others if name.suffix.lower() in TAB_SUFFIXES), key=lambda n: n.name.lower()
    )
    places = {name: name if name.parts[0] == LIBRARIES else _MAIN.parent / name for name in texts}
    places |= {name: _MAIN.with_name(f"tab{number:03}.ino") for number, name in enumerate(tabs)}
    # A C++ file that includes no header of the core or the chip is a sketch under another name.
    if main.suffix not in CODE_SUFFIXES or not CORE_HEADER.search(texts[main]):
        places[main] = _MAIN
    return places


def _refuse_other_files(text: str, name: str, place: PurePosixPath, own: Collection[PurePosixPath]) -> None:
    """Raises InputError if the code includes a file from outside the sketch.

    Otherwise the compiler could be made to take in a classmate's answer, or to quote any file in its errors.
    """

    def is_own(target: str) -> bool:
        quoted = re.match(r'\s*"([\w./ ()+-]+)"', target)
        return bool(quoted and PurePosixPath(posixpath.normpath(place.parent / quoted[1])) in own)

    spliced = re.sub(r"\\[ \t]*(\r\n?|\n)", "", text)
    bare = without_comments(spliced)
    targets = [
        *_INCLUDE.findall(bare),
        *(found for found in _INCLUDE.findall(spliced) if re.search(r'[<"]', found)),
    ]
    joined = re.sub(r'"\s*"', "", bare)
    is_confined = all(_NEARBY_FILE.match(target) or is_own(target) for target in targets)
    if not is_confined or re.search(r"(?i)\.(incbin|include)\b", joined):
        raise InputError(
            f"the code in {name} includes a file from outside its own folder. Put all of it in the sketch."
        )


def _failure(output: str, names: Mapping[str, str], board: Board) -> InputError:
    """Makes an error of the compiler's output. `names` maps the build's file names to the student's."""
    errors = _ERROR.findall(output)
    for _, _, message in errors:
        if header := re.match(r"([\w./ ()+-]{1,80}): No such file", message):
            return NoCompilerError(
                f"the sketch includes {header[1]}, which is neither beside it nor in a library on this "
                "computer. Put the file beside the sketch and include it in quotes, not in <>, or install "
                "its library with the Arduino IDE."
            )
    for file, line, message in errors:
        if file in names:
            words = message.strip()[:200].removesuffix(".")
            return FaultyWorkError(
                f"the sketch does not compile for the {board.title}: {names[file]}, line {line}: {words}."
            )
    if linked := re.search(r"(undefined reference to|multiple definition of) .([\w:]+)", output):
        if linked[1] == "multiple definition of":
            return FaultyWorkError(f"the sketch defines {linked[2]} twice. Keep one of the two.")
        return FaultyWorkError(
            f"the sketch does not compile: it has no {linked[2]}(). Write or hand in its code."
        )
    if re.search(r"(?i)too big|not enough memory|overflowed|not within region|exceeds available", output):
        return FaultyWorkError(f"the sketch is too large for the {board.title}.")
    return InputError(
        "the sketch could not be compiled on this computer, and the compiler blames none of its lines. "
        "Press Verify in the Arduino IDE to see why."
    )
