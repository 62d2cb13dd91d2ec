"""Compiles a student's sketch with Arduino's own tools, if they are on PATH."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from nnembed.core.board import Board
from nnembed.core.errors import InputError
from nnembed.core.files import as_text

EXPORT_IT = "In the Arduino IDE, choose Sketch > Export Compiled Binary, and hand in the .hex or .uf2 file."

_NAME = "sketch"
_DEBIAN_FOLDERS = ("/usr/share/arduino/hardware", "/usr/share/arduino-builder")
_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//[^\n]*|/\*.*?\*/""", re.S)
_INCLUDE = re.compile(r"(?:#|%:|\?\?=)\s*(?:include\w*|import|embed)\b(.*)")
_NEARBY_FILE = re.compile(r"""\s*[<"](?!.*\.\.)\w[\w./ +-]*[>"]""")


class NoCompilerError(InputError):
    """It is the teacher's computer that cannot compile the sketch."""


def compile_sketch(sources: Mapping[PurePosixPath, bytes], board: Board, folder: Path, cache: Path) -> Path:
    """The image. The first source is the sketch itself, and the others are named from its folder."""
    sketch, out = folder / _NAME, folder / "out"
    command = _command(board, out, cache)
    shown = {}
    for at, (name, content) in enumerate(sources.items()):
        path = sketch / (name if at else f"{_NAME}.ino")
        if not re.fullmatch(r"[\w./ ()+-]+", path.relative_to(sketch).as_posix()) or path.exists():
            raise InputError(f"the compiler cannot take a file called {name.name!r}. Rename it.")
        text = as_text(content) if content else ""
        _refuse_other_files(text, name.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        shown[path.name] = name.name
    out.mkdir()
    done = subprocess.run(
        [*command, sketch / f"{_NAME}.ino"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    image = out / f"{_NAME}.ino.elf"
    if done.returncode or not image.exists():
        raise _failure(done.stderr + done.stdout, shown, board)
    return sealed if (sealed := image.with_suffix(".uf2")).exists() else image


def _command(board: Board, out: Path, cache: Path) -> list[str | Path]:
    target = board.chip.arduino_board
    if cli := shutil.which("arduino-cli"):
        return [cli, "compile", "--no-color", "--fqbn", target, "--build-path", out]
    if not (builder := shutil.which("arduino-builder")):
        raise NoCompilerError(
            f"is a sketch, and neither arduino-cli nor arduino-builder is on PATH. {EXPORT_IT}"
        )
    home = Path(builder).resolve().parent  # the IDE keeps its cores beside it, and Debian elsewhere
    places = {
        "-hardware": (home / "hardware", *map(Path, _DEBIAN_FOLDERS)),
        "-tools": (home / "tools-builder", home / "hardware/tools/avr", home),
        "-built-in-libraries": (home / "libraries",),
    }
    cache.mkdir(exist_ok=True)
    return [
        *(builder, "-compile", "-fqbn", target, "-build-path", out, "-build-cache", cache),
        *(
            word
            for flag, folders in places.items()
            for each in folders
            if each.is_dir()
            for word in (flag, each)
        ),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),  # Debian's core needs it
    ]


def _refuse_other_files(text: str, name: str) -> None:
    """The compiler could be made to take in a classmate's answer, or to quote any file in its errors."""
    spliced = re.sub(r"\\[ \t]*(\r\n?|\n)", "", text)
    bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", spliced)
    targets = [
        *_INCLUDE.findall(bare),
        *(found for found in _INCLUDE.findall(spliced) if re.search(r'[<"]', found)),
    ]
    joined = re.sub(r'"\s*"', "", bare)
    if not all(map(_NEARBY_FILE.match, targets)) or re.search(r"(?i)\.(incbin|include)\b", joined):
        raise InputError(
            f"{name} includes a file from outside its own folder. Put all of the code in the sketch."
        )


def _failure(output: str, shown: Mapping[str, str], board: Board) -> InputError:
    """Only what the compiler says of the student's own files is passed on."""
    for file, line, message in re.findall(r"(?m)([^/\\\n:]+):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", output):
        if file in shown:
            library = " If that is a library, do without it, or hand in the binary." * (
                "No such file" in message
            )
            return InputError(
                f"does not compile: {shown[file]}, line {line}: {message.strip()[:200]}.{library}"
            )
    if missing := re.search(r"undefined reference to .(\w+)", output):
        return InputError(f"does not compile: it has no {missing[1]}().")
    if re.search(r"(?i)too big|not enough memory|overflowed|not within region|too large", output):
        return InputError(f"is too large for the {board.title}.")
    if re.search(r"(?i)fqbn|platform|unknown package", output):
        return NoCompilerError(
            f"is a sketch, and Arduino's tools here have no core for the {board.title}. {EXPORT_IT}"
        )
    return InputError("does not compile. Press Verify in the Arduino IDE to see why.")
