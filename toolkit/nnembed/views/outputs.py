"""Checks the files that a command is asked to write, before training, which may take minutes."""

from collections.abc import Sequence
from pathlib import Path

from nnembed.core.errors import InputError, choices
from nnembed.core.spec import Spec
from nnembed.core.stamps import check_replaceable
from nnembed.formats.model_file import check_model_path
from nnembed.views.capabilities import Plotter


def check_outputs(spec: Spec, plot: Path | None, pictures: Sequence[str], model: Path | None = None) -> None:
    """Raises the InputError that drawing to `plot`, or saving to `model`, would raise after training."""
    if model:
        check_model_path(model)
    if plot:
        plotter_for(spec, plot, pictures)
    elif pictures:
        raise InputError("--picture chooses what --plot draws. Add --plot FILE.svg.")


def plotter_for(spec: Spec, path: Path, pictures: Sequence[str]) -> Plotter:
    """Returns the spec's plotter, or raises InputError if it cannot draw these pictures to this file."""
    plotter = Plotter.of(spec)
    *others, last = plotter.suffixes
    if path.suffix.lower() not in plotter.suffixes:
        endings = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"a picture's name must end in {endings}.", path)
    check_replaceable(path, "plot", "a picture")
    for picture in pictures:
        if picture not in plotter.pictures:
            raise InputError(f"unknown picture {picture!r}. {choices(picture, plotter.pictures)}")
    plotter.check(pictures)
    return plotter
