"""Builds whose images have been made in some other way."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from nnembed.core.board import find_board
from nnembed.core.spec import Spec
from nnembed.firmware.builder import build_firmware, saved
from nnembed.firmware.elf import read_elf
from nnembed.firmware.toolchain import compile_sources


def build_model(model, board, engine="auto", signals=None, folder="build"):
    spec = Spec("", model=model, engine=engine, signals=signals or {})
    return saved(
        build_firmware(model, find_board(board) if isinstance(board, str) else board, spec, Path(folder))
    )


def flattened(sources):
    """As if they were all in one folder."""
    return {
        PurePosixPath(name).name: re.sub(r'(#include ").*/', r"\1", text) for name, text in sources.items()
    }


def sources_of(build):
    return flattened({name: text.decode() for name, text in build.files.items() if name.startswith("src/")})


def image_of(elf, chip):
    return chip.encode_image(read_elf(elf, chip).flash)


def with_elf(build, elf):
    return replace(build, files={**build.files, build.image.name: image_of(elf, build.board.chip)})


def with_sources(build, sources):
    return with_elf(build, compile_sources(sources, build.board.chip))
