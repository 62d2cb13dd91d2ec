"""Builds a firmware image from a spec."""

from os import PathLike
from typing import Unpack

from nnembed.api.read import read
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.firmware.builder import build_in_memory, saved
from nnembed.firmware.manifest import Build


def build(
    spec: SpecSource = None, *, folder: str | PathLike[str] | None = None, **options: Unpack[Options]
) -> Build:
    """Trains, checks the integer model on every row, renders C and compiles it.

    The result goes to `folder`, by default build/BOARD. A folder that is current is left as it is.
    Raises CheckError if the model is not exact, and InputError if it cannot be put on the board, or if a
    file in the folder has been edited.
    """
    return saved(build_in_memory(read(spec, **options), folder))
