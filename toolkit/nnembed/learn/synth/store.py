"""Keeps the results of long searches, so that build, flash and verify need not repeat them."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Generic

import msgspec
import numpy as np

from nnembed.core import files
from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.model import AnyModel
from nnembed.core.options import Training
from nnembed.core.problem import TruthTable
from nnembed.core.writing import write_whole
from nnembed.learn.rule import RULES
from nnembed.learn.synth.budget import SECOND
from nnembed.learn.synth.synthesis import Synthesis

_SEARCH_VERSION = 1  # Raise this with any change that gives some table another network.
_WORTH_STORING = 0.1 * SECOND  # A shorter search is as quick to repeat as to load.


class _Entry(msgspec.Struct, Generic[AnyModel]):
    """Holds a `Synthesis` as its file has it."""

    model: AnyModel
    proved_minimal: bool
    interrupted: bool = False


def stored(
    problem: TruthTable | Machine,
    training: Training,
    model_type: type[AnyModel],
    is_sound: Callable[[AnyModel], bool],
    search: Callable[[], tuple[Synthesis, float]],
    more: bytes = b"",
) -> Synthesis:
    """Returns the result of the same search from the cache on disk, or else calls `search` for a new one.

    That is saved if it was slow or cut short by Ctrl-C, and `training.finish` redoes a cut one. Every result
    must pass `is_sound`. `more` holds whatever else the result depends on.
    """
    path = _path(problem, training, more)
    earlier = _recall(path, model_type, is_sound)
    if earlier and not (earlier.interrupted and training.finish):
        return earlier
    synthesis, work = search()
    if not (isinstance(synthesis.model, model_type) and is_sound(synthesis.model)):
        raise AssertionError("the search gave a wrong network")
    if earlier and synthesis.interrupted and len(earlier.model.units) < len(synthesis.model.units):
        return earlier
    if synthesis.interrupted or work > _WORTH_STORING:
        with suppress(InputError):  # If the file cannot be written, the next run just searches again.
            entry = _Entry(synthesis.model, synthesis.proved_minimal, synthesis.interrupted)
            write_whole(path, msgspec.json.encode(entry))
    return synthesis


def _recall(path: Path, model_type: type[AnyModel], is_sound: Callable[[AnyModel], bool]) -> Synthesis | None:
    """Reads a stored result. Returns None if the file is missing, damaged or wrong."""
    with suppress(InputError, msgspec.DecodeError, UnicodeError):
        entry = msgspec.json.decode(files.read_bytes(path), type=_Entry[model_type])  # type: ignore[valid-type]
        if is_sound(entry.model):
            return Synthesis(entry.model, entry.proved_minimal, entry.interrupted)
    return None


def _path(problem: TruthTable | Machine, training: Training, more: bytes) -> Path:
    settings = [getattr(training, name) for name in RULES["exact"].settings]
    digest = sha256(repr([_SEARCH_VERSION, settings, problem.inputs, problem.outputs]).encode())
    digest.update(np.packbits([problem.values, problem.care]).tobytes() + more)
    return files.home_folder("searches") / f"{digest.hexdigest()[:32]}.json"
