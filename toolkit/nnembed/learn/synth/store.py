"""Keeps the results of long searches, so that build, flash and verify need not repeat them."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np

from nnembed.core import files
from nnembed.core.errors import InputError
from nnembed.core.options import Training
from nnembed.core.problem import TruthTable
from nnembed.core.registry import RULES
from nnembed.core.writing import write_whole
from nnembed.learn.synth.synthesis import Synthesis, is_sound

_SEARCH_VERSION = 1  # raise it with any change that gives some table another network


def recall(table: TruthTable, training: Training) -> Synthesis | None:
    """A file that is missing, damaged or wrong counts as no result."""
    try:
        synthesis = msgspec.json.decode(files.read_bytes(_path(table, training)), type=Synthesis)
    except (InputError, msgspec.DecodeError, UnicodeError):
        return None
    return synthesis if is_sound(synthesis.model, table, training) else None


def keep(table: TruthTable, training: Training, synthesis: Synthesis) -> None:
    """Where it cannot be written, the next run just searches again."""
    with suppress(InputError):
        write_whole(_path(table, training), msgspec.json.encode(synthesis))


def _path(table: TruthTable, training: Training) -> Path:
    settings = [getattr(training, name) for name in RULES["exact"].settings]
    digest = sha256(repr([_SEARCH_VERSION, settings, table.inputs, table.outputs]).encode())
    digest.update(np.packbits([table.values, table.care]).tobytes())
    return files.home_folder("searches") / f"{digest.hexdigest()[:32]}.json"
