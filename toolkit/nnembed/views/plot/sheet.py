"""The pictures of --plot, on one sheet."""

from collections.abc import Collection, Sequence

from nnembed.core.problem import DataSet, TruthTable
from nnembed.learn.rule import Learned
from nnembed.programs.classifier.views.regions import classes_picture
from nnembed.views.conversion import TITLE, conversion_lines
from nnembed.views.plot.boundary import boundary_picture, patterns_picture
from nnembed.views.plot.canvas import Picture, render, with_note
from nnembed.views.plot.curves import activations_picture, error_picture
from nnembed.views.plot.network import network_picture

MAX_BOUNDARIES = 8
_MOST_CONVERSIONS = 4


def picture_sheet(
    wanted: Collection[str], learned: Learned, problem: TruthTable | DataSet | None, file_format: str
) -> bytes:
    """Those of the wanted pictures that apply, in rows."""
    pictures = _boundaries(learned, problem) if "boundary" in wanted else []
    if "error" in wanted and (learned.runs or learned.descent or learned.classifier):
        pictures.append(error_picture(learned.runs, learned.descent, learned.classifier))
    if "network" in wanted:
        network, lines = (
            network_picture(learned.model),
            conversion_lines(learned.conversion, _MOST_CONVERSIONS),
        )
        pictures.append(with_note(network, [f"{TITLE}:", *lines]) if lines else network)
    if "activations" in wanted:
        pictures.append(activations_picture())
    widths = sorted(
        {sum(picture.width for picture in pictures[:count]) for count in range(1, len(pictures) + 1)}
    )
    return render(min((_rows(pictures, width + 3.5) for width in widths), key=_screen_width), file_format)


def _boundaries(learned: Learned, problem: TruthTable | DataSet | None) -> list[Picture]:
    model, runs = learned.model, learned.runs
    if isinstance(problem, TruthTable):
        columns = range(min(len(problem.outputs), MAX_BOUNDARIES))
        return [boundary_picture(problem, at, model, runs[at] if runs else None) for at in columns]
    pictures = list(map(patterns_picture, runs[:MAX_BOUNDARIES]))
    if problem and len(problem.features) == 2 and len(runs) != 1:
        pictures.append(classes_picture(problem, model))
    return pictures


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
