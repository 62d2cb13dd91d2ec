"""Compiles and links a program's sources with the clang and the lld that come with Zig.

They are called directly. `zig cc` would add a cache that no build reuses, and whose locks fail under Wine.
"""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
_ROOM_TO_COMPILE = 8 * 2**20  # bytes; more than the compiler writes for any program that fits a chip


class TooBigError(InputError):
    """The program needs more memory or a larger stack frame than the chip allows. Another plan may fit."""


class _IllegalCodeError(TooBigError):
    """The assembler has refused an instruction that the compiler wrote."""


def check_room(board: Board, needs: str, needed: int, room: int, memory: str = "flash") -> None:
    """`needs` says what asks for the room, as in "its weights take"."""
    if needed > room:
        raise TooBigError(
            f"the model is too big for the {board.title}: {needs} {needed:,} bytes of {memory}, and there "
            f"are {room:,}. Try a larger board, or fewer units (--effort high, or a smaller --hidden)."
        )


def compiler_flags(chip: Chip) -> list[str]:
    return [
        *chip.compiler_flags.split(),
        *("-std=gnu11", "-Os", "-Wall", "-Wextra", "-ffreestanding", "-fomit-frame-pointer"),
        *("--no-default-config", "-nostdinc"),  # nothing from this computer's own compilers
        "-fno-jump-tables",  # the cycle count has to follow every jump
        "-gdwarf-5",  # keeps the symbols; version 4 cannot describe an AVR function of over 64 KB
        "-fdebug-compilation-dir=src",  # so that the same sources give the same ELF file in any folder
        *("-ffunction-sections", "-fdata-sections"),
    ]


def toolchain_description(chip: Chip) -> str:
    return " ".join(["ziglang", version("ziglang"), *compiler_flags(chip), *_LINKER_FLAGS])


def compile_sources(sources: Mapping[str, str], chip: Chip) -> bytes:
    """Returns the ELF file."""
    with _compiled(sources, chip) as folder:
        _run(folder, chip, "ld.lld", *_LINKER_FLAGS, "firmware.o", "-o", "firmware.elf")
        return (folder / "firmware.elf").read_bytes()


def compile_object(sources: Mapping[str, str], chip: Chip) -> bytes:
    with _compiled(sources, chip) as folder:
        return (folder / "firmware.o").read_bytes()


@contextmanager
def _compiled(sources: Mapping[str, str], chip: Chip) -> Iterator[Path]:
    """The compiler sees only plain relative names, never the user's folder."""
    headers = ["-isystem", str(files("ziglang") / "lib" / "include")]  # stdint.h and its like
    try:
        # On Windows a virus scanner may still hold a file, which is no reason to fail a finished build.
        with TemporaryDirectory(prefix="nnembed-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            for file, text in sources.items():
                (folder / file).parent.mkdir(exist_ok=True)
                (folder / file).write_bytes(text.encode())
            command = ["clang", *compiler_flags(chip), *headers, "firmware.c"]
            if not chip.needs_assembler_check:
                _run(folder, chip, *command, "-c")
            else:
                try:
                    _by_way_of_assembly(folder, chip, command)
                except _IllegalCodeError:
                    _by_way_of_assembly(folder, chip, [*command, *_PLAIN_ALLOCATOR])
            yield folder
    except OSError as error:
        raise InputError(
            f"cannot compile in the temporary folder: {error.strerror}. Make room there, or set TMPDIR to "
            "another folder."
        ) from None


def _by_way_of_assembly(folder: Path, chip: Chip, command: list[str]) -> None:
    """Makes the object file from assembly text, so that the assembler checks every instruction's operands."""
    _run(folder, chip, *command, "-S")
    text = (path := folder / "firmware.s").read_bytes()
    # The AVR's assembler misreads a difference of two labels after these directives, but not their synonyms.
    path.write_bytes(text.replace(b"\n\t.long\t", b"\n\t.4byte\t").replace(b"\n\t.short\t", b"\n\t.2byte\t"))
    _run(folder, chip, "clang", "--no-default-config", *chip.compiler_flags.split(), "-c", "firmware.s")


def _run(folder: Path, chip: Chip, *arguments: str) -> None:
    zig = str(files("ziglang") / "zig")
    try:
        done = subprocess.run(
            [zig, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise InputError(
            f"the compiler cannot be started: {error.strerror}. Allow it to run, or reinstall ziglang.", zig
        ) from None
    if "will not fit in region" in done.stderr or "no room in SRAM" in done.stderr:
        raise TooBigError(f"the model is too big for the {chip.name}'s memory. Try a smaller network.")
    if "firmware.s" in arguments and "error: invalid operand" in done.stderr:
        raise _IllegalCodeError(f"the compiler cannot write valid code for an {chip.name} here. Use a Pico.")
    if done.returncode != 0:
        # A full disk stops these tools in many ways, some without a word. This write raises the cause.
        (folder / "room").write_bytes(bytes(_ROOM_TO_COMPILE))
        raise RuntimeError(f"the generated C did not compile, which is a bug in nnembed:\n{done.stderr}")
