"""A model as source code for someone else's project."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

from nnembed.api.read import read
from nnembed.core.board import DEFAULT_BOARD, find_board
from nnembed.core.errors import InputError, choices
from nnembed.core.files import read_bytes
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.core.stamps import blank_stamp, check_replaceable, is_edited, stamp_of, stamped
from nnembed.core.writing import write_together
from nnembed.firmware.cost import Cost
from nnembed.firmware.export import Exporter, c_files
from nnembed.firmware.sketch import sketch_files
from nnembed.learn.learning import Learning

_DEFAULT_FOLDERS = {"c": "c", "arduino": "sketch"}


@dataclass(frozen=True)
class Export:
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    _measure: Callable[[], Cost | None] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def cost(self) -> Cost | None:
        """What a classifier's C takes on the board, scaling included. Asking compiles it."""
        return self._measure() if self._measure else None


def export(
    spec: SpecSource = None,
    *,
    format: Literal["c", "arduino"] = "c",
    folder: str | PathLike[str] | None = None,
    name: str = "model",
    **options: Unpack[Options],
) -> Export:
    """Writes NAME.h and NAME.c, which need nothing else, or a whole Arduino sketch around them.

    `name` also starts every public identifier, so that several models can share a program. `folder` is
    build/c or build/sketch by default. A sketch is wired as `board` would be, by default the Uno.
    A file that someone has edited is never overwritten.
    """
    if format not in _DEFAULT_FOLDERS:
        raise InputError(f"unknown format {format!r}. {choices(format, _DEFAULT_FOLDERS)}")
    spec = read(spec, **options)
    board, target = (
        find_board(spec.board or DEFAULT_BOARD),
        Path(folder or Path("build", _DEFAULT_FOLDERS[format])),
    )
    exporter, model = Exporter[Any].of(spec), Learning.of(spec).model_to_build()
    measure = partial(exporter.cost, model, name, board)
    if format == "c":
        return replace(_write(target, c_files(exporter, model, name), ()), _measure=measure)
    sketch = target.resolve().name  # the Arduino IDE wants a sketch to bear its folder's name
    files, notes = sketch_files(exporter, model, board, name, sketch)
    if not re.fullmatch(r"\w[\w.-]{0,62}", sketch, re.ASCII):
        notes += (
            f"The Arduino IDE will refuse the name {sketch!r}. Use only letters, digits, _ and - in it.",
        )
    return replace(_write(target, files, notes), _measure=measure)


def _write(folder: Path, texts: dict[str, str], notes: tuple[str, ...]) -> Export:
    due = {}
    for name, text in texts.items():
        path, heading = (
            folder / name,
            f"Made by {blank_stamp('export')}, which will not overwrite your changes.",
        )
        content = stamped(f"/* {heading} */\n{text}".encode())
        present = read_bytes(path) if path.is_file() else b""
        if is_edited(present) and stamp_of(present) == stamp_of(content):
            notes += (f"Kept your changes to {path}, since nothing in it was due to change.",)
        else:
            check_replaceable(path, "export", "an exported file")
            due[path] = content
    write_together(due)
    return Export(tuple(folder / name for name in texts), notes)
