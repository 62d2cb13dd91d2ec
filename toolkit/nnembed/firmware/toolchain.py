"""Compiles and links a program's sources with the Zig project's clang."""

import os
import subprocess
from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from nnembed.errors import InputError
from nnembed.firmware.board import Board
from nnembed.firmware.chips import Chip


class TooBigError(InputError):
    """The program does not fit the chip."""


def check_room(board: Board, needs: str, needed: int, room: int, memory: str = "flash") -> None:
    """`needs` says what asks for the room, as in "its weights take"."""
    if needed > room:
        raise TooBigError(
            f"the model is too big for the {board.title}: {needs} {needed:,} bytes of {memory}, and there "
            f"are {room:,}. Try a larger board, or fewer units (--effort high, or a smaller --hidden)."
        )


def compiler_flags(chip: Chip) -> list[str]:
    target = {
        "avr": f"-target avr-freestanding -mcpu={chip.name} -mmcu={chip.name} -Wno-avr-rtlib-linking-quirks",
        "rp2040": "-target thumb-freestanding-eabi -mcpu=cortex_m0plus",
    }[chip.family]
    return [
        *target.split(),
        *("-std=gnu11", "-Os", "-Wall", "-Wextra", "-ffreestanding", "-fomit-frame-pointer"),
        "-nostdlib",  # building Zig's own libraries would take seconds
        "-fno-sanitize=undefined",  # on by default in Zig, and needs those libraries
        "-fno-jump-tables",  # the cycle count has to follow every jump
        "-gdwarf-5",  # keeps the symbols; version 4 cannot describe an AVR function of over 64 KB
        "-fdebug-compilation-dir=src",  # so that the same sources give the same ELF file in any folder
        *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-Wl,-e,reset", "-T", "link.ld"),
    ]


def toolchain_description(chip: Chip) -> str:
    return " ".join(["ziglang", version("ziglang"), *compiler_flags(chip)])


def compile_sources(sources: Mapping[str, str], chip: Chip) -> bytes:
    """Returns the ELF file. The compiler sees only plain relative names, never the user's folder."""
    with TemporaryDirectory(prefix="nnembed-") as folder:
        for name, text in sources.items():
            Path(folder, name).write_bytes(text.encode())
        zig = str(files("ziglang") / "zig")
        done = subprocess.run(
            [zig, "cc", *compiler_flags(chip), "firmware.c", "-o", "firmware.elf"],
            cwd=folder,
            # Every build is new to Zig's cache, which would only grow in the user's home.
            env={**os.environ, "ZIG_GLOBAL_CACHE_DIR": "cache", "ZIG_LOCAL_CACHE_DIR": "cache"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if "will not fit in region" in done.stderr or "no room in SRAM" in done.stderr:
            raise TooBigError(f"the model is too big for the {chip.name}'s memory. Try a smaller network.")
        if done.returncode != 0:
            raise RuntimeError(f"the generated C did not compile, which is a bug in nnembed:\n{done.stderr}")
        return Path(folder, "firmware.elf").read_bytes()
