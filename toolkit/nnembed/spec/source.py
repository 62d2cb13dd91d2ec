"""Tells equations, built-in names and files apart, and hands each to its reader."""

import os
from pathlib import Path

from nnembed.errors import InputError, choices
from nnembed.model_file import read_model
from nnembed.settings import Options
from nnembed.spec.built_in import BUILT_IN_NAMES, built_in
from nnembed.spec.spec import Spec


def read_source(source: str, options: Options, folder: Path = Path()) -> Spec:
    """A file's name is taken relative to `folder`."""
    # Unlike Path.is_file, this takes long equations for no file instead of raising "name too long".
    if not os.path.isfile(folder / source):  # noqa: PTH113
        if table := built_in(source):
            return Spec(source, table)
        if "=" in source:
            from nnembed.spec.equations import read_equations

            return Spec(source, read_equations(source))
        raise InputError(f"{source!r} is no file and no built-in. {choices(source, BUILT_IN_NAMES)}")
    return read_file(folder / source, options)


def read_file(path: Path, options: Options) -> Spec:
    return Spec(str(path), model=read_model(path))
