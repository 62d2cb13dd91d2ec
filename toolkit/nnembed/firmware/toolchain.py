"""Compiles and links a program's sources with the clang and the lld that come with Zig.

They are called directly. `zig cc` would add a cache that no build reuses, and whose locks fail under Wine.
"""

import subprocess
from collections.abc import Callable, Mapping
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from nnembed.core.board import Board
from nnembed.core.chip import Chip
from nnembed.core.errors import InputError

_LINKER_FLAGS = ("-T", "link.ld", "--gc-sections", "-O2")
# This register allocator gives slower code, but it never splits a value's life, which is where LLVM can err.
_PLAIN_ALLOCATOR = ("-mllvm", "-regalloc=basic")
_ROOM_TO_COMPILE = 8 * 2**20  # This is more than the compiler writes for any program that fits a chip.
FEWER_UNITS = "fewer units (--effort high, or a smaller --hidden)"


class TooBigError(InputError):
    """The program needs more memory or a larger stack frame than the chip allows. Another plan may fit."""


class _IllegalCodeError(TooBigError):
    """The assembler has refused an instruction that the compiler wrote."""


def check_room(
    board: Board, needs: str, needed: int, room: int, memory: str = "flash", smaller: str = FEWER_UNITS
) -> None:
    """Raises TooBigError if `needed` bytes exceed `room`.

    `needs` is the message's subject and verb, as in "its weights take". `smaller` is the remedy.
    """
    if needed > room:
        raise TooBigError(
            f"the model is too big for the {board.title}: {needs} {needed:,} bytes of {memory}, and there "
            f"are {room:,}. Try a larger board, or {smaller}."
        )


def compiler_flags(chip: Chip) -> list[str]:
    """Returns the flags with which clang compiles for a chip: the chip's own, and those for all chips."""
    return [
        *chip.compiler_flags.split(),
        *("-std=gnu11", "-Os", "-Wall", "-Wextra", "-ffreestanding", "-fomit-frame-pointer"),
        *("--no-default-config", "-nostdinc"),  # Nothing may come from this computer's own compilers.
        "-fno-jump-tables",  # The cycle count has to follow every jump.
        "-gdwarf-5",  # This keeps the symbols. Version 4 fails on a function of over 64 KB on an 8-bit chip.
        "-fdebug-compilation-dir=src",  # The same sources then give the same ELF file in any folder.
        *("-ffunction-sections", "-fdata-sections"),
    ]


def toolchain_description(chip: Chip) -> str:
    """Returns the compiler's version and all its flags as one text, which goes into the build id."""
    return " ".join(["ziglang", version("ziglang"), *compiler_flags(chip), *_LINKER_FLAGS])


def compile_sources(sources: Mapping[str, str], chip: Chip) -> bytes:
    """Compiles firmware.c among the sources, links it by their link.ld, and returns the ELF file.

    `sources` has each file's text by its path. Raises TooBigError if the program does not fit the chip.
    """
    return _compile(sources, chip, links=True)


def compile_object(sources: Mapping[str, str], chip: Chip) -> bytes:
    """Compiles firmware.c among the sources without linking it, and returns the object file."""
    return _compile(sources, chip, links=False)


def _compile(sources: Mapping[str, str], chip: Chip, links: bool) -> bytes:
    """Works in a temporary folder, so the compiler sees only plain relative names, and never the user's."""
    headers = ["-isystem", str(files("ziglang") / "lib" / "include")]  # Zig has stdint.h and its like.
    try:
        # On Windows a virus scanner may still hold a file, which is no reason to fail a finished build.
        with TemporaryDirectory(prefix="nnembed-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            for file, text in sources.items():
                (folder / file).parent.mkdir(exist_ok=True)
                (folder / file).write_bytes(text.encode())
            command = ["clang", *compiler_flags(chip), *headers, "firmware.c"]
            try:
                _make_object(folder, chip, command)
            except _IllegalCodeError:
                _make_object(folder, chip, [*command, *_PLAIN_ALLOCATOR])
            if links:
                _run(folder, chip, "ld.lld", *_LINKER_FLAGS, "firmware.o", "-o", "firmware.elf")
            return (folder / ("firmware.elf" if links else "firmware.o")).read_bytes()
    except OSError as error:
        raise InputError(
            f"cannot compile in the temporary folder: {error.strerror}. Make room there, or set TMPDIR to "
            "another folder."
        ) from None


def _make_object(folder: Path, chip: Chip, command: list[str]) -> None:
    """Makes firmware.o, by way of assembly text if the chip has a `mend_assembly`, which edits that text.

    The assembler then checks every instruction's operands, which the compiler does not.
    """
    mend: Callable[[bytes], bytes] | None = getattr(chip, "mend_assembly", None)
    _run(folder, chip, *command, "-S" if mend else "-c")
    if mend:
        (path := folder / "firmware.s").write_bytes(mend(path.read_bytes()))
        _run(folder, chip, "clang", "--no-default-config", *chip.compiler_flags.split(), "-c", "firmware.s")


def _run(folder: Path, chip: Chip, *arguments: str) -> None:
    """Runs one of Zig's tools in the folder, and turns its complaints into nnembed's errors."""
    zig = str(files("ziglang") / "zig")
    try:
        done = subprocess.run([zig, *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise InputError(
            f"the compiler cannot be started: {error.strerror}. Allow it to run, or reinstall ziglang.", zig
        ) from None
    errors = done.stderr.decode(errors="replace")
    if "will not fit in region" in errors or "no room in SRAM" in errors:
        raise TooBigError(f"the model is too big for the {chip.name}'s memory. Try a smaller network.")
    if "firmware.s" in arguments and "error: invalid operand" in errors:
        raise _IllegalCodeError(f"the compiler cannot write valid code for an {chip.name}. Use another chip.")
    if done.returncode != 0:
        # A full disk stops these tools in many ways, some without a word. This write raises the cause.
        (folder / "room").write_bytes(bytes(_ROOM_TO_COMPILE))
        raise RuntimeError(f"the generated C did not compile, which is a bug in nnembed:\n{errors}")
