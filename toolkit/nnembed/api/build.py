"""From a spec to a firmware image."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from nnembed.api.read import read
from nnembed.api.train import train
from nnembed.core.board import Board, built_in_boards, find_board
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.options import Options
from nnembed.core.registry import KINDS
from nnembed.core.spec import Spec, SpecSource
from nnembed.firmware.builder import build_firmware, saved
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


def build_in_memory(spec: Spec, folder: str | PathLike[str] | None = None) -> Build:
    board = board_of(spec)
    return build_firmware(model_to_build(spec), board, spec, Path(folder or Path("build", board.name)))


def model_to_build(spec: Spec) -> Model:
    return KINDS[spec.kind_name].starting_model(spec) or train(spec).checked_model()


def board_of(spec: Spec) -> Board:
    if spec.board is None:
        names = ", ".join(name for board in built_in_boards() for name in (board.name, *board.aliases))
        raise InputError(f"which board? Give --board, or set board in nnembed.toml. Choose from: {names}.")
    return find_board(spec.board)
