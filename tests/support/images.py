"""Builds whose images have been made in some other way."""

from dataclasses import replace

from nnembed.firmware.image import image_file, read_elf
from nnembed.firmware.toolchain import compile_sources


def sources_of(build):
    return {name[4:]: text.decode() for name, text in build.files.items() if name.startswith("src/")}


def with_elf(build, elf):
    name, content = image_file(read_elf(elf, build.board.chip))
    return replace(build, files={**build.files, name: content})


def with_sources(build, sources):
    return with_elf(build, compile_sources(sources, build.board.chip))
