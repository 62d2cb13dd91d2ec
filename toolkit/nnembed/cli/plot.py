"""--plot, which train and explain share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from nnembed.cli.observer import note
from nnembed.cli.options import together

if TYPE_CHECKING:
    from nnembed.api.train import Trained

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


def save_plot(trained: "Trained", plot: Path | None, pictures: tuple[str, ...]) -> None:
    if plot:
        trained.plot(plot, pictures)
        note(f"Drew {plot}.")
