"""The pictures of --plot, on one sheet."""

from collections.abc import Collection, Sequence

from nnembed.core.model import Model
from nnembed.core.problem import TruthTable
from nnembed.learn.one_unit.run import Run
from nnembed.learn.rules.backprop import Descent
from nnembed.views.plot.boundary import boundary_picture
from nnembed.views.plot.canvas import Picture, render
from nnembed.views.plot.curves import activations_picture, error_picture
from nnembed.views.plot.network import network_picture

MAX_BOUNDARIES = 8


def picture_sheet(
    wanted: Collection[str],
    model: Model,
    table: TruthTable | None,
    runs: Sequence[Run],
    descent: Descent | None,
    file_format: str,
) -> bytes:
    """Those of the wanted pictures that apply, in rows."""
    pictures = []
    if "boundary" in wanted and table:
        columns = range(min(len(table.outputs), MAX_BOUNDARIES))
        pictures += [boundary_picture(table, at, model, runs[at] if runs else None) for at in columns]
    if "error" in wanted and (runs or descent):
        pictures.append(error_picture(runs, descent))
    if "network" in wanted:
        pictures.append(network_picture(model))
    if "activations" in wanted:
        pictures.append(activations_picture())
    widths = sorted(
        {sum(picture.width for picture in pictures[:count]) for count in range(1, len(pictures) + 1)}
    )
    return render(min((_rows(pictures, width + 3.5) for width in widths), key=_screen_width), file_format)


def _rows(pictures: Sequence[Picture], width: float) -> list[list[Picture]]:
    rows: list[list[Picture]] = []
    for picture in pictures:
        if not rows or sum(each.width for each in rows[-1]) + picture.width > width:
            rows.append([])
        rows[-1].append(picture)
    return rows


def _screen_width(rows: list[list[Picture]]) -> float:
    """Of the smallest 16:9 screen that holds them. The less it is, the larger they are when projected."""
    height = sum(max(picture.height for picture in row) for row in rows)
    return max(16 / 9 * height, *(sum(picture.width for picture in row) for row in rows))
