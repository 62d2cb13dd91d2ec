"""--plot, which train and explain share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from nnembed.cli.options import note, together
from nnembed.errors import InputError

if TYPE_CHECKING:
    from nnembed.api.train import Trained
    from nnembed.spec.spec import Spec

plot_options = together(
    click.option(
        "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw to an SVG or PNG file."
    ),
    click.option(
        "--picture",
        "pictures",
        type=click.Choice(["boundary", "error", "network", "activations"]),
        multiple=True,
        help="What --plot draws; may repeat.  [default: all that apply]",
    ),
)


def check_plot(spec: "Spec", plot: Path | None, pictures: tuple[str, ...]) -> None:
    from nnembed.api.train import check_pictures

    if plot:
        check_pictures(spec, plot, pictures)
    elif pictures:
        raise InputError("--picture chooses what --plot draws. Add --plot FILE.svg.")


def save_plot(trained: "Trained", plot: Path | None, pictures: tuple[str, ...]) -> None:
    if plot:
        trained.plot(plot, pictures)
        note(f"Drew {plot}.")
