"""Starts a project."""

from importlib.resources import files
from os import PathLike
from pathlib import Path

from nnembed.core.errors import InputError
from nnembed.core.writing import write_whole
from nnembed.formats.project.project_file import FILE_NAME


def init(folder: str | PathLike[str] = ".") -> Path:
    """Writes a commented nnembed.toml for the starter kit, and returns its path.

    Makes the folder if need be. Raises InputError rather than overwrite a file.
    """
    path = Path(folder) / FILE_NAME
    if path.exists():
        raise InputError("exists already, and was left as it is. Edit it, or name another folder.", path)
    write_whole(path, files("nnembed.formats.project").joinpath("first_project.toml").read_text("utf-8"))
    return path
