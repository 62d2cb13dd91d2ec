"""A model as source code for someone else's project."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack

from nnembed.api.read import read
from nnembed.api.train import train
from nnembed.errors import InputError, choices
from nnembed.files import read_bytes, write_whole
from nnembed.firmware.board import find_board
from nnembed.firmware.export import c_files
from nnembed.firmware.export_sketch import sketch_files
from nnembed.firmware.folder import digest
from nnembed.settings import Options
from nnembed.spec.spec import SpecSource

_DEFAULT_FOLDERS = {"c": "c", "arduino": "sketch"}
_STAMP = re.compile(rb"\A.*nnembed export \(([0-9a-f]{16})\).*\n")


@dataclass(frozen=True)
class Export:
    files: tuple[Path, ...]
    notes: tuple[str, ...]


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
    board, target = find_board(spec.board or "uno"), Path(folder or Path("build", _DEFAULT_FOLDERS[format]))
    model = train(spec).checked_model()
    if format == "c":
        return _write(target, c_files(model, name), ())
    sketch = target.resolve().name  # the Arduino IDE wants a sketch to bear its folder's name
    files, notes = sketch_files(model, name, sketch, board, spec.signals)
    if not re.fullmatch(r"\w[\w.-]{0,62}", sketch, re.ASCII):
        notes += (
            f"The Arduino IDE will refuse the name {sketch!r}. Use only letters, digits, _ and - in it.",
        )
    return _write(target, files, notes)


def _write(folder: Path, texts: dict[str, str], notes: tuple[str, ...]) -> Export:
    """Each file starts with a digest of the rest, which tells the next export whether it has been edited."""
    due = {}
    for name, text in texts.items():
        path, due_digest = folder / name, digest(text.encode())
        if path.exists():
            present = read_bytes(path).replace(b"\r\n", b"\n")
            stamp = _STAMP.match(present)
            if not stamp or stamp[1].decode() != digest(present[stamp.end() :]):
                if not stamp or stamp[1].decode() != due_digest:
                    raise InputError(
                        "is yours or has been edited, and would be lost. Move it, or pick a folder with -o.",
                        path,
                    )
                notes += (f"Kept your changes to {path}, since nothing in it was due to change.",)
                continue
        due[path] = (
            f"/* Made by nnembed export ({due_digest}), which will not overwrite your changes. */\n{text}"
        )
    for path, text in due.items():
        write_whole(path, text)
    return Export(tuple(folder / name for name in texts), notes)
